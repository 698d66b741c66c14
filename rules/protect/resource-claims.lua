---@type ebbtide.Rule
return {
  name = "resource-claims",
  summary = "Keeps pods that claim a device through dynamic resource allocation.",
  unscheduled = true,
  protect = function(pod)
    local claim = (pod.spec.resourceClaims or {})[1]
    return claim and ("it has the resource claim %s"):format(claim.name)
  end,
}
