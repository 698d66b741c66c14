-- Moves that bring topology spread constraints nearer to holding, by the moves that each still needs.

-- For one constraint in one pass. Each refusal costs a forecast.
local most_refusals = 50

---@class ebbtide.Skews
---@field plan ebbtide.Plan
---@field positions table<ebbtide.Pod, integer> in `plan.pods`
---@field counting table<ebbtide.Pod, ebbtide.Constraint[]> the constraints that count the pod
---@field samples table<ebbtide.Node[], table<string, ebbtide.Node[]>> by nodes and key: a node of each domain
local Skews = {}
Skews.__index = Skews

---@param plan ebbtide.Plan
---@param constraints ebbtide.Constraint[]
---@return ebbtide.Skews
function Skews.new(plan, constraints)
  local positions, counting = {}, {}
  for _, constraint in ipairs(constraints) do
    for _, pod in ipairs(constraint.pods) do
      counting[pod] = counting[pod] or {}
      table.insert(counting[pod], constraint)
    end
  end
  for position, pod in ipairs(plan.pods) do
    positions[pod] = counting[pod] and position
  end
  return setmetatable({ plan = plan, positions = positions, counting = counting, samples = {} }, Skews)
end

---@param constraint ebbtide.Constraint
---@return ebbtide.Node # one in its emptiest domain
function Skews:emptiest(constraint)
  local by_key, key = self.samples[constraint.nodes] or {}, constraint.topology_key
  if not by_key[key] then
    local seen = {}
    self.samples[constraint.nodes], by_key[key] = by_key, {}
    for _, node in ipairs(constraint.nodes) do
      if not seen[node.labels[key]] then
        table.insert(by_key[key], node)
        seen[node.labels[key]] = true
      end
    end
  end
  local best, least = by_key[key][1], math.huge
  for _, node in ipairs(by_key[key]) do
    local count = constraint:count(node)
    if count == 0 then
      return node
    elseif count < least then
      best, least = node, count
    end
  end
  return best
end

---@param pod ebbtide.Pod
---@return integer[] # how many moves each of its constraints needs
function Skews:needs(pod)
  local needs = {}
  for index, constraint in ipairs(self.counting[pod]) do
    needs[index] = constraint.moves
  end
  return needs
end

---A soft constraint gives way to a hard one, and to no other.
---@param pod ebbtide.Pod
---@param mended ebbtide.Constraint
---@param strict boolean whether every broken constraint of the pod must gain
---@return fun(): boolean, string?
function Skews:test(pod, mended, strict)
  local constraints, before = self.counting[pod], self:needs(pod)
  local wanted = mended.moves - 1
  return function()
    if mended.moves > wanted then
      return false
    end
    for index, constraint in ipairs(constraints) do
      local now = constraint.moves
      if now > before[index] and (strict or constraint.hard or not mended.hard) then
        if strict then
          return false
        end
        return false, ("it would skew the spread over %s"):format(constraint.topology_key)
      elseif strict and now > 0 and now == before[index] then
        return false
      end
    end
    return true
  end
end

---@param constraint ebbtide.Constraint
---@return ebbtide.Pod[] # those that the entry matches, from the fullest domain down
function Skews:candidates(constraint)
  local pods, counts, positions = {}, {}, self.positions
  for _, pod in ipairs(constraint.pods) do
    if positions[pod] and self.plan:node_of(pod) == pod.node then
      pods[#pods + 1], counts[pod] = pod, constraint:count(pod.node)
    end
  end
  table.sort(pods, function(left, right)
    return counts[left] > counts[right]
      or counts[left] == counts[right] and positions[left] < positions[right]
  end)
  return pods
end

---One pass over a broken constraint's pods. Only one that is not strict reports the pods that guards hold.
---@param constraint ebbtide.Constraint
---@param strict boolean
---@return boolean # whether any moved
function Skews:mend(constraint, strict)
  local plan, start, refusals, emptiest = self.plan, constraint.moves, 0, self:emptiest(constraint)
  local function moves()
    return constraint.moves
  end
  for _, pod in ipairs(self:candidates(constraint)) do
    local here, there = constraint:count(pod.node), constraint:count(emptiest)
    local wanted = here > there + 1 and constraint.moves > 0
    if wanted and refusals >= most_refusals then
      if not strict and constraint.moves == start then
        local form = "the search for a move that mends its spread over %s stopped after %d refusals"
        plan:hold(pod, form:format(constraint.topology_key, most_refusals))
      end
      break
    elseif
      wanted
      and (not strict or plan:can_move(pod))
      and plan:suppose({ [pod] = emptiest }, moves) < moves()
    then
      local key = constraint.topology_key
      local form = "%s %s has %d of the pods and another has %d; maxSkew is %d"
      local reason = form:format(key, pod.node.labels[key], here, there, constraint.max_skew)
      if not strict then
        plan:hold(pod, ("no node that it may go to would mend its spread over %s"):format(key))
      end
      local node, _, by = plan:move(pod, {
        to = constraint.nodes,
        accept = self:test(pod, constraint, strict),
        reason = reason,
        independent = true,
      })
      refusals = refusals + ((by == "fit" or by == "landing") and 1 or 0)
      emptiest = node and self:emptiest(constraint) or emptiest
    end
  end
  return constraint.moves < start
end

---A move that mends several constraints at once comes before one that mends fewer.
---@param constraint ebbtide.Constraint
function Skews:mend_fully(constraint)
  repeat
    local moved = constraint.moves > 0 and (self:mend(constraint, true) or self:mend(constraint, false))
  until not moved
end

---@param pod ebbtide.Pod as another entry would move it
---@param from ebbtide.Node
---@return string?
function Skews:harm(pod, from)
  local before = self.counting[pod]
    and self.plan:suppose({ [pod] = from }, function()
      return self:needs(pod)
    end)
  for index, constraint in ipairs(self.counting[pod] or {}) do
    if constraint.moves > before[index] then
      return ("it would skew the spread over %s"):format(constraint.topology_key)
    end
  end
end

return Skews
