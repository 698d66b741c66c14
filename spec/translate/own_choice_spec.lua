-- Where the default guards differ from the descheduler's protections, a policy in its format chooses as it does.
local support = require("support")

describe("the default guards, beside the descheduler's protections", function()
  local alpha = "descheduler.alpha.kubernetes.io/"
  local native =
    { rules = { { use = "pod-lifetime", with = { max_age = "1m" }, fit = "none" } }, pacing = false }
  local foreign = support.v1alpha2(
    { { "PodLifeTime", { maxPodLifeTimeSeconds = 60 } } },
    { noEvictionPolicy = "Mandatory" }
  )

  local function app(fields)
    fields.name = "app-1"
    return pod(fields)
  end

  local function mounting(kind, source, annotations)
    return app({ annotations = annotations, spec = { volumes = { { name = "data", [kind] = source } } } })
  end

  local function judge(policy, objects)
    return plan({ policy = policy, cluster = { support.spare, objects } })
  end

  local overdrawn = object({
    apiVersion = "v1",
    kind = "ResourceQuota",
    namespace = "default",
    name = "q",
    status = { hard = { pods = "0" }, used = { pods = "1" } },
  })
  local staged = workload({
    kind = "StatefulSet",
    name = "app",
    spec = { updateStrategy = { type = "OnDelete" } },
    status = { updateRevision = "new" },
    template = { labels = { ["controller-revision-hash"] = "old" } },
  })

  for _, case in ipairs({
    { "run-once", "a Job's pod", app({ owner = "Job/batch" }) },
    { "resource-quota", "a pod over its quota", { app({}), overdrawn } },
    { "staged-update", "a pod with a staged update", staged },
    {
      "ordered-start",
      "a pod above a missing one",
      workload({ kind = "StatefulSet", name = "app", spec = { ordinals = { start = 0 } } }),
    },
    {
      "no-replacement",
      "a pod of a deleted workload",
      workload({ name = "app", metadata = { deletionTimestamp = "2026-01-15T11:00:00Z" } }),
    },
    { "local-storage", "a pod with an ephemeral volume", mounting("ephemeral", {}) },
    { "opt-out", "a pod that is not to be evicted", app({ annotations = { [alpha .. "evict"] = "false" } }) },
    {
      "opt-out",
      "a pod whose workload opts out",
      workload({ name = "app", annotations = { [alpha .. "prefer-no-eviction"] = "" } }),
    },
    { "daemon-sets", "a custom per-node pod", app({ owner = "ExtendedDaemonSetReplicaSet/agent" }) },
    {
      "cluster-priority",
      "a pod of HyperShift's class",
      app({ spec = { priorityClassName = "hypershift-etcd" } }),
    },
  }) do
    it("alone keep " .. case[2], function()
      assert.held(judge(native, case[3]), "app-1", { by = case[1] })
      assert.evicted(judge(foreign, case[3]), "app-1")
    end)
  end

  for what, objects in pairs({
    ["in memory"] = mounting("emptyDir", { medium = "Memory" }),
    ["that is declared safe"] = mounting(
      "emptyDir",
      {},
      { ["cluster-autoscaler.kubernetes.io/safe-to-evict"] = "true" }
    ),
  }) do
    it("alone give up a pod with an emptyDir " .. what, function()
      assert.evicted(judge(native, objects), "app-1")
      assert.held(judge(foreign, objects), "app-1", { by = "local-storage" })
    end)
  end

  it("keep a machine that may not migrate in either format, whatever its annotations", function()
    local launcher =
      app({ owner = "VirtualMachineInstance/vm", annotations = { [alpha .. "evict"] = "true" } })
    assert.held(judge(native, launcher), "app-1", { by = "virtual-machines" })
    assert.held(judge(foreign, launcher), "app-1", { by = "virtual-machines" })
  end)
end)
