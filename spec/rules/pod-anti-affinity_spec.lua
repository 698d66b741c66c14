local zone = "topology.kubernetes.io/zone"

-- A pod of the app `name`'s first letter, which shuns the listed apps.
local function shunning(name, apps, fields)
  local given = fields or {}
  given.name, given.node, given.labels = name, "n1", { app = name:sub(1, 1) }
  if apps then
    local selector = { matchExpressions = { { key = "app", operator = "In", values = apps } } }
    local term = { labelSelector = selector, topologyKey = "kubernetes.io/hostname" }
    given.spec = given.spec or {}
    given.spec.affinity = { podAntiAffinity = { requiredDuringSchedulingIgnoredDuringExecution = { term } } }
  end
  return pod(given)
end

local function part(pods, with, spare)
  for index = 1, spare or 3 do
    pods[#pods + 1] = node({ name = "spare" .. index })
  end
  return plan({ rule = "pod-anti-affinity", with = with, cluster = pods })
end

describe("pod-anti-affinity", function()
  it("leaves one of pods that all shun each other, the one of the highest priority", function()
    local result =
      part({ shunning("a1", { "a" }, { priority = 5 }), shunning("a2", { "a" }), shunning("a3", { "a" }) })
    assert.evicts_exactly(result, { "a2", "a3" })
    assert.moved(result, "a2", { reason = "forbids it beside default/a1" })
  end)

  it("moves the one pod that many object to", function()
    local function pods()
      return { shunning("a1", { "x" }), shunning("a2", { "x" }), shunning("x") }
    end
    assert.evicts_exactly(part(pods()), { "x" })
    assert.evicts_exactly(part(pods(), { only_declaring = true }), { "a1", "a2" })
  end)

  it("moves every second pod of a chain", function()
    local pods = {}
    for name, shunned in pairs({ a = "b", b = "c", c = "d", d = "e", e = "f", f = "g", g = "z" }) do
      pods[#pods + 1] = shunning(name, { shunned })
    end
    assert.evicts_exactly(part(pods), { "b", "d", "f" })
  end)

  it("moves the many if the one has nowhere to go", function()
    local pinned = { spec = { nodeSelector = { ["kubernetes.io/hostname"] = "n1" } } }
    local result = part({ shunning("a1", { "x" }), shunning("a2", { "x" }), shunning("x", nil, pinned) })
    assert.evicts_exactly(result, { "a1", "a2" })
  end)

  it("moves as many as have a place, and holds the rest", function()
    local result = part({ shunning("a1", { "a" }), shunning("a2", { "a" }), shunning("a3", { "a" }) }, {}, 1)
    assert.equal({ 1, "fit" }, { #result.evictions, result.held[1].by })
  end)

  it("stays within its budgets for 5,000 replicas that shun each other by zone, some by node too", function()
    local function spec_for(keys)
      local terms = {}
      for index, key in ipairs(keys) do
        terms[index] = { labelSelector = { matchLabels = { app = "a" } }, topologyKey = key }
      end
      return { affinity = { podAntiAffinity = { requiredDuringSchedulingIgnoredDuringExecution = terms } } }
    end
    local specs = { spec_for({ zone }), spec_for({ zone, "kubernetes.io/hostname" }) }
    local cluster = { node({ name = "spare", labels = { [zone] = "empty" } }) }
    for index = 1, 50 do
      table.insert(cluster, node({ name = "n" .. index, labels = { [zone] = "z" .. index % 3 } }))
    end
    for index = 1, 5000 do
      local home, spec = "n" .. index % 50 + 1, specs[index % 2 + 1]
      table.insert(cluster, pod({ name = "a" .. index, node = home, labels = { app = "a" }, spec = spec }))
    end
    local result = plan({ rule = "pod-anti-affinity", cluster = cluster })
    assert.equal({ 1, 4999 }, { #result.evictions, #result.held })
  end)
end)
