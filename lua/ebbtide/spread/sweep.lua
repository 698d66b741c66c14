-- Improves a layout one move at a time, at any size. It also reports the moves that are wanted and held.
local Range = require("ebbtide.spread.range")
local lists = require("ebbtide.lists")

local sweep = {}

-- For one domain in one pass. Each refusal costs a forecast.
local most_refusals = 6

local no_nodes = {}

---@class ebbtide.Sweep
---@field layout ebbtide.Layout
---@field homes ebbtide.Domain[] those that have pods to give, in order
---@field ranges table<ebbtide.Node[]|ebbtide.Pod, ebbtide.Range> by the nodes that pods can use, and by pod
---@field strict boolean whether moves go only below the level, and are not reported if they are guarded
---@field refusals table<ebbtide.Domain, integer>
---@field tried table<ebbtide.Pod, boolean>
---@field skipped table<ebbtide.Domain, ebbtide.Pod> the first that was not tried, after too many refusals
local Sweep = {}
Sweep.__index = Sweep

---@param domains ebbtide.Domain[]
---@return ebbtide.Domain[]
local function in_order(domains)
  return lists.sorted(domains, function(domain)
    return domain.index
  end)
end

---Puts first the pods that would leave most replicas behind.
---@param layout ebbtide.Layout
---@param domain ebbtide.Domain
local function sort_by_crowding(layout, domain)
  local left_behind, taken = {}, {}
  for _, pod in ipairs(domain.pods) do
    local replicas = layout.replicas_of[pod]
    left_behind[pod] = 0
    if replicas and layout.domain_of[pod] == domain then
      taken[replicas] = (taken[replicas] or 0) + 1
      left_behind[pod] = replicas.counts[domain] - taken[replicas]
    end
  end
  table.sort(domain.pods, function(left, right)
    return left_behind[left] > left_behind[right]
  end)
end

---@param pod ebbtide.Pod
---@return ebbtide.Range
function Sweep:range(pod)
  local ranges = self.ranges
  if not ranges[pod] then
    local usable = self.layout.plan:usable(pod)
    ranges[usable] = ranges[usable] or Range.new(self.layout, usable)
    ranges[pod] = ranges[usable]
  end
  local range = ranges[pod]
  range:catch_up()
  return range
end

---Best a domain that has none of the pod's replicas.
---@param pod ebbtide.Pod
---@param range ebbtide.Range
---@param limit number of the pods that a domain has
---@param closeness integer that it must stay below
---@return boolean tried, ebbtide.Domain? to, string? held_by
function Sweep:move(pod, range, limit, closeness)
  local layout, group = self.layout, self.layout.group_of[pod]
  local bar = group and closeness - 1 + group.counts[layout.domain_of[pod]]
  local least = range:emptiest(limit, group, bar)
  if not least then
    return false
  elseif not layout.plan:can_move(pod) then
    if self.strict then
      return false
    end
    return true, layout:move(pod, no_nodes, least)
  end
  local nodes, barred = range:nodes_below(limit), group and layout.nodes_with(group, bar)
  local replicas = layout.workloads > 1 and layout.replicas_of[pod]
  local least_clear = replicas
    and range:meets(replicas, limit, group, bar)
    and range:emptiest(limit, group, bar, replicas)
  if replicas and least_clear then
    local taken = layout.nodes_with(replicas, 1)
    if barred then
      taken = table.move(taken, 1, #taken, 1, {})
      table.move(barred, 1, #barred, #taken + 1, taken)
    end
    local to = layout:move(pod, nodes, least_clear, taken)
    if to then
      return true, to
    end
  end
  return true, layout:move(pod, nodes, least, barred)
end

---@param pod ebbtide.Pod
---@param parting boolean whether the move is to part it from its group, or to level the counts
---@return boolean
function Sweep:try(pod, parting)
  local from = self.layout.domain_of[pod]
  if (self.refusals[from] or 0) >= most_refusals then
    if not self.tried[pod] then
      self.skipped[from] = self.skipped[from] or pod
    end
    return false
  end
  local range = self:range(pod)
  local level = self.strict and range:level() or math.huge
  local limit = (parting or level < from.count) and level or from.count - 1
  if range.least >= limit then
    return false
  end
  local tried, to, by = self:move(pod, range, limit, parting and 0 or 1)
  self.tried[pod] = self.tried[pod] or tried or nil
  if by == "fit" or by == "landing" then
    self.refusals[from] = (self.refusals[from] or 0) + 1
  end
  return to ~= nil
end

function Sweep:part()
  local layout = self.layout
  local function is_crowded(pod)
    return layout.group_of[pod] and layout.group_of[pod].counts[layout.domain_of[pod]] > 1
  end
  -- Those with the most mates beside them first, and then those of the fullest domains.
  local crowded = lists.sorted(lists.filter(layout.pods, is_crowded), function(pod)
    local domain = layout.domain_of[pod]
    return -(layout.group_of[pod].counts[domain] * (#layout.pods + 1) + domain.count)
  end)
  for _, pod in ipairs(crowded) do
    if is_crowded(pod) then
      self:try(pod, true)
    end
  end
end

---The fullest domain gives first, so that none gives more than it must.
function Sweep:level()
  local homes, domain_of, skipped, most, tried = self.homes, self.layout.domain_of, self.skipped, 0, {}
  for at, domain in ipairs(homes) do
    most, tried[at] = math.max(most, domain.count), 0
  end
  for count = most, 2, -1 do
    for at = 1, #homes do
      local domain = homes[at]
      while domain.count == count and tried[at] < #domain.pods and not skipped[domain] do
        tried[at] = tried[at] + 1
        local pod = domain.pods[tried[at]]
        if domain_of[pod] == domain then
          self:try(pod, false)
        end
      end
    end
  end
end

function Sweep:report_skipped()
  for _, domain in ipairs(in_order(self.layout.terrain.visited)) do
    if self.skipped[domain] then
      local form = "the search for a pod to move off %s stopped after %d refusals"
      self.layout.plan:hold(self.skipped[domain], form:format(domain.name, most_refusals))
    end
  end
end

---@param layout ebbtide.Layout
function sweep.run(layout)
  local ranges, homes = {}, in_order(layout.terrain.visited)
  for _, domain in ipairs(layout.workloads > 0 and homes or {}) do
    sort_by_crowding(layout, domain)
  end
  local function pass(strict)
    local state = { layout = layout, homes = homes, ranges = ranges, strict = strict }
    state.refusals, state.tried, state.skipped = {}, {}, {}
    setmetatable(state, Sweep)
    local before = #layout.changes
    state:part()
    if strict or #layout.changes == before then
      state:level()
    end
    if not strict and #layout.changes == before then
      state:report_skipped()
    end
    return #layout.changes ~= before
  end
  repeat
    local moved = pass(true) or pass(false)
  until not moved
end

return sweep
