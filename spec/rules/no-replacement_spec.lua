describe("no-replacement", function()
  local deleted = { deletionTimestamp = "2026-01-15T11:00:00Z" }

  local function judge(...)
    return plan({ rule = "no-replacement", cluster = { ... } })
  end

  it("keeps the running pods of a namespace that is being deleted", function()
    local result = judge(
      namespace({ name = "old", metadata = deleted }),
      pod({ name = "running", namespace = "old" }),
      pod({ name = "failed", namespace = "old", phase = "Failed" }),
      workload({ name = "web" })
    )
    assert.evicts_exactly(result, { "failed", "web-1" })
    assert.held(result, "running", { reason = "namespace is being deleted" })
  end)

  it("tells apart owners that differ only in their namespace", function()
    local owned =
      { ownerReferences = { { apiVersion = "a/v1", kind = "App", name = "web", controller = true } } }
    local result = judge(
      namespace({ name = "b", metadata = deleted }),
      pod({ name = "first", namespace = "a", metadata = owned }),
      pod({ name = "second", namespace = "b", metadata = owned }),
      pod({ name = "third", namespace = "c", metadata = owned })
    )
    assert.evicts_exactly(result, { "first", "third" })
  end)

  for _, kind in ipairs({ "Deployment", "ReplicaSet", "StatefulSet", "Job" }) do
    it("keeps the pods of a " .. kind .. " that is being deleted", function()
      local result = judge(workload({ kind = kind, name = "web", metadata = deleted }))
      assert.held(result, "web-1", { reason = kind .. " web is being deleted" })
    end)
  end

  it("keeps the pods of a ReplicaSet that fails to create pods, not to delete them", function()
    local function failing(name, reason)
      local conditions = { { type = "ReplicaFailure", status = "True", reason = reason } }
      return workload({ kind = "ReplicaSet", name = name, status = { conditions = conditions } })
    end
    assert.evicts_exactly(judge(failing("a", "FailedCreate"), failing("b", "FailedDelete")), { "b-1" })
  end)

  it("keeps a pod whose template names a priority class that is known to be gone", function()
    local function class(name)
      return object({ apiVersion = "scheduling.k8s.io/v1", kind = "PriorityClass", name = name, value = 1 })
    end
    local spec = { template = { spec = { priorityClassName = "gold" } } }
    local web, system =
      workload({ kind = "ReplicaSet", name = "web", spec = spec }), class("system-node-critical")
    assert.held(judge(web, system), "web-1", { reason = "gold, which does not exist" })
    assert.evicted(judge(web, system, class("gold")), "web-1")
    assert.evicted(judge(web), "web-1")
  end)
end)
