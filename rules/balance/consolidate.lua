local lists = require("ebbtide.lists")
local nodes = require("ebbtide.nodes")
local packing = require("ebbtide.packing")
local pools = require("ebbtide.pools")

local hours_in_a_month = 730

---@param params table
---@return fun(node: ebbtide.Node): number? # money a month, or cores
local function appraiser(params)
  return function(node)
    if not params.prices then
      return node.allocatable.cpu
    end
    local hourly = params.prices.hourly[node.labels[params.prices.label] or ""]
    return hourly and hourly * hours_in_a_month
  end
end

---@param node ebbtide.Node
---@param params table
---@param moves integer
---@return string?
local function why_left(node, params, moves)
  local worth = appraiser(params)(node)
  if node.cordoned or node.taken then
    return node.taken or "someone else has cordoned it"
  elseif nodes.is_control_plane(node) then
    return "it belongs to the control plane"
  elseif nodes.opt_out(node) then
    return "it has the annotation " .. nodes.opt_out(node)
  elseif node.age < params.min_node_age and node.metadata.creationTimestamp then
    return ("it is younger than %s"):format(ebbtide.format_duration(params.min_node_age))
  elseif not worth then
    return ("prices has none for its label %s"):format(params.prices.label)
  elseif worth <= 0 or worth < params.min_gain * moves then
    return "it is worth too little for its moves"
  end
end

---@type ebbtide.Rule
return {
  name = "consolidate",
  summary = "Cordons and empties every node that the cluster can spare, with the fewest moves.",
  params = {
    headroom = {
      type = "number",
      default = 10,
      min = 0,
      max = 90,
      doc = "The per cent of the remaining nodes' CPU, and of their memory, that stays unrequested.",
    },
    prices = {
      type = "record",
      optional = true,
      fields = {
        label = { type = "string", default = "node.kubernetes.io/instance-type", doc = "A label of nodes." },
        hourly = {
          type = "map",
          of = { type = "number", min = 0 },
          doc = "The price of an hour, by its value.",
        },
      },
      doc = "What nodes cost. Without prices, a node is worth its CPU.",
    },
    min_gain = {
      type = "number",
      default = 0,
      min = 0,
      doc = "What a node must be worth for each of its moves: cores, or with prices money a month.",
    },
    min_node_age = { type = "duration", default = "1h", doc = "A younger node is not emptied." },
    cooldown = { type = "duration", default = "6h", doc = "How long a pool rests after an uncordon." },
  },

  -- Headroom is there to be used, so nodes come back only once half of it is gone.
  uncordon = function(cluster, params, plan)
    packing.give_back(plan, pools.of(cluster, plan, params.headroom), params.headroom / 2, params.headroom)
  end,

  balance = function(cluster, params, plan)
    local waiting, worth = packing.seat_pending(cluster, plan), appraiser(params)
    local obstacle = waiting and ("%s/%s is Pending for want of room"):format(waiting.namespace, waiting.name)
    local all = pools.of(cluster, plan, params.headroom)
    local bound = all:bound(worth)

    -- A run keeps to the nodes that it set out to empty.
    local busy = packing.finish(plan, all, obstacle) or #plan.origins > 0
    if not busy and not obstacle then
      local resting = packing.resting(cluster, plan, all, params.cooldown)
      local candidates = lists.filter(plan.nodes, function(node)
        if node.cordoned_by and plan:is_cordoned(node) then
          return false
        end
        local why = resting[node] or why_left(node, params, #all.tenants[node])
        if why then
          plan:keep(node, why)
        end
        return not why
      end)
      obstacle = #candidates == 0 and select(2, next(resting)) or packing.free(plan, all, candidates, worth)
    end

    local monthly = 0
    for _, node in ipairs(plan:cordoned()) do
      monthly = monthly + (worth(node) or 0)
    end
    plan:claim(bound, params.prices and monthly)
    return obstacle or "no more nodes can be spared"
  end,
}
