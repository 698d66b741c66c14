local limits = { thresholds = { cpu = 20 }, target_thresholds = { cpu = 50 } }

local function busy(name, ...)
  local cluster = { node({ name = name, cpu = "10" }) }
  for index, cpu in ipairs({ ... }) do
    cluster[#cluster + 1] = pod({ name = ("%s-%d"):format(name, index), node = name, cpu = cpu })
  end
  return cluster
end

local function relieve(with, ...)
  return plan({ rule = "low-node-utilization", with = with, steer = true, cluster = { ... } })
end

describe("low-node-utilization", function()
  it("moves pods until the node is within its target", function()
    local result = relieve(limits, busy("a", 2, 2, 2, 2), busy("b"))
    assert.evicts_exactly(result, { "a-1", "a-2" })
    assert.moved(result, "a-1", { to = "b", reason = "a is at 80% of its cpu, above 50%" })
  end)

  it("moves no pod that does not use the resource", function()
    assert.evicts_exactly(relieve(limits, busy("a", 0, 3, 3), busy("b")), { "a-2" })
  end)

  it("holds a pod that would overload its destination", function()
    local result = relieve(limits, busy("a", 6), busy("b"))
    assert.held(result, "a-1", { reason = "b would be at 60% of its cpu, above 50%" })
  end)

  it("gives a small pod the room that larger ones could not use", function()
    local result = relieve(limits, busy("a", 4, 4, "1500m"), busy("b", 2), busy("c", 2))
    assert.evicts_exactly(result, { "a-3" })
    assert.held(result, "a-2", { reason = "b would be at 60% of its cpu, above 50%" })
  end)

  it("sends no more to a node that had room for the last pod of that size", function()
    local result = relieve(limits, busy("a", 3, 3, 3), busy("b"))
    assert.evicts_exactly(result, { "a-1" })
    assert.held(result, "a-2", { reason = "b would be at 60% of its cpu, above 50%" })
  end)

  it("takes a node at a threshold as underused, and one at a target as not overloaded", function()
    local with = { thresholds = { cpu = 20 }, target_thresholds = { cpu = 55 } }
    assert.evicts_exactly(relieve(with, busy("a", "500m", 5), busy("b", 2)), {})
    assert.evicts_exactly(relieve(with, busy("a", "600m", 5), busy("b", 2)), { "a-1" })
  end)

  it("needs enough underused nodes, and counts no cordoned one", function()
    local with =
      { thresholds = limits.thresholds, target_thresholds = limits.target_thresholds, min_nodes = 2 }
    assert.evicts_exactly(
      relieve(with, busy("a", 3, 3), busy("b"), node({ name = "c", cordoned = true })),
      {}
    )
    assert.evicts_exactly(relieve(with, busy("a", 3, 3), busy("b"), busy("c")), { "a-1" })
  end)

  it("relieves the fullest node first", function()
    assert.evicts_exactly(relieve(limits, busy("a", 3, 3), busy("b", 4, 4), busy("c")), { "b-1" })
  end)

  it("reads thresholds as distances from the mean", function()
    local with = { thresholds = { cpu = 10 }, target_thresholds = { cpu = 5 }, deviation = true }
    assert.layout(relieve(with, busy("a", 1, 1, 1, 1, 1, 1, 1, 1), busy("b", 1, 1, 1, 1)), { a = 6, b = 6 })
  end)

  it("keeps a later entry from overloading a node", function()
    local result = plan({
      policy = {
        disable = { "lone-replica" },
        rules = { { use = "low-node-utilization", with = limits }, { use = "mine.lua" } },
      },
      files = { ["mine.lua"] = "return { balance = function(_, _, plan) plan:move(plan.pods[1]) end }" },
      cluster = { busy("a", 3), busy("b", 3) },
    })
    assert.held(result, "a-1", { reason = "undo the work of low-node-utilization: b would be at 60%" })
  end)

  for message, with in pairs({
    ["target_thresholds lacks pods"] = { { cpu = 1, pods = 1 }, { cpu = 2 } },
    [": thresholds lacks pods"] = { { cpu = 1 }, { cpu = 2, pods = 1 } },
    ["the threshold of cpu, 60, is above its target, 50"] = { { cpu = 60 }, { cpu = 50 } },
    ['no node has "cpus"'] = { { cpus = 1 }, { cpus = 2 } },
    ["thresholds is empty"] = { {}, {} },
  }) do
    it("refuses parameters where " .. message, function()
      assert.refused(function()
        relieve({ thresholds = with[1], target_thresholds = with[2] }, busy("a"))
      end, message)
    end)
  end

  it("takes the smallest pod that suffices, and else the largest", function()
    assert.evicts_exactly(relieve(limits, busy("a", "100m", "100m", 3, 2, 1), busy("b")), { "a-4" })
    assert.order(relieve(limits, busy("a", 1, 2, 3, 2, 1), busy("b")), { "a-3", "a-1" })
  end)

  it("takes pods of low priority first, however small", function()
    local dear = pod({ name = "dear", node = "a", cpu = 4, priority = 10 })
    assert.evicts_exactly(relieve(limits, busy("a", 1, 1, 1), dear, busy("b")), { "a-1", "a-2" })
  end)
end)

describe("low-node-utilization by metrics.k8s.io", function()
  local api = "metrics.k8s.io/v1beta1"

  ---Its pods request nothing. They use the cores listed, and one with `false` has no sample.
  local function using(name, cpu, ...)
    local cluster = { node({ name = name, cpu = "10", memory = "10Gi", allocatable = { pods = 10 } }) }
    local usage = { cpu = tostring(cpu), memory = "1Gi" }
    cluster[2] = cpu and object({ apiVersion = api, kind = "NodeMetrics", name = name, usage = usage }) or {}
    for index, used in ipairs({ ... }) do
      local pod_name = ("%s-%d"):format(name, index)
      local half = used and { name = "half", usage = { cpu = tostring(used / 2), memory = "256Mi" } }
      local sample = { apiVersion = api, kind = "PodMetrics", namespace = "default", name = pod_name }
      sample.containers = { half, half }
      table.insert(cluster, { pod({ name = pod_name, node = name }), used and object(sample) or {} })
    end
    return cluster
  end

  local function by(resource, low, high)
    return { source = "metrics", thresholds = { [resource] = low }, target_thresholds = { [resource] = high } }
  end
  local with = by("cpu", 20, 50)

  it("moves pods by what their containers use, until the node is within its target", function()
    local result = relieve(with, using("a", 9, 2, 2, 2, 2), using("b", 0))
    assert.evicts_exactly(result, { "a-1", "a-2" })
    assert.moved(result, "a-2", { to = "b", reason = "a is at 70% of its cpu" })
  end)

  it("adds each arrival to its destination", function()
    local result = relieve(with, using("a", 9, 2, 2, 2, 2), using("b", 2))
    assert.evicts_exactly(result, { "a-1" })
    assert.held(result, "a-2", { reason = "b would be at 60% of its cpu" })
  end)

  it("measures memory", function()
    local heavy =
      object({ apiVersion = api, kind = "NodeMetrics", name = "a", usage = { cpu = "1", memory = "6Gi" } })
    assert.evicts_exactly(
      relieve(by("memory", 20, 50), using("a", false, 1, 1, 1), heavy, using("b", 0)),
      { "a-1", "a-2" }
    )
  end)

  it("leaves a pod without a sample, even where pods are only counted", function()
    assert.evicts_exactly(relieve(with, using("a", 6, false, 1), using("b", 0)), { "a-2" })
    assert.evicts_exactly(relieve(by("pods", 0, 10), using("a", 6, false, 1), using("b", 0)), { "a-2" })
  end)

  it("leaves out a node without a sample, says so, and goes on", function()
    local result = relieve(with, using("a", 6, 2), using("b", false), using("c", 1))
    assert.moved(result, "a-1", { to = "c" })
    assert.equal(1, #result.prints)
    assert.evicts_exactly(relieve(with, using("a", 6, 2), using("b", false)), {})
  end)

  local function after_eviction(fit)
    local first = { use = "first.lua", fit = fit }
    local files = { ["first.lua"] = 'return { evict = function(pod) return pod.name == "a-1" end }' }
    local policy = { rules = { first, { use = "low-node-utilization", with = with } }, steer = true }
    policy.disable = { "lone-replica" }
    return plan({ policy = policy, files = files, cluster = { using("a", 9, 2, 2, 2, 2), using("b", 0) } })
  end

  for _, fit in ipairs({ "other", "none", "any" }) do
    it(("counts what an earlier entry evicts with fit: %s"):format(fit), function()
      assert.evicts_exactly(after_eviction(fit), { "a-1", "a-2" })
    end)
  end
end)

describe("low-node-utilization by Prometheus", function()
  local function by_query(more)
    local with = { source = "prometheus", query = "load", thresholds = { metric = 20 } }
    with.target_thresholds = { metric = 55 }
    for key, value in pairs(more or {}) do
      with[key] = value
    end
    return with
  end

  local function at(nodes, more)
    local cluster = { busy("a", 0, 0, 0), busy("b"), busy("c"), samples({ query = "load", nodes = nodes }) }
    return relieve(by_query(more), cluster)
  end

  it("takes one pod from an overloaded node, or pods_per_node", function()
    local nodes = { a = 0.9, b = 0.3, c = 0.2 }
    assert.evicts_exactly(at(nodes), { "a-1" })
    assert.moved(at(nodes), "a-1", { to = "c", reason = "a is at 90% by its metric, above 55%" })
    assert.evicts_exactly(at(nodes, { pods_per_node = 2 }), { "a-1", "a-2" })
  end)

  for _, case in ipairs({
    { "0.55 as not above 55%", { a = 0.55, b = 0 }, 0 },
    { "0.551 as above it, unrounded", { a = 0.551, b = 0 }, 1 },
    { "0.201 as above 20%", { a = 0.9, b = 0.201 }, 0 },
    { "an overshoot as a full node", { a = 1.1, b = 0 }, 1 },
    { "a larger value as unknown", { a = 1.11, b = 0 }, 0 },
    { "a negative value as unknown", { a = 0.9, b = -0.1 }, 0 },
    { "a missing node as unknown", { a = 0.9 }, 0 },
    { "past an instance that is no node", { a = 0.9, b = 0, stranger = 0.5 }, 1 },
    { "an empty answer as nothing to do", {}, 0 },
  }) do
    it("reads " .. case[1], function()
      assert.equal(case[3], #at(case[2]).evictions)
    end)
  end

  it("takes the mean of the nodes that have a sample", function()
    local more = { deviation = true, thresholds = { metric = 0 }, target_thresholds = { metric = 10 } }
    assert.evicts_exactly(at({ a = 0.7, b = 0.5 }, more), {})
    assert.moved(at({ a = 0.72, b = 0.5 }, more), "a-1", { to = "b", reason = "above 71%" })
  end)

  it("fails if no sample is of any use, or the query failed", function()
    assert.raised(at({ ["10.0.0.1:9100"] = 0.9 }), { message = "has a node's name as its instance" })
    assert.raised(at({ a = 90, b = 10 }), { message = "a value from 0 to 1" })
    local result =
      relieve(by_query(), busy("a", 9), busy("b"), samples({ query = "load", error = "timed out" }))
    assert.raised(result, { message = "timed out" })
    assert.evicts_exactly(result, {})
  end)

  local cpu, gpu = { cpu = 20 }, { ["nvidia.com/gpu"] = 20 }
  for _, case in ipairs({
    { "a query without its source", by_query({ source = "requests" }), "need each other" },
    {
      "that source without a query",
      { source = "prometheus", thresholds = cpu, target_thresholds = cpu },
      "need each other",
    },
    {
      "a resource beside a query",
      by_query({ thresholds = cpu, target_thresholds = cpu }),
      "only metric, not cpu",
    },
    {
      "no thresholds beside a query",
      by_query({ thresholds = {}, target_thresholds = {} }),
      "thresholds is empty",
    },
    {
      "what metrics.k8s.io lacks",
      { source = "metrics", thresholds = gpu, target_thresholds = gpu },
      "not nvidia.com/gpu",
    },
    {
      "pods_per_node without a query",
      { thresholds = cpu, target_thresholds = cpu, pods_per_node = 2 },
      "limits: {per_node: N}",
    },
  }) do
    it("refuses " .. case[1], function()
      assert.refused(function()
        relieve(case[2], busy("a"))
      end, case[3])
    end)
  end
end)
