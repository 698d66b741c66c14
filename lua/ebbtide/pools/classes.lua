-- Sorts pods into classes by the nodes that they may use, and makes a pool of each class's nodes.
local lists = require("ebbtide.lists")
local nodes = require("ebbtide.nodes")

local classes = {}

local cordon_key = "node.kubernetes.io/unschedulable"
local zone_key = "topology.kubernetes.io/zone"

-- Beyond these, the classes with the fewest pods get no pool. Their pods must still fit.
local most_pools = 64

---@class ebbtide.Pool
---@field name string such as "the nodes that can take shop/web-1"
---@field nodes ebbtide.Node[]
---@field has table<ebbtide.Node, boolean>
---@field is_union boolean? it is only the sum of others, and no pod can use all of it
---@field strays table<string, number> the requests of pods that must come to it from nodes outside

---@class ebbtide.Class
---@field nodes ebbtide.Node[]
---@field example ebbtide.Pod
---@field size integer
---@field speakers ebbtide.Node[]? one for each zone
---@field parts table<string, ebbtide.Class> by zones, those of its pods whose volumes confine them
---@field within table<ebbtide.Pool, boolean> the pools that have all its nodes
---@field beside ebbtide.Pool[] those that have only some

---The requests of a class's pods on one node, by resource.
---@class ebbtide.Share
---@field class ebbtide.Class
---@field [string] number

---@class ebbtide.Census
---@field resources string[] those that any pod requests
---@field devices string[] the extended ones among them
---@field tenants table<ebbtide.Node, ebbtide.Pod[]>
---@field class_of table<ebbtide.Pod, ebbtide.Class>
---@field shares table<ebbtide.Node, ebbtide.Share[]>
---@field pools ebbtide.Pool[]
---@field tops ebbtide.Pool[] those that do not overlap, and have all nodes between them
---@field pools_of table<ebbtide.Node, ebbtide.Pool[]>

---@param taint table
---@return boolean
local function repels(taint)
  return taint.effect ~= "PreferNoSchedule" and taint.key ~= cordon_key
end

---@param plan ebbtide.Plan
---@param pod ebbtide.Pod
---@param node ebbtide.Node
---@return boolean
local function would_take(plan, pod, node)
  for _, taint in ipairs(node.taints) do
    if repels(taint) and not pod:tolerates(taint) then
      return false
    end
  end
  return plan:selects(pod, node)
end

---@param node ebbtide.Node
---@param devices string[]
---@return boolean
local function has_all(node, devices)
  for _, device in ipairs(devices) do
    if node.allocatable[device] == 0 then
      return false
    end
  end
  return true
end

---@param pod ebbtide.Pod
---@return boolean
local function has_claim(pod)
  for _, volume in ipairs(pod.spec.volumes or {}) do
    if volume.persistentVolumeClaim then
      return true
    end
  end
  return false
end

