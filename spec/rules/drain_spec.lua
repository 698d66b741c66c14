describe("drain", function()
  local nodes = {
    node({ name = "old", cordoned = true, labels = { pool = "a" } }),
    node({ name = "older", cordoned = true }),
    node({ name = "new" }),
  }

  local function judge(with, ...)
    return plan({ rule = "drain", with = with, cluster = { nodes, ... } })
  end

  local pods = {
    pod({ name = "web", node = "old" }),
    pod({ name = "done", node = "old", phase = "Succeeded" }),
    pod({ name = "api", node = "older" }),
    pod({ name = "safe", node = "new" }),
  }
  for _, case in ipairs({
    { "every pod of a cordoned node", {}, { "web", "done", "api" } },
    { "those of the named nodes that are cordoned", { nodes = { "older", "new" } }, { "api" } },
    { "only finished pods on request", { finished = true }, { "done" } },
    { "only the others on request", { finished = false }, { "web", "api" } },
  }) do
    it("takes " .. case[1], function()
      assert.evicts_exactly(judge(case[2], pods), case[3])
    end)
  end

  it("names the node", function()
    assert.evicted(judge({}, pods), "web", { reason = "old is cordoned" })
  end)

  for key, value in pairs({
    ["kubernetes.io/config.mirror"] = "abc",
    ["kubernetes.io/config.source"] = "file",
    ["cluster-autoscaler.kubernetes.io/daemonset-pod"] = "true",
  }) do
    it("does not propose a pod with " .. key, function()
      local result = judge({}, pod({ name = "agent", node = "old", annotations = { [key] = value } }))
      assert.evicts_exactly(result, {})
      assert.equal(0, #result.held)
    end)
  end

  it(
    "holds a pod that tolerates the cordon, if its replacement would come back and is not steered",
    function()
      local tolerant = pod({
        name = "web",
        node = "old",
        owner = { apiVersion = "example.com/v1", kind = "Fleet", name = "web" },
        spec = { tolerations = { { operator = "Exists", effect = "NoSchedule" } } },
      })
      local policy = { rules = { { use = "drain" } } }
      local ballast = pod({ name = "ballast", node = "new", cpu = 2 })
      local big =
        pod({ name = "big", node = "old", cpu = 2, annotations = { ["kubernetes.io/config.mirror"] = "a" } })
      assert.evicted(plan({ policy = policy, cluster = { nodes[1], nodes[3], tolerant, big } }), "web")
      assert.held(
        plan({ policy = policy, cluster = { nodes, tolerant, ballast } }),
        "web",
        { by = "landing" }
      )

      local steering = { steer = true, rules = { { use = "drain", fit = "other" } } }
      local steered = plan({ policy = steering, cluster = { nodes, tolerant, ballast } })
      assert.evicted(steered, "web")
      assert.equal("new", steered.evictions[1].destination)
    end
  )
end)
