-- The pools of a plan's nodes: those that can take the same pods. Pools may overlap, and each keeps its
-- headroom.
local classes = require("ebbtide.pools.classes")
local lists = require("ebbtide.lists")

local pools = {}

local zone_key = "topology.kubernetes.io/zone"
local has_headroom = { cpu = true, memory = true }

---Something of which emptied nodes may take only so much: a pool's resource, or its nodes in a zone.
---@class ebbtide.Limit
---@field pool ebbtide.Pool
---@field room number
---@field resource string?
---@field zone string?

---@class ebbtide.Ledger
---@field full_for fun(pod: ebbtide.Pod): ebbtide.Pool[] the pools that it could land in, but must not
---@field note fun(pod: ebbtide.Pod, node: ebbtide.Node, sign: integer) a move; with -1 its undoing

---@class ebbtide.Pools
---@field list ebbtide.Pool[]
---@field tenants table<ebbtide.Node, ebbtide.Pod[]> the pods that must leave each node for it to be empty
---@field devices string[] the extended resources that pods request, such as GPUs
---@field private plan ebbtide.Plan
---@field private census ebbtide.Census
---@field private kept number the share of CPU and memory that may be requested
---@field private limits table<ebbtide.Pool, table<string, ebbtide.Limit>> by resource, and by "zone NAME"
local Pools = {}
Pools.__index = Pools

---@param resource string
---@param node ebbtide.Node
---@return number
function Pools:usable(resource, node)
  return node.allocatable[resource] * (has_headroom[resource] and self.kept or 1)
end

---What the pool must hold: all on its nodes, and the pods on no node of it that have no other place to go.
---@param pool ebbtide.Pool
---@param resource string
---@return number
function Pools:load(pool, resource)
  local sum = pool.strays[resource] or 0
  for _, node in ipairs(pool.nodes) do
    sum = sum + self.plan:requested(node)[resource]
  end
  return sum
end

---@private
---@param pool ebbtide.Pool
---@return table<string, ebbtide.Limit>
function Pools:find_limits(pool)
  local limits = {}
  for _, resource in ipairs(self.census.resources) do
    local room, stated = -self:load(pool, resource), false
    for _, node in ipairs(pool.nodes) do
      room, stated = room + self:usable(resource, node), stated or node.allocatable[resource] > 0
    end
    limits[resource] = stated and { pool = pool, resource = resource, room = room } or nil
  end
  for _, node in ipairs(pool.nodes) do
    local zone = node.labels[zone_key] or ""
    local limit = limits["zone " .. zone] or { pool = pool, zone = zone, room = -1 }
    limits["zone " .. zone], limit.room = limit, limit.room + 1
  end
  return limits
end

---What it takes of each limit to empty the node. Its pods that can live outside a pool are expected to.
---@param node ebbtide.Node
---@return { limit: ebbtide.Limit, amount: number }[]
function Pools:weigh(node)
  local weights = {}
  for _, pool in ipairs(self.census.pools_of[node] or {}) do
    self.limits[pool] = self.limits[pool] or self:find_limits(pool)
    local limits = self.limits[pool]
    for _, resource in ipairs(self.census.resources) do
      local amount = self:usable(resource, node) - self.plan:requested(node)[resource]
      for _, share in ipairs(self.census.shares[node]) do
        amount = amount + (share.class.within[pool] and share[resource] or 0)
      end
      if limits[resource] then
        table.insert(weights, { limit = limits[resource], amount = amount })
      end
    end
    table.insert(weights, { limit = limits["zone " .. (node.labels[zone_key] or "")], amount = 1 })
  end
  return weights
end

---@param node ebbtide.Node
---@return ebbtide.Pool[] # those whose nodes can take the same pods as this one
function Pools:around(node)
  return lists.filter(self.census.pools_of[node] or {}, function(pool)
    return not pool.is_union
  end)
end

---@param limit ebbtide.Limit
---@return string # why a node that exceeds it stays
function Pools:describe(limit)
  if limit.zone == "" then
    return ("it is the last of %s"):format(limit.pool.name)
  elseif limit.zone then
    return ("it is the last of %s in zone %s"):format(limit.pool.name, limit.zone)
  end
  local spare = has_headroom[limit.resource] and self.kept < 1 and " to keep their headroom" or ""
  return ("%s need its %s%s"):format(limit.pool.name, limit.resource, spare)