---The zones from which the pod reaches its volumes. The largest open node of each speaks for it.
---@param plan ebbtide.Plan
---@param pod ebbtide.Pod
---@param class ebbtide.Class
---@return table # a list of them, which is their set too
local function zones_of(plan, pod, class)
  if not class.speakers then
    local seen = {}
    class.speakers = lists.filter(
      lists.sorted(class.nodes, function(node)
        return plan:is_cordoned(node) and 0 or -node.allocatable.cpu
      end),
      function(node)
        local zone = node.labels[zone_key] or ""
        seen[zone] = seen[zone] or node
        return seen[zone] == node
      end
    )
  end
  local zones, own = {}, plan:node_of(pod) or pod.node
  for _, node in ipairs(class.speakers) do
    local zone = node.labels[zone_key] or ""
    if zone == (own.labels[zone_key] or "") or not select(2, plan:refusal(pod, node)) then
      zones[#zones + 1], zones[zone] = zone, true
    end
  end
  return zones
end

---@param plan ebbtide.Plan
---@param members ebbtide.Node[]
---@param devices string[]
---@param all ebbtide.Class[] gains each new class
---@return fun(pod: ebbtide.Pod): ebbtide.Class
local function classifier(plan, members, devices, all)
  local by_list, by_nodes, positions, is_shut = {}, {}, {}, {}
  for position, node in ipairs(members) do
    positions[node], is_shut[node] = position, node.cordoned
    -- The taint outlasts a cordon for a moment.
    for _, taint in ipairs(node.taints) do
      is_shut[node] = is_shut[node] or taint.key == cordon_key
    end
  end
  local function class_with(its, pod)
    local numbers = {}
    for index, node in ipairs(its) do
      numbers[index] = positions[node]
    end
    local key = table.concat(numbers, " ")
    if not by_nodes[key] then
      by_nodes[key] = { nodes = its, example = pod, size = 0, within = {}, beside = {}, parts = {} }
      table.insert(all, by_nodes[key])
    end
    return by_nodes[key]
  end
  local function find(pod, usable)
    local open, its = {}, {}
    local needed = lists.filter(devices, function(device)
      return pod.requests[device] > 0
    end)
    for _, node in ipairs(usable) do
      open[node] = true
    end
    for _, node in ipairs(members) do
      local suits = open[node] or is_shut[node] and would_take(plan, pod, node)
      if suits and has_all(node, needed) then
        table.insert(its, node)
      end
    end
    return class_with(its, pod)
  end
  local function find_in_zones(pod, class)
    local zones, its = zones_of(plan, pod, class), {}
    local key = table.concat(zones, " ")
    if not class.parts[key] then
      for _, node in ipairs(class.nodes) do
        its[#its + 1] = zones[node.labels[zone_key] or ""] and node or nil
      end
      class.parts[key] = class_with(its, pod)
    end
    return class.parts[key]
  end
  return function(pod)
    local usable, needs = plan:usable(pod), ""
    for _, device in ipairs(devices) do
      needs = pod.requests[device] > 0 and needs .. " " .. device or needs
    end
    local by_needs = by_list[usable] or {}
    by_list[usable], by_needs[needs] = by_needs, by_needs[needs] or find(pod, usable)
    return has_claim(pod) and find_in_zones(pod, by_needs[needs]) or by_needs[needs]
  end
end

---@param plan ebbtide.Plan
---@return string[]
local function requested_resources(plan)
  local names, seen = { "cpu", "memory" }, { cpu = true, memory = true }
  for _, node in ipairs(plan.nodes) do
    for name, amount in pairs(node.requested) do
      if amount > 0 and not seen[name] then
        seen[name] = true
        table.insert(names, name)
      end
    end
  end
  return names
end

---@param census ebbtide.Census
---@param plan ebbtide.Plan
---@param node ebbtide.Node
---@param classify fun(pod: ebbtide.Pod): ebbtide.Class
local function count_tenants(census, plan, node, classify)
  local tenants, shares, of_class = lists.filter(plan:pods_on(node), nodes.is_tenant), {}, {}
  for _, pod in ipairs(tenants) do
    local class, requests = classify(pod), pod.requests
    census.class_of[pod], class.size = class, class.size + 1
    if not of_class[class] then
      of_class[class] = { class = class }
      table.insert(shares, of_class[class])
    end
    local share = of_class[class]
    for _, resource in ipairs(census.resources) do
      share[resource] = (share[resource] or 0) + requests[resource]
    end
  end
  census.tenants[node], census.shares[node] = tenants, shares
end

---@param census ebbtide.Census
---@param name string
---@param members ebbtide.Node[]
---@return ebbtide.Pool
local function add_pool(census, name, members)
  local pool = { name = name, nodes = members, has = {}, strays = {} }
  for _, node in ipairs(members) do
    pool.has[node] = true
    census.pools_of[node] = census.pools_of[node] or {}
    table.insert(census.pools_of[node], pool)
  end
  table.insert(census.pools, pool)
  return pool
end

---Nodes that no pod can use now are kept for some that may come, so those with the same taints are a pool.
---@param census ebbtide.Census
---@param unused ebbtide.Node[]
local function add_idle_pools(census, unused)
  local by_taints, keys = {}, {}
  for _, node in ipairs(unused) do
    local taints = {}
    for index, taint in ipairs(lists.filter(node.taints, repels)) do
      taints[index] = taint.value and taint.key .. "=" .. taint.value or taint.key
    end
    local key = table.concat(taints, ", ")
    if not by_taints[key] then
      by_taints[key] = {}
      table.insert(keys, key)
    end
    table.insert(by_taints[key], node)
  end
  for _, key in ipairs(keys) do
    local name = key == "" and "the nodes that no pod asks for" or "the nodes with the taint " .. key
    table.insert(census.tops, add_pool(census, name, by_taints[key]))
  end
end

---@param census ebbtide.Census
---@param members ebbtide.Node[]
---@param all ebbtide.Class[]
local function add_pools(census, members, all)
  local is_used, used, unused = {}, {}, {}
  for _, class in ipairs(all) do
    for _, node in ipairs(class.nodes) do
      is_used[node] = true
    end
  end
  for _, node in ipairs(members) do
    table.insert(is_used[node] and used or unused, node)
  end
  census.tops = { add_pool(census, "the nodes", used) }
  local largest_first = lists.sorted(all, function(class)
    return -class.size
  end)
  census.tops[1].is_union = #lists.filter(all, function(class)
    return #class.nodes == #used
  end) == 0
  for _, class in ipairs(largest_first) do
    if #class.nodes > 1 and #class.nodes < #used and #census.pools <= most_pools then
      local name = ("the nodes that can take %s/%s"):format(class.example.namespace, class.example.name)
      add_pool(census, name, class.nodes)
    end
  end
  add_idle_pools(census, unused)
end

---@param census ebbtide.Census
---@param class ebbtide.Class
local function relate(census, class)
  local shared = {}
  for _, node in ipairs(class.nodes) do
    for _, pool in ipairs(census.pools_of[node]) do
      shared[pool] = (shared[pool] or 0) + 1
    end
  end
  for _, pool in ipairs(census.pools) do
    class.within[pool] = shared[pool] == #class.nodes or nil
    if shared[pool] and not class.within[pool] then
      table.insert(class.beside, pool)
    end
  end
end

---The pods of a node that is dead, or that someone else has cordoned, are about to need room.
---@param census ebbtide.Census
---@param node ebbtide.Node
local function add_strays(census, node)
  for _, share in ipairs(census.shares[node]) do
    for _, pool in ipairs(census.pools) do
      for _, resource in ipairs(share.class.within[pool] and census.resources or {}) do
        pool.strays[resource] = (pool.strays[resource] or 0) + share[resource]
      end
    end
  end
end

---@param cluster ebbtide.Cluster
---@param plan ebbtide.Plan
---@return ebbtide.Census
function classes.count(cluster, plan)
  local census = {
    resources = requested_resources(plan),
    tenants = {},
    class_of = {},
    shares = {},
    pools = {},
    pools_of = {},
  }
  local members, all, is_ours = {}, {}, {}
  for _, node in ipairs(plan:cordoned()) do
    is_ours[node] = true
  end
  local failing = lists.filter(cluster.nodes, function(node)
    return not node.alive
  end)
  -- An entry that matches only some nodes cannot tell whether a dead one's pods would come to those.
  failing = #failing + #plan.nodes == #cluster.nodes and failing or {}
  for _, node in ipairs(plan.nodes) do
    table.insert((is_ours[node] or not (plan:is_cordoned(node) or node.taken)) and members or failing, node)
  end
  census.devices = lists.filter(census.resources, function(name)
    return ebbtide.contains(name, "/")
  end)
  local classify = classifier(plan, members, census.devices, all)
  for _, list in ipairs({ members, failing }) do
    for _, node in ipairs(list) do
      count_tenants(census, plan, node, classify)
    end
  end
  all = lists.filter(all, function(class)
    return class.size > 0
  end)
  add_pools(census, members, all)
  for _, class in ipairs(all) do
    relate(census, class)
  end
  for _, node in ipairs(failing) do
    add_strays(census, node)
  end
  return census
end

return classes
