local type_key = "node.kubernetes.io/instance-type"
local keep = { ["karpenter.sh/do-not-disrupt"] = "true" }

-- A node of ten cores, unless the fields say otherwise, with a pod for each number.
local function host(name, cpus, fields, pod_fields)
  fields = fields or {}
  fields.name, fields.cpu, fields.age = name, fields.cpu or 10, fields.age or "3d"
  local cluster = { node(fields) }
  for index, cpu in ipairs(cpus) do
    local own = { name = ("%s-%d"):format(name, index), node = name, cpu = cpu }
    for key, value in pairs(pod_fields or {}) do
      own[key] = value
    end
    table.insert(cluster, pod(own))
  end
  return cluster
end

local function ours(name, cpus, fields, pod_fields)
  fields = fields or {}
  fields.cordoned_by = "consolidate"
  return host(name, cpus, fields, pod_fields)
end

local function packed(with, ...)
  return plan({ rule = "consolidate", with = with, cluster = { ... } })
end

local function guarded(more, ...)
  local policy = { disable = { "lone-replica" }, rules = { { use = "consolidate" } } }
  for key, value in pairs(more) do
    policy[key] = value
  end
  return plan({ policy = policy, cluster = { ... } })
end

local function stay(result, name)
  for _, row in ipairs(result.staying) do
    if row.node == name then
      return row
    end
  end
end

local function assert_says(text, part)
  assert.equal(part, ebbtide.contains(text, part) and part or text)
end

