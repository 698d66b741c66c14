describe("a pod without a node", function()
  local stuck = pod({ name = "stuck", node = false, age = "1d", labels = { keep = "yes" } })
  local clear = { use = "pod-lifetime", with = { max_age = "1h", states = { "Unscheduled" } } }

  local function under(rules, mine, ...)
    local cluster = { node({ name = "node-1" }), stuck, ... }
    return plan({ policy = { rules = rules }, files = { ["mine.lua"] = mine }, cluster = cluster })
  end

  it("is cleared away by the state Unscheduled, past the default guards", function()
    local result = under({ clear }, nil, pod({ name = "placed", age = "1d", phase = "Pending" }))
    assert.evicts_exactly(result, { "stuck" })
    assert.evicted(result, "stuck", { reason = "no node has taken it" })
    assert.equal("", result.evictions[1].node)
  end)

  it("stays under any other parameters of pod-lifetime", function()
    assert.kept(under({ { use = "pod-lifetime", with = { max_age = "1h" } } }), "stuck")
    assert.kept(under({ { use = "pod-lifetime", with = { states = { "Pending" } } } }), "stuck")
  end)

  it("stays while a queue gates it, or the scheduler makes room for it", function()
    local gated =
      pod({ name = "gated", node = false, age = "1d", spec = { schedulingGates = { { name = "queue" } } } })
    local nominated =
      pod({ name = "nominated", node = false, age = "1d", status = { nominatedNodeName = "node-1" } })
    assert.evicts_exactly(under({ clear }, nil, gated, nominated), { "stuck" })
  end)

  it("is outside an entry that selects nodes", function()
    local narrowed = { use = clear.use, with = clear.with, match = { node_selector = "!absent" } }
    assert.kept(under({ narrowed }), "stuck")
  end)

  it("is shown to a rule only if that says so", function()
    assert.kept(
      under({ { use = "mine.lua" } }, "return { evict = function(p) return p.node.name end }"),
      "stuck"
    )
    assert.evicted(under({ { use = "mine.lua" } }, "return { unscheduled = true, evict = type }"), "stuck")
  end)

  it("is not proposed by a rule under when that does not say so", function()
    local entry = { use = clear.use, with = clear.with, when = { { use = "mine.lua" } } }
    assert.kept(under({ entry }, "return { evict = function(p) return p.node.name end }"), "stuck")
  end)

  it("is kept by a guard that cannot be asked, and judged by one that can", function()
    local rules = { clear, { use = "mine.lua" } }
    local silent = under(rules, "return { protect = function(p) return p.node.cordoned end }")
    assert.held(silent, "stuck", { by = "mine", reason = "lacks unscheduled = true" })
    assert.evicted(under(rules, "return { unscheduled = true, protect = function() end }"), "stuck")
    local keeping = "return { unscheduled = true, protect = function(p) return p.labels.keep end }"
    assert.held(under(rules, keeping), "stuck", { reason = "yes" })
  end)
end)
