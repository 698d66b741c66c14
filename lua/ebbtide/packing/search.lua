-- Finds the best set of nodes that can really be emptied. The knapsack knows only sums, so each of its
-- choices is tried in the plan, and taken back unless it is the last word.
local Mover = require("ebbtide.packing.mover")
local knapsack = require("ebbtide.packing.knapsack")
local lists = require("ebbtide.lists")

local near = 0.99 -- the last per cent can cost a third more moves
local worth_more = 1.05 -- than a set that is free already, to move pods for it
local most_work = 5e6
local most_choices = 12
local most_for_every_set = 9

---@class ebbtide.Offer : ebbtide.Item
---@field node ebbtide.Node

---@class ebbtide.Outcome
---@field offers ebbtide.Offer[] those whose nodes could be emptied
---@field value number
---@field cost number
---@field stuck table<ebbtide.Node, ebbtide.Pin>?

---@class ebbtide.Search
---@field plan ebbtide.Plan
---@field mover ebbtide.Mover
---@field held ebbtide.Node[] the entry's nodes that are empty already
---@field taken number what those are worth
---@field spent table<ebbtide.Limit, number> and take of each limit
---@field last table? the last choice, with what it was made from
---@field pins table<ebbtide.Node, ebbtide.Pin> for each node that was tried in vain, the last cause
local Search = {}
Search.__index = Search

---@param offers ebbtide.Offer[]
---@param keeps fun(outcome: ebbtide.Outcome): boolean whether it stays in the plan
---@return ebbtide.Outcome, boolean
function Search:try(offers, keeps)
  local plan, leaving, outcome = self.plan, {}, { offers = {}, value = 0, cost = 0 }
  local kept = plan:attempt(function()
    for index, offer in ipairs(offers) do
      leaving[index] = offer.node
      local pods = offer.cost == 1 and "its one pod fits" or ("its %d pods fit"):format(offer.cost)
      plan:cordon(
        offer.node,
        offer.cost == 0 and "it is empty, and can be spared" or pods .. " on other nodes"
      )
    end
    outcome.stuck = self.mover:empty(leaving, self.held)
    for _, offer in ipairs(offers) do
      self.pins[offer.node] = outcome.stuck[offer.node] or self.pins[offer.node]
      if outcome.stuck[offer.node] then
        plan:uncordon(offer.node, "it cannot be emptied")
      else
        table.insert(outcome.offers, offer)
        outcome.value, outcome.cost = outcome.value + offer.value, outcome.cost + offer.cost
      end
    end
    return keeps(outcome)
  end, { quiet = true })
  return outcome, kept
end

local function never()
  return false
end

---@param outcome ebbtide.Outcome
---@param other ebbtide.Outcome
---@return boolean
function Search:beats(outcome, other)
  local own, its = self.taken + outcome.value, self.taken + other.value
  return near * own > its or own >= near * its and outcome.cost < other.cost
end

---@param outcome ebbtide.Outcome
---@param free number the value that can be had without it
---@return boolean
function Search:pays(outcome, free)
  return outcome.cost == 0 or self.taken + outcome.value > worth_more * free
end

---@return boolean
function Search:is_spent()
  return self.mover.work > most_work
end

---@param offers ebbtide.Offer[]
---@param share number of each resource's room
---@return ebbtide.Offer[], number
function Search:choose(offers, share)
  if self.last and self.last.offers == offers and self.last.share == share then
    return self.last.chosen, self.last.enough
  end
  local function room(limit)
    return (limit.room - (self.spent[limit] or 0)) * (limit.resource and share or 1)
  end
  local chosen, enough = knapsack.choose(offers, { near = near, taken = self.taken, room = room })
  self.last = { offers = offers, share = share, chosen = chosen, enough = enough }
  ---@cast chosen ebbtide.Offer[]
  return chosen, enough
end

---The first limit that these would exceed together.
---@param offers ebbtide.Offer[]
---@return fun(offer: ebbtide.Offer): ebbtide.Limit? # with one more
function Search:exceeded_with(offers)
  local used = {}
  for _, offer in ipairs(offers) do
    for _, weight in ipairs(offer.weights) do
      used[weight.limit] = (used[weight.limit] or 0) + weight.amount
    end
  end
  return function(offer)
    for _, weight in ipairs(offer.weights) do
      local limit = weight.limit --[[@as ebbtide.Limit]]
      if (self.spent[limit] or 0) + (used[limit] or 0) + math.max(weight.amount, 0) > limit.room then
        return limit
      end
    end
  end
end

