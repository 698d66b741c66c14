---@type ebbtide.Rule
return {
  name = "min-age",
  summary = "Keeps pods that started only a short while ago, or have not started.",
  params = {
    age = { type = "duration", doc = "How long a pod is left alone, counted from its start." },
  },
  unscheduled = true,
  protect = function(pod, params, cluster)
    if not pod.status.startTime then
      return "it has not started yet"
    end
    local running = cluster.now - ebbtide.time(pod.status.startTime)
    if running < params.age then
      local form = "it started %s ago, and is left alone for %s"
      return form:format(ebbtide.format_duration(math.max(running, 0)), ebbtide.format_duration(params.age))
    end
  end,
}
