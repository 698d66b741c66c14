local function busy(name, ...)
  local cluster = { node({ name = name, cpu = "10" }) }
  for index, cpu in ipairs({ ... }) do
    cluster[#cluster + 1] = pod({ name = ("%s-%d"):format(name, index), node = name, cpu = cpu })
  end
  return cluster
end

local function waiting(cpu, name, fields)
  fields = fields or {}
  fields.name, fields.node, fields.cpu, fields.owner = name or "waiting", false, cpu, "ReplicaSet/waiting"
  return pod(fields)
end

local function unblock(...)
  return plan({ rule = "unblock-pending", steer = true, cluster = { ... } })
end

describe("unblock-pending", function()
  it("moves one pod rather than two", function()
    local result = unblock(busy("a", 1, 1, 4), busy("b", 3, 3), waiting(6))
    assert.equal(1, #result.evictions)
    assert.moved(result, "a-3", { to = "b", reason = "default/waiting is Pending, and a would then take it" })
  end)

  it("moves several where one will not do, up to a limit", function()
    local cluster = { busy("a", "100m", 2, 2, 2), busy("b", 6), waiting(7) }
    assert.evicts_exactly(unblock(cluster), { "a-2", "a-3" })
    assert.evicts_exactly(plan({ rule = "unblock-pending", with = { max_moves = 1 }, cluster = cluster }), {})
  end)

  it("moves nothing for a pod that fits, or that no move would help", function()
    assert.evicts_exactly(unblock(busy("a", 4), busy("b", 4), waiting(6)), {})
    assert.evicts_exactly(unblock(busy("a", 4), busy("b", 4), waiting(11), waiting(11, "twin")), {})
  end)

  it("gives up on all replicas at once, but searches for each pod of a StatefulSet", function()
    local function two_of(owner)
      local hopeless = pod({ name = "db-0", owner = owner, node = false, cpu = 11 })
      local helpable = pod({ name = "db-1", owner = owner, node = false, cpu = 7 })
      return unblock(busy("a", 4), busy("b", 5), hopeless, helpable)
    end
    assert.evicts_exactly(two_of("ReplicaSet/db"), {})
    assert.moved(two_of("StatefulSet/db"), "a-1", { reason = "default/db-1 is Pending" })
  end)

  it("moves no pod that would be left Pending itself", function()
    local result = unblock(busy("a", 6), busy("b", 6), waiting(6))
    assert.evicts_exactly(result, {})
    assert.held(result, "a-1", { by = "fit" })
  end)

  it("gives one place to one pod", function()
    assert.evicts_exactly(unblock(busy("a", 3), busy("b", 5), waiting(7), waiting(6, "waiting-too")), {})
    assert.evicts_exactly(unblock(busy("a", 4), busy("b", 4), waiting(7), waiting(7, "twin")), { "a-1" })
  end)

  it("waits for a pod that is terminating, and for the scheduler's preemption", function()
    local leaving = pod({ name = "leaving", node = "a", cpu = 2, terminating = true })
    assert.evicts_exactly(unblock(busy("a", 2), leaving, busy("b", 5), waiting(7)), {})
    local nominated = waiting(7, nil, { status = { nominatedNodeName = "a" } })
    assert.evicts_exactly(unblock(busy("a", 4), busy("b", 4), nominated), {})
  end)

  it("moves no second pod for the room of one that is terminating", function()
    local leaving = pod({ name = "leaving", node = "a", cpu = 2, terminating = true })
    assert.evicts_exactly(unblock(busy("a", 2, 2), leaving, busy("b", 6), waiting(8)), {})
    assert.evicts_exactly(unblock(busy("a", 2, 2), busy("b", 6), waiting(8)), { "a-1" })
    assert.evicts_exactly(unblock(busy("a", 1, 4), leaving, busy("b", 6), waiting(7)), { "a-2" })
  end)

  it("moves a pod that stands in the way from elsewhere in the zone", function()
    local term =
      { labelSelector = { matchLabels = { app = "x" } }, topologyKey = "topology.kubernetes.io/zone" }
    local shuns = { podAntiAffinity = { requiredDuringSchedulingIgnoredDuringExecution = { term } } }
    local result = unblock(
      node({ name = "big", zone = "a", cpu = "16" }),
      node({ name = "small", zone = "a" }),
      node({ name = "far", zone = "b" }),
      pod({ name = "x", node = "small", labels = { app = "x" } }),
      waiting(8, nil, { spec = { affinity = shuns } })
    )
    assert.moved(result, "x", { to = "far" })
  end)

  it("reports the guard that keeps the pod in the way", function()
    local cluster = { busy("a", 4), busy("b", 4), waiting(7) }
    assert.held(
      plan({ policy = { rules = { { use = "unblock-pending" } } }, cluster = cluster }),
      "a-1",
      { by = "lone-replica" }
    )
  end)

  it("places a large pod before a small one takes its room", function()
    local result = unblock(busy("a", 5), busy("b", 6), busy("c", 3, 2, 5), waiting(8))
    assert.order(result, { "c-3", "c-1" })
  end)

  it("says when it finds no way", function()
    local result = unblock(busy("a", 6), busy("b", 6), waiting(8))
    assert(ebbtide.contains(result.prints[1].text, "default/waiting stays Pending"))
  end)
end)
