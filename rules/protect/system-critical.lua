local critical_priority = 2000000000
local critical_classes = { "system-cluster-critical", "system-node-critical" }

---@type ebbtide.Rule
return {
  name = "system-critical",
  summary = "Keeps pods that Kubernetes counts as critical to a node or the cluster.",
  unscheduled = true,
  protect = function(pod)
    local class_name = pod.spec.priorityClassName
    if class_name and ebbtide.contains(critical_classes, class_name) then
      return "has the priority class " .. class_name
    elseif pod.priority >= critical_priority then
      return ("priority %d is system-critical"):format(pod.priority)
    end
  end,
}
