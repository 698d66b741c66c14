---@type ebbtide.Rule
return {
  name = "opt-in",
  summary = "Keeps every pod that lacks certain labels.",
  params = {
    selector = { type = "selector", doc = "The pods that may be evicted." },
  },
  unscheduled = true,
  protect = function(pod, params)
    return not ebbtide.matches(params.selector, pod.labels) and "it lacks the labels that allow its eviction"
  end,
}
