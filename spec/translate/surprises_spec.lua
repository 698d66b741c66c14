-- Where the descheduler surprises. docs/differences.md lists each case with its number.
local support = require("support")

local v1alpha2, spare, required = support.v1alpha2, support.spare, support.required
local preferred = support.preferred

local function run(plugins, cluster, evictor, top)
  return plan({ policy = v1alpha2(plugins, evictor, top), cluster = cluster })
end

local function openshift(profiles, custom, cluster)
  local spec = { profiles = profiles, profileCustomizations = custom, mode = "Predictive" }
  local policy = { apiVersion = "operator.openshift.io/v1", kind = "KubeDescheduler", spec = spec }
  return plan({ policy = policy, cluster = cluster })
end

local host, zone = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
local evict = "descheduler.alpha.kubernetes.io/evict"
local scratch = { { name = "v", emptyDir = {} } }

local lifetime = { "PodLifeTime", { maxPodLifeTimeSeconds = 7200 } }
local topology = { "RemovePodsViolatingTopologySpreadConstraint" }
local anti_affinity = { "RemovePodsViolatingInterPodAntiAffinity" }
local duplicates = { "RemoveDuplicates" }

local function low(threshold, target)
  return { "LowNodeUtilization", { thresholds = { cpu = threshold }, targetThresholds = { cpu = target } } }
end

local function by_prometheus(threshold, target, per_node, cluster, values)
  local args = {
    thresholds = { MetricResource = threshold },
    targetThresholds = { MetricResource = target },
    evictionLimits = { node = per_node },
    metricsUtilization = { source = "Prometheus", prometheus = { query = "load" } },
  }
  local providers = { { source = "Prometheus", prometheus = { url = "http://127.0.0.1:9" } } }
  cluster = { cluster, samples({ query = "load", nodes = values }) }
  return run({ { "LowNodeUtilization", args } }, cluster, nil, { metricsProviders = providers })
end

local function spreading(nodes, pods)
  local selector = { matchLabels = { app = "w" } }
  local constraint =
    { maxSkew = 1, topologyKey = host, whenUnsatisfiable = "DoNotSchedule", labelSelector = selector }
  local template = { spec = { topologySpreadConstraints = { constraint } } }
  return workload({ name = "w", nodes = nodes, pods = pods, template = template })
end

local function shuns(app, term)
  term = term or {}
  term.topologyKey, term.labelSelector = term.topologyKey or host, { matchLabels = { app = app } }
  return { affinity = { podAntiAffinity = { [required] = { term } } } }
end

local function wants_spare(kind)
  local term = { matchExpressions = { { key = host, operator = "In", values = { "spare" } } } }
  local terms = kind == required and { nodeSelectorTerms = { term } } or { { weight = 1, preference = term } }
  return { affinity = { nodeAffinity = { [kind] = terms } } }
end

local function affinity(...)
  return { "RemovePodsViolatingNodeAffinity", { nodeAffinityType = { ... } } }
end

local function one_core_each(count)
  return workload({ name = "w", replicas = count, template = { cpu = 1 } })
end

