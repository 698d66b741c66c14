-- The profiles for an ordinary cluster. Each case adds its faults to the same sound one.
local host_key, zone_key = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
local names = { "a1", "a2", "b1", "b2", "c1", "c2" }
local sized = { cpu = "500m", memory = "1Gi" }

local function with(base, more)
  local merged = {}
  for _, fields in ipairs({ base, more or {} }) do
    for key, value in pairs(fields) do
      merged[key] = value
    end
  end
  return merged
end

local function app(name, nodes, template)
  return workload({ name = name, nodes = nodes, template = with(sized, template) })
end

---What no profile may touch is old, crashing and crowded on a1.
local function run(policy, faults, node_fields)
  local worn = { age = "90d", restarts = 500, cpu = "100m" }
  local cluster = {
    faults,
    workload({ name = "logs", kind = "DaemonSet", nodes = names, template = worn }),
    workload({ name = "dns", namespace = "kube-system", nodes = { "a1", "a1" }, template = worn }),
    workload({
      name = "db",
      kind = "StatefulSet",
      nodes = { "a1", "a1" },
      template = worn,
      pods = { { claims = { "db-1" } }, { claims = { "db-2" } } },
    }),
    volume({ name = "db-1" }),
    volume({ name = "db-2" }),
    pod(with(worn, { name = "debug", node = "a1", owner = false })),
  }
  for _, name in ipairs(names) do
    local fields = { name = name, zone = name:sub(1, 1), cpu = 10, memory = "32Gi" }
    table.insert(cluster, node(with(fields, (node_fields or {})[name])))
  end
  return plan({ policy = type(policy) == "string" and { profiles = { policy } } or policy, cluster = cluster })
end

local function counts_by_rule(result)
  local counts = {}
  for _, eviction in ipairs(result.evictions) do
    counts[eviction.rule] = (counts[eviction.rule] or 0) + 1
  end
  return counts
end

local function affinity(kind, terms)
  return { spec = { affinity = { [kind] = { requiredDuringSchedulingIgnoredDuringExecution = terms } } } }
end

local function spread(name, when)
  local constraint = { maxSkew = 1, topologyKey = zone_key, whenUnsatisfiable = when }
  constraint.labelSelector = { matchLabels = { app = name } }
  return { spec = { topologySpreadConstraints = { constraint } } }
end

for _, profile in ipairs({
  "affinity-and-taints",
  "topology-and-duplicates",
  "soft-topology-and-duplicates",
  "lifecycle-and-utilization",
  "long-lifecycle",
  "compact-and-scale",
  "hypershift-management",
}) do
  it(profile .. " leaves a sound cluster alone, and what its guards keep", function()
    assert.evicts_exactly(run({ profiles = { profile }, steer = true }, app("web", names, { cpu = 3 })), {})
  end)
end

describe("the affinity-and-taints profile", function()
  local profile = "affinity-and-taints"
  local cordoned =
    { cordoned = true, taints = { { key = "node.kubernetes.io/unschedulable", effect = "NoSchedule" } } }

  it("repairs a taint, an anti-affinity and a node affinity with a pod each", function()
    local apart = { { labelSelector = { matchLabels = { app = "queue" } }, topologyKey = host_key } }
    local in_b = { { matchExpressions = { { key = zone_key, operator = "In", values = { "b" } } } } }
    local result = run(profile, {
      app("web", { "a2", "b1", "c2" }),
      app("queue", { "b1", "b1", "c1" }, affinity("podAntiAffinity", apart)),
      app("billing", { "a2", "b2" }, affinity("nodeAffinity", { nodeSelectorTerms = in_b })),
    }, { c2 = { taints = { { key = "dedicated", value = "gpu", effect = "NoSchedule" } } } })
    assert.equal(
      { ["node-taints"] = 1, ["pod-anti-affinity"] = 1, ["node-affinity"] = 1 },
      counts_by_rule(result)
    )
    assert.evicted(result, "web-3")
    assert.moved(result, "billing-1")
  end)

  local retiring = { taints = { { key = "retiring", effect = "NoSchedule" } } }

  it("does not drain a cordoned node", function()
    assert.evicts_exactly(run(profile, app("web", { "a1", "b1" }), { a1 = cordoned }), {})
  end)

  it("empties a tainted node two pods a run, but for claims, daemons and system pods", function()
    local result = run(profile, app("web", { "a1", "a1", "a1", "b1" }), { a1 = retiring })
    assert.evicts_exactly(result, { "web-1", "web-2" })
    assert.held(result, "web-3", { by = "limits" })
    assert.held(result, "db-1", { by = "volume-claims" })
  end)

  it("keeps a pod that no other node would take", function()
    local pinned = app("pinned", { "a1" }, { spec = { nodeSelector = { [host_key] = "a1" } } })
    assert.held(run(profile, pinned, { a1 = retiring }), "pinned-1", { by = "fit" })
  end)

  it("lets pods with claims go as its comment says", function()
    local result = run({ profiles = { profile }, disable = { "volume-claims" } }, {}, { a1 = retiring })
    assert.evicts_exactly(result, { "db-1", "db-2" })
  end)
end)

