local conflicts = require("ebbtide.conflicts")

---@type ebbtide.Rule
return {
  name = "pod-anti-affinity",
  summary = "Moves the fewest pods that make required pod anti-affinity hold again.",
  params = {
    only_declaring = {
      type = "boolean",
      default = false,
      imitates = true,
      doc = "Whether to move only the pods that declare a term, never those that it objects to.",
    },
  },
  balance = function(_, params, plan)
    ---@param pod ebbtide.Pod
    ---@param other ebbtide.Pod
    ---@return ebbtide.Node?
    local function part(pod, other)
      local reason = ("required anti-affinity forbids it beside %s/%s"):format(other.namespace, other.name)
      return plan:move(pod, { reason = reason, independent = true })
    end
    if not params.only_declaring then
      return conflicts.resolve(plan, part)
    end
    for _, pod in ipairs(plan.pods) do
      local other = pod.spec.affinity and plan:conflicts(pod)[1]
      if other then
        part(pod, other)
      end
    end
  end,
}
