-- Every argument of DefaultEvictor, by the pods that it keeps.
local support = require("support")

local cases, merged, v1alpha2 = support.cases, support.merged, support.v1alpha2
local spare = support.spare

describe("DefaultEvictor", function()
  local function policy_of(args)
    return v1alpha2({ { "PodLifeTime", { maxPodLifeTimeSeconds = 1 } } }, args)
  end
  local function off(name)
    return { podProtections = { defaultDisabled = { name } } }
  end
  local function on(name)
    return { podProtections = { extraEnabled = { name } } }
  end
  local scratch = { spec = { volumes = { { name = "v", emptyDir = {} } } } }
  local claim = { claims = { "data" } }
  local failed_bare = { owner = false, phase = "Failed" }
  local prefer = { annotations = { ["descheduler.alpha.kubernetes.io/prefer-no-eviction"] = "" } }
  local function class(name)
    local config = { PodsWithPVC = { protectedStorageClasses = { { name = name } } } }
    return { podProtections = { extraEnabled = { "PodsWithPVC" }, config = config } }
  end
  local setting = {
    spare,
    volume({ name = "data", spec = { storageClassName = "fast" } }),
    object({ apiVersion = "scheduling.k8s.io/v1", kind = "PriorityClass", name = "high", value = 10 }),
  }
  -- What it tests, the pod, arguments that keep it, and arguments that let it go.
  local rows = {
    { "evictLocalStoragePods", scratch, {}, { evictLocalStoragePods = true } },
    { "PodsWithLocalStorage", scratch, { evictLocalStoragePods = false }, off("PodsWithLocalStorage") },
    { "evictDaemonSetPods", { owner = "DaemonSet/d" }, {}, { evictDaemonSetPods = true } },
    { "DaemonSetPods", { owner = "DaemonSet/d" }, off("FailedBarePods"), off("DaemonSetPods") },
    { "evictSystemCriticalPods", { priority = 2000000000 }, {}, { evictSystemCriticalPods = true } },
    { "SystemCriticalPods", { priority = 2000000000 }, off("DaemonSetPods"), off("SystemCriticalPods") },
    { "evictFailedBarePods", failed_bare, {}, { evictFailedBarePods = true } },
    { "FailedBarePods", failed_bare, off("DaemonSetPods"), off("FailedBarePods") },
    { "ignorePvcPods", claim, { ignorePvcPods = true }, {} },
    { "PodsWithPVC", claim, on("PodsWithPVC"), on("PodsWithResourceClaims") },
    { "protectedStorageClasses", claim, class("fast"), class("slow") },
    { "ignorePodsWithoutPDB", {}, { ignorePodsWithoutPDB = true }, {} },
    { "PodsWithoutPDB", {}, on("PodsWithoutPDB"), on("PodsWithPVC") },
    {
      "PodsWithResourceClaims",
      { spec = { resourceClaims = { { name = "gpu" } } } },
      on("PodsWithResourceClaims"),
      {},
    },
    {
      "priorityThreshold.value",
      { priority = 10 },
      { priorityThreshold = { value = 10 } },
      { priorityThreshold = { value = 11 } },
    },
    {
      "priorityThreshold.name",
      { priority = 10 },
      { priorityThreshold = { name = "high" } },
      { priorityThreshold = {} },
    },
    {
      "a threshold only while critical pods are protected",
      { priority = 10 },
      { priorityThreshold = { value = 1 } },
      { priorityThreshold = { value = 1 }, evictSystemCriticalPods = true },
    },
    {
      "labelSelector",
      { labels = { a = "1" } },
      { labelSelector = { matchLabels = { a = "2" } } },
      { labelSelector = { matchLabels = { a = "1" } } },
    },
    { "minReplicas", {}, { minReplicas = 2 }, { minReplicas = 1 } },
    { "minPodAge", {}, { minPodAge = "1h1s" }, { minPodAge = "1h" } },
    { "noEvictionPolicy", prefer, { noEvictionPolicy = "Mandatory" }, { noEvictionPolicy = "Preferred" } },
    {
      "namespaceLabelSelector",
      {},
      { namespaceLabelSelector = { matchLabels = { ["kubernetes.io/metadata.name"] = "other" } } },
      { namespaceLabelSelector = { matchLabels = { ["kubernetes.io/metadata.name"] = "default" } } },
      late = true,
    },
    { "nodeFit", { cpu = 5 }, { nodeFit = true }, { nodeFit = false }, late = true },
    {
      "nodeSelector",
      {},
      { nodeFit = true, nodeSelector = "a=b" },
      { nodeFit = true, nodeSelector = "!a" },
      late = true,
    },
  }
  local function run(args, fields)
    return plan({ policy = policy_of(args), cluster = { setting, pod(merged(fields, { name = "p" })) } })
  end
  local function annotated(fields)
    local evict = { ["descheduler.alpha.kubernetes.io/evict"] = "" }
    return merged(fields, { annotations = merged(fields.annotations or {}, evict) })
  end
  for _, row in ipairs(rows) do
    it("reads " .. row[1], function()
      assert.kept(run(row[3], row[2]), "p")
      assert.evicted(run(row[4], row[2]), "p")
    end)
    it(
      (row.late and "holds to %s despite" or "waives %s for"):format(row[1]) .. " the evict annotation",
      function()
        assert.equal(row.late and 0 or 1, #run(row[3], annotated(row[2])).evictions)
      end
    )
  end

  local all_off = { "PodsWithLocalStorage", "DaemonSetPods", "SystemCriticalPods", "FailedBarePods" }
  cases(policy_of, {
    spare,
    pod({ name = "plain" }),
    pod({ name = "system", namespace = "kube-system" }),
    pod({ name = "bare", owner = false }),
    pod({ name = "leaving", terminating = true }),
    pod({ name = "mirror", annotations = { ["kubernetes.io/config.mirror"] = "x" } }),
    pod({ name = "static", annotations = { ["kubernetes.io/config.source"] = "file" } }),
  }, {
    {
      "always keeps bare, terminating and static pods",
      { podProtections = { defaultDisabled = all_off } },
      "plain system",
    },
    {
      "takes empty selectors for everything",
      { labelSelector = {}, namespaceLabelSelector = {} },
      "plain system",
    },
    {
      "refuses both forms of a protection",
      merged(on("PodsWithPVC"), { ignorePvcPods = true }),
      refused = "cannot stand beside",
    },
    { "refuses a protection in the wrong list", on("DaemonSetPods"), refused = "DaemonSetPods" },
    {
      "refuses a repeated protection",
      { podProtections = { extraEnabled = { "PodsWithPVC", "PodsWithPVC" } } },
      refused = "twice",
    },
    { "refuses two thresholds", { priorityThreshold = { value = 1, name = "high" } }, refused = "both" },
    {
      "refuses a threshold above the system's",
      { priorityThreshold = { value = 2000000001 } },
      refused = "2000000000",
    },
    { "refuses another noEvictionPolicy", { noEvictionPolicy = "Always" }, refused = "Mandatory" },
    { "refuses a misspelt protection", { ignorePVCPods = true }, refused = '"ignorePvcPods"' },
  })
end)
