describe("virtual-machines", function()
  local launcher = pod({ name = "launcher", annotations = { ["kubevirt.io/domain"] = "vm" } })

  local function of_kubevirt(kind, name, spec, status)
    return object({
      apiVersion = "kubevirt.io/v1",
      kind = kind,
      name = name,
      namespace = "default",
      spec = spec,
      status = status,
    })
  end

  local function machine(strategy, migratable, on)
    local conditions = migratable and { { type = "LiveMigratable", status = migratable } }
    return of_kubevirt(
      "VirtualMachineInstance",
      "vm",
      { evictionStrategy = strategy },
      { conditions = conditions, nodeName = on or "node-1" }
    )
  end

  local function default(strategy)
    return of_kubevirt("KubeVirt", "kubevirt", { configuration = { evictionStrategy = strategy } })
  end

  local function judge(...)
    return plan({ rule = "virtual-machines", cluster = { ... } })
  end

  for _, case in ipairs({
    { "is to migrate, and can", { machine("LiveMigrate", "True"), default("None") } },
    { "is to migrate if possible, and can", machine("LiveMigrateIfPossible", "True") },
    { "migrates by the cluster's default", { machine(nil, "True"), default("LiveMigrate") } },
    { "is to migrate, and cannot", machine("LiveMigrate", "False"), "not LiveMigratable" },
    {
      "is to migrate if possible, and cannot",
      machine("LiveMigrateIfPossible", "False"),
      "not LiveMigratable",
    },
    { "does not say whether it can migrate", machine("LiveMigrate"), "not LiveMigratable" },
    { "overrides the default with None", { machine("None", "True"), default("LiveMigrate") }, "is None" },
    { "leaves evictions to another controller", machine("External", "True"), "is External" },
    { "has no strategy in a cluster with none", { machine(nil, "True"), default() }, "is None" },
    { "has no strategy in an unknown cluster", machine(nil, "True"), "default could not be read" },
    { "runs in another pod", machine("LiveMigrate", "True", "node-2"), "it runs on node-2" },
    { "cannot be read", {}, "vm could not be read" },
  }) do
    it(("%s a machine that %s"):format(case[3] and "keeps" or "gives up", case[1]), function()
      if case[3] then
        assert.held(judge(launcher, case[2]), "launcher", { reason = case[3] })
      else
        assert.evicted(judge(launcher, case[2]), "launcher")
      end
    end)
  end

  it("keeps a pod that attaches a disk, and neither a finished launcher nor any other pod", function()
    local result = judge(
      pod({ name = "disk", labels = { ["kubevirt.io"] = "hotplug-disk" } }),
      pod({ name = "done", owner = "VirtualMachineInstance/vm", phase = "Succeeded" }),
      pod({ name = "web" })
    )
    assert.evicts_exactly(result, { "done", "web" })
  end)
end)
