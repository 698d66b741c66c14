local function web(replicas, fields)
  fields = fields or {}
  fields.name, fields.template = fields.name or "web", fields.template or { age = "3d" }
  fields.nodes = {}
  for index = 1, replicas do
    fields.nodes[index] = "n" .. (index - 1) % 2 + 1
  end
  return workload(fields)
end

local function renewing(max_age, more, cluster, how)
  local policy = { rules = { { use = "pod-lifetime", with = { max_age = max_age } } } }
  for key, value in pairs(more) do
    policy[key] = value
  end
  how = how or {}
  how.policy, how.cluster = policy, cluster
  return simulate(how)
end

local function per_day(result)
  local counts = {}
  for index, day in ipairs(result.days) do
    counts[index] = day.evictions
  end
  return counts
end

local function happened(result, what)
  for _, row in ipairs(result.happenings) do
    if row.what == what then
      return row
    end
  end
end

describe("a simulation", function()
  it("renews pods by age day after day, and calls that no loop", function()
    local result = renewing("23h", {}, { web(4) }, { period = "4d", interval = "24h" })
    assert.equal({ { 4, 4, 4, 4 }, 4, false }, { per_day(result), result.runs, result.settled })
    assert.equal(
      { 16, 4, 3 },
      { result.workloads[1].evictions, result.workloads[1].ready, result.workloads[1].fewest_ready }
    )
    assert.never_loops(result)
    assert.equal(false, renewing("10h", {}, { web(4) }).settled)
  end)

  it("goes on levelling in the next run, though the rule asks whether a replacement could move", function()
    for _, interval in ipairs({ "10m", "1h", "6h" }) do
      local result = simulate({
        policy = { rules = { { use = "even-spread" } }, limits = { total = 1 } },
        cluster = {
          node({ name = "n2" }),
          workload({ name = "web", nodes = { "n1", "n1", "n1", "n1", "n1", "n1" } }),
        },
        period = "30h",
        interval = interval,
      })
      assert.settles(result, 3)
      assert.layout(result, { n1 = 3, n2 = 3 })
    end
  end)

  it("gives each eviction its landing and its time to Ready", function()
    local row = renewing("2d", {}, { web(2) }).evictions[1]
    assert.equal({ "evicted", "evict", 1, "web" }, { row.outcome, row.method, row.run, row.workload.name })
    assert(row.landed and row.ready_after > 0)
  end)

  it("spreads the work over runs by the limits, and settles when it is done", function()
    local result = renewing("2d", { limits = { total = 2 } }, { web(5) })
    assert.settles(result, 3)
    assert.equal({ 3, 5 }, { result.settled.run, #result.evictions })
  end)

  it("keeps to a window across runs, and has not settled while that holds pods", function()
    local limits = { windows = { { max = 2, within = "24h" } } }
    local result = renewing("50h", { limits = limits }, { web(6) }, { period = "47h" })
    assert.equal({ { 2, 2 }, false, "limits" }, { per_day(result), result.settled, result.held[1].by })
  end)

  it("waits for the maintenance hours", function()
    local window = { use = "maintenance-window", with = { from = "02:00", to = "04:00" } }
    local rules = { { use = "pod-lifetime", with = { max_age = "2d" } }, window }
    local result = simulate({ policy = { rules = rules }, cluster = { web(2) } })
    assert.equal("2026-01-16T02:00", result.evictions[1].time:sub(1, 16))
  end)

  it("never leaves a surging workload short", function()
    local result = renewing("2d", { method = "surge" }, { web(2) })
    assert.equal({ 2, "surge" }, { #result.evictions, result.evictions[2].method })
    assert.stays_ready(result, "web", 2)
  end)

  it("says what is held all along, and what only since later", function()
    local kept = { annotations = { ["karpenter.sh/do-not-disrupt"] = "true" } }
    local old = pod({ name = "old", age = "3d", annotations = kept.annotations })
    local young = pod({ name = "young", age = "43h30m", annotations = kept.annotations })
    local result = renewing("2d", {}, { old, young })
    assert.equal(
      { "opt-out", result.now, "2026-01-15T17:00:00Z" },
      { result.held[1].by, result.held[1].since, result.held[2].since }
    )
    assert.equal(0, result.settled.run)
  end)

  it("starts from the back-offs that the state has", function()
    local result = simulate({
      rule = "even-spread",
      cluster = { node({ name = "n2" }), workload({ name = "web", nodes = { "n1", "n1" } }) },
      state = { back_offs = { { workload = "Deployment/web", remaining = "90m" } } },
    })
    assert.equal(3, result.evictions[1].run)
    assert.layout(result, { n1 = 1, n2 = 1 })
  end)

  for _, interval in ipairs({ "10m", "2d" }) do
    it("finds the rule that wants every replacement gone too, with runs every " .. interval, function()
      local result = simulate({
        policy = { rules = { { use = "./always.lua" } } },
        files = { ["always.lua"] = "return { evict = function() return true end }" },
        cluster = { web(2) },
        period = interval == "2d" and "7d" or "3h",
        interval = interval,
      })
      assert.equal(
        { { "always" }, "web", false },
        { result.loops[1].rules, result.loops[1].workload.name, result.settled }
      )
    end)
  end

  it("sees no loop in a rule that tidies up after renewals", function()
    local cluster, crowded = {}, { "n1", "n5", "n2", "n9", "n6", "n1", "n10", "n5" }
    for index = 1, 12 do
      cluster[index] = node({ name = "n" .. index, cpu = 8 })
    end
    for number, replicas in ipairs({ 12, 8, 8, 5 }) do
      local nodes, template = {}, { age = number * 12 .. "h", cpu = 0.8 }
      for index = 1, replicas do
        nodes[index] = crowded[(index + number) % 8 + 1]
      end
      table.insert(cluster, workload({ name = "w" .. number, nodes = nodes, template = template }))
    end
    local renew = { use = "pod-lifetime", with = { max_age = "3d" }, limits = { total = 2 } }
    assert.never_loops(
      simulate({ policy = { rules = { renew, { use = "even-spread" } } }, cluster = cluster, period = "60h" })
    )
  end)

  for _, interval in ipairs({ "59m", "1h", "2h" }) do
    it("backs off a rule that wants every replacement gone, with runs every " .. interval, function()
      local result = simulate({
        policy = { rules = { { use = "./always.lua" } } },
        files = { ["always.lua"] = "return { evict = function() return true end }" },
        cluster = { web(1) },
        period = "2d",
        interval = interval,
      })
      assert(#result.evictions <= 8, #result.evictions)
    end)
  end

  it("finds a slow loop while another workload is renewed", function()
    local slow = { use = "./web.lua", limits = { windows = { { max = 1, within = "5h" } } } }
    local result = simulate({
      policy = { rules = { slow, { use = "./other.lua" } } },
      files = {
        ["web.lua"] = "return { evict = function(pod) return pod.name:find('^web') ~= nil end }",
        ["other.lua"] = "return { evict = function(pod) return pod.name:find('^other') and pod.age > 3000 end }",
      },
      cluster = { web(1), web(2, { name = "other" }) },
      period = "4d",
      interval = "2h",
    })
    assert.equal({ 1, "web" }, { #result.loops, result.loops[1].workload.name })
  end)

  for _, age in ipairs({ -1, 600 }) do
    it("names both rules that chase pods older than " .. age .. " seconds", function()
      local function off(name)
        return ("return { evict = function(pod) return pod.node.name == %q and pod.age > %d end }"):format(
          name,
          age
        )
      end
      local result = simulate({
        policy = {
          rules = { { use = "./one.lua", fit = "other" }, { use = "./two.lua", fit = "other" } },
          steer = true,
        },
        files = { ["one.lua"] = off("n1"), ["two.lua"] = off("n2") },
        cluster = { node({ name = "n2" }), web(1) },
      })
      assert.equal({ "one", "two" }, result.loops[1].rules)
    end)
  end

  it("is the same for one seed", function()
    local function landings(seed)
      local cluster, nodes =
        { web(2), node({ name = "n3" }), node({ name = "n4" }), node({ name = "n5" }) }, {}
      for index, row in ipairs(renewing("1h", {}, cluster, { seed = seed, period = "12h" }).evictions) do
        nodes[index] = row.landed
      end
      return table.concat(nodes)
    end
    assert.equal(landings(1), landings(1))
    assert(landings(1) ~= landings(2))
  end)
end)

describe("what if", function()
  local zones = {
    node({ name = "a1", zone = "a" }),
    node({ name = "b1", zone = "b" }),
    workload({ name = "web", nodes = { "a1", "a1", "b1", "b1" } }),
  }
  local function level(...)
    return simulate({ policy = { rules = { { use = "even-spread" } } }, cluster = zones, what_if = { ... } })
  end

  it("a zone is lost and comes back", function()
    local lost = level("lose-zone=a@2h")
    assert.layout(lost, { b = 4 }, { by = "zone" })
    assert.equal(0, #lost.evictions)
    local back = level("lose-zone=a@2h", "add-zone=a@5h30m")
    assert.layout(back, { a1 = 2, b1 = 2 })
    assert.equal({ 7, 2 }, { back.settled.run, #back.evictions })
  end)

  it("a zone that is up is not said to be back", function()
    assert(happened(level("add-zone=a"), "what-if").detail:find("is up already"))
  end)

  it("a node or a new zone is added", function()
    assert.layout(level("add-node=a1", "add-zone=c@1h"), { 1, 1, 1, 1 })
  end)

  it("a cluster that keeps growing is levelled each time, which is no loop", function()
    local growth = {}
    for hour = 1, 8 do
      growth[hour] = ("add-node=n1@%dh"):format(hour)
    end
    local policy = { rules = { { use = "even-spread" } } }
    assert.never_loops(simulate({ policy = policy, cluster = { web(24) }, period = "12h", what_if = growth }))
    local result = simulate({ rule = "even-spread", cluster = { web(24) }, period = "10h", what_if = growth })
    assert.never_loops(result)
    assert.settles(result, 9)
  end)

  it("no run follows the last event, so nothing shows that it settles", function()
    assert.equal(false, level("add-node=a1@23h30m").settled)
    assert.equal(0, level("resume-starts@23h").settled.run)
  end)

  it("a replacement never starts, so the cluster has not settled", function()
    local result = renewing("2d", {}, { web(4) }, { what_if = { "stop-starts" }, period = "3h" })
    assert.equal({ 1, false }, { #result.evictions, result.settled })
    assert(result.evictions[1].failure:find("was not Ready within"))
    assert(not table.concat(result.assumptions):find("Every replacement starts"))
  end)

  it("replacements stop starting: the breaker opens, and closes when they start again", function()
    local cluster = {}
    for index = 1, 8 do
      cluster[index] = web(2, { name = "app" .. index })
    end
    local result = renewing(
      "2d",
      {},
      cluster,
      { what_if = { "stop-starts" }, period = "25m", interval = "10m" }
    )
    assert.equal({ 3, false }, { #result.evictions, result.settled })
    assert(happened(result, "breaker-opened"))
    result = renewing(
      "2d",
      {},
      cluster,
      { what_if = { "stop-starts", "resume-starts@20m" }, interval = "10m", period = "2h" }
    )
    assert.equal(16, #result.evictions)
    assert(happened(result, "breaker-closed"))
  end)

  for given, message in pairs({
    ["loose-node=a1"] = 'there is no event "loose-node"; did you mean "lose-node"?',
    ["lose-node"] = "name the node, as in lose-node=NAME@2d",
    ["lose-zone=mars"] = 'there is no zone "mars" in the snapshot',
    ["add-zone=eu west"] = "a zone's name is a label value",
    ["stop-starts=web"] = "stop-starts takes no name",
    ["stop-starts@2d"] = "the simulation ends after 24h",
    ["stop-starts@soon"] = "soon",
  }) do
    it(given .. " is refused", function()
      assert.refused(function()
        level(given)
      end, message)
    end)
  end
end)
