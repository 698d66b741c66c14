-- The resource of OpenShift's operator. Warnings are in spec/e2e/test_foreign_policies.py.
local clusters = require("clusters")
local support = require("support")

local aged, crowd, skewed = clusters.aged, clusters.crowd, clusters.skewed
local tainted, misplaced, guarded = clusters.tainted, clusters.misplaced, clusters.guarded
local ranked = clusters.ranked
local cases, spare = support.cases, support.spare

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
