describe("the rebalance profile", function()
  local host_key, zone_key = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
  local names = { "a1", "a2", "b1", "b2", "c1", "c2" }

  local function required(kind, terms)
    return { affinity = { [kind] = { requiredDuringSchedulingIgnoredDuringExecution = terms } } }
  end

  local function of_app(app)
    return { matchLabels = { app = app } }
  end

  local by_zone = {
    maxSkew = 1,
    topologyKey = zone_key,
    whenUnsatisfiable = "DoNotSchedule",
    labelSelector = of_app("web"),
  }
  local in_zone_b = { matchExpressions = { { key = zone_key, operator = "In", values = { "b" } } } }
  local templates = {
    web = { cpu = "500m", memory = "1Gi", spec = { topologySpreadConstraints = { by_zone } } },
    queue = {
      cpu = "500m",
      spec = required("podAntiAffinity", { { labelSelector = of_app("queue"), topologyKey = host_key } }),
    },
    billing = { cpu = "250m", spec = required("nodeAffinity", { nodeSelectorTerms = { in_zone_b } }) },
    worker = { cpu = "1600m", memory = "2Gi" },
  }

  -- Zone c is back from an outage, and empty.
  local function drifted()
    return {
      web = { "a1", "a1", "a2", "b1", "b2", "b2" },
      queue = { "a1", "a1", "b1" },
      billing = { "a2", "b2" },
      worker = { "b1", "b1", "b1", "b1", "a2" },
    }
  end

  local function run(places)
    local cluster = {
      workload({ name = "logs", kind = "DaemonSet", nodes = names, template = { cpu = "100m" } }),
      workload({
        name = "dns",
        namespace = "kube-system",
        nodes = { "b1", "b1" },
        template = { cpu = "100m" },
      }),
      workload({
        name = "db",
        kind = "StatefulSet",
        nodes = { "a1", "b1" },
        template = { cpu = 1, memory = "4Gi" },
        pods = { { claims = { "db-1" } }, { claims = { "db-2" } } },
      }),
      volume({ name = "db-1", node = "a1" }),
      volume({ name = "db-2", node = "b1" }),
      budget({ name = "web", selector = "app=web", max_unavailable = 1 }),
    }
    for _, name in ipairs(names) do
      cluster[#cluster + 1] = node({ name = name, zone = name:sub(1, 1), cpu = 10, memory = "32Gi" })
    end
    for app, nodes in pairs(places) do
      cluster[#cluster + 1] = workload({ name = app, nodes = nodes, template = templates[app] })
    end
    return plan({ policy = { profiles = { "rebalance" } }, cluster = cluster })
  end

  ---Carries out plans until one is empty. Returns how many moves each rule made.
  local function settle(places)
    local by_rule, moved = {}, {}
    repeat
      local evictions = run(places).evictions
      for _, move in ipairs(evictions) do
        local app, index = move.name:match("^(%a+)-(%d)$")
        assert(places[app], move.name .. " is a daemon, a system pod or tied to its node")
        assert(not moved[move.name], move.name .. " moves twice")
        assert(not move.steered, move.name .. " is steered")
        places[app][tonumber(index)], moved[move.name] = move.destination, true
        by_rule[move.rule] = (by_rule[move.rule] or 0) + 1
      end
    until #evictions == 0
    return by_rule
  end

  it("repairs each fault with the fewest moves, and then rests", function()
    local places, zones = drifted(), {}
    local by_rule = settle(places)
    assert.equal(1, by_rule["node-affinity"])
    assert.equal(1, by_rule["pod-anti-affinity"])
    assert.equal(2, by_rule["topology-spread"])
    assert.equal(1, by_rule["low-node-utilization"])
    for _, name in ipairs(places.web) do
      zones[name:sub(1, 1)] = (zones[name:sub(1, 1)] or 0) + 1
    end
    assert.equal({ a = 2, b = 2, c = 2 }, zones)
    assert.equal("b", places.billing[1]:sub(1, 1))
    assert(places.queue[1] ~= places.queue[2], "the queue's pods share a node")
  end)

  it("takes at most three pods from a node in one run", function()
    local result = run({ billing = { "a2", "a2", "a2", "a2", "b1" } })
    assert.evicts_exactly(result, { "billing-1", "billing-2", "billing-3" })
    assert.held(result, "billing-4", { by = "limits" })
  end)

  it("leaves a cluster alone that is uneven but sound", function()
    local result = run({ worker = { "a1", "a1", "a1", "a2" } })
    assert.evicts_exactly(result, {})
    assert.equal({}, result.held)
  end)

  describe("with no set-up", function()
    local function stateful(count, places, labels_of, more)
      local cluster = { more or {} }
      for index = 1, count do
        table.insert(cluster, node({ name = "n" .. index, cpu = 16, memory = "64Gi" }))
      end
      for index, digits in ipairs(places) do
        local nodes = {}
        for digit in digits:gmatch(".") do
          table.insert(nodes, "n" .. digit)
        end
        local template =
          { cpu = 1, memory = "4Gi", labels = { ["app.kubernetes.io/instance"] = labels_of(index) } }
        table.insert(
          cluster,
          workload({ name = "db" .. index, kind = "StatefulSet", nodes = nodes, template = template })
        )
      end
      return cluster
    end

    local function rebalance(cluster, steer)
      local result, gains =
        plan({ policy = { profiles = { "rebalance" }, steer = steer }, cluster = cluster }), {}
      for _, move in ipairs(result.evictions) do
        gains[move.node], gains[move.destination] =
          (gains[move.node] or 0) - 1, (gains[move.destination] or 0) + 1
      end
      return result, gains
    end

    local function one_instance()
      return "shop"
    end
    local shards = { "123", "124", "134", "234", "134", "234" }

    it("repairs two databases on two of three nodes", function()
      local result, gains = rebalance(stateful(3, { "112", "122" }, tostring))
      assert.equal(2, #result.evictions)
      assert.equal({ n1 = -1, n2 = -1, n3 = 2 }, gains)
    end)

    it("levels the shards of one instance together", function()
      local result, gains = rebalance(stateful(6, shards, one_instance))
      assert.equal(6, #result.evictions)
      assert.equal({ n1 = -1, n2 = -1, n3 = -2, n4 = -2, n5 = 3, n6 = 3 }, gains)
    end)

    it("leaves the StatefulSets of different instances to themselves", function()
      assert.evicts_exactly(rebalance(stateful(6, shards, tostring)), {})
    end)

    it("says so where only steering can do it", function()
      local busy = {
        pod({ name = "x", node = "n5", cpu = 9, memory = "36Gi" }),
        pod({ name = "y", node = "n6", cpu = 9, memory = "36Gi" }),
      }
      local cluster = stateful(6, shards, one_instance, busy)
      local result = rebalance(cluster)
      assert.evicts_exactly(result, {})
      assert(#result.held > 0, "nothing is held")
      for _, hold in ipairs(result.held) do
        assert(hold.reason:find("set steer: true", 1, true), hold.reason)
      end
      assert.equal(6, #rebalance(cluster, true).evictions)
    end)
  end)
end)
