local to_wanted = [[return { balance = function(_, _, plan)
  local to = {}
  for _, node in ipairs(plan.nodes) do
    if node.labels.wanted then table.insert(to, node) end
  end
  for _, pod in ipairs(plan.pods) do
    if pod.labels.app == "web" then plan:move(pod, { to = to }) end
  end
end }]]

---The wanted nodes are the fullest, so the scheduler likes them least.
local function move(steer, size, fields)
  local cluster = {
    node({ name = "fuller", labels = { wanted = "yes" } }),
    node({ name = "roomier", labels = { wanted = "yes" } }),
    pod({ name = "large", node = "fuller", cpu = "3" }),
    pod({ name = "small", node = "roomier", cpu = "2" }),
  }
  for index = 1, size do
    table.insert(cluster, node({ name = "n" .. index }))
  end
  fields = fields or {}
  fields.name, fields.nodes, fields.template =
    "web", fields.nodes or { "n1" }, fields.template or { cpu = "500m" }
  table.insert(cluster, workload(fields))
  return plan({ rule = "mine.lua", files = { ["mine.lua"] = to_wanted }, steer = steer, cluster = cluster })
end

describe("steer: exact", function()
  it("sends a pod to the scheduler's best helpful node, at any size", function()
    assert.moved(move("exact", 2), "web-1", { to = "roomier", steered = true })
    assert.moved(move("exact", 300), "web-1", { to = "roomier", steered = true })
  end)

  it("reserves each destination", function()
    local result = move("exact", 3, { nodes = { "n1", "n2", "n3" }, template = { cpu = "1" } })
    assert.layout(result, { roomier = 3, fuller = 2 })
  end)

  it("is offered beside taints, and where they cannot do it", function()
    assert.held(move(false, 2), "web-1", { by = "landing", reason = "set steer: true, or steer: exact" })
    assert.held(move(true, 300), "web-1", { by = "landing", reason = "steer: exact would put it there" })
  end)

  it("leaves alone what the webhook does", function()
    local result = move("exact", 2, { namespace = "kube-system" })
    assert.held(result, "web-1", { by = "landing", reason = "steer: exact leaves this pod alone" })
  end)

  it("counts a gated replacement where it is nominated", function()
    local function spread(status)
      local gated = {
        node = false,
        spec = { schedulingGates = { { name = "ebbtide/steering" } } },
        status = status,
      }
      local web = workload({ name = "web", pods = { { node = "n1" }, { node = "n1" }, gated } })
      return plan({ rule = "even-spread", steer = "exact", cluster = { web, node({ name = "n2" }) } })
    end
    assert.evicts_exactly(spread({ nominatedNodeName = "n2" }), {})
    assert.equal(1, #spread({}).evictions)
  end)
end)
