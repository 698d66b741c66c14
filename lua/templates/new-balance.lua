-- To use it, add to a policy:
--   rules:
--     - use: ./new-balance.lua
--       with: {per_node: 3}
--       match: {selector: tier=cache}
---@type ebbtide.Rule
return {
  name = "new-balance",
  summary = "Moves pods off nodes that have too many of them.",
  params = {
    per_node = { type = "integer", min = 1, default = 2, doc = "How many matched pods a node may have." },
  },
  -- Ask for moves. One is planned only if the pod may go, and its replacement is expected where it helps.
  balance = function(_, params, plan)
    local tally = plan:tally(plan.pods)
    -- This is asked with the move made, so the count includes the pod.
    local function is_within_limit(node)
      return tally:count(node) <= params.per_node
    end
    for _, pod in ipairs(plan.pods) do
      if not is_within_limit(pod.node) then
        local reason = ("%s has more than %d such pods"):format(pod.node.name, params.per_node)
        plan:move(pod, { reason = reason, accept = is_within_limit })
      end
    end
  end,
}
