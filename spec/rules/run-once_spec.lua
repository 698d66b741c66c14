describe("run-once", function()
  local function judge(...)
    return plan({ rule = "run-once", cluster = { ... } })
  end

  local function job(spec, template, status)
    return workload({ kind = "Job", name = "batch", spec = spec, template = template, status = status })
  end

  for owner, policy in pairs({
    ["Workflow/etl"] = "Never",
    ["TaskRun/build"] = "Never",
    ["Pod/spark-driver"] = "Never",
    ["SparkApplication/etl"] = "OnFailure",
    ["PyTorchJob/train"] = "Always",
  }) do
    it("keeps a pod of " .. owner .. " until it has finished", function()
      local spec = { restartPolicy = policy }
      local result = judge(
        pod({ name = "busy", owner = owner, spec = spec }),
        pod({ name = "done", owner = owner, spec = spec, phase = "Failed" })
      )
      assert.held(result, "busy", { reason = "it runs once for " .. owner:gsub("/", " ") })
      assert.evicted(result, "done")
    end)
  end

  it("keeps a Job's pod whatever its retries, and if the Job cannot be read", function()
    assert.evicts_exactly(
      judge(job({ backoffLimit = 100 }), pod({ name = "other", owner = "Job/unseen" })),
      {}
    )
  end)

  it("leaves servers and virtual machines to other guards", function()
    local launcher =
      pod({ name = "vm", owner = "VirtualMachineInstance/vm", spec = { restartPolicy = "Never" } })
    assert.evicts_exactly(
      judge(launcher, pod({ name = "web", spec = { restartPolicy = "Always" } })),
      { "vm", "web" }
    )
  end)

  local function on_condition(action, name, status)
    return { action = action, onPodConditions = { { type = name, status = status } } }
  end
  local function on_exit(action, operator, ...)
    return { action = action, onExitCodes = { operator = operator, values = { ... } } }
  end
  local ignore = on_condition("Ignore", "DisruptionTarget")

  for _, case in ipairs({
    { "ignores disruptions", { ignore }, goes = true },
    { "ignores them before it fails on any code", { ignore, on_exit("FailJob", "NotIn", 0) }, goes = true },
    { "first fails on a code of its own", { on_exit("FailJob", "In", 42), ignore }, goes = true },
    { "first fails on all but the signals", { on_exit("FailJob", "NotIn", 137, 143), ignore }, goes = true },
    {
      "first fails on a condition that the pod lacks",
      { on_condition("FailJob", "ConfigIssue"), ignore },
      goes = true,
    },
    { "first fails on any code", { on_exit("FailJob", "NotIn", 0), ignore } },
    { "first fails the index on SIGKILL", { on_exit("FailIndex", "In", 137), ignore } },
    { "first counts disruptions", { on_condition("Count", "DisruptionTarget"), ignore } },
    { "first fails on a pod that is not Ready", { on_condition("FailJob", "Ready", "False"), ignore } },
    { "ignores the opposite status", { on_condition("Ignore", "DisruptionTarget", "False") } },
    { "ignores only an exit code", { on_exit("Ignore", "In", 143) } },
  }) do
    it(("%s the pod of a Job that %s"):format(case.goes and "gives up" or "keeps", case[1]), function()
      assert.evicts_exactly(
        judge(job({ podFailurePolicy = { rules = case[2] } })),
        case.goes and { "batch-1" } or {}
      )
    end)
  end

  local stuck = { phase = "Pending", age = "10m" }

  it("lets a pod go that has failed to start for ten minutes", function()
    assert.evicted(judge(job({}, stuck)), "batch-1")
    assert.held(judge(job({}, { phase = "Pending", age = "9m" })), "batch-1")
  end)

  it("keeps a Pending pod whose init container works", function()
    local status = { initContainerStatuses = { { name = "fetch", state = { running = {} } } } }
    assert.held(judge(job({}, { phase = "Pending", status = status })), "batch-1")
  end)

  local function waits(name, reason)
    return { name = name, state = { waiting = { reason = reason } } }
  end

  it("keeps a Pending pod of which one container works", function()
    local statuses = { { name = "main", state = { running = {} } }, waits("logs", "ImagePullBackOff") }
    assert.held(judge(job({}, { phase = "Pending", status = { containerStatuses = statuses } })), "batch-1")
  end)

  it("does not take a sidecar for work", function()
    local spec = { initContainers = { { name = "mesh", restartPolicy = "Always" } } }
    local status = { initContainerStatuses = { { name = "mesh", state = { running = {} } } } }
    assert.evicted(judge(job({}, { phase = "Pending", spec = spec, status = status })), "batch-1")
  end)

  it("counts the wait from when a node took the pod, or an init container completed", function()
    local lately = "2026-01-15T11:59:00Z"
    local fetched = { name = "fetch", state = { terminated = { exitCode = 0, finishedAt = lately } } }
    for _, status in ipairs({ { startTime = lately }, { initContainerStatuses = { fetched } } }) do
      assert.held(judge(job({}, { phase = "Pending", age = "3h", status = status })), "batch-1")
    end
  end)

  it("keeps a step that is slow to start, since nothing is known to try it again", function()
    local function step(reason)
      return pod({
        name = reason:lower(),
        owner = "Workflow/etl",
        phase = "Pending",
        spec = { restartPolicy = "Never" },
        status = { containerStatuses = { waits("main", reason) } },
      })
    end
    assert.evicts_exactly(judge(step("ContainerCreating"), step("ImagePullBackOff")), { "imagepullbackoff" })
  end)

  it("keeps a stuck pod that is its Job's last try", function()
    local fail = { rules = { on_condition("FailJob", "DisruptionTarget") } }
    for _, last in ipairs({
      job({ backoffLimit = 0 }, stuck),
      job({}, stuck, { failed = 6 }),
      job({ backoffLimitPerIndex = 0 }, stuck),
      job({ podFailurePolicy = fail }, stuck),
    }) do
      assert.held(judge(last), "batch-1", { reason = "would not try it again" })
    end
  end)
end)
