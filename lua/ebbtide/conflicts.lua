-- Chooses which of the pods that may not stand together are to go.
--
-- The pod with the fewest conflicts stays, and those beside it go. That is the fewest moves where conflicts
-- form groups, sides or trees; to be sure of it in every shape would take exponential time.
local conflicts = {}

---@class ebbtide.Party
---@field pod ebbtide.Pod
---@field position integer in `plan.pods`, or 0
---@field others ebbtide.Party[]
---@field beside table<ebbtide.Party, boolean>
---@field open integer its conflicts that are left
---@field fixed boolean it cannot move
---@field done boolean? it has moved, or is sure to stay
---@field seen boolean?

---@param plan ebbtide.Plan
---@return ebbtide.Party[]
local function parties_of(plan)
  local parties, by_pod = {}, {}
  local function party(pod)
    if not by_pod[pod] then
      by_pod[pod] = { pod = pod, position = 0, others = {}, beside = {}, open = 0, fixed = false }
      parties[#parties + 1] = by_pod[pod]
    end
    return by_pod[pod]
  end
  local function join(one, other)
    if not one.beside[other] then
      one.beside[other], one.others[one.open + 1], one.open = true, other, one.open + 1
    end
  end
  for _, pod in ipairs(plan.pods) do
    for _, other in ipairs(pod.spec.affinity and plan:conflicts(pod) or {}) do
      join(party(pod), party(other))
      join(party(other), party(pod))
    end
  end
  for position, pod in ipairs(plan.pods) do
    if by_pod[pod] then
      by_pod[pod].position = position
    end
  end
  for _, each in ipairs(parties) do
    each.fixed = not plan:can_move(each.pod)
  end
  return parties
end

---@param first ebbtide.Party
---@return ebbtide.Party[]
local function connected(first)
  local found = { first }
  first.seen = true
  for _, party in ipairs(found) do
    for _, other in ipairs(party.others) do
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
---@param part fun(pod: ebbtide.Pod, other: ebbtide.Pod): any
local function clear_around(plan, staying, part)
  local gone = {}
  staying.done = plan:attempt(function()
    for _, other in ipairs(staying.others) do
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
    for _, other in ipairs(party.others) do
      other.open = other.open - 1
    end
  end
end

---Calls `part` for the fewest pods that must move for the required anti-affinity of `plan.pods` to hold.
---@param plan ebbtide.Plan
---@param part fun(pod: ebbtide.Pod, other: ebbtide.Pod): any moves the first away from the second, if it can
function conflicts.resolve(plan, part)
  for _, first in ipairs(parties_of(plan)) do
    local parties = first.seen and {} or connected(first)
    for staying in next_to_stay, parties do
      for _, party in ipairs(staying) do
        if not party.done and party.open > 0 then
          clear_around(plan, party, part)
        end
      end
    end
  end
end

return conflicts