describe("the topology profiles", function()
  -- Zone c is back from an outage.
  local faults = {
    app("web", { "a1", "a2", "b1", "b2" }, spread("web", "DoNotSchedule")),
    app("api", { "a1", "a2", "b1", "b2" }, spread("api", "ScheduleAnyway")),
    app("worker", { "b2", "b2", "a2" }),
  }

  it("topology-and-duplicates repairs hard constraints and crowding", function()
    local result = run("topology-and-duplicates", faults)
    assert.equal({ ["topology-spread"] = 1, duplicates = 1 }, counts_by_rule(result))
    assert.equal(
      { "web", "c" },
      { result.evictions[1].name:sub(1, 3), result.evictions[1].destination:sub(1, 1) }
    )
    assert.held(result, "db-1", { by = "volume-claims" })
  end)

  it("soft-topology-and-duplicates repairs soft ones too", function()
    local result = run("soft-topology-and-duplicates", faults)
    assert.equal({ ["topology-spread"] = 2, duplicates = 1 }, counts_by_rule(result))
  end)
end)

describe("the lifecycle profiles", function()
  local faults = {
    app("old", { "a2", "b2" }, { age = "24h1s" }),
    app("young", { "a2", "b2" }, { age = "24h" }),
    workload({ name = "flaky", nodes = { "c1", "c2" }, pods = { { restarts = 100 }, { restarts = 99 } } }),
    app("worker", { "b1", "b1", "b1" }, { cpu = 2 }),
  }

  it("lifecycle-and-utilization renews after a day, restarts, and relieves a node", function()
    local result = run("lifecycle-and-utilization", faults)
    assert.evicts_exactly(result, { "old-1", "old-2", "flaky-1", "worker-1" })
    assert.evicted(result, "old-2", { wave = 2 })
    assert.moved(result, "worker-1", { reason = "b1 is at 61% of its cpu, above 50%" })
  end)

  it("long-lifecycle does the same but for age", function()
    assert.evicts_exactly(run("long-lifecycle", faults), { "flaky-1", "worker-1" })
  end)

  it("lifecycle-and-utilization takes another age as its comment says", function()
    local override = { ["pod-lifetime"] = { with = { max_age = "3d" } } }
    local result = run({ profiles = { "lifecycle-and-utilization" }, override = override }, faults)
    assert.evicts_exactly(result, { "flaky-1", "worker-1" })
  end)
end)

