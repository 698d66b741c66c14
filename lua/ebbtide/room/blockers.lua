-- Finds the smallest sets of pods without which a node would take a pending pod.
local lists = require("ebbtide.lists")
local nodes = require("ebbtide.nodes")

-- In one plan, about a second of questions to the model; later pods wait for another plan.
local most_questions = 300000
-- For one pending pod. Each costs a look at every node.
local most_tries = 40
-- Sets of several are drawn from so many of a node's pods.
local most_drawn = 12

---A node that could take a pending pod, and the pods in the way.
---@class ebbtide.Site
---@field node ebbtide.Node
---@field movable ebbtide.Pod[]
---@field held ebbtide.Pod[]
---@field leaving ebbtide.Pod[] those that terminate
---@field waits boolean? whether fewer moves will do once those have gone

---@class ebbtide.Blockers
---@field plan ebbtide.Plan
---@field questions integer
local Blockers = {}
Blockers.__index = Blockers

---@param plan ebbtide.Plan
---@return ebbtide.Blockers
function Blockers.new(plan)
  return setmetatable({ plan = plan, questions = 0 }, Blockers)
end

---@return boolean
function Blockers:is_spent()
  return self.questions >= most_questions
end

---@param plan ebbtide.Plan
---@param pending ebbtide.Pod
---@param node ebbtide.Node
---@param pods ebbtide.Pod[]
---@return boolean
function Blockers.fits_without(plan, pending, node, pods)
  local places = {}
  for _, pod in ipairs(pods) do
    places[pod] = false
  end
  return plan:suppose(places, function()
    return not plan:refusal(pending, node)
  end)
end

---@param pending ebbtide.Pod
---@param node ebbtide.Node
---@param pods ebbtide.Pod[]
---@return boolean
function Blockers:frees(pending, node, pods)
  self.questions = self.questions + 1 + #pods
  return self.questions < most_questions and Blockers.fits_without(self.plan, pending, node, pods)
end

---@param pending ebbtide.Pod
---@param node ebbtide.Node
---@return ebbtide.Pod[] movable, ebbtide.Pod[] held of those on the node, and those in its zone that it shuns
function Blockers:suspects(pending, node)
  local plan, movable, held = self.plan, {}, {}
  local suspects = plan:pods_on(node)
  for _, pod in
    ipairs(plan:suppose({ [pending] = node }, function()
      return plan:conflicts(pending)
    end))
  do
    if plan:node_of(pod) ~= node then
      suspects[#suspects + 1] = pod
    end
  end
  for _, pod in ipairs(suspects) do
    table.insert(plan:can_move(pod) and movable or held, pod)
  end
  return movable, held
end

---@param pending ebbtide.Pod
---@param node ebbtide.Node
---@param pods ebbtide.Pod[] which free the node if all of them go
---@return ebbtide.Pod[] # the likeliest: those that must go, then those that free the most of what is lacking
function Blockers:draw(pending, node, pods)
  local weights, drawn, requested = {}, table.move(pods, 1, #pods, 1, {}), self.plan:requested(node)
  for index, pod in ipairs(pods) do
    local others = table.move(pods, 1, #pods, 1, {})
    table.remove(others, index)
    weights[pod] = self:frees(pending, node, others) and 0 or math.huge
    for resource, wanted in pairs(pending.requests) do
      local lacking = wanted + requested[resource] - node.allocatable[resource]
      weights[pod] = weights[pod] + (lacking > 0 and math.min(1, pod.requests[resource] / lacking) or 0)
    end
  end
  table.sort(drawn, function(left, right)
    return weights[left] > weights[right]
  end)
  return table.move(drawn, 1, most_drawn, 1, {})
end

---@param pods ebbtide.Pod[]
---@param size integer
---@param try fun(set: ebbtide.Pod[]): boolean
---@return boolean # whether `try` was true for any set of that size
local function any_set(pods, size, try)
  local set = {}
  local function fill(place, first)
    for index = first, #pods do
      set[place] = pods[index]
      if place == size and try(set) or place < size and fill(place + 1, index + 1) then
        return true
      end
    end
    return false
  end
  return fill(1, 1)
end

---A small pod may take the only room that a large one could have had.
---@param node ebbtide.Node
---@param pods ebbtide.Pod[]
---@return ebbtide.Pod[]
local function largest_first(node, pods)
  return lists.sorted(pods, function(pod)
    return -nodes.share(pod, node)
  end)
end

---@param pending ebbtide.Pod
---@return ebbtide.Site[]
function Blockers:sites(pending)
  local sites = {}
  for _, node in ipairs(self.questions < most_questions and self.plan.nodes or {}) do
    local _, lasting = self.plan:refusal(pending, node)
    local leaving = {}
    for _, pod in ipairs(lasting and {} or node.pods) do
      if pod.terminating then
        leaving[#leaving + 1] = pod
      end
    end
    self.questions = self.questions + (lasting and 1 or #node.pods)
    if #leaving > 0 and Blockers.fits_without(self.plan, pending, node, leaving) then
      return {}
    elseif not lasting then
      local movable, held = self:suspects(pending, node)
      sites[#sites + 1] = { node = node, movable = movable, held = held, leaving = leaving }
    end
  end
  return sites
end

---@param pending ebbtide.Pod
---@param site ebbtide.Site
---@param set ebbtide.Pod[]
---@return boolean # whether the set frees the site now
function Blockers:frees_site(pending, site, set)
  local frees = self:frees(pending, site.node, set)
  if not frees and not site.waits and #site.leaving > 0 then
    local gone = table.move(set, 1, #set, #site.leaving + 1, { table.unpack(site.leaving) })
    site.waits = self:frees(pending, site.node, gone)
  end
  return frees
end

---Offers sets to `try`, the smallest first, until it takes one. None is offered for a pod that will fit once
---those that terminate have gone. If all fail, one pod that may not move is offered, so that it is reported.
---@param pending ebbtide.Pod
---@param most integer
---@param try fun(node: ebbtide.Node, pods: ebbtide.Pod[]): boolean
---@return boolean
function Blockers:search(pending, most, try)
  local sites, tries = self:sites(pending), 0
  for size = 1, most do
    for _, site in ipairs(sites) do
      local node = site.node
      if site.waits then
        site.movable = {}
      elseif size == 2 then
        site.movable = self:frees(pending, node, site.movable) and self:draw(pending, node, site.movable)
          or {}
      end
      if
        any_set(site.movable, size, function(set)
          local frees = tries < most_tries * size and self:frees_site(pending, site, set)
          tries = tries + (frees and 1 or 0)
          return frees and (try(node, set) or size > 1 and try(node, largest_first(node, set)))
        end)
      then
        return true
      end
    end
  end
  for _, site in ipairs(sites) do
    for _, pod in ipairs(site.held) do
      if self:frees(pending, site.node, { pod }) then
        return try(site.node, { pod })
      end
    end
  end
  return false
end

return Blockers
