-- Chooses which of the pods that may not stand together are to go.
--
-- The pod with the fewest conflicts stays, and those beside it go. That is the fewest moves where conflicts
-- form groups, sides or trees; to be sure of it in every shape would take exponential time.
local graph = require("ebbtide.conflicts.graph")
local lists = require("ebbtide.lists")

local conflicts = {}

---@param first ebbtide.Party
---@return ebbtide.Party[]
local function connected(first)
  local found, spent = { first }, {}
  first.seen = true
  for _, party in ipairs(found) do
    for _, other in ipairs(graph.others(party, spent)) do
      if not other.seen then
        table.insert(found, other)
        other.seen = true
      end
    end
  end
  return found
end

---@param parties ebbtide.Party[]
---@return ebbtide.Party[]? # all that cannot move, since one pod can repel a whole zone, or else the best one
local function next_to_stay(parties)
  local fixed, best = {}, nil
  for _, party in ipairs(parties) do
    if not party.done and party.open > 0 then
      if party.fixed then
        fixed[#fixed + 1] = party
      end
      local tie = best and party.open == best.open and party.position > best.position
      best = (not best or party.open < best.open or tie) and party or best
    end
  end
  table.sort(fixed, function(left, right)
    return left.position > right.position
  end)
  return fixed[1] and fixed or best and { best }
end

---If one of the others cannot go, a pod that can move had better go itself, and then they all may stay.
---@param plan ebbtide.Plan
---@param staying ebbtide.Party
---@param others ebbtide.Party[]
---@param part fun(pod: ebbtide.Pod, other: ebbtide.Pod): any
---@return boolean # whether any moved
local function clear_around(plan, staying, others, part)
  local gone = {}
  staying.done = plan:attempt(function()
    for _, other in ipairs(others) do
      if not other.done and part(other.pod, staying.pod) then
        gone[#gone + 1] = other
      elseif not other.done then
        other.fixed = true
        if not staying.fixed then
          return false
        end
      end
    end
    return true
  end, { quiet = true })
  for _, party in ipairs(staying.done and gone or {}) do
    party.done = true
    for _, other in ipairs(graph.others(party)) do
      other.open = other.open - 1
    end
  end
  return staying.done == true and #gone > 0
end

---Until a pod moves, those of one kind would all meet the same refusals. Only the last is reported,
---so each asks only about the pods that the next of its kind will not.
---@param plan ebbtide.Plan
---@param staying ebbtide.Party[]
---@param part fun(pod: ebbtide.Pod, other: ebbtide.Pod): any
local function clear_around_each(plan, staying, part)
  local next_of_kind, latest, in_vain = {}, {}, {}
  for index = #staying, 1, -1 do
    next_of_kind[index], latest[staying[index].kind] = latest[staying[index].kind], index
  end
  local function to_ask(index)
    local party, twin = staying[index], staying[next_of_kind[index]]
    if not (in_vain[party.kind] and twin) or twin.done then
      return graph.others(party)
    end
    return lists.filter(table.move(staying, index + 1, next_of_kind[index], 1, {}), function(other)
      return graph.in_conflict(party, other)
    end)
  end
  for index, party in ipairs(staying) do
    if not party.done and party.open > 0 then
      if clear_around(plan, party, to_ask(index), part) then
        in_vain = {}
      else
        in_vain[party.kind] = true
      end
    end
  end
end

---Calls `part` for the fewest pods that must move for the required anti-affinity of `plan.pods` to hold.
---@param plan ebbtide.Plan
---@param part fun(pod: ebbtide.Pod, other: ebbtide.Pod): any moves the first away from the second, if it can
function conflicts.resolve(plan, part)
  for _, first in ipairs(graph.parties(plan)) do
    local parties = first.seen and {} or connected(first)
    for staying in next_to_stay, parties do
      clear_around_each(plan, staying, part)
    end
  end
end

return conflicts
