-- The pods whose required affinity a move could break.
local affinities = {}

---Pods that have the same terms.
---@class ebbtide.Following
---@field pods ebbtide.Pod[]
---@field partners ebbtide.Pod[]
---@field tallies ebbtide.Tally[]? of the partners, for each term that reaches beyond one node

---@param plan ebbtide.Plan
---@param group ebbtide.Following
---@return ebbtide.Tally[]
local function tallies_of(plan, group)
  local tallies = {}
  for _, term in
    ipairs(group.pods[1].spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution)
  do
    if term.topologyKey ~= "kubernetes.io/hostname" then
      table.insert(tallies, plan:tally(group.partners, term.topologyKey))
    end
  end
  return tallies
end

---Beside the pod and a follower that is a partner itself, one more partner is enough for all in the domain.
---@param plan ebbtide.Plan
---@param group ebbtide.Following
---@param pod ebbtide.Pod
---@return boolean
local function may_be_missed(plan, group, pod)
  group.tallies = group.tallies or tallies_of(plan, group)
  for _, tally in ipairs(group.tallies) do
    if tally:count(pod.node) <= 2 then
      return true
    end
  end
  return false
end

---@param plan ebbtide.Plan
---@param pools ebbtide.Pools
---@return table<ebbtide.Pod, boolean> follows the pods that have a required affinity
---@return fun(pod: ebbtide.Pod, leaving: table<ebbtide.Node, boolean>): ebbtide.Pod[] at_stake
function affinities.find(plan, pools)
  local follows, groups, by_partners, of_partner = {}, {}, {}, {}
  for _, node in ipairs(plan.nodes) do
    for _, pod in ipairs(pools.tenants[node]) do
      local partners = plan:partners(pod)
      if partners and not by_partners[partners] then
        by_partners[partners] = { partners = partners, pods = {} }
        table.insert(groups, by_partners[partners])
      end
      if partners then
        follows[pod] = true
        table.insert(by_partners[partners].pods, pod)
      end
    end
  end
  for _, group in ipairs(groups) do
    for _, partner in ipairs(group.partners) do
      of_partner[partner] = of_partner[partner] or {}
      table.insert(of_partner[partner], group)
    end
  end
  return follows,
    function(pod, leaving)
      -- The scheduler would let the pod itself follow a partner's old pod.
      local found = { follows[pod] and pod or nil }
      for _, group in ipairs(of_partner[pod] or {}) do
        for _, other in ipairs(may_be_missed(plan, group, pod) and group.pods or {}) do
          local stays = other ~= pod and not leaving[plan:node_of(other)]
          local is_stranded = stays
            and plan:affinity_holds(other)
            and not plan:suppose({ [pod] = false }, function()
              return plan:affinity_holds(other)
            end)
          found[#found + 1] = is_stranded and other or nil
        end
      end
      return found
    end
end

return affinities