describe("a defect of the descheduler is mended:", function()
  it("S1 a pod that a budget covers is not taken for uncovered", function()
    local cluster = {
      spare,
      workload({ name = "w", template = { age = "1d" } }),
      budget({ name = "w", selector = "app=w", max_unavailable = 1 }),
      pod({ name = "uncovered", age = "1d" }),
    }
    assert.evicts_exactly(run({ lifetime }, cluster, { ignorePodsWithoutPDB = true }), { "w-1" })
  end)

  it("S2 protected pods count in a spread", function()
    local kept = { spec = { volumes = scratch } }
    local nodes = { "a", "a", "a", "b", "b", "b" }
    assert.evicts_exactly(run({ topology }, spreading(nodes, { kept, kept, kept })), {})
    nodes = { "a", "b", "b", "b" }
    assert.equal(1, #run({ topology }, spreading(nodes, { kept })).evictions)
  end)

  it("S3 a spread gives up its lowest priority", function()
    for name, priorities in pairs({ ["w-1"] = { 10, 1000 }, ["w-2"] = { 1000, 10 } }) do
      local pods = spreading({ "a", "a" }, { { priority = priorities[1] }, { priority = priorities[2] } })
      assert.evicts_exactly(run({ topology }, { spare, pods }), { name })
    end
  end)

  it("S4 free room is given out once", function()
    local small, large = node({ name = "spare", cpu = 1 }), node({ name = "node-1", cpu = 16 })
    local template = { cpu = 1, age = "1d", spec = wants_spare(required) }
    local cluster = { small, large, workload({ name = "w", replicas = 10, template = template }) }
    assert.equal(1, #run({ lifetime }, cluster, { nodeFit = true }).evictions)
    assert.equal(1, #run({ affinity(required) }, cluster).evictions)
  end)

  it("S5 nodeFit sees anti-affinity across a zone", function()
    local function with_rival_in(rival_zone)
      return run({ lifetime }, {
        node({ name = "node-1", zone = "a" }),
        node({ name = "spare", zone = "b" }),
        node({ name = "closed", zone = rival_zone, cordoned = true }),
        pod({ name = "rival", node = "closed", labels = { app = "db" } }),
        pod({ name = "p", age = "1d", spec = shuns("db", { topologyKey = zone }) }),
      }, { nodeFit = true })
    end
    assert.held(with_rival_in("b"), "p", { by = "fit" })
    assert.evicted(with_rival_in("c"), "p")
  end)

  it("S6 minReplicas counts down, and counts no terminating pod", function()
    local function with_second(second)
      local pods = workload({ name = "w", pods = { {}, second }, template = { age = "1d" } })
      return #run({ lifetime }, { spare, pods }, { minReplicas = 2 }).evictions
    end
    assert.equal({ 1, 0 }, { with_second({}), with_second({ terminating = true }) })
  end)

  it("S7 no pod goes that would overload its next node, or that relieves nothing", function()
    local nodes = { node({ name = "node-1", cpu = 10 }), node({ name = "spare", cpu = 10 }) }
    local free = pod({ name = "free" })
    assert.evicts_exactly(run({ low(20, 50) }, { nodes, free, pod({ name = "large", cpu = 6 }) }), {})
    local result = run({ low(20, 50) }, { nodes, free, one_core_each(6) })
    assert.equal(1, #result.evictions)
    assert.kept(result, "free")
  end)

  it("S8 a pod that two plugins want uses one unit of a limit", function()
    local restarts = { "RemovePodsHavingTooManyRestarts", { podRestartThreshold = 1 } }
    local result = run({ lifetime, restarts }, {
      spare,
      pod({ name = "both", age = "1d", restarts = 9 }),
      pod({ name = "next", restarts = 1 }),
      pod({ name = "leaving", age = "2d", terminating = true, annotations = { [evict] = "" } }),
    }, nil, { maxNoOfPodsToEvictTotal = 2 })
    assert.evicts_exactly(result, { "both", "next" })
  end)

  it("S9 a duplicate with two owners goes once", function()
    local owners = {}
    for index, name in ipairs({ "a", "b" }) do
      owners[index] = { apiVersion = "apps/v1", kind = "ReplicaSet", name = name, uid = name }
    end
    local metadata = { ownerReferences = owners }
    local cluster =
      { spare, pod({ name = "x", metadata = metadata }), pod({ name = "y", metadata = metadata }) }
    assert.equal(1, #run({ duplicates }, cluster).evictions)
  end)

  it("S10 pods that are leaving are no longer usage", function()
    local function beside(fields)
      fields.name, fields.cpu = "p", 1
      return run({ lifetime, low(20, 50) }, { spare, one_core_each(2), pod(fields) })
    end
    assert.equal(1, #beside({}).evictions)
    assert.evicts_exactly(beside({ age = "1d" }), { "p" })
    assert.evicts_exactly(beside({ terminating = true }), {})
  end)

  it("S11 a destination's taints are read as the scheduler reads them", function()
    local function onto(taints, tolerations)
      local template = { cpu = 1, spec = { tolerations = tolerations } }
      local pods = workload({ name = "w", replicas = 3, template = template })
      return #run({ low(20, 50) }, { node({ name = "spare", taints = taints }), pods }).evictions
    end
    local two = { { key = "a", effect = "NoSchedule" }, { key = "b", effect = "NoSchedule" } }
    assert.equal(1, onto(two, { { operator = "Exists" } }))
    assert.equal(1, onto({ { key = "a", effect = "PreferNoSchedule" } }))
    assert.equal(0, onto(two))
  end)

  it("S12 a pod stays if the node that it prefers would not take it", function()
    local function towards(fields)
      fields.name = "spare"
      local cluster = { node(fields), pod({ name = "p", cpu = 1, spec = wants_spare(preferred) }) }
      return #run({ affinity(preferred) }, cluster).evictions
    end
    assert.equal(1, towards({}))
    assert.equal(0, towards({ cordoned = true }))
    assert.equal(0, towards({ cpu = "500m" }))
    assert.equal(0, towards({ taints = { { key = "a", effect = "NoSchedule" } } }))
  end)

  it("S13 a terminating pod is in conflict with none", function()
    local function with_first(first)
      local pods = workload({ name = "w", pods = { first, {} }, template = { spec = shuns("w") } })
      return #run({ anti_affinity }, { spare, pods }).evictions
    end
    assert.equal({ 1, 0 }, { with_first({}), with_first({ terminating = true }) })
  end)

  it("S14 conflicts are found across namespaces, with a namesake, and beyond the scope", function()
    local rival = pod({ name = "db-0", namespace = "b", labels = { app = "db" } })
    local scoped = { anti_affinity[1], { namespaces = { include = { "a" } } } }
    for _, term in ipairs({ { namespaceSelector = {} }, { namespaces = { "a", "b" } } }) do
      local cluster = { spare, rival, pod({ name = "db-0", namespace = "a", spec = shuns("db", term) }) }
      assert.evicts_exactly(run({ anti_affinity }, cluster), { "a/db-0" })
      assert.evicts_exactly(run({ scoped }, cluster), { "a/db-0" })
    end
  end)

  it("S15 0/0/3/3 is spread in two moves", function()
    local cluster =
      { node({ name = "c" }), node({ name = "d" }), spreading({ "a", "a", "a", "b", "b", "b" }) }
    assert.evicts_exactly(run({ topology }, cluster), { "w-1", "w-4" })
  end)

  it("S16 55 of 100 is not above 55%, and 0.29 is above 28%", function()
    local cluster =
      { node({ name = "node-1", cpu = 100 }), node({ name = "spare", cpu = 100 }), one_core_each(55) }
    assert.equal(0, #run({ low(20, 55) }, cluster).evictions)
    assert.equal(1, #run({ low(20, 54) }, cluster).evictions)
    local values = { ["node-1"] = 0.29, spare = 0 }
    assert.equal(1, #by_prometheus(10, 28, nil, cluster, values).evictions)
    assert.equal(0, #by_prometheus(10, 29, nil, cluster, values).evictions)
  end)

  it("S17 a missing or odd sample does not stop the other nodes", function()
    local cluster = { spare, node({ name = "silent" }), one_core_each(2) }
    assert.equal(1, #by_prometheus(20, 50, nil, cluster, { ["node-1"] = 0.9, spare = 0 }).evictions)
    assert.equal(
      1,
      #by_prometheus(20, 50, nil, cluster, { ["node-1"] = 1.01, spare = 0, silent = 0.3 }).evictions
    )
  end)

  it("S17 a pod whose metrics have no containers is passed over", function()
    local function usage(kind, fields)
      fields.apiVersion, fields.kind = "metrics.k8s.io/v1beta1", kind
      return object(fields)
    end
    local plugin, containers = low(20, 50), { { name = "main", usage = { cpu = "1", memory = "1Mi" } } }
    plugin[2].metricsUtilization = { source = "KubernetesMetrics" }
    local result = run({ plugin }, {
      spare,
      one_core_each(2),
      usage("NodeMetrics", { name = "node-1", usage = { cpu = "3", memory = "1Gi" } }),
      usage("NodeMetrics", { name = "spare", usage = { cpu = "0", memory = "1Gi" } }),
      usage("PodMetrics", { name = "w-1", namespace = "default" }),
      usage("PodMetrics", { name = "w-2", namespace = "default", containers = containers }),
    }, nil, { metricsProviders = { { source = "KubernetesMetrics" } } })
    assert.evicts_exactly(result, { "w-2" })
  end)

  it("S20 a plan holds what a budget would refuse", function()
    local pods = workload({ name = "w", template = { age = "1d" } })
    local result = run(
      { lifetime },
      { spare, pods, budget({ name = "w", selector = "app=w", min_available = 1 }) }
    )
    assert.held(result, "w-1", { reason = "budget" })
  end)

  it("S22 S36 OpenShift's included namespaces bind both utilization plugins", function()
    local only_a, packed, crowded = { namespaces = { included = { "a" } } }, { one_core_each(2) }, { spare }
    for _, name in ipairs({ "a", "b", "kube-system" }) do
      table.insert(packed, pod({ name = "p", namespace = name, node = name, cpu = "100m" }))
      local template = { node = name, cpu = "500m" }
      table.insert(crowded, workload({ name = "w", namespace = name, replicas = 5, template = template }))
    end
    assert.evicts_exactly(openshift({ "CompactAndScale" }, only_a, packed), { "a/p" })
    assert.evicts_exactly(openshift({ "CompactAndScale" }, nil, packed), { "a/p", "b/p" })
    assert.evicts_exactly(openshift({ "LongLifecycle" }, only_a, crowded), { "a/w-1" })
  end)

  it("S23 any openshift-* namespace is protected, whatever its age or its pods' annotations", function()
    local result = openshift({ "LifecycleAndUtilization" }, nil, {
      spare,
      namespace({ name = "openshift-foo", age = "1s" }),
      pod({ name = "new", namespace = "openshift-foo", age = "2d", annotations = { [evict] = "true" } }),
      pod({ name = "plain", age = "2d" }),
    })
    assert.evicts_exactly(result, { "plain" })
  end)

  it("S24 an invalid KubeDescheduler is refused as a whole", function()
    assert.refused(function()
      openshift({ "LongLifecycle" }, { thresholdPriority = 1, thresholdPriorityClassName = "a" }, { spare })
    end, "both thresholdPriority and thresholdPriorityClassName")
  end)
end)

describe("the descheduler's actual behaviour is kept:", function()
  it("S25 the policy's nodeSelector picks sources, and the evictor's destinations", function()
    local cluster =
      { node({ name = "spare", labels = { pool = "b" } }), pod({ name = "b", node = "spare", age = "1d" }) }
    for _, name in ipairs({ "node-1", "node-2" }) do
      table.insert(cluster, node({ name = name, labels = { pool = "a" }, cordoned = true }))
    end
    table.insert(cluster, pod({ name = "a", age = "1d" }))
    assert.evicts_exactly(
      run({ lifetime }, cluster, { nodeFit = true }, { nodeSelector = "pool=a" }),
      { "a" }
    )
    assert.evicts_exactly(run({ lifetime }, cluster, { nodeSelector = "pool=a" }), { "a", "b" })
    assert.evicts_exactly(run({ lifetime }, cluster, { nodeFit = true, nodeSelector = "pool=a" }), {})
  end)

  it("S26 minPodAge counts from the start, and keeps a pod without one", function()
    local cluster = {
      spare,
      pod({ name = "early", age = "1d" }),
      pod({ name = "late", age = "1d", status = { startTime = "2026-01-15T11:59:00Z" } }),
      pod({ name = "never", age = "1d", node = false, spec = { nodeName = "node-1" } }),
    }
    assert.evicts_exactly(run({ lifetime }, cluster, { minPodAge = "5m" }), { "early" })
    assert.evicts_exactly(run({ lifetime }, cluster, { minPodAge = "0s" }), { "early", "late" })
  end)

  it("S27 a failed pod stays for an hour by default", function()
    local young, old =
      pod({ name = "young", phase = "Failed", age = "59m59s" }), pod({ name = "old", phase = "Failed" })
    assert.evicts_exactly(run({ { "RemoveFailedPods" } }, { spare, young, old }), { "old" })
  end)

  it("S28 an empty node is underutilized at a threshold of 0", function()
    assert.equal(1, #run({ low(0, 50) }, { spare, one_core_each(3) }).evictions)
  end)

  it("S29 the topology plugin's labelSelector narrows what it counts", function()
    local picked = { labels = { picked = "yes" } }
    local cluster = spreading({ "a", "a", "b" }, { picked, picked })
    assert.equal(0, #run({ topology }, cluster).evictions)
    assert.equal(
      1,
      #run({ { topology[1], { labelSelector = { matchLabels = picked.labels } } } }, cluster).evictions
    )
  end)

  it("S30 a disabled plugin still runs, but a misspelt limit and a missing apiVersion are refused", function()
    local policy, cluster = v1alpha2({ lifetime }), { spare, pod({ name = "p", age = "1d" }) }
    policy.profiles[1].plugins.deschedule.disabled = { "PodLifeTime" }
    assert.evicted(plan({ policy = policy, cluster = cluster }), "p")
    assert.refused(function()
      run({ lifetime }, cluster, nil, { maxNoOfPodsToEvictPerNod = 1 })
    end, '"maxNoOfPodsToEvictPerNode"')
    assert.refused(function()
      plan({ policy = { kind = "DeschedulerPolicy" }, cluster = cluster })
    end, "apiVersion")
  end)

  it("S31 the pod that declares anti-affinity goes, whatever its priority", function()
    local declaring = pod({ name = "declaring", priority = 1000, spec = shuns("db") })
    local cluster = { spare, declaring, pod({ name = "db", priority = 0, labels = { app = "db" } }) }
    assert.evicts_exactly(run({ anti_affinity }, cluster), { "declaring" })
  end)

  it("S32 a node keeps its rounded-up share of duplicates, and images must agree", function()
    local function evicted(nodes, pods)
      local cluster =
        { node({ name = "b" }), node({ name = "c" }), workload({ name = "w", nodes = nodes, pods = pods }) }
      return #run({ duplicates }, cluster).evictions
    end
    assert.equal(4, evicted({ "a", "a", "a", "a", "a", "a" }))
    assert.equal(1, evicted({ "a", "a", "a", "b" }))
    assert.equal(0, evicted({ "a", "a", "b", "b" }))
    assert.equal(0, evicted({ "a", "a" }, { { image = "app:2" } }))
  end)

  it("S33 with Prometheus a node loses evictionLimits.node pods, or else one", function()
    local cluster, values =
      { spare, workload({ name = "w", replicas = 8 }) }, { ["node-1"] = 0.51, spare = 0 }
    assert.equal(5, #by_prometheus(20, 50, 5, cluster, values).evictions)
    assert.equal(1, #by_prometheus(20, 50, nil, cluster, values).evictions)
  end)

  it("S35 the taints plugin drains a cordoned node, unless includedTaints is empty", function()
    local taints = { { key = "node.kubernetes.io/unschedulable", effect = "NoSchedule" } }
    local cluster =
      { spare, node({ name = "node-1", cordoned = true, taints = taints }), pod({ name = "p" }) }
    assert.evicted(run({ { "RemovePodsViolatingNodeTaints" } }, cluster), "p")
    assert.kept(run({ { "RemovePodsViolatingNodeTaints", { includedTaints = {} } } }, cluster), "p")
  end)

  it('S35 the evict annotation lifts protections with any value but "false"', function()
    local cluster = { spare }
    for _, value in ipairs({ "true", "any", "false" }) do
      table.insert(
        cluster,
        pod({ name = value, age = "1d", spec = { volumes = scratch }, annotations = { [evict] = value } })
      )
    end
    assert.evicts_exactly(run({ lifetime }, cluster), { "true", "any" })
  end)

  it("S36 devDeviationThresholds means nothing outside the KubeVirt profile", function()
    local cluster = { spare, workload({ name = "w", replicas = 4, template = { cpu = "500m" } }) }
    assert.evicts_exactly(openshift({ "LongLifecycle" }, { devDeviationThresholds = "Low" }, cluster), {})
    assert.equal(
      2,
      #openshift({ "LongLifecycle" }, { devLowNodeUtilizationThresholds = "Low" }, cluster).evictions
    )
  end)
end)
