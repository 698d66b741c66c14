-- Constraints that count the same pods. The scheduler enforces all of them at each move, so a move that helps
-- one can leave no way forward, and the way to mend them all can have a move that helps none.
local tangles = {}

-- In one plan, about a second of questions to the model.
local most_questions = 100000
-- Beyond the moves that the worst constraint needs alone.
local most_detours = 2
-- Pods times nodes, above which a search would run out of questions before it found anything.
local most_pairs = 2000

---@class ebbtide.Tangle
---@field constraints ebbtide.Constraint[]
---@field pods ebbtide.Pod[] in the order of `plan.pods`

---@param skews ebbtide.Skews
---@param first ebbtide.Constraint
---@param tangle_of table<ebbtide.Constraint, ebbtide.Tangle>
---@return ebbtide.Tangle # still without its pods
local function grow(skews, first, tangle_of)
  local tangle = { constraints = { first }, pods = {} }
  tangle_of[first] = tangle
  for _, constraint in ipairs(tangle.constraints) do
    for _, pod in ipairs(constraint.pods) do
      for _, other in ipairs(skews.counting[pod]) do
        if not tangle_of[other] then
          table.insert(tangle.constraints, other)
          tangle_of[other] = tangle
        end
      end
    end
  end
  return tangle
end

---@param skews ebbtide.Skews
---@param constraints ebbtide.Constraint[]
---@return ebbtide.Tangle[]
function tangles.find(skews, constraints)
  local found, tangle_of = {}, {}
  for _, first in ipairs(constraints) do
    if not tangle_of[first] then
      table.insert(found, grow(skews, first, tangle_of))
    end
  end
  for _, pod in ipairs(skews.plan.pods) do
    if skews.counting[pod] then
      table.insert(tangle_of[skews.counting[pod][1]].pods, pod)
    end
  end
  return found
end

---@param tangle ebbtide.Tangle
---@return integer most, string all the moves that its worst constraint needs, and those of each
function tangles.needs(tangle)
  local most, each = 0, {}
  for index, constraint in ipairs(tangle.constraints) do
    each[index] = constraint.moves
    most = math.max(most, each[index])
  end
  return most, table.concat(each, " ")
end

---@param plan ebbtide.Plan
---@param tangle ebbtide.Tangle
---@return boolean # whether it is broken, and small enough to search
function tangles.is_searchable(plan, tangle)
  return #tangle.constraints > 1 and #tangle.pods * #plan.nodes <= most_pairs and tangles.needs(tangle) > 0
end

---@class ebbtide.Untangler
---@field plan ebbtide.Plan
---@field questions integer
local Untangler = {}
Untangler.__index = Untangler

---@param plan ebbtide.Plan
---@return ebbtide.Untangler
function tangles.untangler(plan)
  return setmetatable({ plan = plan, questions = 0 }, Untangler)
end

---@param tangle ebbtide.Tangle
---@param pod ebbtide.Pod
---@param left integer moves, this one included
---@return ebbtide.Node[][] # where it could go: nodes that leave the same needs are one choice
function Untangler:choices(tangle, pod, left)
  local plan, choices, by_needs = self.plan, {}, {}
  self.questions = self.questions + #plan.nodes
  for _, node in ipairs(plan.nodes) do
    local needs = node ~= pod.node
      and not plan:refusal(pod, node)
      and plan:suppose({ [pod] = node }, function()
        local most, all = tangles.needs(tangle)
        return most < left and all
      end)
    if needs then
      by_needs[needs] = by_needs[needs] or {}
      table.insert(by_needs[needs], node)
      if #by_needs[needs] == 1 then
        choices[#choices + 1] = by_needs[needs]
      end
    end
  end
  return choices
end

---@param tangle ebbtide.Tangle
---@param left integer
---@return boolean
function Untangler:within(tangle, left)
  local plan, tried = self.plan, {}
  for _, pod in ipairs(tangles.needs(tangle) > 0 and tangle.pods or {}) do
    local alike = pod.node.name .. "/" .. (pod.owner or pod).uid
    if not tried[alike] and self.questions < most_questions and plan:can_move(pod) then
      tried[alike] = true
      local reason = ("one of the moves that mend its %d spread constraints"):format(#tangle.constraints)
      for _, to in ipairs(self:choices(tangle, pod, left)) do
        local function go_on()
          return plan:move(pod, { to = to, reason = reason }) and self:within(tangle, left - 1)
        end
        if plan:attempt(go_on, { quiet = true }) then
          return true
        end
      end
    end
  end
  return tangles.needs(tangle) == 0
end

---@param tangle ebbtide.Tangle
---@return boolean # whether it found moves that mend every constraint; if not, it made none
function Untangler:mend(tangle)
  local fewest = tangles.needs(tangle)
  for moves = fewest, fewest + most_detours do
    if self:within(tangle, moves) then
      return true
    end
  end
  return false
end

return tangles
