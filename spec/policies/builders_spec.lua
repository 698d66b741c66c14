describe("a rule sees", function()
  -- The value of an expression for the first pod.
  local function seen(expression, ...)
    local text = "return { evict = function(pod, _, cluster) return tostring(%s) end }"
    local result =
      plan({ rule = "probe.lua", files = { ["probe.lua"] = text:format(expression) }, cluster = { ... } })
    return result.evictions[1].reason
  end

  it("the fields of a pod as they were given", function()
    local built = pod({
      name = "a",
      namespace = "shop",
      uid = "u",
      age = "3h",
      cpu = "500m",
      memory = "1Ki",
      restarts = 2,
      requests = { ["example.com/gpu"] = 1 },
      ready = false,
      priority = 7,
      qos = "Guaranteed",
      node = "n",
      owner = "StatefulSet/db",
      labels = { x = "1" },
      annotations = { y = "2" },
    })
    for _, expression in ipairs({
      "pod.name == 'a' and pod.namespace == 'shop' and pod.uid == 'u' and pod.age == 10800",
      "pod.requests.cpu == 0.5 and pod.requests.memory == 1024 and pod.requests['example.com/gpu'] == 1",
      "pod.spec.containers[1].resources.requests.cpu == '500m'",
      "pod.restarts == 2 and not pod.ready and pod.priority == 7 and pod.qos == 'Guaranteed'",
      "pod.owner.kind == 'StatefulSet' and pod.owner.name == 'db'",
      "pod.labels.x == '1' and pod.annotations.y == '2'",
      "pod.node.name == 'n' and pod.node.ready and cluster.namespaces.shop.name == 'shop'",
    }) do
      assert(seen(expression, built) == "true", expression)
    end
  end)

  it("the fields of a node", function()
    local built =
      node({ name = "node-1", cpu = 8, cordoned = true, taints = { { key = "k", effect = "NoSchedule" } } })
    local expression = "pod.node.allocatable.cpu == 8 and pod.node.cordoned and pod.node.taints[1].key"
    assert.equal("k", seen(expression, built, pod({ name = "a" })))
  end)

  it("raw fields beside friendly ones", function()
    local built = pod({
      name = "a",
      cpu = 2,
      spec = { containers = { { image = "mine" } }, volumes = {} },
      status = { conditions = { { type = "PodScheduled", status = "True" } } },
    })
    assert.equal("mine", seen("pod.requests.cpu == 2 and pod.ready and pod.spec.containers[1].image", built))
  end)

  for _, kind in ipairs({
    "Deployment",
    "StatefulSet",
    "ReplicaSet",
    "ReplicationController",
    "DaemonSet",
    "Job",
  }) do
    it("a " .. kind .. " as the workload of its pods", function()
      local built = workload({ name = "web", kind = kind, replicas = 3 })
      assert.equal(
        kind .. "web3",
        seen("pod.workload.kind .. pod.workload.name .. #pod.workload.pods", built)
      )
    end)
  end

  it("the fixed clock", function()
    assert.equal("2026-01-15T12:00:00Z", seen("ebbtide.format_time(cluster.now)", pod({ name = "a" })))
  end)
end)

describe("a budget's status", function()
  local files = {
    ["status.lua"] = [[return { needs = { "policy/v1/PodDisruptionBudget" }, evict = function(pod, _, cluster)
      local s = cluster:get("policy/v1/PodDisruptionBudget", "web", "default").status
      local counts = { s.expectedPods, s.currentHealthy, s.desiredHealthy, s.disruptionsAllowed }
      return pod.name == "probe" and table.concat(counts, " ")
    end }]],
  }
  local web = workload({ name = "web", replicas = 5, pods = { {}, {}, {}, { ready = false } } })

  -- Expected, healthy, desired and allowed.
  for _, case in ipairs({
    { "min_available", 2, "4 3 2 1" },
    { "min_available", "50%", "5 3 3 0" },
    { "max_unavailable", 1, "5 3 4 0" },
    { "max_unavailable", "50%", "5 3 2 1" },
  }) do
    it(("follows from %s = %s"):format(case[1], case[2]), function()
      local cluster =
        { web, pod({ name = "probe" }), budget({ name = "web", selector = "app=web", [case[1]] = case[2] }) }
      assert.evicted(
        plan({ rule = "status.lua", files = files, cluster = cluster }),
        "probe",
        { reason = case[3] }
      )
    end)
  end
end)

describe("for placement", function()
  it("a workload has a pod on each of its nodes, and a layout counts the unfinished", function()
    local result = plan({
      rule = "terminating",
      cluster = {
        workload({ name = "web", nodes = { "n1", "n1", "n2" } }),
        pod({ name = "done", node = "n2", phase = "Succeeded" }),
        pod({ name = "waiting", node = false }),
        node({ name = "n3" }),
      },
    })
    for _, counts in ipairs({ { n1 = 2, n2 = 1 }, { n1 = 2, n2 = 1, n3 = 0 }, { 2, 1 }, { 0, 1, 2 } }) do
      assert.layout(result, counts)
    end
  end)

  it("a pod's claim leads to a volume that is tied to its node's zone", function()
    local probe = [[return { needs = { "v1/PersistentVolumeClaim", "v1/PersistentVolume" },
      evict = function(pod, _, cluster)
        local name = pod.spec.volumes[1].persistentVolumeClaim.claimName
        local claim = cluster:get("v1/PersistentVolumeClaim", name, pod.namespace)
        local volume = cluster:get("v1/PersistentVolume", claim.spec.volumeName)
        local tie = volume.spec.nodeAffinity.required.nodeSelectorTerms[1].matchExpressions[1]
        return tie.values[1] .. " is " .. pod.node.labels[tie.key]
      end }]]
    local result = plan({
      rule = "probe.lua",
      files = { ["probe.lua"] = probe },
      cluster = {
        node({ name = "node-1", zone = "a" }),
        pod({ name = "db", namespace = "shop", claims = { "data" } }),
        volume({ name = "data", namespace = "shop", zone = "a" }),
        volume({ name = "data", zone = "b" }),
      },
    })
    assert.evicted(result, "db", { reason = "a is a" })
  end)

  it("a lone rule takes a match", function()
    local cluster = { workload({ name = "a" }), workload({ name = "b" }) }
    local with, match = { max_age = "1m" }, { selector = "app=b" }
    assert.evicts_exactly(
      plan({ rule = "pod-lifetime", with = with, match = match, cluster = cluster }),
      { "b-1" }
    )
  end)
end)

describe("assert.layout", function()
  it("sums the nodes of a zone, or of any label", function()
    local result = plan({
      rule = "even-spread",
      with = { topology_key = "topology.kubernetes.io/zone" },
      steer = true,
      cluster = {
        node({ name = "n1", zone = "a", labels = { rack = "r1" } }),
        node({ name = "n2", zone = "a", labels = { rack = "r2" } }),
        node({ name = "n3", zone = "b", labels = { rack = "r2" } }),
        workload({ name = "web", nodes = { "n2", "n2", "n2", "n2" } }),
      },
    })
    assert.layout(result, { a = 2, b = 2 }, { by = "zone" })
    assert.layout(result, { 2, 2 }, { by = "zone" })
    assert.layout(result, { r2 = 4 }, { by = "rack" })
  end)
end)
