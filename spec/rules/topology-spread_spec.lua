local zone, host = "topology.kubernetes.io/zone", "kubernetes.io/hostname"

local function constraint(key, when, skew)
  local selector = { matchLabels = { app = "web" } }
  return {
    topologyKey = key,
    whenUnsatisfiable = when or "DoNotSchedule",
    maxSkew = skew or 1,
    labelSelector = selector,
  }
end

-- From the pods on each node of each zone.
local function cluster_of(zones, ...)
  local cluster, nodes = {}, {}
  for number, counts in ipairs(zones) do
    for index, count in ipairs(counts) do
      local name = ("z%dn%d"):format(number, index)
      cluster[#cluster + 1] = node({ name = name, zone = "z" .. number })
      for _ = 1, count do
        nodes[#nodes + 1] = name
      end
    end
  end
  return {
    cluster,
    workload({ name = "web", nodes = nodes, template = { spec = { topologySpreadConstraints = { ... } } } }),
  }
end

local function repair(cluster, with, match)
  return plan({ rule = "topology-spread", with = with, match = match, cluster = cluster })
end

describe("topology-spread", function()
  for _, case in ipairs({
    { { { 0 }, { 3 } }, 1, 1 },
    { { { 1 }, { 1 }, { 7 } }, 1, 4 },
    { { { 2 }, { 2 }, { 3 } }, 1, 0 },
    { { { 0 }, { 0 }, { 3 }, { 3 } }, 1, 2 },
    { { { 0 }, { 9 } }, 4, 3 },
  }) do
    it(("needs %d moves for %d zones at a skew of %d"):format(case[3], #case[1], case[2]), function()
      assert.equal(case[3], #repair(cluster_of(case[1], constraint(zone, nil, case[2]))).evictions)
    end)
  end

  it("gives the counts as its reason", function()
    local result = repair(cluster_of({ { 0 }, { 3 } }, constraint(zone)))
    assert.moved(
      result,
      "web-1",
      { to = "z1n1", reason = "z2 has 3 of the pods and another has 0; maxSkew is 1" }
    )
  end)

  it("says where it stopped searching", function()
    local cluster =
      { cluster_of({ { 0 }, { 60 } }, constraint(zone)), pod({ name = "full", node = "z1n1", cpu = 4 }) }
    cluster[1][1][1] = node({ name = "z1n1", zone = "z1", allocatable = { pods = "1" } })
    local result = repair(cluster)
    assert.equal(51, #result.held)
    assert.equal("proposer", result.held[51].by)
    assert.held(result, result.held[51].name, { reason = "stopped after 50 refusals" })
  end)

  it("reports a pod that none of the entry's destinations would help", function()
    local entry = { use = "topology-spread", destinations = zone .. "=z2" }
    local result =
      plan({ policy = { rules = { entry } }, cluster = cluster_of({ { 0 }, { 3, 0 } }, constraint(zone)) })
    assert.held(result, "web-1", { reason = "no node that it may go to would mend its spread" })
  end)

  it("mends two constraints with the same moves", function()
    local result = repair(cluster_of({ { 4, 2 }, { 0, 0 }, { 3, 3 } }, constraint(zone), constraint(host)))
    assert.layout(result, { 2, 2, 2, 2, 2, 2 })
    assert.equal(4, #result.evictions)
  end)

  it("mends one of two broken constraints where no move mends both", function()
    local cluster = cluster_of({ { 4 }, { 0, 0, 0 } }, constraint(zone), constraint(host, "ScheduleAnyway"))
    local result = repair(cluster, { soft = true })
    assert.equal(2, #result.evictions)
    assert.held(result, "web-3", { reason = "it would skew the spread over " .. zone })
  end)

  it("prefers the move that mends both", function()
    local cluster = cluster_of({ { 1, 1, 1, 1 }, { 3, 0 }, { 0 } }, constraint(zone), constraint(host))
    assert.equal(2, #repair(cluster).evictions)
  end)

  it("repairs soft constraints only on request", function()
    local cluster = cluster_of({ { 0 }, { 4 } }, constraint(zone, "ScheduleAnyway"))
    assert.evicts_exactly(repair(cluster), {})
    assert.layout(repair(cluster, { soft = true }), { 2, 2 })
  end)

  it("counts the pods that the entry does not match, unless told not to", function()
    local fixed = { name = "fixed", node = "z1n1", labels = { app = "web", fixed = "yes" } }
    local cluster = { cluster_of({ { 0 }, { 2 } }, constraint(zone)), pod(fixed) }
    assert.evicts_exactly(repair(cluster, {}, { selector = "!fixed" }), {})
    local rule =
      { use = "topology-spread", match = { selector = "!fixed" }, with = { count_matched_only = true } }
    assert.evicts_exactly(
      plan({ policy = { rules = { rule }, steer = true }, cluster = cluster }),
      { "web-1" }
    )
  end)

  it("keeps a later entry from skewing a constraint", function()
    local result = plan({
      policy = {
        steer = true,
        rules = { { use = "topology-spread", with = { soft = true } }, { use = "mine.lua" } },
      },
      files = { ["mine.lua"] = "return { balance = function(_, _, plan) plan:move(plan.pods[1]) end }" },
      cluster = cluster_of({ { 1 }, { 1 } }, constraint(zone, "ScheduleAnyway")),
    })
    assert.held(result, "web-1", { reason = "undo the work of topology-spread: it would skew the spread" })
  end)

  it("finds the order of moves that avoids a dead end", function()
    local cluster = cluster_of({ { 3, 0 }, { 0 }, { 3 } }, constraint(zone), constraint(host))
    local result = plan({ rule = "topology-spread", steer = true, cluster = cluster })
    assert.layout(result, { z1n1 = 1, z1n2 = 1, z2n1 = 2, z3n1 = 2 })
    assert.equal(3, #result.evictions)
  end)
end)