end

---Follows the moves off these nodes, so that no pod uses up the headroom of a pool that it does not need.
---@param leaving ebbtide.Node[]
---@return ebbtide.Ledger
function Pools:ledger(leaving)
  local spent = {}
  for _, node in ipairs(leaving) do
    for _, weight in ipairs(self:weigh(node)) do
      spent[weight.limit] = (spent[weight.limit] or 0) + weight.amount
    end
  end
  local function limit_of(pool, resource)
    self.limits[pool] = self.limits[pool] or self:find_limits(pool)
    return self.limits[pool][resource]
  end
  local function is_full(pool, pod, resource)
    local limit, wanted = limit_of(pool, resource), pod.requests[resource]
    return limit and wanted > 0 and (spent[limit] or 0) + wanted > limit.room
  end
  local ledger = {}
  function ledger.full_for(pod)
    return lists.filter(self.census.class_of[pod].beside, function(pool)
      return is_full(pool, pod, "cpu") or is_full(pool, pod, "memory")
    end)
  end
  function ledger.note(pod, node, sign)
    for _, pool in ipairs(self.census.class_of[pod].beside) do
      for resource in pairs(pool.has[node] and has_headroom or {}) do
        local limit = limit_of(pool, resource)
        if limit then
          spent[limit] = (spent[limit] or 0) + sign * pod.requests[resource]
        end
      end
    end
  end
  return ledger
end

---The per cent of a resource that the pool has to spare without some nodes, whose pods it must then hold.
---@param pool ebbtide.Pool
---@param resource string
---@param closed table<ebbtide.Node, any>
---@param wanted number per cent
---@return number spare
---@return number lacking how much more it must have to spare what is wanted
function Pools:spare(pool, resource, closed, wanted)
  local has, load = 0, self:load(pool, resource)
  for _, node in ipairs(pool.nodes) do
    if closed[node] then
      load = load - self.plan:requested(node)[resource]
      for _, share in ipairs(self.census.shares[node]) do
        load = load + (share.class.within[pool] and share[resource] or 0)
      end
    else
      has = has + node.allocatable[resource]
    end
  end
  return has > 0 and 100 * (1 - load / has) or load > 0 and -100 or 100, load / (1 - wanted / 100) - has
end

---The most that could be freed if any pod could go anywhere, and parts of nodes could be given up.
---@param worth fun(node: ebbtide.Node): number?
---@return number
function Pools:bound(worth)
  local sum = 0
  for _, pool in ipairs(self.census.tops) do
    local least = math.huge
    for _, resource in ipairs(self.census.resources) do
      local room, weights = -self:load(pool, resource), {}
      for _, node in ipairs(pool.nodes) do
        room = room + self:usable(resource, node)
        weights[node] = self:usable(resource, node) - self.plan:requested(node)[resource]
        for _, share in ipairs(self.census.shares[node]) do
          weights[node] = weights[node] + share[resource]
        end
      end
      local best_first = lists.sorted(pool.nodes, function(node)
        return -(worth(node) or 0) / math.max(weights[node], 1e-9)
      end)
      local freed = 0
      for _, node in ipairs(best_first) do
        local part = weights[node] <= 0 and 1 or math.max(0, math.min(1, room / weights[node]))
        freed, room = freed + part * (worth(node) or 0), room - part * math.max(weights[node], 0)
      end
      least = math.min(least, freed)
    end
    sum = sum + least
  end
  return sum
end

---Call it before the rule cordons or moves anything. Nodes that the entry has cordoned count as members.
---@param cluster ebbtide.Cluster
---@param plan ebbtide.Plan
---@param headroom number per cent of CPU and of memory
---@return ebbtide.Pools
function pools.of(cluster, plan, headroom)
  local census = classes.count(cluster, plan)
  return setmetatable({
    list = census.pools,
    tenants = census.tenants,
    devices = census.devices,
    plan = plan,
    census = census,
    kept = 1 - headroom / 100,
    limits = {},
  }, Pools)
end

return pools
