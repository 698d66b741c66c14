-- Empties whole nodes and keeps them cordoned, until their pool needs them again.
local Mover = require("ebbtide.packing.mover")
local Search = require("ebbtide.packing.search")
local lists = require("ebbtide.lists")
local nodes = require("ebbtide.nodes")
local pins = require("ebbtide.packing.pins")

local packing = {}

local pinned = "pinned by pods that cannot move"
local most_to_ask_about = 20000
local most_pending = 200 -- each costs a look at every node

---@param pod ebbtide.Pod
---@return boolean
local function is_unschedulable(pod)
  for _, condition in ipairs((pod.status or {}).conditions or {}) do
    if condition.type == "PodScheduled" then
      return condition.reason == "Unschedulable"
    end
  end
  return false
end

---@param plan ebbtide.Plan
---@param pod ebbtide.Pod
---@return boolean # whether more room, or a larger node, would let it start
local function wants_room(plan, pod)
  for _, node in ipairs(plan:usable(pod)) do
    local _, lasting = plan:refusal(pod, node)
    local has, wants = node.allocatable, pod.requests
    if not lasting or wants.cpu > has.cpu or wants.memory > has.memory then
      return true
    end
  end
  return false
end

---Gives each pod without a node the place that the scheduler would.
---@param cluster ebbtide.Cluster
---@param plan ebbtide.Plan
---@return ebbtide.Pod? # one that waits for room, matched or not
function packing.seat_pending(cluster, plan)
  local count = 0
  for _, pod in ipairs(cluster.pods) do
    local waits = not pod.node and not pod.finished and not pod.terminating
    if waits and #(pod.spec.schedulingGates or {}) == 0 and nodes.is_tenant(pod) then
      count = count + 1
      local doubtful = count > most_pending or not plan:reserve(pod) or plan.settled and is_unschedulable(pod)
      if doubtful and wants_room(plan, pod) then
        return pod
      end
    end
  end
end