---Adds what else can go, as the next run would.
---@param best ebbtide.Outcome
---@param offers ebbtide.Offer[]
---@param enough number
---@return ebbtide.Outcome
function Search:top_up(best, offers, enough)
  local order = lists.sorted(offers, function(offer)
    return offer.cost / offer.value
  end)
  local exceeded = self:exceeded_with(best.offers)
  for _, offer in ipairs(order) do
    if best.value >= enough or self:is_spent() then
      break
    elseif not exceeded(offer) and not ebbtide.contains(best.offers, offer) then
      local outcome = self:try({ offer, table.unpack(best.offers) }, never)
      if outcome.value > best.value then
        best, exceeded = outcome, self:exceeded_with(outcome.offers)
      end
    end
  end
  return best
end

---Of a few nodes, where each counts the most, every set can be tried.
---@param best ebbtide.Outcome
---@param offers ebbtide.Offer[]
---@return ebbtide.Outcome
function Search:try_every_set(best, offers)
  local sets = { { offers = {}, value = 0, cost = 0 } }
  for _, offer in ipairs(offers) do
    for index = 1, #sets do
      local set = sets[index]
      if not self:exceeded_with(set.offers)(offer) then
        local more = { offer, table.unpack(set.offers) }
        table.insert(sets, { offers = more, value = set.value + offer.value, cost = set.cost + offer.cost })
      end
    end
  end
  local richest_first = lists.sorted(sets, function(set)
    return -set.value
  end)
  for _, set in ipairs(richest_first) do
    local outcome = not self:is_spent() and self:beats(set, best) and self:try(set.offers, never)
    best = outcome and self:beats(outcome, best) and outcome or best
  end
  return best
end

---@param offers ebbtide.Offer[]
---@param outcome ebbtide.Outcome
---@param setbacks table<ebbtide.Node, integer>
---@return ebbtide.Offer[] # without the nodes that failed alone, or again and again
---@return boolean tight whether some failed only for the others
function Search:learn(offers, outcome, setbacks)
  local tight = false
  local rest = lists.filter(offers, function(offer)
    local node = offer.node
    if not outcome.stuck[node] then
      return true
    end
    setbacks[node] = (setbacks[node] or 0) + 1
    if setbacks[node] == 1 and not self:is_spent() and self:try({ offer }, never).value == 0 then
      return false
    end
    tight = true
    return setbacks[node] < 3
  end)
  return rest, tight
end

---Leaves the best set in the plan.
---@param offers ebbtide.Offer[]
---@return ebbtide.Offer[]
function Search:run(offers)
  local best, open, setbacks = { offers = {}, value = 0, cost = 0, stuck = {} }, offers, {}
  local share, cut, goal = 1, 0.005, nil
  for _ = 1, most_choices do
    local chosen, enough = self:choose(open, share)
    goal = share == 1 and enough or goal
    local outcome, kept = self:try(chosen, function(found)
      local is_whole = #found.offers == #chosen
      local is_last = is_whole and found.value >= goal or self.mover.is_large and not self:beats(best, found)
      return is_last == true and self:pays(found, self.taken)
    end)
    if kept then
      return outcome.offers
    end
    best = self:beats(outcome, best) and outcome or best
    if #outcome.offers == #chosen or self:is_spent() then
      break
    end
    local tight
    open, tight = self:learn(open, outcome, setbacks)
    if tight then
      share, cut = math.max(0, share - cut), 2 * cut
    end
  end
  if #offers <= most_for_every_set then
    best = self:try_every_set(best, offers)
  end
  local more = self:top_up(best, offers, goal)
  best = (more.cost == best.cost or self:pays(more, self.taken + best.value)) and more or best
  local chosen = lists.filter(best.offers, function(offer)
    return offer.cost == 0 or self:pays(best, self.taken)
  end)
  -- A node that drops out takes pods again, and then the rest may fare otherwise.
  local function is_whole(found)
    return #found.offers == #chosen or self.mover.is_large == true
  end
  repeat
    local outcome, kept = self:try(chosen, is_whole)
    chosen = outcome.offers
  until kept
  return chosen
end

---@param plan ebbtide.Plan
---@param pools ebbtide.Pools
---@param held ebbtide.Node[]
---@param worth fun(node: ebbtide.Node): number?
---@return ebbtide.Search
function Search.new(plan, pools, held, worth)
  local search =
    { plan = plan, mover = Mover.new(plan, pools), held = held, taken = 0, spent = {}, pins = {} }
  for _, node in ipairs(held) do
    search.taken = search.taken + (worth(node) or 0)
    for _, weight in ipairs(pools:weigh(node)) do
      search.spent[weight.limit] = (search.spent[weight.limit] or 0) + weight.amount
    end
  end
  return setmetatable(search, Search)
end

return Search
