-- Every argument of the descheduler's strategies, by the pods that it evicts.
local support = require("support")

local cases, merged, v1alpha2 = support.cases, support.merged, support.v1alpha2
local spare, required, preferred = support.spare, support.required, support.preferred

local function strategy(name, base, cluster, rows, top)
  describe(name, function()
    cases(function(args)
      return v1alpha2({ { name, merged(base, args) } }, nil, top)
    end, cluster, rows)
  end)
end

local function ended(reason, code)
  return { { name = "main", state = { terminated = { reason = reason, exitCode = code } } } }
end

local function waiting(reason)
  return { { name = "main", state = { waiting = { reason = reason } } } }
end

local function on_host(name)
  return { matchExpressions = { { key = "kubernetes.io/hostname", operator = "In", values = { name } } } }
end

local function needs(host)
  return { affinity = { nodeAffinity = { [required] = { nodeSelectorTerms = { on_host(host) } } } } }
end

local function spread(app, when)
  local constraint = {
    maxSkew = 1,
    topologyKey = "kubernetes.io/hostname",
    whenUnsatisfiable = when,
    labelSelector = { matchLabels = { app = app } },
  }
  return { topologySpreadConstraints = { constraint } }
end

describe("the scope of", function()
  local function apart(app)
    local term = { topologyKey = "kubernetes.io/hostname", labelSelector = { matchLabels = { app = app } } }
    return { affinity = { podAntiAffinity = { [required] = { term } } } }
  end
  local tainted = node({ name = "node-1", taints = { { key = "k", effect = "NoSchedule" } } })
  local rows = {
    { "PodLifeTime", { maxPodLifeTimeSeconds = 1 }, {} },
    { "RemoveFailedPods", {}, { phase = "Failed" } },
    { "RemovePodsHavingTooManyRestarts", { podRestartThreshold = 1 }, { restarts = 1 } },
    { "RemovePodsViolatingNodeTaints", {}, {}, node = tainted },
    { "RemovePodsViolatingNodeAffinity", { nodeAffinityType = { required } }, { spec = needs("spare") } },
    { "RemovePodsViolatingInterPodAntiAffinity", {}, { spec = apart("w") } },
    { "RemovePodsViolatingTopologySpreadConstraint", {}, { spec = spread("w", "DoNotSchedule") } },
    { "RemoveDuplicates", {}, {}, unlabelled = true },
  }
  for _, row in ipairs(rows) do
    local cluster = { spare, row.node }
    for _, name in ipairs({ "a", "b" }) do
      local template = merged(row[3], { labels = { team = name } })
      table.insert(cluster, workload({ name = "w", namespace = name, replicas = 2, template = template }))
    end
    local function run(scope)
      return plan({ policy = v1alpha2({ { row[1], merged(row[2], scope) } }), cluster = cluster })
    end
    local function touched(scope)
      local seen = {}
      for _, eviction in ipairs(run(scope).evictions) do
        seen[eviction.namespace] = true
      end
      return seen
    end
    it(row[1] .. " follows namespaces", function()
      assert.equal({ a = true, b = true }, touched({}))
      assert.equal({ a = true }, touched({ namespaces = { include = { "a" } } }))
      assert.equal({ b = true }, touched({ namespaces = { exclude = { "a" } } }))
      assert.refused(function()
        run({ namespaces = { include = { "a" }, exclude = { "b" } } })
      end, "both include and exclude")
    end)
    it(row[1] .. (row.unlabelled and " takes no" or " follows") .. " labelSelector", function()
      local scope = { labelSelector = { matchLabels = { team = "b" } } }
      if row.unlabelled then
        assert.refused(function()
          run(scope)
        end, "labelSelector")
      else
        assert.equal({ b = true }, touched(scope))
      end
    end)
  end
end)