---Goes on emptying the nodes that the entry has cordoned. One that cannot be emptied is uncordoned, but not
---while moves are under way, since those may be all that holds its pods.
---@param plan ebbtide.Plan
---@param pools ebbtide.Pools
---@param obstacle string? why no pod may move
---@return boolean # whether any had pods left
function packing.finish(plan, pools, obstacle)
  local leaving, empty = {}, {}
  for _, node in ipairs(plan:cordoned()) do
    if #pools.tenants[node] > 0 and nodes.opt_out(node) then
      plan:uncordon(node, "it has the annotation " .. nodes.opt_out(node))
    else
      table.insert(#pools.tenants[node] > 0 and leaving or empty, node)
    end
  end
  local stuck = #leaving > 0 and not obstacle and Mover.new(plan, pools):empty(leaving, empty) or {}
  for _, node in ipairs(leaving) do
    local pin = stuck[node]
    local why = obstacle or pin and ("%s/%s stays: %s"):format(pin.pod.namespace, pin.pod.name, pin.reason)
    if why and plan.settled then
      plan:uncordon(node, "it cannot be emptied, since " .. why)
    end
    for _, pod in ipairs(why and pools.tenants[node] or {}) do
      if not pin or pod ~= pin.pod then
        plan:hold(pod, ("%s cannot be emptied now, since %s"):format(node.name, why))
      end
    end
  end
  return #leaving > 0
end

---The nodes of the pools that have had one uncordoned lately. Left alone, they do not flap when the load
---swings.
---@param cluster ebbtide.Cluster
---@param plan ebbtide.Plan
---@param pools ebbtide.Pools
---@param cooldown number
---@return table<ebbtide.Node, string> # why each rests
function packing.resting(cluster, plan, pools, cooldown)
  local resting, in_pools = {}, {}
  for _, node in ipairs(plan.nodes) do
    -- Someone may have lifted the cordon, and left the mark.
    local was_ours = node.cordoned or node.annotations["ebbtide/cordoned-by"]
    local since = was_ours and not plan:is_cordoned(node) and cluster.now or nodes.uncordoned_at(node)
    if since and since + cooldown > cluster.now then
      local left = ebbtide.format_duration(since + cooldown - cluster.now)
      resting[node] = ("its pool is left alone for %s, since %s was uncordoned"):format(left, node.name)
      for _, pool in ipairs(pools:around(node)) do
        in_pools[pool] = in_pools[pool] or resting[node]
      end
    end
  end
  for _, pool in ipairs(pools.list) do
    for _, node in ipairs(in_pools[pool] and pool.nodes or {}) do
      resting[node] = resting[node] or in_pools[pool]
    end
  end
  return resting
end

---In a large cluster the guards are asked only about the nodes that are worth emptying.
---@param plan ebbtide.Plan
---@param pools ebbtide.Pools
---@param search ebbtide.Search
---@param offers ebbtide.Offer[]
---@return ebbtide.Offer[]
local function without_pinned(plan, pools, search, offers)
  local is_free = {}
  local function check(offer)
    if is_free[offer] == nil then
      local found = pins.among(plan, pools.tenants[offer.node])
      is_free[offer] = #found == 0
      if #found > 0 then
        plan:keep(offer.node, pinned, found)
      end
    end
    return is_free[offer]
  end
  for _ = 1, #plan.pods > most_to_ask_about and 4 or 0 do
    local chosen = search:choose(offers, 1)
    if #lists.filter(chosen, check) == #chosen then
      return offers
    end
    offers = lists.filter(offers, function(offer)
      return is_free[offer] ~= false
    end)
  end
  return lists.filter(offers, check)
end

---Of the sets of candidates that are worth within 1% of the most, empties the one that takes the fewest
---moves. It reports why each other candidate stays.
---@param plan ebbtide.Plan
---@param pools ebbtide.Pools
---@param candidates ebbtide.Node[]
---@param worth fun(node: ebbtide.Node): number?
---@return string? # why no node may be cordoned now, such as a pause
function packing.free(plan, pools, candidates, worth)
  local offers, refusal = {}, nil
  plan:attempt(function()
    refusal = candidates[1] and select(2, plan:cordon(candidates[1], "to see whether it may be"))
  end)
  if refusal then
    return refusal
  end
  for index, node in ipairs(candidates) do
    offers[index] =
      { node = node, value = worth(node), cost = #pools.tenants[node], weights = pools:weigh(node) }
  end
  local search = Search.new(plan, pools, plan:cordoned(), worth)
  offers = without_pinned(plan, pools, search, offers)
  local exceeded = search:exceeded_with(search:run(offers))
  for _, offer in ipairs(offers) do
    if not plan:is_cordoned(offer.node) then
      local limit, pin = exceeded(offer), search.pins[offer.node]
      if pin and not limit then
        plan:keep(offer.node, pinned, { pins.explain(pin) })
      else
        plan:keep(offer.node, limit and pools:describe(limit) or "it would add too little for its moves")
      end
    end
  end
end

---Uncordons nodes of each pool that has under `least` per cent to spare, until it has `wanted`.
---@param plan ebbtide.Plan
---@param pools ebbtide.Pools
---@param least number
---@param wanted number
function packing.give_back(plan, pools, least, wanted)
  local closed = {}
  for _, node in ipairs(plan:cordoned()) do
    closed[node] = true
  end
  for _, pool in ipairs(pools.list) do
    for _, resource in ipairs({ "cpu", "memory" }) do
      local spare, lacking = pools:spare(pool, resource, closed, wanted)
      local reason = ("%s have %d%% of their %s to spare"):format(pool.name, math.floor(spare), resource)
      local ours = lists.filter(spare < least and pool.nodes or {}, function(node)
        return closed[node]
      end)
      ours = lists.sorted(ours, function(node)
        return node.allocatable[resource]
      end)
      while lacking > 0 and #ours > 0 do
        -- The smallest that is enough, or else the largest.
        local position = #ours
        while position > 1 and ours[position - 1].allocatable[resource] >= lacking do
          position = position - 1
        end
        local node = table.remove(ours, position)
        closed[node], lacking = nil, lacking - node.allocatable[resource]
        plan:uncordon(node, reason)
      end
    end
  end
end

return packing
