describe("local-storage", function()
  local function judge(fields)
    fields.name = "app"
    return plan({ rule = "local-storage", cluster = { pod(fields) } })
  end

  local config = { name = "config", configMap = { name = "config" } }

  for kind, source in pairs({ emptyDir = {}, hostPath = { path = "/data" }, ephemeral = {} }) do
    it("keeps a pod with a volume of type " .. kind .. ", and names it", function()
      local result = judge({ spec = { volumes = { config, { name = "data", [kind] = source } } } })
      assert.held(result, "app", { reason = kind .. ' volume "data"' })
    end)
  end

  it("lets a pod go whose volumes follow it, or that has none", function()
    local claim = { name = "data", persistentVolumeClaim = { claimName = "data" } }
    assert.evicted(judge({ spec = { volumes = { config, claim } } }), "app")
    assert.evicted(judge({}), "app")
  end)

  local scratch =
    { volumes = { { name = "tmp", emptyDir = {} }, { name = "logs", hostPath = { path = "/l" } } } }
  local safe = "cluster-autoscaler.kubernetes.io/safe-to-evict"

  it("lets a finished pod go", function()
    assert.evicted(judge({ phase = "Failed", spec = scratch }), "app")
    assert.evicted(judge({ phase = "Succeeded", spec = scratch }), "app")
  end)

  it("lets a pod go that no node has taken", function()
    local rules = { { use = "pod-lifetime", with = { states = { "Unscheduled" } } } }
    local stuck = pod({ name = "app", node = false, phase = "Pending", spec = scratch })
    assert.evicted(plan({ policy = { rules = rules }, cluster = { node({ name = "a" }), stuck } }), "app")
  end)

  it("does not count an emptyDir in memory", function()
    for _, medium in ipairs({ "Memory", "HugePages-2Mi" }) do
      assert.evicted(
        judge({ spec = { volumes = { { name = "envoy", emptyDir = { medium = medium } } } } }),
        "app"
      )
    end
  end)

  it("does not count the volumes that the pod declares safe, and counts the rest", function()
    local function listing(names)
      return judge({ annotations = { [safe .. "-local-volumes"] = names }, spec = scratch })
    end
    assert.evicted(listing("logs, tmp"), "app")
    assert.held(listing("tmp,logs-2"), "app", { reason = '"logs"' })
    assert.evicted(judge({ annotations = { [safe] = "true" }, spec = scratch }), "app")
    assert.held(judge({ annotations = { [safe] = "false" }, spec = scratch }), "app")
  end)

  it("gives way to the evict annotation", function()
    local annotations = { ["descheduler.alpha.kubernetes.io/evict"] = "true" }
    local volumes = { { name = "data", emptyDir = {} } }
    assert.evicted(judge({ annotations = annotations, spec = { volumes = volumes } }), "app")
  end)
end)
