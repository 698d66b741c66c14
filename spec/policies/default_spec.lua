describe("the default profile", function()
  local function plan_default(cluster)
    return plan({ policy = { profiles = { "default" } }, cluster = cluster })
  end

  it("renews pods after thirty days", function()
    local result = plan_default({ pod({ name = "old", age = "31d" }), pod({ name = "young", age = "29d" }) })
    assert.evicts_exactly(result, { "old" })
  end)

  it("takes one replica at a time", function()
    local result = plan_default({ workload({ name = "web", replicas = 2, template = { age = "40d" } }) })
    assert.waves(result, { { "web-1" }, { "web-2" } })
  end)

  for _, limit in ipairs({
    { "from one node", nodes = 1, namespaces = 20, evictions = 2 },
    { "from one namespace", nodes = 20, namespaces = 1, evictions = 5 },
    { "in all", nodes = 20, namespaces = 20, evictions = 10 },
  }) do
    it(("evicts at most %d %s"):format(limit.evictions, limit[1]), function()
      local cluster = {}
      for i = 1, 20 do
        cluster[i] = pod({
          name = "p" .. i,
          age = "40d",
          node = "n" .. i % limit.nodes,
          namespace = "s" .. i % limit.namespaces,
        })
      end
      assert.equal(limit.evictions, #plan_default(cluster).evictions)
    end)
  end

  local guarded = {
    ["system-namespaces"] = { namespace = "kube-system" },
    ["hypershift-namespaces"] = { namespace = "hypershift" },
    ["cluster-priority"] = { namespace = "clusters-a", spec = { priorityClassName = "hypershift-etcd" } },
    ["system-critical"] = { priority = 2000000000 },
    ["static-pods"] = { annotations = { ["kubernetes.io/config.mirror"] = "1" } },
    ["terminating"] = { terminating = true },
    ["daemon-sets"] = { owner = "DaemonSet/logs" },
    ["ownerless"] = { owner = false },
    ["local-storage"] = { spec = { volumes = { { name = "data", emptyDir = {} } } } },
    ["opt-out"] = { annotations = { ["karpenter.sh/do-not-disrupt"] = "true" } },
    ["virtual-machines"] = { owner = "VirtualMachineInstance/vm" },
    ["run-once"] = { owner = "Job/batch" },
    ["unhealthy-cluster"] = {},
  }
  for guard, fields in pairs(guarded) do
    local waivable = guard == "ownerless" or guard == "local-storage" or guard == "run-once"
    it(
      ("has %s, which the evict annotation %s"):format(guard, waivable and "lifts" or "does not lift"),
      function()
        local host = node({ name = "node-1", ready = guard ~= "unhealthy-cluster" })
        fields.name, fields.age = "app", "40d"
        assert.held(plan_default({ host, pod(fields) }), "app", { by = guard })

        fields.metadata = { annotations = { ["descheduler.alpha.kubernetes.io/evict"] = "true" } }
        assert.evicts_exactly(plan_default({ host, pod(fields) }), waivable and { "app" } or {})
      end
    )
  end
end)
