-- Improves a layout one move at a time, at any size. It also reports the moves that are wanted and held.
local sweep = {}

-- For one domain in one pass. A refusal costs a look at every node.
local most_refusals = 6

---The domains that like pods can use.
---@class ebbtide.Range
---@field domains ebbtide.Domain[]
---@field changes integer? of the layout, when the rest was measured
---@field least integer
---@field level integer a domain below it can take a pod without having to give one later
---@field lower table<number, ebbtide.Domain[]>

---@class ebbtide.Sweep
---@field layout ebbtide.Layout
---@field ranges table<ebbtide.Node[], ebbtide.Range>
---@field strict boolean whether moves go only below the level, and are not reported if they are guarded
---@field refusals table<ebbtide.Domain, integer>
---@field tried table<ebbtide.Pod, boolean>
---@field skipped table<ebbtide.Domain, ebbtide.Pod> the first that was not tried, after too many refusals
local Sweep = {}
Sweep.__index = Sweep

---This and `lower` run over every domain for every move, where `ipairs` would double the time.
---@param range ebbtide.Range
local function measure(range)
  local domains, total, least, above, below = range.domains, 0, math.maxinteger, 0, 0
  for index = 1, #domains do
    total = total + domains[index].count
  end
  local mean = total / math.max(1, #domains)
  local floor, ceiling = math.floor(mean), math.ceil(mean)
  for index = 1, #domains do
    local count = domains[index].count
    if count > ceiling then
      above = above + count - ceiling
    elseif count < floor then
      below = below + floor - count
    end
    if count < least then
      least = count
    end
  end
  range.least, range.level, range.lower = least, below > 0 and below >= above and floor or ceiling, {}
end

---@param range ebbtide.Range
---@param count number
---@return ebbtide.Domain[] # those with fewer pods; the same list until the layout changes
local function lower(range, count)
  if not range.lower[count] then
    local domains, found = range.least < count and range.domains or {}, {}
    for index = 1, #domains do
      if domains[index].count < count then
        found[#found + 1] = domains[index]
      end
    end
    range.lower = { [count] = found }
  end
  return range.lower[count]
end

---@param domains ebbtide.Domain[]
---@param replicas ebbtide.Group?
---@return ebbtide.Domain[]
local function without_replicas(domains, replicas)
  if not replicas then
    return domains
  end
  local clear = {}
  for index = 1, #domains do
    if (replicas.counts[domains[index]] or 0) == 0 then
      clear[#clear + 1] = domains[index]
    end
  end
  return clear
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
  local usable = self.layout.plan:usable(pod)
  local range, seen = self.ranges[usable] or { domains = {} }, {}
  for _, node in ipairs(self.ranges[usable] and {} or usable) do
    local domain = self.layout.domain_of[node]
    if domain and not seen[domain] then
      range.domains[#range.domains + 1], seen[domain] = domain, true
    end
  end
  if range.changes ~= self.layout.changes then
    measure(range)
  end
  self.ranges[usable], range.changes = range, self.layout.changes
  return range
end

---@param pod ebbtide.Pod
---@param parting boolean whether the move is to part it from its group, or to level the counts
---@return boolean
function Sweep:try(pod, parting)
  local layout, from = self.layout, self.layout.domain_of[pod]
  if (self.refusals[from] or 0) >= most_refusals then
    if not self.tried[pod] then
      self.skipped[from] = self.skipped[from] or pod
    end
    return false
  elseif self.strict and not layout.plan:can_move(pod) then
    return false
  end
  local range = self:range(pod)
  local below = math.min(self.strict and range.level or math.huge, parting and math.huge or from.count - 1)
  local targets = lower(range, below)
  if layout.group_of[pod] then
    local all = targets
    targets = {}
    for _, domain in ipairs(all) do
      if layout:closeness(pod, domain) < (parting and 0 or 1) then
        targets[#targets + 1] = domain
      end
    end
  end
  if #targets == 0 then
    return false
  end
  local to, by
  local clear = layout.workloads > 1 and without_replicas(targets, layout.replicas_of[pod]) or targets
  if #clear > 0 and #clear < #targets then
    to = layout:move(pod, clear)
  end
  if not to then
    to, by = layout:move(pod, targets)
  end
  self.tried[pod] = true
  local costly = by == "fit" or by == "landing"
  self.refusals[from] = (self.refusals[from] or 0) + (costly and 1 or 0)
  return to ~= nil
end

function Sweep:part()
  local layout, crowded = self.layout, {}
  local function is_crowded(pod)
    return layout.group_of[pod] and layout.group_of[pod].counts[layout.domain_of[pod]] > 1
  end
  for _, pod in ipairs(layout.pods) do
    if is_crowded(pod) then
      crowded[#crowded + 1] = pod
    end
  end
  local function mates(pod)
    return layout.group_of[pod].counts[layout.domain_of[pod]]
  end
  table.sort(crowded, function(left, right)
    local more = layout.domain_of[left].count > layout.domain_of[right].count
    return mates(left) > mates(right) or mates(left) == mates(right) and more
  end)
  for _, pod in ipairs(crowded) do
    if is_crowded(pod) then
      self:try(pod, true)
    end
  end
end

---The fullest domain gives first, so that none gives more than it must.
function Sweep:level()
  local layout, most, tried = self.layout, 0, {}
  for _, domain in ipairs(layout.domains) do
    most, tried[domain] = math.max(most, domain.count), 0
  end
  for count = most, 2, -1 do
    for _, domain in ipairs(layout.domains) do
      while domain.count == count and tried[domain] < #domain.pods do
        tried[domain] = tried[domain] + 1
        local pod = domain.pods[tried[domain]]
        if layout.domain_of[pod] == domain then
          self:try(pod, false)
        end
      end
    end
  end
end

function Sweep:report_skipped()
  for _, domain in ipairs(self.layout.domains) do
    if self.skipped[domain] then
      local form = "the search for a pod to move off %s stopped after %d refusals"
      self.layout.plan:hold(self.skipped[domain], form:format(domain.name, most_refusals))
    end
  end
end

---@param layout ebbtide.Layout
function sweep.run(layout)
  local ranges = {}
  for _, domain in ipairs(layout.workloads > 0 and layout.domains or {}) do
    sort_by_crowding(layout, domain)
  end
  local function pass(strict)
    local state =
      { layout = layout, ranges = ranges, strict = strict, refusals = {}, tried = {}, skipped = {} }
    setmetatable(state, Sweep)
    local before = layout.changes
    state:part()
    if strict or layout.changes == before then
      state:level()
    end
    if not strict and layout.changes == before then
      state:report_skipped()
    end
    return layout.changes ~= before
  end
  repeat
    local moved = pass(true) or pass(false)
  until not moved
end

return sweep
