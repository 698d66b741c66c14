local old = { use = "pod-lifetime", with = { max_age = "1m" } }

describe("a pod that is not Ready", function()
  local function failing(since, waiting)
    local containers = { { name = "main", state = { waiting = waiting and { reason = waiting } } } }
    local condition = { type = "Ready", status = "False", lastTransitionTime = "2026-01-15T" .. since .. "Z" }
    return { ready = false, status = { conditions = { condition }, containerStatuses = containers } }
  end
  local function with_members(...)
    local db = workload({ name = "db", replicas = 3, pods = { ... } })
    return plan({ policy = { rules = { old } }, cluster = { db } })
  end

  it("stays if it failed its probe moments ago, together with others", function()
    local result = with_members(failing("11:59:55"), failing("11:59:55"), failing("11:59:55"))
    assert.evicts_exactly(result, {})
    assert.held(result, "db-1", { by = "pacing", reason = "it has been unready for only 5s" })
  end)

  it("goes if its group can spare it", function()
    assert.evicts_exactly(with_members(failing("11:59:55"), {}, {}), { "db-1" })
  end)

  it("goes for free once it has been down for pacing.timeout, or is crash-looping", function()
    local result =
      with_members(failing("11:55:00"), failing("11:59:55", "CrashLoopBackOff"), failing("11:55:01"))
    assert.waves(result, { { "db-1", "db-2" } })
  end)
end)

describe("the deletion cost", function()
  local function costing(...)
    local pods = {}
    for index, cost in ipairs({ ... }) do
      pods[index] = { annotations = { ["controller.kubernetes.io/pod-deletion-cost"] = cost } }
    end
    return { workload({ name = "web", replicas = #pods, pods = pods }), node({ name = "node-2" }) }
  end

  it("orders the pods that an evict rule ranks alike", function()
    assert.order(
      plan({ policy = { rules = { old } }, cluster = costing("7", "0", "-7") }),
      { "web-3", "web-2", "web-1" }
    )
  end)

  for _, case in ipairs({
    { "1", "0" },
    { "0", "-1" },
    { "2147483647", "2000000000" },
    { "-5", "-2147483648" },
  }) do
    it(("has a balance rule move %s before %s"):format(case[2], case[1]), function()
      local result = plan({ rule = "duplicates", steer = true, cluster = costing(case[1], case[2]) })
      assert.evicts_exactly(result, { "web-2" })
    end)
  end
end)

describe("pacing.last", function()
  local db = workload({
    name = "db",
    nodes = { "n1", "n2", "n3" },
    template = { cpu = 3 },
    pods = { { labels = { role = "leader" } }, {}, {} },
  })

  ---Moves the pods to the nodes in turn, each pair given by position.
  local function moving(pairs, ...)
    local rule = ([[return { balance = function(cluster, _, plan)
      for _, pair in ipairs(%s) do
        plan:move(cluster.pods[pair[1] ], { to = { plan.nodes[pair[2] ] } })
      end
    end }]]):format(pairs)
    local policy = { rules = { { use = "mine.lua" }, ... }, steer = true, pacing = { last = "role=leader" } }
    local spare = { node({ name = "n4" }), node({ name = "n5" }), node({ name = "n6" }) }
    return plan({ policy = policy, files = { ["mine.lua"] = rule }, cluster = { db, spare } })
  end

  it("comes after the moves that a rule made later", function()
    local result = moving("{ { 1, 4 }, { 2, 5 }, { 3, 6 } }")
    assert.waves(result, { { "db-2" }, { "db-3" }, { "db-1" } })
    assert.moved(result, "db-1", { to = "n4", steered = true })
  end)

  it("restarts after the moves of its group", function()
    local restart = { use = "pod-lifetime", with = { max_age = "1m" }, match = { selector = "role=leader" } }
    assert.waves(moving("{ { 2, 5 }, { 3, 6 } }", restart), { { "db-2" }, { "db-3" }, { "db-1" } })
  end)

  it("holds a move that needs the room of the pod that goes last", function()
    local result = moving("{ { 1, 4 }, { 2, 1 } }")
    assert.held(result, "db-2", { by = "pacing", reason = "once the pods of pacing.last go last" })
    assert.held(result, "db-1", { by = "pacing", reason = "it goes last, and db-2 is held" })
  end)
end)
