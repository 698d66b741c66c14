describe("the kubevirt-relieve-and-migrate profile", function()
  local query = '1 - avg by (instance) (rate(node_cpu_seconds_total{mode="idle"}[5m]))'
  local kvm, prefix = "devices.kubevirt.io/kvm", "descheduler.alpha.kubernetes.io/"
  local loads = { hot = 0.9, warm = 0.55, cool = 0.2, idle = 0.15, control = 0 }

  local function machine(name, on, state)
    local migrating = state and not state.endTimestamp
    return {
      object({
        apiVersion = "kubevirt.io/v1",
        kind = "VirtualMachineInstance",
        namespace = "vms",
        name = name,
        spec = { evictionStrategy = "LiveMigrate" },
        status = { migrationState = state, conditions = { { type = "LiveMigratable", status = "True" } } },
      }),
      volume({ name = name, namespace = "vms", spec = { accessModes = { "ReadWriteMany" } } }),
      pod({
        name = name,
        namespace = "vms",
        node = on,
        owner = { apiVersion = "kubevirt.io/v1", kind = "VirtualMachineInstance", name = name },
        labels = { ["kubevirt.io"] = "virt-launcher" },
        annotations = {
          ["kubevirt.io/domain"] = name,
          [prefix .. "request-evict-only"] = "",
          [prefix .. "eviction-in-progress"] = migrating and "" or nil,
        },
        requests = { cpu = 2, memory = "8Gi", [kvm] = 1 },
        claims = { name },
        spec = {
          nodeSelector = { ["kubevirt.io/schedulable"] = "true" },
          volumes = { { name = "private", emptyDir = {} } },
        },
      }),
    }
  end

  ---The hot node has three machines, and the first has this `migrationState`.
  local function run(state, nodes, profiles)
    local cluster = {
      samples({ query = query, nodes = nodes or loads }),
      node({ name = "control" }),
      workload({ name = "a-web", nodes = { "hot", "hot" } }),
      machine("vm-1", "hot", state),
      machine("vm-2", "hot"),
      machine("vm-3", "hot"),
      machine("vm-4", "warm"),
      machine("vm-5", "warm"),
      machine("vm-6", "cool"),
    }
    for _, name in ipairs({ "hot", "warm", "cool", "idle" }) do
      local labels = { ["kubevirt.io/schedulable"] = "true" }
      table.insert(
        cluster,
        node({ name = name, labels = labels, allocatable = { cpu = 16, memory = "64Gi", [kvm] = "1k" } })
      )
    end
    local policy = { profiles = { "kubevirt-relieve-and-migrate", profiles } }
    return plan({ policy = policy, now = "2026-01-15T12:00:00Z", cluster = cluster })
  end

  it("migrates two machines off the node that is over ten points above the mean", function()
    local result = run()
    assert.evicts_exactly(result, { "vm-1", "vm-2" })
    assert.moved(result, "vm-1", { to = "idle", reason = "hot is at 90% by its metric, above 55%" })
  end)

  it("leaves nodes alone that are equally busy", function()
    assert.evicts_exactly(run(nil, { hot = 0.9, warm = 0.85, cool = 0.8, idle = 0.8 }), {})
  end)

  it("counts a migration under way against its node's two", function()
    local result = run({ startTimestamp = "2026-01-15T11:59:00Z" })
    assert.evicts_exactly(result, { "vm-2" })
    assert.held(result, "vm-3", { by = "limits" })
  end)

  it("passes over a machine that has just arrived, until it has rested", function()
    local result = run({ startTimestamp = "2026-01-15T11:45:00Z", endTimestamp = "2026-01-15T11:46:00Z" })
    assert.evicts_exactly(result, { "vm-2", "vm-3" })
    assert.held(result, "vm-1", { by = "kubevirt-migration" })
    assert.moved(
      run({ startTimestamp = "2026-01-15T11:44:00Z", endTimestamp = "2026-01-15T11:45:00Z" }),
      "vm-1"
    )
  end)

  it("is not stopped by the guard for claims that another profile brings", function()
    assert.evicts_exactly(run(nil, nil, "affinity-and-taints"), { "vm-1", "vm-2" })
  end)
end)
