local function dice(seed)
  return function(least, most)
    seed = seed .. "+"
    return least + math.floor(ebbtide.hash(seed) * (most - least + 1))
  end
end

local host, zone = "kubernetes.io/hostname", "topology.kubernetes.io/zone"

local rules = {
  { use = "even-spread" },
  { use = "unblock-pending" },
  { use = "topology-spread", with = { soft = true } },
  { use = "pod-anti-affinity" },
  { use = "low-node-utilization", with = { thresholds = { cpu = 40 }, target_thresholds = { cpu = 60 } } },
  { use = "high-node-utilization", with = { thresholds = { cpu = 40 } } },
}

local function draw(roll)
  local case = { nodes = {}, apps = {}, pods = {} }
  for index = 1, roll(3, 6) do
    case.nodes[index] = { cpu = roll(4, 10), zone = "z" .. roll(1, 3), tainted = roll(1, 6) == 1, used = 0 }
  end
  for app = 1, roll(2, 5) do
    local shape = { name = "app" .. app, cpu = roll(1, 3), zone = roll(1, 4) == 1 and "z1" or nil }
    shape.kind, shape.shuns, shape.spreads =
      roll(0, 1) == 1 and "StatefulSet" or "ReplicaSet", roll(1, 3) == 1, roll(1, 3) == 1
    for replica = 1, roll(2, 4) do
      local home = math.min(roll(1, #case.nodes), roll(1, #case.nodes))
      local node = case.nodes[home]
      local fits = node.used + shape.cpu <= node.cpu
      node.used = node.used + (fits and shape.cpu or 0)
      table.insert(case.pods, { name = shape.name .. "-" .. replica, app = shape, home = fits and home })
    end
  end
  return case
end

local function cluster_of(case)
  local cluster = {}
  for index, given in ipairs(case.nodes) do
    local taints = given.tainted and { { key = "kept", effect = "NoSchedule" } } or nil
    cluster[index] = node({ name = tostring(index), cpu = given.cpu, zone = given.zone, taints = taints })
  end
  for _, given in ipairs(case.pods) do
    local app, spec = given.app, { nodeSelector = { [zone] = given.app.zone } }
    local selector = { matchLabels = { app = app.name } }
    local terms = { { labelSelector = selector, topologyKey = host } }
    local spread =
      { labelSelector = selector, topologyKey = zone, maxSkew = 1, whenUnsatisfiable = "ScheduleAnyway" }
    spec.affinity = app.shuns
        and { podAntiAffinity = { requiredDuringSchedulingIgnoredDuringExecution = terms } }
      or nil
    spec.topologySpreadConstraints = app.spreads and { spread } or nil
    cluster[#cluster + 1] = pod({
      name = given.name,
      node = given.home and tostring(given.home),
      owner = app.kind .. "/" .. app.name,
      labels = { app = app.name },
      cpu = app.cpu,
      spec = spec,
    })
  end
  return cluster
end

local function objection(case, moved, home)
  local node, used = case.nodes[home], moved.app.cpu
  for _, other in ipairs(case.pods) do
    if other ~= moved and other.home == home then
      used = used + other.app.cpu
      if other.app == moved.app and moved.app.shuns then
        return "a mate is there"
      end
    end
  end
  return home == moved.home and "it stands there"
    or used > node.cpu and "no room"
    or node.tainted and "tainted"
    or (moved.app.zone or node.zone) ~= node.zone and "another zone"
    or nil
end

-- Makes the plan's moves one after the other, and says how many there were.
local function carry_out(case, entries, seed)
  local result = plan({ policy = { rules = entries, steer = true }, cluster = cluster_of(case) })
  for _, move in ipairs(result.evictions) do
    for _, given in ipairs(case.pods) do
      if given.name == move.name then
        assert.equal(
          { seed, move.name },
          { seed, move.name, objection(case, given, tonumber(move.destination)) }
        )
        given.home = tonumber(move.destination)
      end
    end
  end
  return #result.evictions
end

describe("on small random clusters", function()
  for _, rule in ipairs(rules) do
    it(rule.use .. " leaves no pod without a place", function()
      local moves = 0
      for seed = 1, 60 do
        moves = moves + carry_out(draw(dice(seed)), { rule }, seed)
      end
      assert(moves > 3, "the cases ask for moves")
    end)
  end

  it("rules that pull against each other come to rest", function()
    local restless = 0
    for seed = 1, 100 do
      local roll = dice(seed)
      local case, entries = draw(roll), { rules[1], rules[3], rules[4], rules[5], rules[6] }
      table.remove(entries, roll(4, 5))
      for index = #entries, 2, -1 do
        local other = roll(1, index)
        entries[index], entries[other] = entries[other], entries[index]
      end
      local runs = 0
      repeat
        runs = runs + 1
      until runs > 4 or carry_out(case, entries, seed) == 0
      assert(runs <= 4, "seed " .. seed .. " keeps moving")
      restless = restless + (runs > 1 and 1 or 0)
    end
    assert(restless > 25, "the cases ask for moves")
  end)
end)
