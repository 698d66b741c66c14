-- Evictions that another controller is carrying out, as KubeVirt does by migrating a virtual machine.
local marked = "descheduler.alpha.kubernetes.io/request-evict-only"
local begun = "descheduler.alpha.kubernetes.io/eviction-in-progress"
local both = { [marked] = "", [begun] = "" }

local function run(policy, ...)
  policy.rules = policy.rules or {}
  table.insert(policy.rules, { use = "pod-lifetime", with = { max_age = "1d" }, fit = "none" })
  return plan({ policy = policy, cluster = { ... } })
end

local function old(name, fields)
  fields = fields or {}
  fields.name, fields.age = name, "2d"
  return pod(fields)
end

describe("a background eviction", function()
  local leaving = pod({ name = "leaving", annotations = both })

  it("is not asked for again, whatever the annotations' values", function()
    local annotations =
      { [marked] = "false", [begun] = "false", ["descheduler.alpha.kubernetes.io/evict"] = "" }
    assert.held(run({}, old("vm", { annotations = annotations })), "vm", { by = "background-eviction" })
  end)

  for _, key in ipairs({ marked, begun }) do
    it("is not under way with only " .. key, function()
      assert.evicted(run({ limits = { total = 1 } }, old("vm", { annotations = { [key] = "" } })), "vm")
    end)
  end

  for _, case in ipairs({
    { { total = 2 }, { "elsewhere" } },
    { { per_node = 1 }, { "elsewhere" } },
    { { per_namespace = 1 }, { "foreign" } },
  }) do
    it("counts against the limit " .. next(case[1]) .. ", though no rule wants the pod", function()
      local others =
        { old("elsewhere", { node = "node-2" }), old("neighbour"), old("foreign", { namespace = "shop" }) }
      assert.evicts_exactly(run({ limits = case[1] }, leaving, others), case[2])
    end)
  end

  it("spends no entry's own limit", function()
    local entry = { use = "pod-lifetime", with = { max_age = "1d" }, limits = { total = 1 } }
    assert.evicted(plan({ policy = { rules = { entry } }, cluster = { leaving, old("a") } }), "a")
  end)

  it("counts while its pod terminates, and is over once that has finished", function()
    local function beside(fields)
      fields.name, fields.annotations = "vm", both
      return run({ limits = { total = 1 } }, pod(fields), old("a"))
    end
    assert.held(beside({ terminating = true }), "a", { by = "limits" })
    assert.evicted(beside({ phase = "Succeeded" }), "a")
    assert.evicted(beside({ node = false }), "a")
  end)

  local web = workload({ name = "web", template = { age = "2d" }, pods = { { annotations = both }, {} } })

  it("takes its workload's turn in pacing", function()
    assert.held(run({}, web), "web-2", { by = "pacing" })
  end)

  it("leaves its owner a replica short", function()
    local policy = { rules = { { use = "min-replicas", with = { replicas = 2 } } }, pacing = false }
    assert.held(run(policy, web), "web-2", { by = "min-replicas", reason = "has 1 left" })
  end)
end)

describe("a budget that allows nothing", function()
  local function owned_by(uid)
    local reference = {
      apiVersion = "kubevirt.io/v1",
      kind = "VirtualMachineInstance",
      name = "vm",
      uid = uid,
      controller = true,
    }
    return { ownerReferences = { reference } }
  end

  local function planned(annotations, budget_owner)
    local fields = { labels = { vm = "a" }, annotations = annotations, metadata = owned_by("machine") }
    local own =
      budget({ name = "own", selector = "vm=a", min_available = 1, metadata = owned_by(budget_owner) })
    return run({ disable = { "virtual-machines" } }, old("vm", fields), own)
  end

  it("does not hold a machine's pod if it is that machine's own", function()
    assert.evicted(planned({ [marked] = "" }, "machine"), "vm")
  end)

  it("holds it if it is another's", function()
    assert.held(planned({ [marked] = "" }, "other"), "vm", { by = "disruption-budget" })
  end)

  it("holds a pod that nobody would migrate", function()
    assert.held(planned({}, "machine"), "vm", { by = "disruption-budget" })
  end)
end)
