-- Where the replacement of a pod that an `evict` rule proposes must be able to land.
local function run(fit, cluster, more)
  more = more or {}
  local entry = { use = "pod-lifetime", with = { max_age = "1d" }, fit = fit }
  entry.match, entry.predict = more.match, more.predict
  local policy = { rules = { entry }, disable = { "ownerless" }, steer = more.steer }
  return plan({ policy = policy, cluster = cluster })
end

local function old(name, fields)
  local given = { name = name, node = "n1", age = "2d", cpu = 2 }
  for key, value in pairs(fields or {}) do
    given[key] = value
  end
  return pod(given)
end

local function young(on, cpu)
  return pod({ name = "young-" .. on, node = on, cpu = cpu })
end

local cordoned = node({ name = "n1", cordoned = true })

describe("fit: any", function()
  it("is the default, and counts the room that the pod leaves", function()
    local result = run(nil, { old("a", { cpu = 4 }) })
    assert.evicted(result, "a")
    assert.equal(nil, result.evictions[1].destination)
    assert.held(run(nil, { cordoned, old("a") }), "a", { by = "fit", reason = "no node would take" })
  end)

  it("takes another node if the pod's own would refuse it", function()
    assert.evicted(run("any", { cordoned, node({ name = "n2" }), old("a") }), "a")
  end)

  it("lets earlier evictions use up the room", function()
    local result = run("any", { cordoned, young("n2", 1), old("a"), old("b") })
    assert.evicts_exactly(result, { "a" })
    assert.held(result, "b", { by = "fit", reason = "insufficient cpu" })
  end)

  it("holds a pod whose room a pending pod would take, unless that has a lower priority", function()
    local function beside(priority)
      return run(
        "any",
        { old("a", { cpu = 3 }), pod({ name = "b", node = false, cpu = 3, priority = priority }) }
      )
    end
    assert.held(beside(0), "a", { by = "fit", reason = "default/b could take its place" })
    assert.evicted(beside(-1), "a")
  end)

  for _, case in ipairs({
    { "that no node is large enough for", { cpu = 100 } },
    { "that fit as it is", { cpu = "1m" } },
    { "of one workload with a lower priority", { cpu = 3, priority = -1, owner = "ReplicaSet/batch" } },
  }) do
    it("finds that pending pod behind 300 " .. case[1], function()
      local cluster = { old("a", { cpu = 3 }), pod({ name = "z", node = false, cpu = 3 }) }
      for index = 1, 300 do
        case[2].name, case[2].node = "pending-" .. index, false
        cluster[#cluster + 1] = pod(case[2])
      end
      assert.held(run("any", cluster), "a", { by = "fit", reason = "default/z could take its place" })
    end)
  end

  it("lets several pending replicas share the room", function()
    local function replica(name)
      return pod({ name = name, node = false, cpu = 1, owner = "ReplicaSet/batch" })
    end
    local full = { node({ name = "n1", cpu = "3500m" }), old("a", { cpu = 3 }) }
    assert.held(run("any", { full, replica("b"), replica("c") }), "a", { reason = "default/c could take" })
  end)
end)

describe("fit: other", function()
  it("knows that a DaemonSet's pod is tied to its node, whatever the template's affinity", function()
    local function requiring(term)
      local required = { nodeSelectorTerms = { term } }
      return { affinity = { nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution = required } } }
    end
    local anywhere = requiring({ matchExpressions = { { key = "virtual", operator = "DoesNotExist" } } })
    local tied =
      requiring({ matchFields = { { key = "metadata.name", operator = "In", values = { "n1" } } } })
    local entry = { use = "pod-lifetime", with = { max_age = "1d" }, fit = "other" }
    local result = plan({
      policy = { rules = { entry }, disable = { "daemon-sets" } },
      cluster = {
        object({
          apiVersion = "apps/v1",
          kind = "DaemonSet",
          namespace = "default",
          name = "agent",
          spec = { template = { spec = anywhere } },
        }),
        old("a", { owner = "DaemonSet/agent", spec = tied }),
        node({ name = "n2" }),
      },
    })
    assert.held(result, "a", { by = "fit", reason = "node affinity" })
  end)

  it("holds a pod that only its own node would take", function()
    assert.held(run("other", { old("a") }), "a", { by = "fit", reason = "no other node" })
  end)

  it("names the node that is expected, the emptier of two", function()
    assert.moved(run("other", { old("a"), young("n2", 2), young("n3", 1) }), "a", { to = "n3" })
  end)

  for _, case in ipairs({
    { "is too small", { cpu = 1 }, "insufficient cpu" },
    { "is cordoned", { cordoned = true }, "unschedulable" },
    { "is tainted", { taints = { { key = "gpu", effect = "NoSchedule" } } }, "taint" },
    { "is not Ready", { ready = false }, "not Ready" },
  }) do
    it("says so if the other node " .. case[1], function()
      case[2].name = "n2"
      assert.held(run("other", { old("a"), node(case[2]) }), "a", { by = "fit", reason = case[3] })
    end)
  end

  it("lets earlier moves use up the room", function()
    local result =
      run("other", { node({ name = "n1", cpu = 8 }), young("n2", 0), old("a"), old("b"), old("c") })
    assert.evicts_exactly(result, { "a", "b" })
    assert.held(result, "c", { by = "fit", reason = "insufficient cpu" })
  end)

  it("does not count on the room that another eviction frees", function()
    local result = run("other", {
      old("a", { cpu = 3 }),
      old("b", { node = "n2", cpu = 3, spec = { nodeSelector = { pool = "x" } } }),
      node({ name = "n1", labels = { pool = "x" } }),
      node({ name = "n2", labels = { pool = "x" } }),
      node({ name = "n3" }),
    })
    assert.moved(result, "a", { to = "n3" })
    assert.held(result, "b", { by = "fit" })
  end)

  it("evicts a pod that would rather return, and steers it if it may", function()
    local cluster = { old("a", { cpu = "100m" }), young("n2", 3) }
    assert.moved(run("other", cluster), "a", { steered = false })
    assert.moved(run("other", cluster, { steer = true }), "a", { to = "n2", steered = true })
  end)

  it("names no node with predict: false, but still needs one", function()
    local result = run("other", { old("a"), old("b"), young("n2", 1) }, { predict = false })
    assert.evicts_exactly(result, { "a" })
    assert.equal(nil, result.evictions[1].destination)
  end)
end)

