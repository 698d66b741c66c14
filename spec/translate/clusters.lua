-- Clusters on which each format is tried.
local support = require("support")

local spare, required = support.spare, support.required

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

return {
  aged = aged,
  crowd = crowd,
  skewed = skewed,
  tainted = tainted,
  misplaced = misplaced,
  guarded = guarded,
  ranked = ranked,
}
