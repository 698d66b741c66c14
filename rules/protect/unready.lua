---@type ebbtide.Rule
return {
  name = "unready",
  summary = "Keeps pods that are starting or otherwise not Ready.",
  unscheduled = true,
  protect = function(pod)
    if not pod.ready and not pod.finished then
      return ("it is not Ready, and %s old"):format(ebbtide.format_duration(pod.age))
    end
  end,
}
