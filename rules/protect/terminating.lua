---@type ebbtide.Rule
return {
  name = "terminating",
  summary = "Leaves alone pods that are already being deleted.",
  unscheduled = true,
  protect = function(pod)
    return pod.terminating and "already terminating"
  end,
}
