describe("opt-out", function()
  local function judge(fields)
    fields.name = "app"
    return plan({ rule = "opt-out", cluster = { pod(fields) } })
  end

  local cases = {
    { "descheduler.alpha.kubernetes.io/prefer-no-eviction", keeps = { "true", "", "false" }, lets_go = {} },
    {
      "karpenter.sh/do-not-disrupt",
      keeps = { "true", "1h1s", "soon", "0s", "-5m", "" },
      lets_go = { "false", "1h" },
    },
    { "karpenter.sh/do-not-evict", keeps = { "true" }, lets_go = { "false" } },
    { "cluster-autoscaler.kubernetes.io/safe-to-evict", keeps = { "false", "False" }, lets_go = { "true" } },
  }
  for _, case in ipairs(cases) do
    local key = case[1]
    it("honours " .. key, function()
      for _, value in ipairs(case.keeps) do
        assert.held(judge({ annotations = { [key] = value } }), "app", { reason = key })
      end
      for _, value in ipairs(case.lets_go) do
        assert.evicted(judge({ annotations = { [key] = value } }), "app")
      end
    end)
  end

  it("lets a pod go that asks nothing", function()
    assert.evicted(judge({}), "app")
  end)

  it("counts a duration from the pod's start, not its creation", function()
    local annotations = { ["karpenter.sh/do-not-disrupt"] = "30m" }
    local late = { startTime = "2026-01-15T11:45:00Z" }
    assert.held(judge({ annotations = annotations, age = "3d", status = late }), "app")
  end)

  it('takes evict: "false" for a request to stay', function()
    local key = "descheduler.alpha.kubernetes.io/evict"
    assert.held(judge({ annotations = { [key] = "false" } }), "app", { reason = key })
    assert.held(judge({ annotations = { [key] = "False" } }), "app")
    assert.evicted(judge({ annotations = { [key] = "true" } }), "app")
  end)

  for _, case in ipairs(cases) do
    it("honours " .. case[1] .. " on every controller, and on the namespace", function()
      local keep, cluster = { [case[1]] = case.keeps[1] }, {}
      for _, kind in ipairs({
        "Deployment",
        "ReplicaSet",
        "StatefulSet",
        "DaemonSet",
        "Job",
        "ReplicationController",
      }) do
        table.insert(cluster, workload({ kind = kind, name = kind:lower(), annotations = keep }))
      end
      table.insert(cluster, {
        object({
          apiVersion = "batch/v1",
          kind = "CronJob",
          namespace = "default",
          name = "cron",
          annotations = keep,
        }),
        workload({ kind = "Job", name = "nightly", owner = "CronJob/cron" }),
        workload({ name = "operated", owner = "Database/db", annotations = keep }),
        namespace({ name = "team", annotations = keep }),
        pod({ name = "theirs", namespace = "team" }),
        workload({ name = "plain" }),
      })
      local result = plan({ rule = "opt-out", cluster = cluster })
      assert.evicts_exactly(result, { "plain-1" })
      assert.held(result, "nightly-1", { reason = "CronJob cron asks that it stay" })
      assert.held(result, "theirs", { reason = "Namespace team asks that it stay" })
    end)
  end

  it("reads only the pod's prefer-no-eviction when it is to be like the descheduler", function()
    local keep = { [cases[1][1]] = "" }
    local cluster = {
      pod({ name = "own", annotations = keep }),
      pod({ name = "other", annotations = { [cases[2][1]] = "true" } }),
      workload({ name = "web", annotations = keep }),
    }
    local result = plan({ rule = "opt-out", with = { like_descheduler = true }, cluster = cluster })
    assert.evicts_exactly(result, { "other", "web-1" })
  end)

  it("honours a VirtualMachineInstance that a VirtualMachine owns", function()
    local machine = object({
      apiVersion = "kubevirt.io/v1",
      kind = "VirtualMachineInstance",
      namespace = "default",
      name = "vm",
      owner = "VirtualMachine/vm",
      annotations = { [cases[1][1]] = "" },
    })
    local rules = { { use = "pod-lifetime", with = { max_age = "1s" } } }
    local cluster = { machine, pod({ name = "launcher", owner = "VirtualMachineInstance/vm" }) }
    assert.held(plan({ policy = { rules = rules }, cluster = cluster }), "launcher", { by = "opt-out" })
  end)

  it("ends a loop of owners", function()
    local loop = workload({ kind = "ReplicaSet", name = "loop", owner = "ReplicaSet/loop" })
    assert.evicted(plan({ rule = "opt-out", cluster = { loop } }), "loop-1")
  end)

  it("judges each pod of an owner by its own namespace and start", function()
    local owned =
      { ownerReferences = { { apiVersion = "a/v1", kind = "App", name = "web", controller = true } } }
    local cluster = {
      namespace({ name = "b", annotations = { ["karpenter.sh/do-not-disrupt"] = "2h" } }),
      pod({ name = "first", namespace = "a", age = "1h", metadata = owned }),
      pod({ name = "old", namespace = "b", age = "3h", metadata = owned }),
      pod({ name = "young", namespace = "b", age = "1h", metadata = owned }),
    }
    assert.evicts_exactly(plan({ rule = "opt-out", cluster = cluster }), { "first", "old" })
  end)

  local function heeding(tools)
    local cluster = {}
    for index, case in ipairs(cases) do
      cluster[index] = pod({ name = "p" .. index, annotations = { [case[1]] = case.keeps[1] } })
    end
    return plan({ rule = "opt-out", with = { tools = tools }, cluster = cluster })
  end

  it("honours only the listed tools", function()
    assert.evicts_exactly(heeding({ "descheduler" }), { "p2", "p3", "p4" })
    assert.evicts_exactly(heeding({ "karpenter" }), { "p1", "p4" })
    assert.evicts_exactly(heeding({ "cluster-autoscaler", "descheduler" }), { "p2", "p3" })
  end)

  it("refuses an empty list of tools, which would keep nothing", function()
    assert.refused(function()
      heeding({})
    end, "tools")
  end)
end)
