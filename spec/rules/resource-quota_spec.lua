describe("resource-quota", function()
  local function quota(key, used, hard, spec, home)
    local status = { hard = { [key] = hard }, used = { [key] = used } }
    return object({
      apiVersion = "v1",
      kind = "ResourceQuota",
      namespace = home or "default",
      name = "q",
      spec = spec,
      status = status,
    })
  end

  local function range(default)
    local spec = { limits = { { type = "Container", default = default } } }
    return object({ apiVersion = "v1", kind = "LimitRange", namespace = "default", name = "r", spec = spec })
  end

  local function asking(requests, limits)
    return { name = "main", resources = { requests = requests, limits = limits } }
  end

  local function judge(...)
    return plan({ rule = "resource-quota", cluster = { ... } })
  end

  local requests = {
    cpu = "100m",
    memory = "1",
    ["ephemeral-storage"] = "1",
    ["hugepages-2Mi"] = "1",
    ["example.com/gpu"] = "1",
  }
  local rich = pod({ name = "app", spec = { containers = { asking(requests, { cpu = "1" }) } } })
  local small = pod({ name = "app", cpu = "100m" })

  for _, key in ipairs({
    "pods",
    "count/pods",
    "cpu",
    "requests.memory",
    "limits.cpu",
    "ephemeral-storage",
    "hugepages-2Mi",
    "requests.example.com/gpu",
  }) do
    it("keeps a pod while " .. key .. " is overdrawn, and not while it is just full", function()
      assert.held(judge(rich, quota(key, "3001m", "3")), "app", { reason = key .. " is at 3001m of 3" })
      assert.evicted(judge(rich, quota(key, "3", "3")), "app")
    end)
  end

  it("ignores what the pod does not use, and other namespaces", function()
    for _, key in ipairs({ "services", "requests.storage", "count/jobs.batch", "requests.example.com/gpu" }) do
      assert.evicted(judge(small, quota(key, "9", "1")), "app")
    end
    assert.evicted(judge(small, quota("pods", "9", "1", nil, "other")), "app")
  end)

  it("ignores pods that are finished, or that nothing replaces", function()
    local result = judge(
      pod({ name = "done", phase = "Failed" }),
      pod({ name = "bare", owner = false }),
      quota("pods", "9", "1")
    )
    assert.evicts_exactly(result, { "done", "bare" })
  end)

  local function class(operator, ...)
    return {
      scopeSelector = {
        matchExpressions = { { scopeName = "PriorityClass", operator = operator, values = ... and { ... } } },
      },
    }
  end
  local far = { topologyKey = "zone", namespaces = { "other" } }
  local everyone = {
    pod({ name = "idle" }),
    pod({ name = "timed", cpu = "1", spec = { activeDeadlineSeconds = 60 } }),
    pod({ name = "gold", cpu = "1", spec = { priorityClassName = "gold" } }),
    pod({
      name = "far",
      cpu = "1",
      spec = { affinity = { podAntiAffinity = { requiredDuringSchedulingIgnoredDuringExecution = { far } } } },
    }),
  }
  for _, case in ipairs({
    { "Terminating", { scopes = { "Terminating" } }, { "idle", "gold", "far" } },
    { "BestEffort", { scopes = { "BestEffort" } }, { "timed", "gold", "far" } },
    { "two scopes at once", { scopes = { "NotTerminating", "NotBestEffort" } }, { "idle", "timed" } },
    {
      "CrossNamespacePodAffinity",
      { scopes = { "CrossNamespacePodAffinity" } },
      { "idle", "timed", "gold" },
    },
    { "a priority class", class("In", "gold"), { "idle", "timed", "far" } },
    { "all but a priority class", class("NotIn", "gold"), { "gold" } },
    { "any priority class", class("Exists"), { "idle", "timed", "far" } },
    { "no priority class", class("DoesNotExist"), { "gold" } },
  }) do
    it("keeps only the pods of a quota for " .. case[1], function()
      assert.evicts_exactly(judge(everyone, quota("pods", "9", "1", case[2])), case[3])
    end)
  end

  local function from_template(spec)
    return workload({
      kind = "ReplicaSet",
      name = "web",
      template = { cpu = "1" },
      spec = { template = { spec = spec } },
    })
  end

  it("charges a template that has grown, with its sidecars and init containers", function()
    local sidecar = { name = "proxy", restartPolicy = "Always", resources = { limits = { cpu = "1" } } }
    local setup = { name = "setup", resources = { requests = { cpu = "3" } } }
    for _, spec in ipairs({
      { containers = { asking({ cpu = "4" }) } },
      { containers = { asking({ cpu = "3" }) }, initContainers = { sidecar } },
      { containers = { asking({ cpu = "1" }) }, initContainers = { sidecar, setup } },
      { containers = { asking() }, resources = { requests = { cpu = "4" } } },
    }) do
      assert.held(judge(from_template(spec), quota("cpu", "2", "4999m")), "web-1", { reason = "cpu is at 2" })
      assert.evicted(judge(from_template(spec), quota("cpu", "2", "5")), "web-1")
    end
  end)

  it("keeps a pod that does not state what the quota demands, unless a LimitRange does", function()
    local roomy = quota("limits.memory", "0", "1Gi")
    assert.held(judge(small, roomy), "app", { reason = "the container main does not state limits.memory" })
    assert.evicted(judge(small, roomy, range({ memory = "1Gi" })), "app")
    assert.held(judge(small, roomy, range({ memory = "2Gi" })), "app", { reason = "is at 0 of 1Gi" })
  end)

  it("keeps a pod whose template no longer gets the request that the pod has", function()
    local web, roomy = from_template({ containers = { asking() } }), quota("requests.cpu", "1", "9")
    assert.held(judge(web, roomy, range({ memory = "1Gi" })), "web-1", { reason = "does not state" })
    assert.evicted(judge(web, roomy, range({ cpu = "1" })), "web-1")
  end)

  it("wants room for a machine's second pod", function()
    local launcher = pod({ name = "vm", cpu = "2", owner = "VirtualMachineInstance/vm" })
    assert.held(judge(launcher, quota("cpu", "2", "3")), "vm")
    assert.evicted(judge(launcher, quota("cpu", "2", "4")), "vm")
  end)
end)
