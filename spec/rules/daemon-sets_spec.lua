describe("daemon-sets", function()
  local function judge(fields)
    fields.name = "app"
    return plan({ rule = "daemon-sets", cluster = { pod(fields) } })
  end

  it("keeps a DaemonSet's pod", function()
    assert.held(judge({ owner = "DaemonSet/logs" }), "app", { reason = "the DaemonSet logs" })
  end)

  it("keeps it also where the DaemonSet is not the controller", function()
    local owners = { { apiVersion = "apps/v1", kind = "DaemonSet", name = "logs", uid = "1" } }
    assert.held(judge({ metadata = { ownerReferences = owners } }), "app", { by = "daemon-sets" })
  end)

  it("keeps the per-node pods of other controllers", function()
    local key = "cluster-autoscaler.kubernetes.io/daemonset-pod"
    assert.held(
      judge({ owner = "AgentSet/a", annotations = { [key] = "true" } }),
      "app",
      { reason = "each node" }
    )
    assert.held(judge({ owner = "ExtendedDaemonSetReplicaSet/a" }), "app")
    assert.evicted(judge({ owner = "AgentSet/a", annotations = { [key] = "false" } }), "app")
  end)

  it("lets other pods go", function()
    assert.evicted(judge({ owner = "StatefulSet/db" }), "app")
    assert.evicted(judge({ owner = false }), "app")
  end)
end)
