local priority_class = "scheduling.k8s.io/v1/PriorityClass"

---@type ebbtide.Rule
return {
  name = "priority-threshold",
  summary = "Keeps pods whose priority is at or above a value, or that of a priority class.",
  params = {
    value = {
      type = "integer",
      optional = true,
      doc = "The lowest priority to keep. Set this or class_name.",
    },
    class_name = {
      type = "string",
      optional = true,
      doc = "The priority class whose value is the threshold.",
    },
  },
  one_of = { "value", "class_name" },
  needs = function(params)
    return params.class_name and { priority_class } or {}
  end,
  prepare = function(cluster, params)
    if params.value then
      return params.value
    end
    local class = cluster:get(priority_class, params.class_name)
    if not class then
      error(('there is no priority class "%s"; create it, or correct its name'):format(params.class_name))
    end
    return class.value
  end,
  unscheduled = true,
  protect = function(pod, _, _, threshold)
    if pod.priority >= threshold then
      return ("priority %d is at or above the threshold of %d"):format(pod.priority, threshold)
    end
  end,
}
