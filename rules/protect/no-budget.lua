---@type ebbtide.Rule
return {
  name = "no-budget",
  summary = "Keeps pods that no disruption budget selects.",
  needs = { "policy/v1/PodDisruptionBudget" },
  unscheduled = true,
  protect = function(pod)
    if not pod.budget then
      return "no disruption budget selects it"
    end
  end,
}
