-- Small random clusters, what the scheduler and `consolidate` allow in them, and the most that can be freed.
-- A pod's `home` is where it stood at first, and its `node` where it stands.
local packing = { headroom = 10 }

local keys = { name = "kubernetes.io/hostname", zone = "topology.kubernetes.io/zone" }
local resources = { "cpu", "memory", "gpu" }
local required = "requiredDuringSchedulingIgnoredDuringExecution"

local function dice(seed)
  return function(least, most)
    seed = seed .. "+"
    return least + math.floor(ebbtide.hash(seed) * (most - least + 1))
  end
end

local function selects(app, node)
  return (app.zone or node.zone) == node.zone and (not app.needs_ssd or node.ssd)
end

local function suits(app, node)
  return selects(app, node) and (app.tolerant or not node.tainted) and app.gpu <= node.gpu
end

local function used(case, node, resource)
  local sum = 0
  for _, pod in ipairs(case.pods) do
    sum = sum + (pod.node == node and pod.app[resource] or 0)
  end
  return sum
end

-- How many pods of the app stand in the node's domain, without `absent`.
local function count(app, key, node, absent)
  local sum = 0
  for _, pod in ipairs(app.pods) do
    sum = sum + (pod ~= absent and pod.node and pod.node[key] == node[key] and 1 or 0)
  end
  return sum
end

-- Cordoned and tainted nodes count, as by the default nodeTaintsPolicy.
local function skew(case, app, node, absent)
  local least = math.huge
  for _, other in ipairs(case.nodes) do
    least = selects(app, other) and math.min(least, count(app, app.spreads, other, absent)) or least
  end
  return count(app, app.spreads, node, absent) + 1 - least
end

-- Why the scheduler would not put the pod's replacement on the node. In a surge the old pod still stands.
function packing.objection(case, pod, node, surges)
  local app, absent = pod.app, not surges and pod or nil
  for _, resource in ipairs(resources) do
    if used(case, node, resource) + app[resource] > node[resource] then
      return "too little " .. resource
    end
  end
  return node.cordoned and "it is cordoned"
    or not suits(app, node) and "a taint or a selector"
    or app.shuns and count(app, app.shuns, node, absent) > 0 and "anti-affinity"
    or app.follows and count(app.follows, "zone", node) == 0 and "affinity"
    or app.spreads and skew(case, app, node, absent) > app.max_skew and "spread"
    or nil
end

local function distinct(app, place, key)
  local seen, sum = {}, 0
  for _, pod in ipairs(app.pods) do
    sum, seen[pod[place][key]] = sum + (seen[pod[place][key]] and 0 or 1), true
  end
  return sum
end

local function broken_for(app)
  for _, pod in ipairs(app.pods) do
    if pod.node.cordoned then
      return pod.name .. " is left on a cordoned node"
    elseif app.follows and count(app.follows, "zone", pod.node) == 0 then
      return pod.name .. " has lost the pod that it must be near"
    end
  end
  return distinct(app, "node", "name") == 1
      and distinct(app, "home", "name") > 1
      and app.name .. " is stacked"
    or distinct(app, "node", "zone") < distinct(app, "home", "zone") and app.name .. " is in fewer zones"
    or nil
end

-- The nodes that suit each app, all of these together, and the rest with and without a taint.
local function pools_of(case)
  local busy, idle, tainted = { name = "all apps" }, { name = "no app" }, { name = "the taint" }
  local pools = { busy, idle, tainted }
  for index, app in ipairs(case.apps) do
    pools[3 + index] = { name = app.name }
  end
  for _, node in ipairs(case.nodes) do
    local wider = node.tainted and tainted or idle
    for index, app in ipairs(case.apps) do
      if suits(app, node) then
        table.insert(pools[3 + index], node)
        wider = busy
      end
    end
    table.insert(wider, node)
  end
  return pools
end