strategy("PodLifeTime", {}, {
  spare,
  pod({ name = "at-60", age = "60s" }),
  pod({ name = "at-61", age = "61s" }),
  pod({ name = "pending", age = "10s", phase = "Pending" }),
  pod({ name = "job", owner = "Job/j", phase = "Failed", status = { containerStatuses = ended("Error", 3) } }),
  pod({ name = "init", age = "5s", status = { initContainerStatuses = ended("Error", 3) } }),
  pod({ name = "debug", age = "5s", status = { ephemeralContainerStatuses = ended("Error", 3) } }),
  pod({
    name = "lost",
    age = "5s",
    status = { reason = "NodeLost", conditions = { { type = "Sound", status = "False", reason = "Gone" } } },
  }),
}, {
  { "evicts above maxPodLifeTimeSeconds", { maxPodLifeTimeSeconds = 60 }, "at-61 job" },
  { "finds states in the phase and the reason", { states = { "Pending", "NodeLost" } }, "pending lost" },
  { "finds states in containers", { states = { "Error" } }, "job" },
  { "needs every criterion", { states = { "Running" }, maxPodLifeTimeSeconds = 60 }, "at-61" },
  { "reads exitCodes", { exitCodes = { 3 } }, "job" },
  { "reads includingInitContainers", { exitCodes = { 3 }, includingInitContainers = true }, "job init" },
  {
    "reads includingEphemeralContainers",
    { states = { "Error" }, includingEphemeralContainers = true },
    "job debug",
  },
  { "takes no exit code from those", { exitCodes = { 3 }, includingEphemeralContainers = true }, "job" },
  {
    "reads a condition's type and status",
    { conditions = { { type = "Ready", status = "False" } } },
    "pending job",
  },
  { "reads a condition's reason", { conditions = { { type = "", reason = "Gone" } } }, "lost" },
  {
    "reads a condition's age",
    { conditions = { { status = "True", minTimeSinceLastTransitionSeconds = 60 } } },
    "at-60 at-61",
  },
  { "reads ownerKinds.include", { maxPodLifeTimeSeconds = 60, ownerKinds = { include = { "Job" } } }, "job" },
  {
    "reads ownerKinds.exclude",
    { maxPodLifeTimeSeconds = 60, ownerKinds = { exclude = { "Job" } } },
    "at-61",
  },
  { "needs a criterion", { ownerKinds = { include = { "Job" } } }, refused = "needs maxPodLifeTimeSeconds" },
  { "refuses an unknown state", { states = { "Runing" } }, refused = '"Running"' },
  { "refuses an empty condition", { conditions = { { type = "" } } }, refused = "sets no field" },
  { "refuses a negative age", { maxPodLifeTimeSeconds = -1 }, refused = "at least 0" },
  { "refuses an unknown argument", { maxPodLifetimeSeconds = 1 }, refused = '"maxPodLifeTimeSeconds"' },
  {
    "refuses both lists of owners",
    { exitCodes = { 1 }, ownerKinds = { include = { "A" }, exclude = { "B" } } },
    refused = "both",
  },
})

strategy("RemoveFailedPods", {}, {
  spare,
  pod({ name = "running" }),
  pod({ name = "new", phase = "Failed", age = "10m" }),
  pod({ name = "job", owner = "Job/j", phase = "Failed", status = { reason = "Evicted" } }),
  pod({ name = "oom", phase = "Failed", status = { containerStatuses = ended("OOMKilled", 137) } }),
  pod({ name = "init", phase = "Failed", status = { initContainerStatuses = ended("OOMKilled", 137) } }),
}, {
  { "evicts what has failed", {}, "job oom init" },
  { "evicts from minPodLifetimeSeconds on", { minPodLifetimeSeconds = 600 }, "new job oom init" },
  { "keeps a minPodLifetimeSeconds of 0", { minPodLifetimeSeconds = 0 }, "new job oom init" },
  { "reads reasons", { reasons = { "Evicted", "OOMKilled" } }, "job oom" },
  { "reads exitCodes", { exitCodes = { 137 } }, "oom" },
  { "reads includingInitContainers", { exitCodes = { 137 }, includingInitContainers = true }, "oom init" },
  { "reads excludeOwnerKinds", { excludeOwnerKinds = { "Job" } }, "oom init" },
})

strategy("RemovePodsHavingTooManyRestarts", { podRestartThreshold = 5 }, {
  spare,
  pod({ name = "four", restarts = 4 }),
  pod({ name = "five", restarts = 5 }),
  pod({ name = "loop", restarts = 9, status = { containerStatuses = waiting("CrashLoopBackOff") } }),
  pod({
    name = "init",
    restarts = 2,
    status = { initContainerStatuses = { { name = "i", restartCount = 3 } } },
  }),
}, {
  { "evicts from podRestartThreshold on", {}, "five loop" },
  { "adds up with includingInitContainers", { includingInitContainers = true }, "five loop init" },
  { "reads states", { states = { "CrashLoopBackOff" } }, "loop" },
  { "refuses other states", { states = { "Pending" } }, refused = "Pending" },
  { "refuses a threshold of 0", { podRestartThreshold = 0 }, refused = "at least 1" },
})

