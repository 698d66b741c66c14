local function spread(cluster, with, steer)
  return plan({ rule = "even-spread", with = with, steer = steer ~= false, cluster = cluster })
end

-- From one text for each node, in which each letter is a pod of that shard, and "-" a pod of none.
local function shards(texts, fields)
  local cluster, made = {}, {}
  for index, text in ipairs(texts) do
    cluster[#cluster + 1] = node({ name = "n" .. index, allocatable = { pods = "1000" } })
    for letter in text:gmatch(".") do
      made[letter] = (made[letter] or -1) + 1
      local name = (letter == "-" and "p" or letter) .. made[letter]
      local given = { name = name, node = "n" .. index, owner = "StatefulSet/" .. letter }
      given.labels = { shard = letter ~= "-" and letter or nil }
      for key, value in pairs((fields or {})[name] or {}) do
        given[key] = value
      end
      cluster[#cluster + 1] = pod(given)
    end
  end
  return cluster
end

describe("even-spread", function()
  for _, case in ipairs({
    { { "---", "---", "---", "-" }, { 3, 3, 2, 2 }, 1 },
    { { "--", "--", "" }, { 2, 1, 1 }, 1 },
    { { "--", "--", "-", "-" }, { 2, 2, 1, 1 }, 0 },
    { { "------", "", "" }, { 2, 2, 2 }, 4 },
    { { "abcdef", "abcdef", "abcdef", "", "", "" }, { 3, 3, 3, 3, 3, 3 }, 9 },
    { { "aa", "bb", "cc" }, { 2, 2, 2 }, 3 },
    { { "aaaa", "bb" }, { 3, 3 }, 3 },
  }) do
    it(("levels %s in %d moves"):format(table.concat(case[1], "/"), case[3]), function()
      local result = spread(shards(case[1]), { apart = "shard" })
      assert.layout(result, case[2])
      assert.equal(case[3], #result.evictions)
    end)
  end

  it(
    "moves pods that a guard releases once another has gone, also among too many to solve exactly",
    function()
      local guard = [[return { protect = function(pod, _, cluster)
      return pod.name ~= "a699" and cluster:evictions(pod.node) == 0 and "another goes first"
    end }]]
      local result = plan({
        policy = { steer = true, rules = { { use = "first.lua" }, { use = "even-spread" } } },
        files = { ["first.lua"] = guard },
        cluster = shards({ ("a"):rep(700), ("b"):rep(690) }),
      })
      assert.layout(result, { 695, 695 })
    end
  )

  it("never brings shard mates together", function()
    local result = spread(shards({ "cab", "ab", "c" }), { apart = "shard" })
    assert.evicts_exactly(result, { "a0" })
    assert.moved(result, "a0", { to = "n3", reason = "n1 has 3 of the pods and another has 1" })
  end)

  it("names no node in its reason but the pod's own, since the scheduler chooses among several", function()
    local cluster =
      { shards({ "----", "", "" }), pod({ name = "big", node = "n2", cpu = 3, labels = { shard = "x" } }) }
    local result =
      plan({ rule = "even-spread", match = { selector = "!shard" }, steer = true, cluster = cluster })
    assert.moved(result, "p0", { to = "n3", reason = "n1 has 4 of the pods and another has 0" })
  end)

  it("says where it stopped searching", function()
    local cluster = { node({ name = "n2", cpu = 1 }), node({ name = "n1", cpu = 100 }) }
    for index = 1, 9 do
      table.insert(cluster, pod({ name = "p" .. index, node = "n1", cpu = 2 }))
    end
    local result = spread(cluster)
    assert.held(result, "p6", { by = "fit" })
    assert.held(result, "p7", { by = "proposer", reason = "off n1 stopped after 6 refusals" })
  end)

  it("says which mates it parts", function()
    local result = spread(shards({ "aa", "" }), { apart = "shard" })
    assert.moved(result, "a0", { reason = "n1 has 2 pods with shard=a" })
  end)

  it("moves the pod of the lowest priority", function()
    local cluster = shards(
      { "abc", "d" },
      { a0 = { priority = 9 }, b0 = { priority = 1 }, c0 = { priority = 5 } }
    )
    assert.evicts_exactly(spread(cluster), { "b0" })
  end)

  it("moves a pod to make way for another", function()
    local not_n3 = { key = "kubernetes.io/hostname", operator = "NotIn", values = { "n3" } }
    local required = { nodeSelectorTerms = { { matchExpressions = { not_n3 } } } }
    local near = {
      spec = { affinity = { nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution = required } } },
    }
    local result = spread(shards({ "ab", "c", "" }, { a0 = near, b0 = near }))
    assert.layout(result, { 1, 1, 1 })
    assert.moved(result, "a0", { to = "n2", reason = "makes way" })
    assert.moved(result, "c0", { to = "n3" })
  end)

  it("takes back the start of a chain that it cannot finish", function()
    local limited = {
      rules = { { use = "even-spread" } },
      disable = { "lone-replica" },
      steer = true,
      limits = { total = 1 },
    }
    local tolerant = { spec = { tolerations = { { key = "gpu", operator = "Exists" } } } }
    local cluster = {
      node({ name = "n3", taints = { { key = "gpu", effect = "NoSchedule" } } }),
      workload({ name = "a", nodes = { "n1", "n1" } }),
      workload({ name = "b", nodes = { "n2" }, template = tolerant }),
    }
    assert.evicts_exactly(plan({ policy = limited, cluster = cluster }), {})
    limited.limits.total = 2
    assert.layout(plan({ policy = limited, cluster = cluster }), { 1, 1, 1 })
  end)

  it("levels over a topology key, and leaves out nodes without it", function()
    local result = spread({
      node({ name = "a1", zone = "a" }),
      node({ name = "a2", zone = "a" }),
      node({ name = "b1", zone = "b" }),
      node({ name = "bare" }),
      workload({ name = "web", nodes = { "a1", "a1", "a2", "a2", "bare", "bare", "bare" } }),
    }, { topology_key = "topology.kubernetes.io/zone" })
    assert.layout(result, { a2 = 2, b1 = 2, bare = 3 })
  end)

  it("finds tainted and cordoned nodes no reason to move", function()
    local result = spread({
      shards({ "--", "--" }),
      node({ name = "tainted", taints = { { key = "infra", effect = "NoSchedule" } } }),
      node({ name = "cordoned", cordoned = true }),
    })
    assert.equal({ {}, {} }, { result.evictions, result.held })
  end)

  it("levels the other nodes around one that is full", function()
    local cluster =
      { node({ name = "full", allocatable = { pods = "1" } }), pod({ name = "x", node = "full" }) }
    local result = spread({ cluster, shards({ "----------", "------", "" }) })
    assert.layout(result, { 6, 5, 5, 1 })
    assert.equal(5, #result.evictions)
  end)

  it("holds a pod that would come back, unless it may steer", function()
    local cluster = {
      shards({ "ab", "ab", "" }),
      pod({ name = "ballast", namespace = "other", node = "n3", cpu = "3", memory = "12Gi" }),
    }
    local function with(steer)
      return plan({ rule = "even-spread", match = { selector = "shard" }, steer = steer, cluster = cluster })
    end
    assert.held(with(false), "a0", { by = "landing", reason = "would return to n1; set steer: true" })
    assert.moved(with(true), "a0", { to = "n3", steered = true })
  end)

  it("parts and levels more pods than it can solve exactly", function()
    local texts, letters = {}, "abcdefghijklmnopqrstuvwxyzABCDEF"
    for index = 1, 32 do
      texts[index] = index <= 18 and letters or index == 19 and letters:rep(2) or ""
    end
    local result, expected = spread(shards(texts), { apart = "shard" }), {}
    for index = 1, 32 do
      expected[index] = 20
    end
    assert.layout(result, expected)
    assert.equal(13 * 20, #result.evictions)
  end)

  describe("keeps a later entry from", function()
    local function then_move(texts)
      return plan({
        policy = {
          steer = true,
          disable = { "lone-replica" },
          rules = {
            { use = "even-spread", with = { apart = "shard" }, match = { selector = "shard" } },
            { use = "last.lua" },
          },
        },
        files = {
          ["last.lua"] = [[return { balance = function(_, _, plan)
            plan:move(plan.pods[#plan.pods], { to = { plan.nodes[1] } })
          end }]],
        },
        cluster = shards(texts),
      })
    end

    it("making the counts uneven", function()
      assert.held(then_move({ "a", "b" }), "b0", { reason = "n1 would have 2 more of the pods than n2" })
    end)

    it("joining mates", function()
      assert.held(then_move({ "c", "ac" }), "c1", { reason = "n1 has a pod with shard=c already" })
    end)

    it("nothing that does no harm", function()
      assert.moved(then_move({ "a", "bc" }), "c0", { to = "n1" })
      assert.moved(then_move({ "a", "b-" }), "p0", { to = "n1" })
    end)
  end)

  it("says so if no node or no pod has a label that it is given", function()
    local function said(with)
      return spread(shards({ "aa", "" }), with).prints[1].text
    end
    assert.equal("no node has the label rak, so nothing is levelled", said({ topology_key = "rak" }))
    assert.equal("no pod has the label shrad, so none is kept apart", said({ apart = "shrad" }))
  end)
end)

describe("even-spread among equal layouts", function()
  local function shared_nodes(workloads, each)
    local cluster = {}
    for index = 1, workloads do
      local crowded, other = index % 2 == 1 and "n1" or "n2", index % 2 == 1 and "n2" or "n1"
      cluster[#cluster + 1] =
        workload({ name = "db" .. index, kind = "StatefulSet", nodes = { other, crowded, crowded } })
    end
    for index = 1, 3 do
      cluster[#cluster + 1] = node({ name = "n" .. index, allocatable = { pods = each } })
    end
    local result, moved_of = plan({ rule = "even-spread", steer = true, cluster = cluster }), {}
    for _, move in ipairs(result.evictions) do
      local index = tonumber(move.name:match("%d+"))
      assert.equal(
        { move.name, index % 2 == 1 and "n1" or "n2", "n3" },
        { move.name, move.node, move.destination }
      )
      assert(not moved_of[index], "a workload moves one pod")
      moved_of[index] = true
    end
    return #result.evictions
  end

  it("takes the one that parts replicas", function()
    assert.equal(2, shared_nodes(2, 110))
  end)

  it("does so beyond the pods that it solves exactly", function()
    assert.equal(220, shared_nodes(220, 1000))
  end)
end)
