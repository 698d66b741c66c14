-- What the descheduler's Helm chart puts under `deschedulerPolicy`, from its first release to 0.36.
local tables = require("tables")

local defaults = { newest_minor = 36 }

local restarts = { podRestartThreshold = 100, includingInitContainers = true }
local affinity = { nodeAffinityType = { "requiredDuringSchedulingIgnoredDuringExecution" } }
local utilization = {
  thresholds = { cpu = 20, memory = 20, pods = 20 },
  targetThresholds = { cpu = 50, memory = 50, pods = 50 },
}

defaults.strategies_before_25 = {
  LowNodeUtilization = { enabled = true, params = { nodeResourceUtilizationThresholds = utilization } },
  RemoveDuplicates = { enabled = true },
  RemovePodsViolatingInterPodAntiAffinity = { enabled = true },
  RemovePodsViolatingNodeAffinity = { enabled = true, params = affinity },
  RemovePodsViolatingNodeTaints = { enabled = true },
}

defaults.strategies_before_30 = tables.merged(defaults.strategies_before_25, {
  RemovePodsHavingTooManyRestarts = { enabled = true, params = { podsHavingTooManyRestarts = restarts } },
  RemovePodsViolatingTopologySpreadConstraint = {
    enabled = true,
    params = { includeSoftConstraints = false },
  },
})

-- From 0.30.1. Since 0.34 the chart spells the same protections as podProtections.
defaults.profiles = {
  {
    name = "default",
    pluginConfig = {
      { name = "DefaultEvictor", args = { ignorePvcPods = true, evictLocalStoragePods = true } },
      { name = "LowNodeUtilization", args = utilization },
      { name = "RemoveDuplicates" },
      { name = "RemovePodsHavingTooManyRestarts", args = restarts },
      { name = "RemovePodsViolatingInterPodAntiAffinity" },
      { name = "RemovePodsViolatingNodeAffinity", args = affinity },
      { name = "RemovePodsViolatingNodeTaints" },
      { name = "RemovePodsViolatingTopologySpreadConstraint" },
    },
    plugins = {
      balance = {
        enabled = { "RemoveDuplicates", "RemovePodsViolatingTopologySpreadConstraint", "LowNodeUtilization" },
      },
      deschedule = {
        enabled = {
          "RemovePodsHavingTooManyRestarts",
          "RemovePodsViolatingNodeTaints",
          "RemovePodsViolatingNodeAffinity",
          "RemovePodsViolatingInterPodAntiAffinity",
        },
      },
    },
  },
}

return defaults
