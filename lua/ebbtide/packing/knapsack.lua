-- Chooses items of the most value that stay within several limits, and of near equals those that cost least.
local lists = require("ebbtide.lists")

local knapsack = {}

-- With more items than this that could matter, they are so small against the whole that a greedy choice is as
-- good.
local most_for_search = 150
local steps = 600 -- in which the search tells values apart
local choices_per_step = 3

---@class ebbtide.Item
---@field value number
---@field cost number
---@field weights { limit: { room: number }, amount: number }[]

---An item, with its share of the room of each limit that could bind.
---@class ebbtide.Load
---@field item ebbtide.Item
---@field shares number[]

---A set of items: the last, and the choice before it.
---@class ebbtide.Choice
---@field value number
---@field cost number
---@field used number[]
---@field peak number
---@field item ebbtide.Item?
---@field before ebbtide.Choice?

---@param items ebbtide.Item[]
---@param room_of fun(limit: table): number
---@return ebbtide.Load[] loads without the items that alone exceed a limit
---@return integer limits
local function measure(items, room_of)
  local sums, positions, count = {}, {}, 0
  items = lists.filter(items, function(item)
    for _, weight in ipairs(item.weights) do
      if math.max(weight.amount, 0) > room_of(weight.limit) then
        return false
      end
    end
    return item.value > 0
  end)
  for _, item in ipairs(items) do
    for _, weight in ipairs(item.weights) do
      local limit = weight.limit
      sums[limit] = (sums[limit] or 0) + math.max(weight.amount, 0)
      if not positions[limit] and sums[limit] > math.max(room_of(limit), 0) then
        count = count + 1
        positions[limit] = count
      end
    end
  end
  local loads = {}
  for index, item in ipairs(items) do
    local shares = {}
    for position = 1, count do
      shares[position] = 0
    end
    for _, weight in ipairs(item.weights) do
      if positions[weight.limit] and weight.amount > 0 then
        shares[positions[weight.limit]] = weight.amount / room_of(weight.limit)
      end
    end
    loads[index] = { item = item, shares = shares }
  end
  return loads, count
end

---@param choice ebbtide.Choice
---@param load ebbtide.Load
---@return ebbtide.Choice? # nil if it does not fit
local function extend(choice, load)
  local before, shares, peak = choice.used, load.shares, 0
  for position = 1, #shares do
    local share = before[position] + shares[position]
    if share > 1 + 1e-9 then
      return nil
    end
    peak = share > peak and share or peak
  end
  local used = {}
  for position = 1, #shares do
    used[position] = before[position] + shares[position]
  end
  local item = load.item
  return {
    value = choice.value + item.value,
    cost = choice.cost + item.cost,
    used = used,
    peak = peak,
    item = item,
    before = choice,
  }
end

---Of items that are alike but for their cost, only as many of the cheapest as fit can matter.
---@param loads ebbtide.Load[] the cheapest first
---@return ebbtide.Load[]
local function without_surplus(loads)
  local counts = {}
  return lists.filter(loads, function(load)
    local key = load.item.value .. " " .. table.concat(load.shares, " ")
    counts[key] = (counts[key] or 0) + 1
    return counts[key] * math.max(0, 0, table.unpack(load.shares)) <= 1 + 1e-9
  end)
end

---Takes the items by their value for the room that they use, where a unit of cost counts as `price`.
---@param loads ebbtide.Load[]
---@param empty ebbtide.Choice
---@param price number
---@param found ebbtide.Choice[] gains each set on the way
local function take_greedily(loads, empty, price, found)
  local order = lists.sorted(loads, function(load)
    return (price * load.item.cost - load.item.value) / math.max(1e-9, 0, table.unpack(load.shares))
  end)
  local choice = empty
  for _, load in ipairs(order) do
    choice = extend(choice, load) or choice
    found[#found + 1] = choice.item == load.item and choice or nil
  end
end

---@param one ebbtide.Choice
---@param other ebbtide.Choice
---@return boolean
local function dominates(one, other)
  if one.cost > other.cost then
    return false
  end
  for position, share in ipairs(one.used) do
    if share > other.used[position] + 1e-9 then
      return false
    end
  end
  return true
end

---Of choices with about the same value it keeps the cheapest, and the one that leaves the most room.
---@param peers ebbtide.Choice[] by cost
---@param choice ebbtide.Choice
local function offer(peers, choice)
  local place = #peers + 1
  for index = #peers, 1, -1 do
    if dominates(peers[index], choice) then
      return
    end
    place = peers[index].cost >= choice.cost and index or place
  end
  table.insert(peers, place, choice)
  if #peers > choices_per_step then
    table.remove(peers, peers[#peers].peak < peers[#peers - 1].peak and #peers - 1 or #peers)
  end
end

---@param loads ebbtide.Load[]
---@param empty ebbtide.Choice
---@param step number
---@param found ebbtide.Choice[]
local function search(loads, empty, step, found)
  local by_step, top = { [0] = { empty } }, 0
  for _, load in ipairs(loads) do
    for at = top, 0, -1 do
      for _, choice in ipairs(by_step[at] or {}) do
        local larger = choice.item ~= load.item and extend(choice, load)
        if larger then
          local to = math.max(at + 1, math.floor(larger.value / step))
          by_step[to], top = by_step[to] or {}, math.max(top, to)
          offer(by_step[to], larger)
        end
      end
    end
  end
  for at = 0, top do
    table.move(by_step[at] or {}, 1, #(by_step[at] or {}), #found + 1, found)
  end
end

---@param found ebbtide.Choice[]
---@return ebbtide.Choice
local function richest(found)
  local best = found[1]
  for _, choice in ipairs(found) do
    best = choice.value > best.value and choice or best
  end
  return best
end

---`near` is the share of the most that is enough, with the value that is `taken` already.
---@param items ebbtide.Item[]
---@param how { near: number, taken: number, room: fun(limit: table): number }
---@return ebbtide.Item[] chosen
---@return number enough the least value that is near the most
function knapsack.choose(items, how)
  local loads, count = measure(items, how.room)
  loads = without_surplus(lists.sorted(loads, function(load)
    return load.item.cost
  end))
  local empty, values, costs = { value = 0, cost = 0, used = {}, peak = 0 }, 0, 1
  for position = 1, count do
    empty.used[position] = 0
  end
  for _, load in ipairs(loads) do
    values, costs = values + load.item.value, costs + load.item.cost
  end
  local found = { empty }
  for _, part in ipairs({ 0, 0.01, 0.1, 1, 100 }) do
    take_greedily(loads, empty, part * values / costs, found)
  end
  if #loads > 0 and #loads <= most_for_search then
    search(loads, empty, richest(found).value / steps, found)
  end
  local taken, best = how.taken, richest(found)
  local enough = how.near * (taken + best.value) - taken
  for _, choice in ipairs(found) do
    local better = choice.cost < best.cost or choice.cost == best.cost and choice.value > best.value
    best = choice.value >= enough and better and choice or best
  end
  local chosen = {}
  while best.item do
    table.insert(chosen, best.item)
    best = best.before
  end
  return chosen, enough
end

return knapsack