local function under(name, effect)
  local taints = { { key = name, value = "v", effect = effect } }
  return { node({ name = name, taints = taints }), pod({ name = name, node = name }) }
end

strategy("RemovePodsViolatingNodeTaints", {}, {
  under("a", "NoSchedule"),
  under("b", "NoSchedule"),
  under("soft", "PreferNoSchedule"),
  under("execute", "NoExecute"),
  pod({ name = "tolerant", node = "a", spec = { tolerations = { { key = "a", operator = "Exists" } } } }),
}, {
  { "looks only at NoSchedule", {}, "a b" },
  { "reads includePreferNoSchedule", { includePreferNoSchedule = true }, "a b soft" },
  { "reads excludedTaints by key", { excludedTaints = { "a" } }, "b" },
  { "reads excludedTaints by value", { excludedTaints = { "a=v", "b=other" } }, "b" },
  { "reads includedTaints", { includedTaints = { "a=v" } }, "a" },
  { "refuses both lists", { includedTaints = { "a" }, excludedTaints = { "b" } }, refused = "both" },
})

strategy("RemovePodsViolatingNodeAffinity", {}, {
  spare,
  pod({ name = "needs", spec = needs("spare") }),
  pod({ name = "homeless", spec = needs("absent") }),
  pod({ name = "selects", spec = { nodeSelector = { ["kubernetes.io/hostname"] = "spare" } } }),
  pod({
    name = "likes",
    spec = {
      affinity = { nodeAffinity = { [preferred] = { { weight = 1, preference = on_host("spare") } } } },
    },
  }),
}, {
  { "repairs required terms", { nodeAffinityType = { required } }, "needs" },
  { "follows preferred terms", { nodeAffinityType = { preferred } }, "likes" },
  { "does both", { nodeAffinityType = { preferred, required } }, "needs likes" },
  { "skips an unknown type", { nodeAffinityType = { "required" } }, "" },
  { "needs nodeAffinityType", {}, refused = "nodeAffinityType" },
})

strategy("RemoveDuplicates", {}, {
  spare,
  workload({ name = "web", replicas = 2 }),
  workload({ name = "job", kind = "Job", replicas = 4 }),
}, {
  { "evicts what exceeds a node's share", {}, 3 },
  { "reads excludeOwnerKinds", { excludeOwnerKinds = { "Job" } }, 1 },
})

local too_large = {
  node({ name = "spare", cpu = "100m" }),
  workload({ name = "w", replicas = 2, template = { cpu = 1, spec = spread("w", "DoNotSchedule") } }),
}

strategy("RemovePodsViolatingTopologySpreadConstraint", {}, {
  spare,
  workload({ name = "hard", replicas = 2, template = { spec = spread("hard", "DoNotSchedule") } }),
  workload({ name = "soft", replicas = 4, template = { spec = spread("soft", "ScheduleAnyway") } }),
}, {
  { "repairs hard constraints by default", {}, 1 },
  { "repairs only the listed constraints", { constraints = { "ScheduleAnyway" } }, 2 },
  { "repairs both", { constraints = { "DoNotSchedule", "ScheduleAnyway" } }, 3 },
  { "refuses other constraints", { constraints = { "Never" } }, refused = "Never" },
  { "keeps a pod that fits nowhere", {}, 0, cluster = too_large },
  { "evicts it without topologyBalanceNodeFit", { topologyBalanceNodeFit = false }, 1, cluster = too_large },
})

local function loaded(name, count, cpu)
  return {
    node({ name = name, cpu = 10 }),
    workload({ name = name, namespace = name, replicas = count, template = { node = name, cpu = cpu or 1 } }),
  }
end

local low = { thresholds = { cpu = 20 }, targetThresholds = { cpu = 50 } }

