describe("moves side by side", function()
  local source = [[return { balance = function(_, _, plan)
    for _, pod in ipairs(plan.pods) do
      local names = pod.annotations.to
      local function accept(node)
        return names:find(node.name, 1, true)
      end
      if names then
        plan:move(pod, { accept = accept, independent = %s })
      end
    end
  end }]]

  ---One pod on `from`, which helps on the nodes that `to` names.
  local function app(name, from, to, template)
    template = template or {}
    template.cpu, template.annotations = template.cpu or "100m", { to = (to:gsub(" ", "-")) }
    return workload({
      name = name,
      nodes = { from, "home" },
      template = template,
      pods = { {}, { annotations = { to = "" } } },
    })
  end

  local function ballast(name, cpu)
    return pod({ name = "on-" .. name, node = name, cpu = cpu })
  end

  local function waves(how, ...)
    local cluster = { ballast("home", 9), ... }
    for _, name in ipairs({ "home", "n1", "n2", "n3", "n4" }) do
      table.insert(cluster, node({ name = name, cpu = 10 }))
    end
    return plan({
      policy = { rules = { { use = "mine.lua" } }, steer = how.steer },
      files = { ["mine.lua"] = source:format(tostring(how.independent)) },
      cluster = cluster,
    })
  end

  local together, in_turn = { { "a-1", "b-1" } }, { { "a-1" }, { "b-1" } }
  local busy = { ballast("n1", 7), ballast("n2", 7) }
  local function pair(to, template)
    return { app("a", "n1", to, template and template()), app("b", "n2", to, template and template()) }
  end

  it("share a wave if each lands well wherever the other does", function()
    assert.waves(waves({ independent = true }, busy, pair("n3 n4")), together)
  end)

  it("take turns if the rule may count on where the first lands", function()
    assert.waves(waves({}, busy, pair("n3 n4")), in_turn)
  end)

  it("share a wave under any rule if each has one node that helps", function()
    assert.waves(waves({}, busy, ballast("n4", 7), pair("n3")), together)
  end)

  it("take turns if one could use up the other's lead", function()
    local large = app("b", "n2", "n3 n4", { cpu = 2 })
    local result = waves({ independent = true }, busy, ballast("n4", 1), app("a", "n1", "n3"), large)
    assert.waves(result, in_turn)
  end)

  it("take turns if one needs the room that the other frees", function()
    local large = { app("a", "n1", "n3", { cpu = 4 }), app("b", "n2", "n1", { cpu = 4 }) }
    assert.waves(waves({ steer = "exact" }, ballast("n1", 4), large), in_turn)
  end)

  local function keeps_apart()
    local term = { labelSelector = { matchLabels = { tier = "db" } }, topologyKey = "kubernetes.io/hostname" }
    local anti = { requiredDuringSchedulingIgnoredDuringExecution = { term } }
    return { labels = { tier = "db" }, spec = { affinity = { podAntiAffinity = anti } } }
  end
  local function holds_a_port()
    return { spec = { containers = { { name = "main", ports = { { containerPort = 80, hostPort = 80 } } } } } }
  end
  for name, template in pairs({ ["an anti-affinity"] = keeps_apart, ["a host port"] = holds_a_port }) do
    it(("take turns if %s ties their pods"):format(name), function()
      assert.waves(waves({ steer = "exact" }, pair("n3 n4", template)), in_turn)
    end)
  end

  for _, steer in ipairs({ true, "exact" }) do
    it(("share a wave on the way to a full node, with steer: %s"):format(tostring(steer)), function()
      local result = waves({ steer = steer }, ballast("n3", 7), pair("n3"))
      assert.waves(result, together)
      assert(result.evictions[1].steered and result.evictions[2].steered, "both are steered")
    end)
  end

  it("take turns if the taints of one would turn the other away", function()
    local apps = { app("a", "n1", "n3"), app("b", "n2", "n4") }
    assert.waves(waves({ steer = true }, ballast("n3", 7), ballast("n4", 7), apps), in_turn)
  end)

  it("need only two waves when a zone returns to thirty apps", function()
    local cluster, counts = {}, {}
    for index = 0, 14 do
      local zone = ("abc"):sub(index % 3 + 1, index % 3 + 1)
      table.insert(
        cluster,
        node({ name = zone .. math.floor(index / 3), zone = zone, cpu = 32, memory = "128Gi" })
      )
    end
    for index = 1, 30 do
      local name, nodes = "app" .. index, {}
      for replica = 1, 6 do
        nodes[replica] = (replica > 3 and "a" or "b") .. (index + replica) % 5
      end
      local spread = {
        maxSkew = 1,
        topologyKey = "topology.kubernetes.io/zone",
        whenUnsatisfiable = "DoNotSchedule",
        labelSelector = { matchLabels = { app = name } },
      }
      local template = { cpu = "500m", spec = { topologySpreadConstraints = { spread } } }
      table.insert(cluster, workload({ name = name, nodes = nodes, template = template }))
    end
    for _, move in
      ipairs(plan({ policy = { rules = { { use = "topology-spread" } } }, cluster = cluster }).evictions)
    do
      counts[move.wave] = (counts[move.wave] or 0) + 1
    end
    assert.equal({ 30, 30 }, counts)
  end)
end)