describe("the compact-and-scale profile", function()
  local function night(web, small)
    local busy = app("busy", { "b1", "b2" }, { cpu = 5, memory = "16Gi" })
    return { busy, app("web", web), app("small", small or { "c1", "c1", "c2" }, { cpu = "100m" }) }
  end
  local faults = night({ "a1", "c1", "c1", "c2" })

  it("holds its moves under the default scheduler, and says what would help", function()
    local result = run("compact-and-scale", faults)
    assert.evicts_exactly(result, {})
    assert.held(result, "web-4", { reason = "steer: true" })
  end)

  it("empties idle nodes with steering, but none on which a pod must stay", function()
    local result = run({ profiles = { "compact-and-scale" }, steer = true }, faults)
    assert.evicts_exactly(result, { "web-2", "web-3", "web-4", "small-1", "small-2", "small-3" })
  end)

  it("needs no steering under a scheduler that packs, except where that spreads replicas", function()
    local result =
      run({ profiles = { "compact-and-scale" }, scheduler = { scoring = "MostAllocated" } }, faults)
    assert.evicts_exactly(result, { "web-4", "small-3" })
    assert.held(result, "web-3", { reason = "would return to c1" })
  end)

  it("takes on another profile's limit for a node, unless the policy raises it", function()
    local policy = { profiles = { "compact-and-scale", "affinity-and-taints" }, steer = true }
    assert.evicts_exactly(run(policy, faults), { "web-4", "small-3" })
    assert.equal(6, #run(with(policy, { limits = { per_node = 30, per_namespace = 30 } }), faults).evictions)
  end)

  for _, profiles in ipairs({
    { "compact-and-scale", "soft-topology-and-duplicates" },
    { "soft-topology-and-duplicates", "compact-and-scale" },
  }) do
    it(("comes to rest as %s and %s"):format(profiles[1], profiles[2]), function()
      local places = { web = { "a2", "c1", "c1", "c2" }, small = { "b1", "b1", "c2" } }
      local runs = 0
      repeat
        local moves = run({ profiles = profiles, steer = true }, night(places.web, places.small)).evictions
        for _, move in ipairs(moves) do
          local name, index = move.name:match("^(%a+)-(%d)$")
          places[name][tonumber(index)] = move.destination
        end
        runs = runs + 1
      until #moves == 0 or runs == 8
      assert(runs > 1 and runs < 8, ("it took %d runs"):format(runs))
    end)
  end
end)

describe("the hypershift-management profile", function()
  local worn =
    { age = "90d", restarts = 500, annotations = { ["descheduler.alpha.kubernetes.io/evict"] = "true" } }
  local hosted = {
    object({
      apiVersion = "scheduling.k8s.io/v1",
      kind = "PriorityClass",
      name = "hypershift-control-plane",
      value = 100000000,
    }),
    namespace({ name = "guest", labels = { ["hypershift.openshift.io/hosted-control-plane"] = "true" } }),
    workload({ name = "operator", namespace = "hypershift", nodes = { "a2", "b1" }, template = worn }),
    workload({ name = "apiserver", namespace = "guest", nodes = { "a2", "b1", "c1" }, template = worn }),
    workload({
      name = "etcd",
      namespace = "clusters-bare",
      kind = "StatefulSet",
      nodes = { "a2", "b1", "c1" },
      template = with(worn, { priority = 100002000 }),
    }),
    pod({ name = "backup", namespace = "guest", node = "c2", phase = "Failed", age = "9d" }),
  }

  it("tidies the other workloads, and touches no control plane", function()
    local result = run("hypershift-management", {
      hosted,
      pod({
        name = "report",
        namespace = "ci",
        node = "a2",
        owner = "Job/report",
        phase = "Failed",
        age = "24h",
      }),
      pod({
        name = "recent",
        namespace = "ci",
        node = "b2",
        owner = "Job/recent",
        phase = "Failed",
        age = "23h",
      }),
      workload({ name = "flaky", nodes = { "b1", "b2" }, pods = { { restarts = 100 }, { restarts = 99 } } }),
      workload({ name = "portal", nodes = { "c1", "c2" }, pods = { { age = "7d1s" }, { age = "7d" } } }),
    })
    assert.evicts_exactly(result, { "report", "flaky-1", "portal-1" })
    for _, name in ipairs({ "operator-1", "apiserver-1", "backup" }) do
      assert.held(result, name, { by = "hypershift-namespaces" })
    end
    assert.held(result, "etcd-1", { by = "cluster-priority" })
  end)

  it("waits for a rollout, and takes one pod from a node", function()
    local old = { age = "8d" }
    local rolling = workload({
      name = "new",
      nodes = { "b1", "b2" },
      template = old,
      metadata = { generation = 2 },
      status = { observedGeneration = 1 },
    })
    local result = run("hypershift-management", { hosted, rolling, app("web", { "c1", "c1" }, old) })
    assert.evicts_exactly(result, { "web-1" })
    assert.held(result, "new-1", { by = "rollout-in-progress" })
    assert.held(result, "web-2", { by = "limits" })
  end)
end)
