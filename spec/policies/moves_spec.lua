-- Moves that would hurt or be for nothing, under whole policies, with the default guards and pacing.
local host_key, zone_key = "kubernetes.io/hostname", "topology.kubernetes.io/zone"

local even = { use = "even-spread" }
local relieve =
  { use = "low-node-utilization", with = { thresholds = { cpu = 30 }, target_thresholds = { cpu = 60 } } }

local function run(entry, cluster, settings)
  local policy = settings or {}
  policy.rules = { entry }
  return plan({ policy = policy, cluster = cluster })
end

local function times(count, name)
  local names = {}
  for index = 1, count do
    names[index] = name
  end
  return names
end

local function shunning(labels)
  local term = { labelSelector = { matchLabels = labels }, topologyKey = host_key }
  return { affinity = { podAntiAffinity = { requiredDuringSchedulingIgnoredDuringExecution = { term } } } }
end

local function ballast(on, cpu)
  return pod({ name = "ballast-" .. on, node = on, owner = false, cpu = cpu })
end

describe("on a busy node", function()
  local function cluster(web)
    return { ballast("n1", 2), workload(web), node({ name = "n2" }) }
  end

  it("a workload's only ready replica stays, unless asked", function()
    local lone = cluster({ name = "web", nodes = { "n1" }, template = { cpu = 1 } })
    assert.held(run(relieve, lone), "web-1", { by = "lone-replica" })
    assert.moved(run(relieve, lone, { disable = { "lone-replica" } }), "web-1", { to = "n2" })
  end)

  it("a pod that is 13 s old and not yet Ready stays", function()
    local pods = { { cpu = 1, age = "13s", ready = false } }
    local result = run(relieve, cluster({ name = "web", nodes = { "n1", "n3", "n3" }, pods = pods }))
    assert.held(result, "web-1", { by = "unready" })
    assert.evicts_exactly(result, {})
  end)

  it("the pod moves whose mate is not on the idle node", function()
    local result = run(relieve, {
      workload({ name = "a", nodes = { "n1", "n2" }, template = { cpu = 1, spec = shunning({ app = "a" }) } }),
      workload({ name = "b", nodes = { "n1", "n3" }, template = { cpu = 1 } }),
      ballast("n1", 1),
      ballast("n3", 1),
    })
    assert.evicts_exactly(result, { "b-1" })
    assert.moved(result, "b-1", { to = "n2" })
  end)

  describe("a pod whose volume is tied to its zone", function()
    local zoned = {
      node({ name = "n1", zone = "a" }),
      node({ name = "n2", zone = "b" }),
      ballast("n1", 2),
      workload({
        name = "db",
        kind = "StatefulSet",
        nodes = { "n1", "n4" },
        pods = { { cpu = 1, claims = { "disk-7" } } },
      }),
      volume({ name = "disk-7", zone = "a" }),
    }

    it("stays if the zone has no other node, and the reason names the volume", function()
      local result = run(relieve, zoned)
      assert.held(result, "db-1", { reason = "disk-7" })
      assert.evicts_exactly(result, {})
    end)

    it("moves to a second node of the zone", function()
      assert.moved(run(relieve, { zoned, node({ name = "n3", zone = "a" }) }), "db-1", { to = "n3" })
    end)
  end)

  it("pods stay that select a pool without an idle node", function()
    local function pools(of_idle_node)
      local template = { cpu = 1, spec = { nodeSelector = { pool = "a" } } }
      return {
        node({ name = "n1", labels = { pool = "a" } }),
        node({ name = "n2", labels = { pool = "a" } }),
        node({ name = "n3", labels = { pool = of_idle_node } }),
        workload({ name = "web", nodes = { "n1", "n1", "n1", "n2", "n2", "n2" }, template = template }),
      }
    end
    assert.evicts_exactly(run(relieve, pools("b"), { steer = true }), {})
    assert.layout(run(relieve, pools("a"), { steer = true }), { 2, 2, 2 })
  end)
end)

