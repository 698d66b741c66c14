-- The descheduler's first format. Warnings are in spec/e2e/test_foreign_policies.py.
local clusters = require("clusters")
local support = require("support")

local aged, crowd, skewed = clusters.aged, clusters.crowd, clusters.skewed
local tainted, misplaced, guarded = clusters.tainted, clusters.misplaced, clusters.guarded
local ranked = clusters.ranked
local cases, spare, required = support.cases, support.spare, support.required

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
