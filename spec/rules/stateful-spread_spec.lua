describe("stateful-spread", function()
  local nodes = { node({ name = "n1" }), node({ name = "n2" }), node({ name = "n3" }) }

  local function set(name, places, kind)
    local template = { labels = { ["app.kubernetes.io/instance"] = "shop" } }
    return workload({ name = name, kind = kind or "StatefulSet", nodes = places, template = template })
  end

  local function run(...)
    return plan({ rule = "stateful-spread", steer = true, cluster = { nodes, ... } })
  end

  it("gives each member of a database a node of its own", function()
    local result = run(set("db", { "n1", "n1", "n2" }))
    assert.equal(1, #result.evictions)
    assert.layout(result, { n1 = 1, n2 = 1, n3 = 1 })
  end)

  it("levels shards that are each even, but not together", function()
    local result = run(set("a", { "n1", "n2" }), set("b", { "n1", "n2" }), set("c", { "n1", "n2" }))
    assert.equal(2, #result.evictions)
    assert.layout(result, { n1 = 2, n2 = 2, n3 = 2 })
  end)

  it("keeps a later entry from making an even database uneven", function()
    local source = "return { balance = function(_, _, plan) plan:move(plan.pods[1]) end }"
    local result = plan({
      policy = { rules = { { use = "stateful-spread" }, { use = "mine.lua" } }, steer = true },
      files = { ["mine.lua"] = source },
      cluster = { nodes, set("db", { "n1", "n2", "n3" }) },
    })
    assert.evicts_exactly(result, {})
    assert(result.held[1].reason:find("undo the work of stateful-spread", 1, true), result.held[1].reason)
  end)

  it("leaves a Deployment alone", function()
    assert.evicts_exactly(run(set("web", { "n1", "n1", "n1" }, "Deployment")), {})
  end)
end)
