---@type ebbtide.Rule
return {
  name = "lone-replica",
  summary = "Keeps a workload's only ready replica.",
  unscheduled = true,
  protect = function(pod)
    local workload = pod.workload
    if workload and pod.ready and workload.ready_replicas <= 1 then
      return ("it is the only ready replica of %s %s"):format(workload.kind, workload.name)
    end
  end,
}
