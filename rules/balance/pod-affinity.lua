local lists = require("ebbtide.lists")

-- Of the pods that a term selects, so many are tried as the one to move.
local most_partners = 8
-- A move that mends this many is taken without looking for a better one.
local most_gain = 8

---The pods whose terms select the same partners.
---@alias ebbtide.Followers { partners: ebbtide.Pod[], pods: ebbtide.Pod[] }

---@param plan ebbtide.Plan
---@return ebbtide.Followers[] all
---@return table<ebbtide.Pod, ebbtide.Followers[]> by_partner
---@return table<ebbtide.Pod, boolean> follows
local function find_followers(plan)
  local all, by_list, by_partner, follows = {}, {}, {}, {}
  for _, pod in ipairs(plan.pods) do
    local partners = pod.spec.affinity and plan:partners(pod)
    if partners then
      if not by_list[partners] then
        by_list[partners] = { partners = partners, pods = {} }
        table.insert(all, by_list[partners])
      end
      table.insert(by_list[partners].pods, pod)
      follows[pod] = true
    end
  end
  for _, followers in ipairs(all) do
    for _, partner in ipairs(followers.partners) do
      by_partner[partner] = by_partner[partner] or {}
      table.insert(by_partner[partner], followers)
    end
  end
  return all, by_partner, follows
end

---@param plan ebbtide.Plan
---@param pods ebbtide.Pod[]
---@return ebbtide.Node[] # of the domains where several of them wait for a partner
local function crowded_nodes(plan, pods)
  local key = pods[1].spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[1].topologyKey
  local waiting, most = {}, 0
  for _, pod in ipairs(pods) do
    local domain = not plan:affinity_holds(pod) and plan:node_of(pod).labels[key]
    if domain then
      waiting[domain] = (waiting[domain] or 0) + 1
      most = math.max(most, waiting[domain])
    end
  end
  if most < 2 then
    return {}
  end
  return lists.filter(plan.nodes, function(node)
    return (waiting[node.labels[key]] or 0) > 1
  end)
end

---@type ebbtide.Rule
return {
  name = "pod-affinity",
  summary = "Moves the fewest pods that make required pod affinity hold again.",
  balance = function(_, _, plan)
    local all, by_partner, follows = find_followers(plan)

    -- How many pods lack a partner, of this one and those that follow it.
    local function unmet(pod)
      local count = 0
      if follows[pod] and not plan:affinity_holds(pod) then
        count = 1
      end
      for _, followers in ipairs(by_partner[pod] or {}) do
        for _, other in ipairs(followers.pods) do
          if other ~= pod and not plan:affinity_holds(other) then
            count = count + 1
          end
        end
      end
      return count
    end

    local function mend(pod, gain, to, reason, objection)
      local wanted = unmet(pod) - gain
      local function accept()
        return unmet(pod) <= wanted, objection
      end
      if wanted >= 0 then
        plan:move(pod, { to = to, accept = accept, reason = reason })
      end
    end

    for _, followers in ipairs(all) do
      -- One partner that joins several followers saves their moves.
      for index = 1, math.min(#followers.partners, most_partners) do
        local partner, to = followers.partners[index], crowded_nodes(plan, followers.pods)
        if #to > 0 and plan:can_move(partner) then
          for gain = math.min(unmet(partner), most_gain), 2, -1 do
            mend(partner, gain, to, ("%d pods on other nodes require it beside them"):format(gain))
          end
        end
      end
      for _, pod in ipairs(followers.pods) do
        if not plan:affinity_holds(pod) and #followers.partners > 0 then
          local reason = ("no pod that its affinity requires is near %s"):format(pod.node.name)
          mend(
            pod,
            1,
            plan.nodes,
            reason,
            "on no other node would fewer pods lack what their affinity requires"
          )
        end
      end
    end

    plan:veto(function(pod, from)
      local function unmet_now()
        return unmet(pod)
      end
      local after = unmet(pod)
      if after > 0 and after > plan:suppose({ [pod] = from }, unmet_now) then
        return "it would leave a pod without the neighbour that its affinity requires"
      end
    end)
  end,
}