-- A pool that loses no node may be as full as it is.
local function lacks_headroom(case, pool, resource)
  local room, taken, shrinks = 0, 0, false
  for _, node in ipairs(pool) do
    if not node.cordoned then
      room, taken = room + node[resource], taken + used(case, node, resource)
    end
    shrinks = shrinks or node.cordoned
  end
  return shrinks
    and taken * 100 > room * (100 - packing.headroom)
    and ("the pool of %s lacks headroom in %s"):format(pool.name, resource)
end

local function closed_zone(pool)
  local open = {}
  for _, node in ipairs(pool) do
    open[node.zone] = open[node.zone] or not node.cordoned
  end
  for zone, is_open in pairs(open) do
    if not is_open then
      return ("the pool of %s has no node left in %s"):format(pool.name, zone)
    end
  end
end

-- No move off a cordoned node can mend one of these.
local function broken_for_pools(case)
  local fault
  for _, pool in ipairs(case.pools) do
    fault = fault
      or closed_zone(pool)
      or lacks_headroom(case, pool, "cpu")
      or lacks_headroom(case, pool, "memory")
  end
  return fault
end

-- What the cluster, with all moves made, lacks of that which consolidate promises.
function packing.broken_term(case)
  local fault = broken_for_pools(case)
  for _, app in ipairs(case.apps) do
    fault = fault or broken_for(app)
  end
  return fault
end

