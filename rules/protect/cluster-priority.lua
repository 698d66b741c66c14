local priority_class = "scheduling.k8s.io/v1/PriorityClass"

---@type ebbtide.Rule
return {
  name = "cluster-priority",
  summary = "Keeps pods of HyperShift's priority classes, and in a guest's namespace those as high.",
  params = {
    namespaces = {
      type = "list",
      of = "namespace",
      default = { "cluster-*", "clusters-*" },
      doc = "The namespaces in which a priority as high as the classes' is enough.",
    },
    class_names = {
      type = "list",
      of = "string",
      default = {
        "hypershift-control-plane",
        "hypershift-api-critical",
        "hypershift-etcd",
        "hypershift-operator",
      },
      doc = "The priority classes of a control plane. The lowest that exists is the threshold.",
    },
    any_namespace = {
      type = "boolean",
      default = true,
      imitates = true,
      doc = "Whether a pod that names one of the classes is kept outside those namespaces too.",
    },
  },
  needs = { priority_class },
  prepare = function(cluster, params)
    local lowest
    for _, name in ipairs(params.class_names) do
      local class = cluster:get(priority_class, name)
      if class and (not lowest or class.value < lowest.value) then
        lowest = class
      end
    end
    return lowest
  end,
  unscheduled = true,
  protect = function(pod, params, _, lowest)
    local class_name, is_guest = pod.spec.priorityClassName, ebbtide.glob(params.namespaces, pod.namespace)
    if not is_guest and not params.any_namespace then
      return nil
    elseif is_guest and lowest and pod.priority >= lowest.value then
      return ("priority %d is at or above %s (%d)"):format(pod.priority, lowest.name, lowest.value)
    elseif class_name and ebbtide.contains(params.class_names, class_name) then
      return "has the control-plane priority class " .. class_name
    end
  end,
}
