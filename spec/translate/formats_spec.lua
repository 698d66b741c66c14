-- What each format has beyond the plugins' arguments. Warnings are in spec/e2e/test_foreign_policies.py.
local spare = node({ name = "spare" })
local required = "requiredDuringSchedulingIgnoredDuringExecution"

-- A row has a sentence, what `policy_of` takes, and the pods that go, their number, or a part of the refusal.
local function cases(policy_of, cluster, rows)
  for _, row in ipairs(rows) do
    it(row[1], function()
      local function run()
        return plan({ policy = policy_of(row[2]), cluster = row.cluster or cluster })
      end
      if row.refused then
        assert.refused(run, row.refused)
      elseif type(row[3]) == "number" then
        assert.equal(row[3], #run().evictions)
      else
        assert.evicts_exactly(run(), row[3])
      end
    end)
  end
end

local aged = {
  pod({ name = "a", age = "4d" }),
  pod({ name = "b", age = "3d", namespace = "other" }),
  pod({ name = "c", age = "2d", node = "node-2" }),
}

local function crowd(count)
  return workload({ name = "w", replicas = count, template = { cpu = "400m" } })
end

local function spread(app, when)
  local selector = { matchLabels = { app = app } }
  local constraint = {
    maxSkew = 1,
    topologyKey = "kubernetes.io/hostname",
    whenUnsatisfiable = when,
    labelSelector = selector,
  }
  local template = { spec = { topologySpreadConstraints = { constraint } } }
  return workload({ name = app, pods = { { image = "a" }, { image = "b" } }, template = template })
end

local skewed = { spare, spread("hard", "DoNotSchedule"), spread("soft", "ScheduleAnyway") }
local tainted = {
  node({ name = "node-1", taints = { { key = "hard", effect = "NoSchedule" } } }),
  node({ name = "node-2", taints = { { key = "soft", effect = "PreferNoSchedule" } } }),
  aged,
}
local on_spare =
  { matchExpressions = { { key = "kubernetes.io/hostname", operator = "In", values = { "spare" } } } }
local misplaced = {
  spare,
  pod({
    name = "p",
    spec = { affinity = { nodeAffinity = { [required] = { nodeSelectorTerms = { on_spare } } } } },
  }),
}
local guarded = {
  spare,
  pod({ name = "scratch", age = "2d", spec = { volumes = { { name = "v", emptyDir = {} } } } }),
  pod({ name = "claim", age = "2d", claims = { "data" } }),
  pod({ name = "daemon", age = "2d", owner = "DaemonSet/d" }),
  pod({ name = "critical", age = "2d", priority = 2000000000 }),
  pod({ name = "bare", age = "2d", owner = false, phase = "Failed" }),
}
local ranked = {
  spare,
  object({ apiVersion = "scheduling.k8s.io/v1", kind = "PriorityClass", name = "high", value = 10 }),
  pod({ name = "low", age = "2d", priority = 9 }),
  pod({ name = "high", age = "2d", priority = 10 }),
}

describe("v1alpha2", function()
  local config = { name = "PodLifeTime", args = { maxPodLifeTimeSeconds = 60 } }
  local enabled = { deschedule = { enabled = { "PodLifeTime" } } }
  local function with(configs, plugins)
    return { profiles = { { pluginConfig = configs, plugins = plugins } } }
  end
  local function only_for(team)
    return {
      name = "DefaultEvictor",
      args = { namespaceLabelSelector = { matchLabels = { ["kubernetes.io/metadata.name"] = team } } },
    }
  end
  local lenient = { name = "DefaultEvictor", args = { evictLocalStoragePods = true } }
  local longer = { name = "PodLifeTime", args = { maxPodLifeTimeSeconds = 86400 * 3 } }
  local duplicates = {
    pluginConfig = { { name = "RemoveDuplicates" } },
    plugins = { balance = { enabled = { "RemoveDuplicates" } } },
  }
  cases(
    function(top)
      top.apiVersion, top.profiles =
        "descheduler/v1alpha2", top.profiles or with({ config }, enabled).profiles
      return top
    end,
    aged,
    {
      { "has no limit by default", {}, { "a", "b", "c" } },
      { "limits the total", { maxNoOfPodsToEvictTotal = 2 }, { "a", "b" } },
      { "limits each node", { maxNoOfPodsToEvictPerNode = 1 }, { "a", "c" } },
      { "limits each namespace", { maxNoOfPodsToEvictPerNamespace = 1 }, { "a", "b" } },
      { "evicts nothing at a limit of 0", { maxNoOfPodsToEvictPerNamespace = 0 }, {} },
      { "needs two working nodes", { nodeSelector = "kubernetes.io/hostname=node-1" }, {} },
      {
        "leaves a node that is not Ready",
        {},
        { "a", "b" },
        cluster = { aged, spare, node({ name = "node-2", ready = false }) },
      },
      { "runs no plugin that is only configured", with({ config }), {} },
      { "takes the first of two configurations", with({ longer, config }, enabled), { "a" } },
      {
        "gives each profile its own evictor",
        {
          profiles = {
            { pluginConfig = { lenient, longer }, plugins = enabled },
            { pluginConfig = { config }, plugins = enabled },
          },
        },
        { "claim" },
        cluster = guarded,
      },
      {
        "applies an evictor that no filter list names",
        with({ only_for("other"), config }, enabled),
        { "b" },
      },
      {
        "runs every deschedule plugin before any balance plugin",
        {
          maxNoOfPodsToEvictTotal = 1,
          profiles = { duplicates, { pluginConfig = { longer }, plugins = enabled } },
        },
        { "a" },
        cluster = { aged, crowd(4) },
      },
      { "passes over a harmless unknown key", { colour = "blue" }, 3 },
      {
        "refuses a limit in the wrong case",
        { maxnoofpodstoevicttotal = 1 },
        refused = '"maxNoOfPodsToEvictTotal"',
      },
      { "refuses a protection at the top", { ignorePvcPods = true }, refused = "unguarded" },
      {
        "refuses a misspelt pluginConfig",
        { profiles = { { pluginconfig = { lenient } } } },
        refused = '"pluginConfig"',
      },
      {
        "refuses an argument beside args",
        with({ { name = "DefaultEvictor", nodeFit = true } }),
        refused = "put it under args",
      },
      { "refuses an unknown plugin", with({ { name = "PodLifetime" } }), refused = '"PodLifeTime"' },
      {
        "refuses a plugin without a configuration",
        with({}, enabled),
        refused = "needs an item in pluginConfig",
      },
      {
        "refuses the wrong extension point",
        with({ config }, { balance = enabled.deschedule }),
        refused = "belongs under deschedule",
      },
      { "refuses a broken nodeSelector", { nodeSelector = "a in (" }, refused = "nodeSelector" },
      { "refuses another kind", { kind = "Policy" }, refused = "kind must be DeschedulerPolicy" },
      {
        "refuses Prometheus without an address",
        { metricsProviders = { { source = "Prometheus" } } },
        refused = "prometheus.url",
      },
      {
        "refuses a source that is set up twice",
        { metricsCollector = { enabled = true }, metricsProviders = { { source = "KubernetesMetrics" } } },
        refused = "twice",
      },
    }
  )
end)

describe("v1alpha1", function()
  local function only(name, params, top)
    top = top or {}
    top.strategies = { [name] = { enabled = true, params = params } }
    return top
  end
  local function lifetime(params, top)
    params.podLifeTime = params.podLifeTime or { maxPodLifeTimeSeconds = 60 }
    return only("PodLifeTime", params, top)
  end
  local function levels(name, given, namespaces)
    return only(name, { nodeResourceUtilizationThresholds = given, namespaces = namespaces })
  end
  local function low(more, namespaces)
    more.thresholds, more.targetThresholds = { cpu = 20 }, { cpu = 50 }
    return levels("LowNodeUtilization", more, namespaces)
  end
  local function taints(params)
    return only("RemovePodsViolatingNodeTaints", params)
  end
  local function failed(params)
    return only("RemoveFailedPods", { failedPods = params })
  end
  local function restarts(init)
    local given = { podRestartThreshold = 2, includingInitContainers = init }
    return only("RemovePodsHavingTooManyRestarts", { podsHavingTooManyRestarts = given })
  end
  local init =
    { { name = "i", restartCount = 2, state = { terminated = { reason = "Error", exitCode = 1 } } } }
  local troubled = {
    spare,
    pod({ name = "pending", phase = "Pending", restarts = 2 }),
    pod({ name = "job", phase = "Failed", owner = "Job/j", status = { reason = "Error" } }),
    pod({ name = "init", phase = "Failed", age = "2h", status = { initContainerStatuses = init } }),
  }
  local busy, topology = { spare, crowd(8) }, "RemovePodsViolatingTopologySpreadConstraint"
  local shun = { topologyKey = "kubernetes.io/hostname", labelSelector = { matchLabels = { app = "w" } } }
  local rivals = workload({
    name = "w",
    replicas = 2,
    template = { spec = { affinity = { podAntiAffinity = { [required] = { shun } } } } },
  })
  cases(
    function(top)
      top.apiVersion, top.kind = "descheduler/v1alpha1", "DeschedulerPolicy"
      return top
    end,
    aged,
    {
      {
        "runs no strategy that is not enabled",
        { strategies = { RemoveDuplicates = {} } },
        0,
        cluster = busy,
      },
      { "limits the total", lifetime({}, { maxNoOfPodsToEvictTotal = 1 }), { "a" } },
      { "limits each node", lifetime({}, { maxNoOfPodsToEvictPerNode = 1 }), { "a", "c" } },
      { "limits each namespace", lifetime({}, { maxNoOfPodsToEvictPerNamespace = 1 }), { "a", "b" } },
      {
        "reads nodeSelector",
        lifetime({}, { nodeSelector = "kubernetes.io/hostname!=node-1" }),
        { "c" },
        cluster = { aged, spare },
      },
      {
        "reads evictLocalStoragePods",
        lifetime({}, { evictLocalStoragePods = true }),
        { "claim", "scratch" },
        cluster = guarded,
      },
      {
        "reads evictDaemonSetPods",
        lifetime({}, { evictDaemonSetPods = true }),
        { "claim", "daemon" },
        cluster = guarded,
      },
      {
        "reads evictSystemCriticalPods",
        lifetime({}, { evictSystemCriticalPods = true }),
        { "claim", "critical" },
        cluster = guarded,
      },
      {
        "reads evictFailedBarePods",
        lifetime({}, { evictFailedBarePods = true }),
        { "claim", "bare" },
        cluster = guarded,
      },
      { "reads ignorePvcPods", lifetime({}, { ignorePvcPods = true }), {}, cluster = guarded },
      { "reads thresholdPriority", lifetime({ thresholdPriority = 10 }), { "low" }, cluster = ranked },
      {
        "reads thresholdPriorityClassName",
        lifetime({ thresholdPriorityClassName = "high" }),
        { "low" },
        cluster = ranked,
      },
      { "reads namespaces", lifetime({ namespaces = { include = { "other" } } }), { "b" } },
      {
        "reads labelSelector",
        lifetime({ labelSelector = { matchLabels = { app = "w" } } }),
        { "w-1" },
        cluster = { aged, crowd(1) },
      },
      {
        "joins states and podStatusPhases",
        lifetime({
          podLifeTime = { maxPodLifeTimeSeconds = 1, states = { "Error" }, podStatusPhases = { "Pending" } },
        }),
        { "pending", "job" },
        cluster = troubled,
      },
      {
        "reads nodeFit",
        taints({ nodeFit = true }),
        {},
        cluster = { tainted[1], aged, node({ name = "node-2", cordoned = true }) },
      },
      {
        "has no nodeFit for PodLifeTime",
        lifetime({ nodeFit = true }),
        1,
        cluster = { spare, pod({ name = "p", cpu = 5 }) },
      },
      { "reads includePreferNoSchedule", taints({ includePreferNoSchedule = true }), 3, cluster = tainted },
      {
        "reads excludedTaints",
        taints({ includePreferNoSchedule = true, excludedTaints = { "hard" } }),
        { "c" },
        cluster = tainted,
      },
      {
        "reads includedTaints",
        taints({ includePreferNoSchedule = true, includedTaints = { "soft" } }),
        { "c" },
        cluster = tainted,
      },
      { "reads podRestartThreshold", restarts(false), { "pending" }, cluster = troubled },
      { "counts the restarts of init containers", restarts(true), { "pending", "init" }, cluster = troubled },
      { "reads failedPods.reasons", failed({ reasons = { "Error" } }), { "job" }, cluster = troubled },
      {
        "reads failedPods.includingInitContainers",
        failed({ reasons = { "Error" }, includingInitContainers = true }),
        2,
        cluster = troubled,
      },
      {
        "reads failedPods.excludeOwnerKinds",
        failed({ excludeOwnerKinds = { "Job" } }),
        { "init" },
        cluster = troubled,
      },
      {
        "reads failedPods.minPodLifetimeSeconds",
        failed({ minPodLifetimeSeconds = 7200 }),
        { "init" },
        cluster = troubled,
      },
      { "removes duplicates", only("RemoveDuplicates"), 4, cluster = busy },
      {
        "reads removeDuplicates",
        only("RemoveDuplicates", { removeDuplicates = { excludeOwnerKinds = { "ReplicaSet" } } }),
        0,
        cluster = busy,
      },
      {
        "reads nodeAffinityType",
        only("RemovePodsViolatingNodeAffinity", { nodeAffinityType = { required } }),
        1,
        cluster = misplaced,
      },
      {
        "repairs anti-affinity",
        only("RemovePodsViolatingInterPodAntiAffinity"),
        1,
        cluster = { spare, rivals },
      },
      { "repairs hard spreads", only(topology), 1, cluster = skewed },
      {
        "reads includeSoftConstraints",
        only(topology, { includeSoftConstraints = true }),
        2,
        cluster = skewed,
      },
      { "reads both thresholds", low({}), 3, cluster = busy },
      { "reads numberOfNodes", low({ numberOfNodes = 1 }), 0, cluster = busy },
      { "reads useDeviationThresholds", low({ useDeviationThresholds = true }), 0, cluster = busy },
      { "excludes namespaces from utilization", low({}, { exclude = { "default" } }), 0, cluster = busy },
      {
        "packs nodes",
        levels("HighNodeUtilization", { thresholds = { cpu = 20 } }),
        { "c" },
        cluster = { crowd(4), aged },
      },
      {
        "refuses include for utilization",
        low({}, { include = { "a" } }),
        refused = "only namespaces.exclude",
      },
      {
        "refuses both priorities",
        lifetime({ thresholdPriority = 1, thresholdPriorityClassName = "a" }),
        refused = "both",
      },
      {
        "refuses an unknown strategy though it is off",
        { strategies = { PodLifetime = {} } },
        refused = '"PodLifeTime"',
      },
      {
        "refuses PodLifeTime without an age",
        lifetime({ podLifeTime = {} }),
        refused = "maxPodLifeTimeSeconds",
      },
      {
        "refuses a misspelt protection",
        lifetime({}, { ignorePVCPods = true }),
        refused = '"ignorePvcPods"',
      },
      {
        "refuses a misspelt scope",
        lifetime({ namespace = { include = { "a" } } }),
        refused = '"namespaces"',
      },
      {
        "refuses a parameter beside params",
        { strategies = { RemoveDuplicates = { nodeFit = true } } },
        refused = "under params",
      },
    }
  )
end)

describe("KubeDescheduler", function()
  local function spec(profile, custom, limits)
    return {
      profiles = type(profile) == "table" and profile or { profile },
      profileCustomizations = custom,
      evictionLimits = limits,
    }
  end
  local lifecycle, long, virtual = "LifecycleAndUtilization", "LongLifecycle", "KubeVirtRelieveAndMigrate"
  local busy, system = { spare, crowd(8) }, { spare }
  for _, name in ipairs({ "kube-system", "hypershift", "openshift", "openshift-dns", "kube-public" }) do
    table.insert(system, pod({ name = name, namespace = name, age = "2d" }))
  end
  local sparse = {
    crowd(4),
    pod({ name = "small", node = "n2", cpu = "600m" }),
    pod({ name = "big", node = "n3", cpu = 1 }),
  }
  local function measured(query, values, ...)
    local cluster = { samples({ query = query, nodes = values }), ... }
    for name in pairs(values) do
      table.insert(cluster, node({ name = name, labels = { ["kubevirt.io/schedulable"] = "true" } }))
    end
    return cluster
  end
  local combined = "descheduler:node:linear_amplified_ideal_point_positive_distance:k3:avg1m"
  local uneven = { ["node-1"] = 0.6, spare = 0.3 }
  local machines = measured(combined, uneven, crowd(8))
  local function migrated(ended, ...)
    local state = { migrationState = { startTimestamp = "2026-01-15T11:39:00Z", endTimestamp = ended } }
    state.conditions = { { type = "LiveMigratable", status = "True" } }
    local function virt(kind, name, more)
      return object({
        apiVersion = "kubevirt.io/v1",
        kind = kind,
        namespace = "default",
        name = name,
        spec = more,
        status = state,
      })
    end
    local cluster = {
      virt("VirtualMachineInstance", "vm", { evictionStrategy = "LiveMigrate" }),
      pod({ name = "p", annotations = { ["kubevirt.io/domain"] = "vm" } }),
    }
    for _, name in ipairs({ ... }) do
      table.insert(cluster, virt("VirtualMachineInstanceMigration", name, { vmiName = "vm" }))
    end
    return measured(combined, uneven, cluster)
  end
  local once, twice = migrated("2026-01-15T11:40:00Z", "a"), migrated("2026-01-15T11:40:00Z", "a", "b")
  cases(
    function(given)
      return { apiVersion = "operator.openshift.io/v1", kind = "KubeDescheduler", spec = given }
    end,
    aged,
    {
      { "AffinityAndTaints follows taints", spec("AffinityAndTaints"), { "a", "b" }, cluster = tainted },
      { "AffinityAndTaints follows node affinity", spec("AffinityAndTaints"), { "p" }, cluster = misplaced },
      { "TopologyAndDuplicates repairs hard spreads", spec("TopologyAndDuplicates"), 1, cluster = skewed },
      { "TopologyAndDuplicates removes duplicates", spec("TopologyAndDuplicates"), 4, cluster = busy },
      {
        "SoftTopologyAndDuplicates repairs soft ones too",
        spec("SoftTopologyAndDuplicates"),
        2,
        cluster = skewed,
      },
      {
        "LifecycleAndUtilization evicts after a day",
        spec(lifecycle),
        3,
        cluster = { aged, pod({ name = "d", age = "24h" }) },
      },
      { "LongLifecycle has no lifetime", spec(long), {} },
      {
        "LongLifecycle evicts at 100 restarts",
        spec("DevPreviewLongLifecycle"),
        { "a" },
        cluster = { spare, pod({ name = "a", restarts = 100 }), pod({ name = "b", restarts = 99 }) },
      },
      { "LongLifecycle relieves a node to 50%", spec(long), 3, cluster = busy },
      {
        "reads devLowNodeUtilizationThresholds",
        spec(long, { devLowNodeUtilizationThresholds = "High" }),
        1,
        cluster = busy,
      },
      { "CompactAndScale empties a node within 20%", spec("CompactAndScale"), { "small" }, cluster = sparse },
      {
        "reads devHighNodeUtilizationThresholds",
        spec("CompactAndScale", { devHighNodeUtilizationThresholds = "Minimal" }),
        {},
        cluster = sparse,
      },
      { "keeps claims and local storage", spec(lifecycle), {}, cluster = guarded },
      { "reads EvictPodsWithPVC", spec({ "EvictPodsWithPVC", lifecycle }), { "claim" }, cluster = guarded },
      {
        "reads EvictPodsWithLocalStorage",
        spec({ lifecycle, "EvictPodsWithLocalStorage" }),
        { "scratch" },
        cluster = guarded,
      },
      { "protects the system's namespaces", spec(lifecycle), { "kube-public" }, cluster = system },
      { "reads podLifetime", spec(lifecycle, { podLifetime = "72h0m0s" }), { "a" } },
      { "reads included", spec(lifecycle, { namespaces = { included = { "other" } } }), { "b" } },
      { "reads excluded", spec(lifecycle, { namespaces = { excluded = { "other" } } }), { "a", "c" } },
      { "reads thresholdPriority", spec(lifecycle, { thresholdPriority = 10 }), { "low" }, cluster = ranked },
      {
        "reads thresholdPriorityClassName",
        spec(lifecycle, { thresholdPriorityClassName = "high" }),
        { "low" },
        cluster = ranked,
      },
      { "limits the total", spec(lifecycle, nil, { total = 1 }), { "a" } },
      { "limits each node", spec(lifecycle, nil, { node = 1 }), { "a", "c" } },
      {
        "reads devActualUtilizationProfile",
        spec(long, { devActualUtilizationProfile = "PrometheusCPUUsage" }),
        1,
        cluster = measured("instance:node_cpu:rate:sum", { ["node-1"] = 0.6, spare = 0.1 }, crowd(2)),
      },
      { "the KubeVirt profile moves two from a node", spec(virtual), 2, cluster = machines },
      {
        "the KubeVirt profile follows evictionLimits",
        spec(virtual, nil, { node = 7 }),
        5,
        cluster = machines,
      },
      {
        "reads devDeviationThresholds",
        spec(virtual, { devDeviationThresholds = "AsymmetricMedium" }),
        0,
        cluster = machines,
      },
      {
        "fixed levels turn deviation off",
        spec(virtual, { devLowNodeUtilizationThresholds = "Low" }),
        0,
        cluster = machines,
      },
      { "keeps a machine that migrates", spec(virtual), {}, cluster = migrated(nil) },
      { "moves a machine that has rested", spec(virtual), { "p" }, cluster = once },
      { "reads devMigrationCooldown", spec(virtual, { devMigrationCooldown = "30m" }), {}, cluster = once },
      { "doubles the rest after two migrations", spec(virtual), {}, cluster = twice },
      {
        "reads devMaxMigrationCooldown",
        spec(virtual, { devMaxMigrationCooldown = "16m" }),
        { "p" },
        cluster = twice,
      },
      {
        "reads devMigrationHistoryWindow",
        spec(virtual, { devMigrationHistoryWindow = "10m" }),
        { "p" },
        cluster = twice,
      },
      { "refuses no profiles", spec({}), refused = "profiles is empty" },
      { "refuses a repeated profile", spec({ long, long }), refused = "twice" },
      { "refuses two kinds of utilization", spec({ long, "CompactAndScale" }), refused = "pull against" },
      {
        "refuses spreading with packing",
        spec({ "CompactAndScale", "TopologyAndDuplicates" }),
        refused = "pull against",
      },
      {
        "allows soft spreading with packing",
        spec({ "CompactAndScale", "SoftTopologyAndDuplicates" }),
        4,
        cluster = busy,
      },
      {
        "refuses to include a protected namespace",
        spec(long, { namespaces = { included = { "openshift-dns" } } }),
        refused = "is protected",
      },
      {
        "refuses a misspelt list of namespaces",
        spec(long, { namespaces = { exclude = { "a" } } }),
        refused = '"excluded"',
      },
      { "refuses a misspelt limit", spec(long, nil, { nodes = 1 }), refused = '"node"' },
      {
        "refuses a misplaced customization",
        { profiles = { long }, thresholdPriority = 1 },
        refused = "under profileCustomizations",
      },
      {
        "refuses an unknown query",
        spec(long, { devActualUtilizationProfile = "CPU" }),
        refused = "query:TEXT",
      },
      { "refuses an unknown mode", { profiles = { long }, mode = "automatic" }, refused = "Automatic" },
    }
  )
end)

describe("a ConfigMap", function()
  it("is read among other manifests, and null in it is absent", function()
    assert.evicts_exactly(plan({ policy = "config-map.yaml", cluster = aged }), { "a" })
  end)
end)
