-- What v1alpha2 has beyond the plugins' arguments. Warnings are in spec/e2e/test_foreign_policies.py.
local clusters = require("clusters")
local support = require("support")

local aged, crowd, guarded = clusters.aged, clusters.crowd, clusters.guarded
local cases, spare = support.cases, support.spare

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

describe("a ConfigMap", function()
  it("is read among other manifests, and null in it is absent", function()
    assert.evicts_exactly(plan({ policy = "config-map.yaml", cluster = aged }), { "a" })
  end)
end)