describe("fit: unmatched", function()
  local retiring = { match = { node_selector = "pool=old" } }
  local pool = {
    node({ name = "n1", labels = { pool = "old" } }),
    node({ name = "n2", labels = { pool = "old" } }),
    old("a"),
  }

  it("needs a node outside the entry's node selector", function()
    assert.held(run("unmatched", pool, retiring), "a", { by = "fit", reason = "outside the entry's" })
    assert.evicted(run("unmatched", { pool, young("n3", 1) }, retiring), "a")
  end)

  it("shows where the scheduler would put the replacement, helpful or not", function()
    assert.moved(run("unmatched", { pool, young("n3", 1) }, retiring), "a", { to = "n2" })
    assert.moved(
      run("unmatched", { pool, young("n2", 2), young("n1", 2), young("n3", 1) }, retiring),
      "a",
      { to = "n3" }
    )
  end)

  it("is refused without that selector", function()
    assert.refused(function()
      run("unmatched", pool)
    end, "outside match.node_selector")
  end)
end)

it("fit: none evicts a pod that no node would take", function()
  assert.evicted(run("none", { cordoned, old("a") }), "a")
end)

describe("a pod that nothing replaces", function()
  for _, fit in ipairs({ "any", "other" }) do
    it("needs no place under fit: " .. fit, function()
      local pods = { old("stray", { owner = false }), old("done", { phase = "Failed" }) }
      assert.evicts_exactly(run(fit, { cordoned, pods }), { "stray", "done" })
    end)

    it("uses up no room under fit: " .. fit, function()
      local result = run(fit, { cordoned, young("n2", 2), old("a", { owner = false }), old("b") })
      assert.evicts_exactly(result, { "a", "b" })
    end)
  end
end)

for _, case in ipairs({
  { "another scheduler", { spec = { schedulerName = "volcano" } }, "volcano" },
  {
    "a resource claim",
    { spec = { resourceClaims = { { name = "gpu", resourceClaimName = "gpu" } } } },
    "claim",
  },
  { "a volume that cannot be seen", { claims = { "data" } }, "data" },
}) do
  describe("a pod with " .. case[1], function()
    local cluster = { old("a", case[2]), node({ name = "n2" }) }

    it("may be restarted", function()
      assert.evicted(run("any", cluster), "a")
    end)

    it("is not moved, since its place is unknown", function()
      assert.held(run("other", cluster), "a", { by = "fit", reason = case[3] })
    end)

    it("is judged by what can be modelled with predict: false", function()
      assert.evicted(run("other", cluster, { predict = false }), "a")
      assert.held(run("other", { old("a", case[2]) }, { predict = false }), "a", { by = "fit" })
    end)
  end)
end