describe("consolidate", function()
  it("cordons a node that can be spared and moves its pods, but for its DaemonSet's", function()
    local agent = pod({ name = "agent", node = "a", owner = "DaemonSet/agent" })
    local result = packed({}, host("a", { 1, 1 }), host("b", { 2, 2, 2 }), agent)
    assert.equal({ "a" }, result.cordoned)
    assert.layout(result, { a = 1, b = 5 })
    assert.moved(result, "a-1", { to = "b", reason = "a can be spared, and is being emptied" })
    assert.equal("the nodes need its cpu to keep their headroom", stay(result, "b").reason)
  end)

  it("starts the moves of different workloads together", function()
    local result = packed({}, host("a", { 1, 1, 1 }), host("b", { 1, 1, 1, 1 }))
    for _, eviction in ipairs(result.evictions) do
      assert.equal(1, eviction.wave)
    end
    assert.equal(3, #result.evictions)
  end)

  it("cordons an empty node without a move", function()
    local result = packed({}, host("a", {}), host("b", { 5 }))
    assert.equal({ { "a" }, 0 }, { result.cordoned, #result.evictions })
  end)

  it("leaves its headroom, of CPU and of memory", function()
    assert.equal({}, packed({}, host("a", { 4 }), host("b", { 5.5 })).cordoned)
    assert.equal(1, #packed({ headroom = 5 }, host("a", { 4 }), host("b", { 5.5 })).cordoned)
    local hungry = { memory = "7.5Gi" }
    assert.equal({}, packed({}, host("a", { 1 }, {}, hungry), host("b", { 1 }, {}, hungry)).cordoned)
  end)

  it("frees the most, even where that takes more moves", function()
    local result = packed({}, host("small", { 1 }, { cpu = 8 }), host("large", { 1, 1, 1 }, { cpu = 16 }))
    assert.equal({ "large" }, result.cordoned)
  end)

  it("gives up the last per cent for fewer moves", function()
    local result = packed({}, host("a", { 1 }, { cpu = 100 }), host("b", { 1, 1, 1 }, { cpu = 100.5 }))
    assert.equal({ "a" }, result.cordoned)
  end)

  it("says what it buys, and how near the bound that is", function()
    local savings = packed({}, host("a", { 1 }), host("b", { 2, 1.5 })).savings[1]
    assert.equal({ 1, 10, 15, 66.7 }, { savings.nodes, savings.cpu, savings.bound, savings.percent_of_bound })
  end)

  describe("with prices", function()
    local function priced(with, ...)
      with.prices = { hourly = { dear = 2, cheap = 0.5, reserved = 0 } }
      return packed(with, ...)
    end
    local function typed(name, cpus, kind, cpu)
      return host(name, cpus, { cpu = cpu, labels = { [type_key] = kind } })
    end

    it("frees the most money", function()
      local result = priced({}, typed("a", { 1, 1 }, "dear", 8), typed("b", { 1 }, "cheap", 16))
      assert.equal({ { "a" }, 1460 }, { result.cordoned, result.savings[1].monthly })
    end)

    it("leaves a node that has no price, or costs nothing", function()
      local result = priced({}, typed("a", { 1 }, "other"), typed("b", { 1 }, "reserved"))
      assert.equal({}, result.cordoned)
      assert.equal("prices has none for its label " .. type_key, stay(result, "a").reason)
    end)

    it("leaves a node that gains less than min_gain for each move", function()
      local cluster = { typed("a", { 1, 1 }, "cheap"), typed("b", { 1 }, "reserved") }
      assert.equal({ "a" }, priced({ min_gain = 180 }, cluster).cordoned)
      assert.equal(
        "it is worth too little for its moves",
        stay(priced({ min_gain = 190 }, cluster), "a").reason
      )
    end)
  end)

  for reason, fields in pairs({
    ["it is younger than 1h"] = { age = "5m" },
    ["it has the annotation karpenter.sh/do-not-disrupt"] = { annotations = keep },
    ["it belongs to the control plane"] = { labels = { ["node-role.kubernetes.io/control-plane"] = "" } },
    ["someone else has cordoned it"] = { cordoned = true },
  }) do
    it("leaves a node if " .. reason, function()
      local result = packed({}, host("a", { 1 }, fields), host("b", { 1 }, { annotations = keep }))
      assert.equal({ {}, 0, reason }, { result.cordoned, #result.evictions, stay(result, "a").reason })
    end)
  end

  it("keeps room for the pods of a node that is dead, or that someone else is draining", function()
    for _, fields in ipairs({ { ready = false }, { cordoned = true } }) do
      assert.equal({}, packed({}, host("a", { 1 }), host("b", { 1 }), host("c", { 8 }, fields)).cordoned)
    end
  end)

  it(
    "neither cordons nor fills a node that an autoscaler is removing, and keeps room for its pods",
    function()
      local going = { metadata = { deletionTimestamp = "2026-01-15T11:59:00Z" } }
      assert.equal({}, packed({}, host("a", { 1 }), host("x", {}, going)).cordoned)
      local disrupted = { taints = { { key = "karpenter.sh/disrupted", effect = "NoSchedule" } } }
      assert.equal({}, packed({}, host("a", { 1 }), host("b", { 1 }), host("x", { 8.5 }, disrupted)).cordoned)
    end
  )

  it("moves a thousand replicas that have an affinity to each other within its budget", function()
    local term =
      { labelSelector = { matchLabels = { app = "web" } }, topologyKey = "topology.kubernetes.io/zone" }
    local spec =
      { affinity = { podAffinity = { requiredDuringSchedulingIgnoredDuringExecution = { term } } } }
    local cluster, places = {}, {}
    for index = 1, 1000 do
      places[index] = "n" .. index % 40
      cluster[index] = index <= 40 and host(places[index], {}, { zone = "east" }) or nil
    end
    table.insert(cluster, workload({ name = "web", nodes = places, template = { cpu = 0.25, spec = spec } }))
    assert.equal(12, #packed({}, cluster).cordoned)
  end)

  it("names the pods that pin a node, and what would release each", function()
    local result =
      guarded({}, host("a", { 1 }, {}, { owner = false }), host("b", { 1 }, {}, { annotations = keep }))
    local pin = stay(result, "a").pins[1]
    assert.equal(
      { "a-1", "ownerless", "delete it, or have a controller run it" },
      { pin.name, pin.by, pin.release }
    )
    assert.equal("opt-out", stay(result, "b").pins[1].by)
    assert.equal({}, result.cordoned)
  end)

  it("chooses another node if a pod fits nowhere else", function()
    local disk = { labels = { disk = "ssd" } }
    local result = packed(
      {},
      host("a", { 1 }, disk, { spec = { nodeSelector = { disk = "ssd" } } }),
      host("b", { 1, 1, 1 }, { cpu = 8 })
    )
    assert.equal({ "b" }, result.cordoned)
  end)

  it("counts GPUs", function()
    local function gpus(name, has, takes)
      local fields = { allocatable = { ["nvidia.com/gpu"] = has } }
      return host(name, { 1 }, fields, { requests = { ["nvidia.com/gpu"] = takes } })
    end
    assert.equal({}, packed({}, gpus("a", 4, 3), gpus("b", 4, 2)).cordoned)
    assert.equal(1, #packed({}, gpus("a", 4, 2), gpus("b", 4, 2)).cordoned)
  end)

  it("keeps within the limits, with whole nodes", function()
    local cluster = { host("a", { 1, 1 }), host("b", { 1, 1 }), host("c", { 1, 1, 1 }) }
    local result = guarded({ limits = { total = 3 } }, cluster)
    assert.equal({ 1, 2 }, { #result.cordoned, #result.evictions })
  end)

  it("steers pods to the best fit where the scheduler would leave too little on any node", function()
    local stays = { annotations = keep }
    local cluster = { host("a", { 3, 2, 2 }), host("b", { 6 }, stays), host("c", { 7 }, stays) }
    local how = { rule = "consolidate", with = { headroom = 0 }, cluster = cluster }
    assert.equal({}, plan(how).cordoned)
    how.steer = true
    assert.moved(plan(how), "a-1", { to = "c", steered = true })
  end)

  describe("keeps", function()
    local tainted = { { key = "team", value = "ml", effect = "NoSchedule" } }

    it("the headroom of each pool, whatever another has to spare", function()
      local member = { spec = { tolerations = tainted, nodeSelector = { team = "ml" } } }
      local function ml(name)
        return host(name, { 1 }, { cpu = 64, taints = tainted, labels = { team = "ml" } }, member)
      end
      local result = packed({}, host("a", { 4 }), host("b", { 5.5 }), ml("x"), ml("y"))
      assert.equal({ "x" }, { (result.cordoned[1]:gsub("y", "x")), result.cordoned[2] })
    end)

    it("a pool's headroom from pods that could go elsewhere", function()
      local picky, stays = { spec = { nodeSelector = { disk = "ssd" } } }, { annotations = keep }
      local function ssd(name)
        return host(name, { 4.4 }, { cpu = 5, labels = { disk = "ssd" }, annotations = keep }, picky)
      end
      local cluster = {
        ssd("x"),
        ssd("y"),
        host("a", { 0.5 }),
        host("b", { 35.5 }, { cpu = 40, annotations = keep }, stays),
      }
      assert.moved(plan({ rule = "consolidate", steer = true, cluster = cluster }), "a-1", { to = "b" })
    end)

    it("one node of a pool that no pod uses now", function()
      local result =
        packed({}, host("a", { 1 }), host("x", {}, { taints = tainted }), host("y", {}, { taints = tainted }))
      assert.equal(1, #result.cordoned)
    end)

    it("the headroom of a zone that volumes tie pods to", function()
      local function store(name)
        local claims = { claims = { name } }
        return { host(name, { 5 }, { zone = "east" }, claims), volume({ name = name, zone = "east" }) }
      end
      assert.equal(
        {},
        packed({}, store("a"), store("b"), host("c", {}, { zone = "west", cpu = 64 })).cordoned
      )
    end)

    it("replicas apart although a third stands on a node that someone drains", function()
      local web = workload({ name = "web", nodes = { "a", "b", "c" } })
      assert.equal(
        {},
        packed({}, host("a", {}), host("b", {}), host("c", {}, { cordoned = true }), web).cordoned
      )
    end)

    it("a node in each zone", function()
      local result = packed({}, host("a", { 1 }, { zone = "east" }), host("b", {}, { zone = "west" }))
      assert.equal(
        { {}, "it is the last of the nodes in zone west" },
        { result.cordoned, stay(result, "b").reason }
      )
    end)

    it("replicas on more than one node", function()
      local web = workload({ name = "web", nodes = { "a", "b" } })
      local result = packed({}, host("a", {}), host("b", {}), web)
      assert.equal({}, result.cordoned)
      assert_says(stay(result, "a").pins[1].reason, "all of Deployment web would be on b")
    end)

    it("a workload in all its zones", function()
      local stays = { annotations = keep }
      local result = packed(
        {},
        host("a", {}, { zone = "east" }),
        host("b", { 9.5 }, { zone = "east", annotations = keep }, stays),
        host("c", {}, { zone = "west", annotations = keep }),
        host("d", {}, { zone = "west", annotations = keep }),
        workload({ name = "web", nodes = { "a", "c" }, template = { cpu = 1 } })
      )
      assert.equal({}, result.cordoned)
      assert_says(stay(result, "a").pins[1].reason, "no node where it would help would take it")
    end)

    it("the moves of a workload in turn while they could end on one node", function()
      local stays = { annotations = keep }
      local web = workload({ name = "web", nodes = { "a", "b" } })
      local cluster =
        { host("a", {}), host("b", {}), host("c", {}, stays), host("d", {}, { annotations = keep }), web }
      local result = packed({}, cluster)
      assert.equal({ 1, 2 }, { result.evictions[1].wave, result.evictions[2].wave })
      assert.layout(result, { c = 1, d = 1 })
    end)
  end)

  it("moves a pod after the partner that its affinity names", function()
    local term =
      { labelSelector = { matchLabels = { app = "cache" } }, topologyKey = "kubernetes.io/hostname" }
    local affinity = { podAffinity = { requiredDuringSchedulingIgnoredDuringExecution = { term } } }
    local result = guarded(
      {},
      host("a", { 2 }, {}, { spec = { affinity = affinity } }),
      pod({ name = "cache", node = "a", cpu = 1, labels = { app = "cache" } }),
      host("b", { 1 }, { annotations = keep })
    )
    assert.evicted(result, "cache", { wave = 1 })
    assert.evicted(result, "a-1", { wave = 2 })
  end)

  describe("with a Pending pod", function()
    local function waiting(fields)
      fields.name, fields.node, fields.phase = "waiting", false, "Pending"
      return packed({}, host("a", { 2 }), host("b", { 2, 1 }), pod(fields))
    end

    it("does nothing if that wants room", function()
      for _, cpu in ipairs({ 9, 64 }) do
        local result = waiting({ cpu = cpu })
        assert.equal({}, result.cordoned)
        assert_says(result.idle[1].reason, "default/waiting is Pending for want of room")
      end
    end)

    it("goes on if no room would help it", function()
      assert.equal({ "a" }, waiting({ spec = { nodeSelector = { disk = "none" } } }).cordoned)
      assert.equal(
        { "a" },
        waiting({ cpu = 9, spec = { schedulingGates = { { name = "queue" } } } }).cordoned
      )
    end)

    it("keeps room for one that the scheduler has yet to place", function()
      assert.equal({}, waiting({ cpu = 5 }).cordoned)
    end)
  end)

  describe("with nodes that it has cordoned", function()
    it("moves nothing in a second run, and still counts them", function()
      local result = packed({}, ours("a", {}), host("b", { 2, 2 }))
      assert.equal({ {}, {}, 1 }, { result.cordoned, result.uncordoned, result.savings[1].nodes })
    end)

    it("goes on emptying them, and begins no other", function()
      local result = packed({}, ours("a", { 1, 1 }), host("b", { 1 }), host("c", { 1 }))
      assert.evicts_exactly(result, { "a-1", "a-2" })
      assert.equal({}, result.cordoned)
    end)

    it("begins no other in a later plan of a run", function()
      local cluster = { ours("a", {}), host("b", { 1 }), host("c", { 1 }) }
      assert.equal(1, #packed({}, cluster).cordoned)
      assert.equal(
        {},
        plan({ rule = "consolidate", state = { origins = { "a" } }, cluster = cluster }).cordoned
      )
    end)

    it("moves no pod for under 5% more", function()
      local cluster = { ours("a", {}, { cpu = 300 }), host("b", { 1 }), host("c", { 1 }) }
      assert.equal({}, packed({}, cluster).cordoned)
    end)

    it("uncordons one that cannot be emptied after all, and moves none of its pods", function()
      local stray = pod({ name = "stray", node = "a", owner = false })
      local result = guarded({}, ours("a", { 1 }), stray, host("b", { 1 }))
      assert.equal({ { "a" }, 0 }, { result.uncordoned, #result.evictions })
      assert_says(result.uncordons[1].reason, "it cannot be emptied, since default/stray stays")
    end)

    it("gives back the smallest that restores the headroom, once half of that is gone", function()
      local function at(cpu)
        local spares =
          { ours("s", {}, { cpu = 0.2 }), ours("m", {}, { cpu = 4 }), ours("l", {}, { cpu = 16 }) }
        return packed({}, host("a", { cpu }), spares)
      end
      assert.equal({}, at(9.4).uncordoned)
      assert.equal({ { "m" }, {} }, { at(9.6).uncordoned, at(9.6).cordoned })
    end)

    it("gives back no second node while the first still has its cordon's taint", function()
      local opening = host(
        "x",
        {},
        { taints = { { key = "node.kubernetes.io/unschedulable", effect = "NoSchedule" } } }
      )
      assert.equal({}, packed({}, host("a", { 9.9 }), opening, ours("y", {})).uncordoned)
    end)

    it("gives back one that has since asked to be left, or that it no longer matches", function()
      local result = packed({}, ours("a", { 1 }, { annotations = keep }), host("b", { 1 }))
      assert.equal({ { "a" }, 0 }, { result.uncordoned, #result.evictions })
      local cluster = { ours("a", {}), host("b", { 1 }, { labels = { pool = "spot" } }) }
      result = plan({ rule = "consolidate", match = { node_selector = "pool=spot" }, cluster = cluster })
      assert.equal({ "a" }, result.uncordoned)
    end)

    it("gives back only nodes of the pool that is short, and never another's", function()
      local other = ours("x", {}, { taints = { { key = "team", effect = "NoSchedule" } } })
      assert.equal({}, packed({}, host("a", { 9.9 }), other, host("y", {}, { cordoned = true })).uncordoned)
    end)
  end)

  it("leaves a pool alone for a while after an uncordon", function()
    local function since(time)
      return packed(
        {},
        host("a", { 1 }),
        host("b", {}, { annotations = { ["ebbtide/uncordoned-at"] = time } })
      )
    end
    local result = since("2026-01-15T11:00:00Z")
    assert.equal({}, result.cordoned)
    assert.equal("its pool is left alone for 5h, since b was uncordoned", stay(result, "a").reason)
    assert.equal({ "b" }, since("2026-01-15T05:00:00Z").cordoned)
    assert.equal({ "b" }, since("yesterday").cordoned)
    local lifted = { annotations = { ["ebbtide/cordoned-by"] = "consolidate" } }
    assert.equal({}, packed({}, host("a", { 1 }), host("b", {}, lifted)).cordoned)
  end)
end)
