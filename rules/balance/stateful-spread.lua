local replicas = require("ebbtide.replicas")
local spread = require("ebbtide.spread")

---Whether some node has two more of the pods than another that they can use.
---@param plan ebbtide.Plan
---@param pods ebbtide.Pod[]
---@return boolean
local function is_uneven(plan, pods)
  local counts, occupied, most, least = {}, 0, 0, math.huge
  for _, pod in ipairs(pods) do
    counts[plan:node_of(pod)] = (counts[plan:node_of(pod)] or 0) + 1
  end
  for _, count in pairs(counts) do
    occupied, most, least = occupied + 1, math.max(most, count), math.min(least, count)
  end
  return most > 1 and (most > least + 1 or occupied < #plan:usable(pods[1]))
end

---@type ebbtide.Rule
return {
  name = "stateful-spread",
  summary = "Levels each StatefulSet over the nodes, and the shards of one instance together.",
  balance = function(_, _, plan)
    local objections, fleet_of, work = {}, {}, spread.work()
    for _, fleet in ipairs(replicas.fleets(plan.pods)) do
      local uneven = is_uneven(plan, fleet.pods)
      for _, members in ipairs(fleet.sets) do
        uneven = uneven or is_uneven(plan, members)
      end
      if uneven then
        objections[fleet] = spread.level(plan, { pods = fleet.pods, apart = true, work = work })
      end
      for _, pod in ipairs(fleet.pods) do
        fleet_of[pod] = fleet
      end
    end
    plan:veto(function(pod, from, to)
      local fleet = fleet_of[pod]
      if fleet then
        objections[fleet] = objections[fleet] or spread.defend(plan, { pods = fleet.pods, apart = true })
        return objections[fleet](pod, from, to)
      end
    end)
  end,
}