-- A pod surges, or else is evicted first if it has siblings. Either way the end must suit it.
local function may_move(case, pod, node)
  return not packing.objection(case, pod, node, false)
    and (#pod.app.pods > 1 or pod.app.kind == "Deployment" and not packing.objection(case, pod, node, true))
end

-- Tries every node for every pod from the app `first` on, and for an app that spreads, every order too.
local function can_empty(case, first)
  local app = case.apps[first]
  if not app then
    return not packing.broken_term(case)
  end
  local is_done = true
  for _, pod in ipairs(app.pods) do
    if pod.node.cordoned and (is_done or app.spreads) then
      is_done = false
      for _, node in ipairs(case.nodes) do
        if may_move(case, pod, node) then
          pod.node = node
          local found = can_empty(case, first)
          pod.node = pod.home
          if found then
            return true
          end
        end
      end
    end
  end
  return is_done and not broken_for(app) and can_empty(case, first + 1)
end

-- The names of the nodes with the most CPU that can be emptied, with their `cpu` and that of the `largest`.
function packing.optimum(case)
  local best = { cpu = 0, largest = 0 }
  for choice = 1, 2 ^ #case.nodes - 1 do
    local set = { cpu = 0, largest = 0 }
    for index, node in ipairs(case.nodes) do
      node.cordoned = math.floor(choice / 2 ^ (index - 1)) % 2 == 1
      if node.cordoned then
        table.insert(set, node.name)
        set.cpu, set.largest = set.cpu + node.cpu, math.max(set.largest, node.cpu)
      end
    end
    best = set.cpu > best.cpu and not broken_for_pools(case) and can_empty(case, 1) and set or best
  end
  for _, node in ipairs(case.nodes) do
    node.cordoned = false
  end
  return best
end

local function draw_node(roll, name, zones)
  local cpu, gpu = ({ 6, 8, 8, 12 })[roll(1, 4)], roll(1, 4) == 1 and roll(1, 3) or 0
  local node = { name = name, cpu = cpu, memory = cpu * roll(1, 2), gpu = gpu, zone = "z" .. roll(1, zones) }
  node.tainted, node.ssd = roll(1, gpu > 0 and 2 or 10) == 1, roll(1, 2) == 1
  return node
end

local function draw_app(roll, name, first)
  local function rarely(value)
    return roll(1, 6) == 1 and value or nil
  end
  local app = { name = name, cpu = roll(1, 3), memory = roll(1, 3), gpu = rarely(1) or 0, pods = {} }
  app.kind, app.tolerant = rarely("StatefulSet") or "Deployment", app.gpu > 0 or rarely(true)
  app.zone, app.needs_ssd, app.follows = rarely("z1"), rarely(true), rarely(first)
  app.shuns = rarely("name") or rarely(rarely("zone"))
  app.spreads = not app.needs_ssd and (rarely("zone") or rarely("name")) or nil
  app.max_skew = app.spreads and roll(1, 2)
  return app
end

-- Pods are placed as a scheduler might have: a replica that finds no node is left out.
function packing.draw(seed)
  local roll, case = dice(seed), { seed = seed, nodes = {}, apps = {}, pods = {}, named = {} }
  local zones = roll(1, 3)
  for index = 1, roll(5, 7) do
    case.nodes[index] = draw_node(roll, "n" .. index, zones)
    case.named["n" .. index] = case.nodes[index]
  end
  for index = 1, roll(3, 6) do
    local app = draw_app(roll, "app" .. index, case.apps[1])
    for _ = 1, roll(1, 4) do
      local pod, offset =
        { name = ("%s-%d"):format(app.name, #app.pods + 1), app = app }, roll(1, #case.nodes)
      for step = 1, #case.nodes do
        local node = case.nodes[(offset + step) % #case.nodes + 1]
        pod.home = pod.home or not packing.objection(case, pod, node) and node
      end
      if pod.home then
        pod.node, case.named[pod.name] = pod.home, pod
        table.insert(app.pods, pod)
        table.insert(case.pods, pod)
      end
    end
    case.apps[#case.apps + 1] = app.pods[1] and app
  end
  case.pools = pools_of(case)
  return case
end

local function term(app, key)
  return { labelSelector = { matchLabels = { app = app.name } }, topologyKey = keys[key] }
end

local function template(app)
  local spec = { nodeSelector = { [keys.zone] = app.zone, disk = app.needs_ssd and "ssd" }, affinity = {} }
  spec.tolerations = app.tolerant and { { key = "dedicated", operator = "Exists" } }
  spec.affinity.podAntiAffinity = app.shuns and { [required] = { term(app, app.shuns) } }
  spec.affinity.podAffinity = app.follows and { [required] = { term(app.follows, "zone") } }
  if app.spreads then
    local spread = term(app, app.spreads)
    spread.maxSkew, spread.whenUnsatisfiable = app.max_skew, "DoNotSchedule"
    spec.topologySpreadConstraints = { spread }
  end
  local requests = { ["nvidia.com/gpu"] = app.gpu > 0 and app.gpu or nil }
  return { cpu = app.cpu, memory = app.memory .. "Gi", requests = requests, spec = spec }
end

function packing.cluster(case)
  local cluster = {}
  for index, given in ipairs(case.nodes) do
    cluster[index] = node({
      name = given.name,
      zone = given.zone,
      cpu = given.cpu,
      memory = given.memory .. "Gi",
      allocatable = { ["nvidia.com/gpu"] = given.gpu > 0 and given.gpu or nil },
      labels = { disk = given.ssd and "ssd" or nil },
      taints = given.tainted and { { key = "dedicated", effect = "NoSchedule" } } or nil,
      cordoned_by = given.cordoned and "consolidate" or nil,
    })
  end
  for _, app in ipairs(case.apps) do
    local nodes = {}
    for index, pod in ipairs(app.pods) do
      nodes[index] = pod.node.name
    end
    table.insert(
      cluster,
      workload({ name = app.name, kind = app.kind, nodes = nodes, template = template(app) })
    )
  end
  return cluster
end

local function traits(thing)
  local words = {}
  for key, value in pairs(thing) do
    if value and value ~= 0 and key ~= "name" and key ~= "pods" then
      table.insert(
        words,
        value == true and key or ("%s=%s"):format(key, key == "follows" and value.name or value)
      )
    end
  end
  table.sort(words)
  return ("  %s: %s"):format(thing.name, table.concat(words, " "))
end

function packing.describe(case)
  local lines = { "seed " .. case.seed }
  for _, node in ipairs(case.nodes) do
    table.insert(lines, traits(node))
  end
  for _, app in ipairs(case.apps) do
    local places = {}
    for index, pod in ipairs(app.pods) do
      places[index] = pod.home.name .. (pod.node == pod.home and "" or ">" .. pod.node.name)
    end
    table.insert(lines, ("%s, on %s"):format(traits(app), table.concat(places, " ")))
  end
  return table.concat(lines, "\n")
end

return packing
