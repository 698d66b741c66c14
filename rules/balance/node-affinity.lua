local lists = require("ebbtide.lists")

---@param pod ebbtide.Pod
---@return table
local function affinity_of(pod)
  return pod.spec.affinity and pod.spec.affinity.nodeAffinity or {}
end

---Replicas share their terms, so the nodes are searched once for all of them.
---@param plan ebbtide.Plan
---@return fun(pod: ebbtide.Pod, terms: table, weight: integer): ebbtide.Node[] # those that it prefers more
local function better_nodes_finder(plan)
  local known = {}
  return function(pod, terms, weight)
    known[terms] = known[terms] or {}
    known[terms][weight] = known[terms][weight]
      or lists.filter(plan.nodes, function(node)
        return plan:preference(pod, node) > weight
      end)
    return known[terms][weight]
  end
end

---@type ebbtide.Rule
return {
  name = "node-affinity",
  summary = "Moves pods off nodes that no longer meet their node affinity.",
  params = {
    required = { type = "boolean", default = true, doc = "Whether to repair required terms." },
    preferred = { type = "boolean", default = false, doc = "Whether to seek nodes that pods prefer." },
  },
  balance = function(_, params, plan)
    local better_nodes, has_wishes = better_nodes_finder(plan), {}
    for _, pod in ipairs(plan.pods) do
      local affinity = affinity_of(pod)
      local required = params.required and affinity.requiredDuringSchedulingIgnoredDuringExecution
      local preferred = params.preferred and affinity.preferredDuringSchedulingIgnoredDuringExecution
      has_wishes[pod] = preferred
      if required and not plan:selects(pod, pod.node) then
        local reason = ("%s does not meet its required node affinity"):format(pod.node.name)
        plan:move(pod, { reason = reason, independent = true })
      elseif preferred then
        local weight = plan:preference(pod, pod.node)
        local to = better_nodes(pod, preferred, weight)
        if #to > 0 then
          local reason = ("it prefers another node to %s, whose weight is %d"):format(pod.node.name, weight)
          plan:move(pod, { to = to, reason = reason, independent = true })
        end
      end
    end
    if params.preferred then
      plan:veto(function(pod, from, to)
        if has_wishes[pod] and plan:preference(pod, to) < plan:preference(pod, from) then
          return ("it prefers %s to %s"):format(from.name, to.name)
        end
      end)
    end
  end,
}