describe("of ten 8-core pods, with one free 8-core slot,", function()
  local cluster = {
    node({ name = "old", cpu = 80, labels = { pool = "old" } }),
    node({ name = "new", cpu = 12 }),
    workload({ name = "big", nodes = times(10, "old"), template = { cpu = 8, age = "2d" } }),
  }
  local wide = { use = relieve.use, with = { thresholds = { cpu = 30 }, target_thresholds = { cpu = 70 } } }

  for _, entry in ipairs({ wide, even, { use = "pod-lifetime", with = { max_age = "1d" }, fit = "other" } }) do
    it("one moves by " .. entry.use, function()
      local result = run(entry, cluster, { steer = true })
      assert.layout(result, { old = 9, new = 1 })
      assert.equal(1, #result.evictions)
    end)
  end
end)

describe("a workload whose replacement came back", function()
  local function run_after(back_off)
    local cluster = { workload({ name = "web", nodes = { "n1", "n1" } }), node({ name = "n2" }) }
    return plan({ policy = { rules = { even } }, cluster = cluster, state = { back_offs = { back_off } } })
  end

  it("is left alone, and the report says so", function()
    local result = run_after({ workload = "Deployment/web", node = "n1", remaining = "25m" })
    assert.evicts_exactly(result, {})
    assert.held(result, result.held[1].name, { by = "back-off", reason = "landed on n1" })
    assert.held(result, result.held[1].name, { reason = "another 25m" })
  end)

  it("does not hold back its namesake in another namespace", function()
    assert.layout(run_after({ workload = "Deployment/web", namespace = "shop" }), { 1, 1 })
  end)

  it("must be one of the spec's cluster", function()
    assert.refused(function()
      run_after({ workload = "Deployment/wbe" })
    end, 'the cluster has no workload "Deployment/wbe"; did you mean "Deployment/web"?')
  end)

  it("moves again once the while is over", function()
    assert.layout(run_after({ workload = "Deployment/web", remaining = "0" }), { 1, 1 })
  end)
end)

it("zones at 2/1/0 stay so if every pod has an emptyDir, and the report names it", function()
  local spread = {
    maxSkew = 1,
    topologyKey = zone_key,
    whenUnsatisfiable = "DoNotSchedule",
    labelSelector = { matchLabels = { app = "web" } },
  }
  local spec = { topologySpreadConstraints = { spread }, volumes = { { name = "scratch", emptyDir = {} } } }
  for _, entry in ipairs({
    { use = "topology-spread" },
    { use = "even-spread", with = { topology_key = zone_key } },
  }) do
    local result = run(entry, {
      node({ name = "n1", zone = "a" }),
      node({ name = "n2", zone = "b" }),
      node({ name = "n3", zone = "c" }),
      workload({ name = "web", nodes = { "n1", "n1", "n2" }, template = { spec = spec } }),
    })
    assert.evicts_exactly(result, {})
    assert.held(result, result.held[1].name, { by = "local-storage", reason = "scratch" })
  end
end)

it("packing leaves an idle node alone that holds one pod that may not move", function()
  local function pack(...)
    return run({ use = "high-node-utilization", with = { thresholds = { cpu = 30 } } }, {
      workload({ name = "web", nodes = { "idle", "idle", "other" }, template = { cpu = "200m" } }),
      ballast("other", "3700m"),
      ballast("busy", 2),
      ...,
    }, { steer = true })
  end
  assert.evicts_exactly(pack(ballast("idle", "100m")), {})
  assert.layout(pack(), { busy = 3, other = 2 })
end)

describe("an even spread", function()
  local function standing(counts)
    local cluster, nodes = {}, {}
    for index, count in ipairs(counts) do
      cluster[index] = node({ name = "n" .. index })
      table.move(times(count, "n" .. index), 1, count, #nodes + 1, nodes)
    end
    return { cluster, workload({ name = "web", nodes = nodes, template = { cpu = "500m" } }) }
  end

  for _, case in ipairs({
    { { 3, 3, 3, 1 }, { 3, 3, 2, 2 }, moves = 1 },
    { { 2, 2, 0 }, { 2, 1, 1 }, moves = 1 },
    { { 2, 2, 1, 1 }, { 2, 2, 1, 1 }, moves = 0 },
  }) do
    it(("takes %d moves from %s"):format(case.moves, table.concat(case[1], "/")), function()
      local result = run(even, standing(case[1]))
      assert.layout(result, case[2])
      assert.equal(case.moves, #result.evictions)
    end)
  end

  it("does not count tainted or cordoned nodes", function()
    local result = run(even, {
      standing({ 2, 2 }),
      node({ name = "control", taints = { { key = "control-plane", effect = "NoSchedule" } } }),
      node({ name = "drained", cordoned = true }),
    })
    assert.evicts_exactly(result, {})
    assert.equal({}, result.held)
  end)

  describe("with shard mates apart", function()
    local function run_shards(places)
      local cluster = {}
      for name, nodes in pairs(places) do
        local template = { cpu = "500m", labels = { shard = name } }
        cluster[#cluster + 1] =
          workload({ name = name, kind = "StatefulSet", nodes = nodes, template = template })
      end
      return run({ use = "even-spread", with = { apart = "shard" } }, cluster, { steer = true })
    end

    it("moves one pod, and not the one whose mate is on the light node", function()
      local result = run_shards({ a = { "n1", "n2" }, b = { "n1", "n2" }, c = { "n1", "n3" } })
      assert.layout(result, { 2, 2, 2 })
      assert.equal(1, #result.evictions)
      assert.kept(result, "c-1")
    end)

    it("takes three moves where the counts are level but mates stand together", function()
      local result = run_shards({ a = { "n1", "n1" }, b = { "n2", "n2" }, c = { "n3", "n3" } })
      assert.layout(result, { 2, 2, 2 })
      local shards = {}
      for index, move in ipairs(result.evictions) do
        shards[index] = move.name:sub(1, 1)
      end
      table.sort(shards)
      assert.equal({ "a", "b", "c" }, shards)
    end)
  end)
end)
