---@type ebbtide.Rule
return {
  name = "ownerless",
  summary = "Keeps pods that no controller would replace.",
  waivable = true,
  params = {
    any_owner = {
      type = "boolean",
      default = false,
      imitates = true,
      doc = "Whether an owner need not be a controller.",
    },
    allow_failed = { type = "boolean", default = false, doc = "Lets such a pod go once it has failed." },
  },
  unscheduled = true,
  protect = function(pod, params)
    if pod.owner or params.any_owner and #(pod.metadata.ownerReferences or {}) > 0 then
      return nil
    elseif params.allow_failed and pod.phase == "Failed" then
      return nil
    end
    return "no controller would replace it"
  end,
}
