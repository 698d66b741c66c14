local with = { thresholds = { cpu = 30 } }

local function busy(name, ...)
  local cluster = { node({ name = name, cpu = "10" }) }
  for index, cpu in ipairs({ ... }) do
    cluster[#cluster + 1] = pod({ name = ("%s-%d"):format(name, index), node = name, cpu = cpu })
  end
  return cluster
end

local function packed(...)
  return plan({ rule = "high-node-utilization", with = with, steer = true, cluster = { ... } })
end

local function under(policy, ...)
  policy.disable, policy.rules = { "lone-replica" }, policy.rules or {}
  table.insert(policy.rules, 1, { use = "high-node-utilization", with = with })
  local files = { ["mine.lua"] = "return { balance = function(_, _, plan) plan:move(plan.pods[1]) end }" }
  return plan({ policy = policy, files = files, cluster = { ... } })
end

describe("high-node-utilization", function()
  it("empties an idle node onto a busy one, but for its DaemonSet's pod", function()
    local result =
      packed(busy("a", 1, 1), busy("b", 5), pod({ name = "agent", node = "a", owner = "DaemonSet/agent" }))
    assert.layout(result, { a = 1, b = 3 })
    assert.moved(result, "a-1", { reason = "a is idle, at 20% of its cpu, and can be emptied" })
  end)

  describe("in a later plan of a run", function()
    local function later(more, ...)
      return plan({
        rule = "high-node-utilization",
        with = { thresholds = with.thresholds, onto_idle = more },
        steer = true,
        state = { origins = { "a" } },
        cluster = { ... },
      })
    end

    it("empties only the nodes that the run set out to empty", function()
      for _, onto_idle in ipairs({ true, false }) do
        local result = later(onto_idle, busy("a", 2), busy("b", 1), busy("c", 5))
        assert.evicts_exactly(result, { "a-1" })
        assert.held(result, "b-1", { reason = "b is idle, but this run did not set out to empty it" })
      end
    end)

    it("still says what else keeps an idle node", function()
      local guarded = pod({
        name = "kept",
        node = "b",
        cpu = 1,
        annotations = { ["karpenter.sh/do-not-disrupt"] = "true" },
      })
      local result = plan({
        policy = {
          rules = { { use = "high-node-utilization", with = with } },
          steer = true,
          disable = { "lone-replica" },
        },
        state = { origins = { "a" } },
        cluster = { busy("a", 1), busy("b"), guarded, busy("c", 5) },
      })
      assert.held(result, "kept", { by = "opt-out" })
    end)
  end)

  it("leaves a node alone if one of its pods has no place", function()
    local result = packed(busy("a", 1, 2), busy("b", 8))
    assert.evicts_exactly(result, {})
    assert.held(result, "a-1", { by = "fit" })
    assert.held(result, "a-2", { by = "proposer", reason = "a cannot be emptied, since default/a-1 stays" })
  end)

  it("reports an idle node whose pods have nowhere to go", function()
    assert.held(packed(busy("a", 1), busy("b")), "a-1", { reason = "no other node where it would help" })
  end)

  it("accounts for every idle node of a large cluster", function()
    local cluster = {}
    for index = 1, 300 do
      cluster[index] = busy(("n%03d"):format(index), index <= 250 and 1 or 5)
    end
    local result = packed(cluster)
    assert(#result.evictions > 0 and #result.held > 0, "some are emptied, and some stay")
    assert.equal(250, #result.evictions + #result.held)
  end)

  it("leaves a node alone if one of its pods may not move", function()
    local result =
      under({ steer = true }, busy("a", 1), busy("b", 5), pod({ name = "stray", node = "a", owner = false }))
    assert.evicts_exactly(result, {})
    assert.held(result, "stray", { by = "ownerless" })
  end)

  it("leaves a node alone if the limits allow only some of its pods", function()
    assert.evicts_exactly(under({ steer = true, limits = { total = 1 } }, busy("a", 1, 1), busy("b", 5)), {})
  end)

  it("packs onto the fullest node when all are idle, and never onto an empty one", function()
    local result = packed(busy("a", 1), busy("b", 2), busy("c", 1), busy("d", 1), busy("e"))
    assert.layout(result, { b = 4 })
    assert.held(result, "b-1", { by = "proposer", reason = "b is idle, but stays to take pods" })
  end)

  it("needs no steering under a scheduler that packs", function()
    local cluster = { busy("a", 1), busy("b"), pod({ name = "big", node = "b", cpu = 5, memory = "8Gi" }) }
    assert.held(under({}, cluster), "a-1", { reason = "set steer: true" })
    assert.moved(under({ scheduler = { scoring = "MostAllocated" } }, cluster), "a-1", { to = "b" })
  end)

  it("keeps a later entry from filling an empty node", function()
    local result = under({ rules = { { use = "mine.lua" } } }, busy("a", 5), busy("b"))
    assert.held(result, "a-1", { reason = "b is to stay empty" })
  end)

  local function packed_with(given, ...)
    given.thresholds = given.thresholds or with.thresholds
    return plan({ rule = "high-node-utilization", with = given, steer = true, cluster = { ... } })
  end

  ---The later entry moves the first pod to the last node.
  local function followed(given, ...)
    local rules = { { use = "high-node-utilization", with = given }, { use = "mine.lua" } }
    local rule =
      "return { balance = function(_, _, p) p:move(p.pods[1], { to = { p.nodes[#p.nodes] } }) end }"
    local policy = { rules = rules, disable = { "lone-replica" }, steer = true }
    return plan({ policy = policy, files = { ["mine.lua"] = rule }, cluster = { ... } })
  end

  it("takes a node at its threshold for idle", function()
    assert.evicts_exactly(packed(busy("a", 3), busy("b", "3001m"), busy("c", 4)), { "a-1" })
  end)

  it("waits for min_nodes idle nodes, and until then hinders no later entry", function()
    assert.evicts_exactly(packed_with({ min_nodes = 2 }, busy("a", 1), busy("b", 5)), {})
    assert.evicts_exactly(packed_with({ min_nodes = 2 }, busy("a", 1), busy("b", 5), busy("c")), { "a-1" })
    local result = followed({ thresholds = with.thresholds, min_nodes = 2 }, busy("a", 5), busy("b", 1))
    assert.moved(result, "a-1", { to = "b" })
  end)

  it("without onto_idle, fills only nodes that are not idle", function()
    assert.evicts_exactly(packed_with({ onto_idle = false }, busy("a", 1), busy("b", 2)), {})
    assert.layout(packed_with({ onto_idle = false }, busy("a", 1), busy("b", 2), busy("c", 4)), { c = 3 })
  end)

  describe("with only_requesting", function()
    local gpu = "nvidia.com/gpu"
    local function with_gpus(name, used)
      local trainer = pod({ name = name .. "-trainer", node = name, requests = { [gpu] = used } })
      return { node({ name = name, allocatable = { [gpu] = 8 } }), trainer }
    end

    it("moves only the pods that request a resource of the thresholds", function()
      local thresholds = { [gpu] = 25, pods = 50 }
      local cluster = { with_gpus("a", 1), with_gpus("b", 4), pod({ name = "web", node = "a" }) }
      assert.evicts_exactly(packed_with({ thresholds = thresholds }, cluster), { "a-trainer", "web" })
      local result = packed_with({ thresholds = thresholds, only_requesting = true }, cluster)
      assert.evicts_exactly(result, { "a-trainer" })
    end)

    it("lets a later entry move other pods to an idle node", function()
      local result =
        followed({ thresholds = { [gpu] = 25 }, only_requesting = true }, busy("a", 1), busy("b"))
      assert.moved(result, "a-1", { to = "b" })
    end)
  end)

  it("takes no node for idle in a resource that it lacks", function()
    local gpu = "example.com/gpu"
    local cluster = {
      busy("plain", 1),
      node({ name = "gpus", allocatable = { [gpu] = 4 } }),
      pod({ name = "trainer", node = "gpus", requests = { [gpu] = 3 } }),
    }
    assert.evicts_exactly(packed_with({ thresholds = { [gpu] = 40 } }, cluster), {})
    assert.evicts_exactly(packed_with({ thresholds = { [gpu] = 40, cpu = 30 } }, cluster), {})
  end)

  for _, case in ipairs({
    { "karpenter.sh/do-not-disrupt", "true", "false" },
    { "cluster-autoscaler.kubernetes.io/scale-down-disabled", "true", "false" },
    { "descheduler.alpha.kubernetes.io/evict", "false", "true" },
  }) do
    it("does not empty a node that asks to stay with " .. case[1], function()
      local function with_annotation(value)
        local asking = node({ name = "a", annotations = { [case[1]] = value } })
        return packed(asking, pod({ name = "web", node = "a" }), busy("b", 5))
      end
      assert.kept(with_annotation(case[2]), "web")
      assert.moved(with_annotation(case[3]), "web")
    end)
  end

  it("empties a node but for the per-node pods of custom controllers", function()
    local marked = { ["cluster-autoscaler.kubernetes.io/daemonset-pod"] = "true" }
    local agent = pod({ name = "agent", node = "a", owner = "AgentSet/agent", annotations = marked })
    assert.evicts_exactly(packed(busy("a", 1), busy("b", 5), agent), { "a-1" })
  end)

  describe("with like_descheduler", function()
    it("empties a node that asks to stay", function()
      local asking = node({ name = "a", annotations = { ["karpenter.sh/do-not-disrupt"] = "true" } })
      local cluster = { asking, pod({ name = "web", node = "a" }), busy("b", 5) }
      assert.kept(packed_with({}, cluster), "web")
      assert.moved(packed_with({ like_descheduler = true }, cluster), "web", { to = "b" })
    end)

    it("leaves only mirror pods and those of a real DaemonSet behind", function()
      local marked = { ["cluster-autoscaler.kubernetes.io/daemonset-pod"] = "true" }
      local cluster = {
        busy("a", 1),
        busy("b", 5),
        pod({ name = "daemon", node = "a", owner = "DaemonSet/daemon" }),
        pod({ name = "mirror", node = "a", annotations = { ["kubernetes.io/config.mirror"] = "x" } }),
        pod({ name = "agent", node = "a", owner = "AgentSet/agent", annotations = marked }),
      }
      assert.evicts_exactly(packed_with({ like_descheduler = true }, cluster), { "a-1", "agent" })
    end)
  end)

  describe("and replicas that stand apart", function()
    local selector = { matchLabels = { app = "web" } }
    local function with_web(spec, ...)
      local zones = {
        node({ name = "a", zone = "a" }),
        node({ name = "b", zone = "b" }),
        node({ name = "c", zone = "c" }),
      }
      return packed(
        zones,
        workload({ name = "web", nodes = { ... }, template = { cpu = "100m", spec = spec } })
      )
    end

    it("never puts all of a workload on one node", function()
      assert.layout(with_web({}, "a", "b"), { 1, 1 })
      assert.layout(with_web({}, "a", "b", "c"), { 2, 1 })
    end)

    it("keeps a soft spread", function()
      local spread = {
        maxSkew = 1,
        topologyKey = "topology.kubernetes.io/zone",
        whenUnsatisfiable = "ScheduleAnyway",
        labelSelector = selector,
      }
      local result = with_web({ topologySpreadConstraints = { spread } }, "a", "b", "c")
      assert.layout(result, { 1, 1, 1 })
      assert.held(result, "web-1", { reason = "it would break its spread over topology.kubernetes.io/zone" })
    end)

    it("keeps a preferred anti-affinity", function()
      local term = { topologyKey = "topology.kubernetes.io/zone", labelSelector = selector }
      local anti =
        { preferredDuringSchedulingIgnoredDuringExecution = { { weight = 1, podAffinityTerm = term } } }
      assert.layout(with_web({ affinity = { podAntiAffinity = anti } }, "a", "b", "c"), { 1, 1, 1 })
    end)
  end)

  it("refuses a resource that no node has", function()
    assert.refused(function()
      packed_with({ thresholds = { cpus = 1 } }, busy("a"))
    end, 'no node has "cpus"')
  end)
end)