strategy("LowNodeUtilization", low, { loaded("busy", 8), loaded("idle", 1) }, {
  { "relieves a node down to targetThresholds", {}, 3 },
  { "follows targetThresholds", { targetThresholds = { cpu = 70 } }, 1 },
  { "needs a node within thresholds", { thresholds = { cpu = 9.5 } }, 0 },
  { "needs more idle nodes than numberOfNodes", { numberOfNodes = 1 }, 0 },
  {
    "acts above numberOfNodes",
    { numberOfNodes = 1 },
    3,
    cluster = { loaded("a", 8), loaded("b", 1), loaded("c", 1) },
  },
  { "reads evictableNamespaces", { evictableNamespaces = { exclude = { "busy" } } }, 0 },
  { "reads evictionLimits", { evictionLimits = { node = 2 } }, 2 },
  { "evicts nothing at a limit of 0", { evictionLimits = { node = 0 } }, 0 },
  { "reads useDeviationThresholds", { useDeviationThresholds = true, targetThresholds = { cpu = 15 } }, 2 },
  { "refuses include", { evictableNamespaces = { include = { "busy" } } }, refused = "only exclude" },
  { "refuses crossed thresholds", { thresholds = { cpu = 60 } }, refused = "above its 50" },
  { "refuses unlike keys", { thresholds = { cpu = 1, pods = 1 } }, refused = "pods must be in both" },
  { "refuses more than 100", { targetThresholds = { cpu = 101 } }, refused = "100" },
  {
    "refuses a source without a provider",
    { metricsUtilization = { metricsServer = true } },
    refused = "metricsProviders",
  },
})

local function usage(kind, fields)
  return object(merged({ apiVersion = "metrics.k8s.io/v1beta1", kind = kind }, fields))
end

local function uses(name, cpu)
  local containers = { { name = "main", usage = { cpu = cpu, memory = "1Mi" } } }
  return usage("PodMetrics", { name = name, namespace = "busy", containers = containers })
end

local measured = {
  loaded("busy", 2, "10m"),
  loaded("idle", 1, "10m"),
  usage("NodeMetrics", { name = "busy", usage = { cpu = "6", memory = "1Gi" } }),
  usage("NodeMetrics", { name = "idle", usage = { cpu = "1", memory = "1Gi" } }),
  uses("busy-1", "3"),
  uses("busy-2", "3"),
  samples({ query = "load", nodes = { busy = 0.9, idle = 0.1 } }),
}
local from_prometheus = { source = "Prometheus", prometheus = { query = "load" } }

strategy("LowNodeUtilization", low, measured, {
  { "goes by requests without metricsUtilization", {}, 0 },
  { "reads the source KubernetesMetrics", { metricsUtilization = { source = "KubernetesMetrics" } }, 1 },
  { "reads metricsServer", { metricsUtilization = { metricsServer = true } }, 1 },
  {
    "reads the source Prometheus",
    {
      metricsUtilization = from_prometheus,
      thresholds = { MetricResource = 20 },
      targetThresholds = { MetricResource = 50 },
    },
    1,
  },
  { "wants MetricResource with it", { metricsUtilization = from_prometheus }, refused = "MetricResource" },
  {
    "wants a query with it",
    { metricsUtilization = { source = "Prometheus" } },
    refused = "prometheus.query",
  },
}, {
  metricsCollector = { enabled = true },
  metricsProviders = { { source = "Prometheus", prometheus = { url = "http://127.0.0.1:9" } } },
})

local unsized = { loaded("busy", 5), pod({ name = "free", node = "idle" }) }
local only_requesting = { evictionModes = { "OnlyThresholdingResources" } }

strategy("HighNodeUtilization", { thresholds = { cpu = 20 } }, { loaded("busy", 5), loaded("idle", 2) }, {
  { "empties a node within thresholds", {}, "idle-1 idle-2" },
  { "leaves a node above them", { thresholds = { cpu = 19 } }, "" },
  { "needs more idle nodes than numberOfNodes", { numberOfNodes = 1 }, "" },
  { "reads evictableNamespaces", { evictableNamespaces = { exclude = { "idle" } } }, "" },
  { "evicts a pod without requests", {}, "free", cluster = unsized },
  { "keeps it with evictionModes", only_requesting, "", cluster = unsized },
  { "evicts others with evictionModes", only_requesting, "idle-1 idle-2" },
  { "refuses empty thresholds", { thresholds = {} }, refused = "thresholds" },
  { "takes no targetThresholds", { targetThresholds = { cpu = 50 } }, refused = "targetThresholds" },
})
