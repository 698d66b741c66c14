local zone, hostname = "topology.kubernetes.io/zone", "kubernetes.io/hostname"

local function renew(cluster, entry, more)
  local policy = { method = "surge", rules = { entry or {} } }
  policy.rules[1].use, policy.rules[1].with = "pod-lifetime", { max_age = "30m" }
  for key, value in pairs(more or {}) do
    policy[key] = value
  end
  return plan({ policy = policy, cluster = cluster })
end

local function web(replicas, fields)
  fields = fields or {}
  fields.name, fields.replicas = "web", replicas
  return workload(fields)
end

local function surging_by(most)
  return { strategy = { rollingUpdate = { maxSurge = most } } }
end

local function sizes(result)
  local counts = {}
  for _, eviction in ipairs(result.evictions) do
    counts[eviction.wave] = (counts[eviction.wave] or 0) + 1
  end
  return counts
end

local function quota(hard, used, scopes)
  return object({
    apiVersion = "v1",
    kind = "ResourceQuota",
    name = "team",
    namespace = "default",
    spec = { hard = hard, scopes = scopes },
    status = { hard = hard, used = used },
  })
end

local function claim(mode)
  return {
    object({
      apiVersion = "v1",
      kind = "PersistentVolumeClaim",
      name = "data",
      namespace = "default",
      spec = { accessModes = { mode } },
      status = { phase = "Bound" },
    }),
  }
end

local function apart(key)
  local term = { topologyKey = key, labelSelector = { matchLabels = { app = "web" } } }
  return { affinity = { podAntiAffinity = { requiredDuringSchedulingIgnoredDuringExecution = { term } } } }
end

local function spread(keys)
  local constraint = {
    maxSkew = 1,
    topologyKey = zone,
    whenUnsatisfiable = "DoNotSchedule",
    labelSelector = { matchLabels = { app = "web" } },
    matchLabelKeys = keys,
  }
  return { topologySpreadConstraints = { constraint } }
end

local function held(fields)
  fields.name, fields.owner = "web-held", "Deployment/web"
  fields.labels = { app = "web", ["ebbtide/held"] = "true" }
  return pod(fields)
end

local function other_set(replicas)
  return object({
    apiVersion = "apps/v1",
    kind = "ReplicaSet",
    name = "web-other",
    namespace = "default",
    owner = "Deployment/web",
    spec = { replicas = replicas },
  })
end

local with_port = { containers = { { ports = { { containerPort = 80, hostPort = 80 } } } } }

describe("method: surge", function()
  it("moves a lone replica that its budget would keep", function()
    local cluster = { web(1), budget({ name = "web", selector = "app=web", min_available = 1 }) }
    assert.evicted(renew(cluster), "web-1", { method = "surge" })
    assert.held(renew(cluster, { method = "evict" }), "web-1", { by = "disruption-budget" })
  end)

  it("can be one entry's", function()
    assert.evicted(
      renew({ web(1) }, { method = "surge" }, { method = "evict" }),
      "web-1",
      { method = "surge" }
    )
  end)

  it("does not pass a budget that is short already", function()
    local cluster = { web(1), budget({ name = "web", selector = "app=web", min_available = 2 }) }
    assert.held(renew(cluster), "web-1", { by = "disruption-budget" })
  end)

  it("takes no place in pacing, and just evicts an unready pod", function()
    local result = renew({ web(2, { pods = { {}, { ready = false } } }) })
    assert.evicted(result, "web-1", { method = "surge", wave = 1 })
    assert.evicted(result, "web-2", { method = "evict", wave = 1 })
  end)

  for _, case in ipairs({
    { "a quarter, rounded up", nil, { 2, 2, 1 } },
    { "a count", surging_by(3), { 3, 2 } },
    { "a percentage", surging_by("100%"), { 5 } },
    { "a small percentage", surging_by("1%"), { 1, 1, 1, 1, 1 } },
  }) do
    it("keeps to a maxSurge of " .. case[1], function()
      assert.equal(case[3], sizes(renew({ web(5, { spec = case[2] }) })))
    end)
  end

  it("leaves the pods of pacing.last until the end", function()
    local cluster = { web(3, { spec = surging_by(3), pods = { { labels = { role = "leader" } }, {}, {} } }) }
    local result = renew(cluster, nil, { pacing = { last = "role=leader" } })
    assert.waves(result, { { "web-2", "web-3" }, { "web-1" } })
  end)

  it("waits while the Deployment has a pod too many", function()
    local result = renew({ web(1, { pods = { {}, {} } }) })
    assert.held(
      result,
      "web-1",
      { by = "pacing", reason = "has 1 above its replicas already, and may have 1" }
    )
  end)

  it("waits for room that an earlier move's old pod holds", function()
    local function app(name)
      return workload({ name = name, template = { cpu = "1200m" } })
    end
    local result = renew({ app("a"), app("b") })
    assert.evicted(result, "a-1", { method = "surge" })
    assert.held(result, "b-1", { by = "pacing", reason = "it waits its turn" })
  end)

  it("sends as many at once as a quota has room for", function()
    local cluster = {
      web(3, { spec = surging_by(3), template = { cpu = "500m" } }),
      quota({ ["requests.cpu"] = "2600m" }, { ["requests.cpu"] = "1500m" }),
    }
    assert.equal({ 2, 1 }, sizes(renew(cluster)))
  end)

  for name, cluster in pairs({
    ["an old ReplicaSet that wants no pods"] = { web(1), other_set(0) },
    ["a shared claim"] = { web(1, { template = { claims = { "data" } } }), claim("ReadWriteMany") },
    ["a full quota of another scope"] = { web(1), quota({ pods = "1" }, { pods = "1" }, { "Terminating" }) },
    ["a host port and a second node"] = { web(1, { template = { spec = with_port } }), node({ name = "n2" }) },
  }) do
    it("surges with " .. name, function()
      assert.evicted(renew(cluster), "web-1", { method = "surge" })
    end)
  end
end)

describe("a pod that cannot surge", function()
  for _, case in ipairs({
    { "it belongs to no Deployment", { kind = "StatefulSet" } },
    { "Deployment web has the strategy Recreate", { spec = { strategy = { type = "Recreate" } } } },
    { "Deployment web has a maxSurge of 0", { spec = surging_by("0%") } },
    { "Deployment web is paused", { spec = { paused = true } } },
    { "Deployment web is rolling out", {}, other_set(1) },
    { "its claim data is ReadWriteOnce", { template = { claims = { "data" } } }, claim("ReadWriteOnce") },
    { "the quota team has no room for a second pod (pods)", {}, quota({ pods = "2" }, { pods = "2" }) },
    { "no node would take its replacement while it runs", { template = { cpu = "3" } } },
    { "no node would take its replacement while it runs", { template = { spec = with_port } } },
    { "no node would take its replacement while it runs", { template = { spec = apart(hostname) } } },
  }) do
    it("stays if it is alone, and else is evicted first: " .. case[1], function()
      local function with(nodes)
        case[2].nodes = nodes
        return renew({ web(#nodes, case[2]), case[3] })
      end
      assert.held(with({ "n1" }), "web-1", { by = "lone-replica", reason = "it cannot surge: " .. case[1] })
      local result = with({ "n1", "n2" })
      assert.evicted(result, "web-1", { method = "evict" })
      assert(result.evictions[1].cannot_surge:find(case[1], 1, true))
    end)
  end

  it("goes even if it is alone, where lone-replica is disabled", function()
    local result = renew({ web(1, { kind = "StatefulSet" }) }, { disable = { "lone-replica" } })
    assert.evicted(result, "web-1", { method = "evict" })
  end)
end)

describe("a surge with fit: none", function()
  local function drained(fields, more)
    return renew(
      { node({ name = "node-1", zone = "a", cordoned = true }), web(1, fields), more },
      { fit = "none" }
    )
  end

  it("leaves it to a Pending replacement to call up a node", function()
    assert.evicted(drained(), "web-1", { method = "surge" })
    assert.evicted(drained({ template = { spec = apart(hostname) } }), "web-1", { method = "surge" })
    local full = renew({ web(1, { template = { cpu = "3" } }) }, { fit = "none" })
    assert.evicted(full, "web-1", { method = "surge" })
  end)

  it("is barred by an old pod that keeps its replacement out of the only zone", function()
    assert.held(drained({ template = { spec = apart(zone) } }), "web-1", { by = "lone-replica" })
    local result = drained({ template = { spec = apart(zone) } }, node({ name = "n2", zone = "b" }))
    assert.evicted(result, "web-1", { method = "surge" })
  end)

  it("is barred by the old pod's host port, on a node that is otherwise fine", function()
    local result = renew({ web(1, { template = { spec = with_port } }) }, { fit = "none" })
    assert.held(result, "web-1", { by = "lone-replica" })
  end)
end)

describe("a surge under a hard spread", function()
  local function zones(nodes, keys)
    local labels = { ["pod-template-hash"] = "abc" }
    return {
      node({ name = "a", zone = "a" }),
      node({ name = "b", zone = "b" }),
      node({ name = "c", zone = "c" }),
      web(#nodes, { nodes = nodes, template = { labels = labels, spec = spread(keys) } }),
    }
  end

  it("is not made if the old pod's count would let the replacement into another zone", function()
    local result = renew(zones({ "a", "b", "c" }))
    assert.evicted(result, "web-1", { method = "evict" })
    assert(result.evictions[1].cannot_surge:find("add pod-template-hash", 1, true))
  end)

  it("is made if the constraint goes by pod-template-hash", function()
    assert.evicted(renew(zones({ "a", "b", "c" }, { "pod-template-hash" })), "web-1", { method = "surge" })
  end)

  it("is made if every zone that the scheduler allows is right", function()
    assert.evicted(renew(zones({ "a" })), "web-1", { method = "surge" })
  end)

  it("repairs the spread one pod at a time", function()
    local policy = { method = "surge", rules = { { use = "topology-spread" } } }
    local result = plan({ policy = policy, cluster = zones({ "a", "a", "a", "b", "b", "b" }) })
    assert.layout(result, { a = 2, b = 2, c = 2 })
    assert.equal({ 1, 1 }, sizes(result))
    assert.equal({ "surge", "surge" }, { result.evictions[1].method, result.evictions[2].method })
  end)
end)

describe("a held pod", function()
  local starting = { ready = false, age = "1m" }

  it("is no candidate, and uses up maxSurge", function()
    local result = renew({ web(2, { pods = { {}, starting } }), held({}) })
    assert.held(result, "web-held", { by = "run", reason = "it is held" })
    assert.held(result, "web-1", { by = "pacing", reason = "it waits its turn" })
  end)

  it("keeps its group whole", function()
    local cluster = { web(3, { pods = { {}, {}, starting } }), held({}) }
    assert.evicted(renew(cluster, { method = "evict" }), "web-1", { wave = 1 })
    assert.held(renew({ cluster[1] }, { method = "evict" }), "web-1", { by = "pacing" })
  end)

  it("is not counted beside its replacement by a balance rule", function()
    local cluster = { web(3, { nodes = { "n1", "n1", "n2" } }), held({ node = "n1" }) }
    local result = plan({ rule = "even-spread", steer = true, cluster = cluster })
    assert.equal({ 0, 0 }, { #result.evictions, #result.held })
  end)

  it("counts in the scheduler's spread just as a live pod does", function()
    local function fits_in_a(counts, with_holds)
      local cluster = {
        node({ name = "a", zone = "a" }),
        node({ name = "b", zone = "b", cordoned = true }),
        node({ name = "c", zone = "c", cordoned = true }),
        pod({ name = "kin", node = "c", labels = { app = "web" }, spec = spread() }),
      }
      for index, name in ipairs({ "a", "a", "b", "b", "c", "c" }) do
        for copy = 1, counts[index] do
          local labels = { app = "web", ["ebbtide/held"] = with_holds and index % 2 == 0 and "true" or nil }
          table.insert(
            cluster,
            pod({ name = name .. index .. copy, node = name, labels = labels, age = "1m" })
          )
        end
      end
      return #renew(cluster, { method = "evict" }).evictions == 1
    end
    local outcomes = {}
    for number = 0, 728, 5 do
      local counts = {}
      for index = 1, 6 do
        counts[index] = math.floor(number / 3 ^ (index - 1)) % 3
      end
      local expected = fits_in_a(counts, false)
      assert.equal({ counts, expected }, { counts, fits_in_a(counts, true) })
      outcomes[expected] = true
    end
    assert(outcomes[true] and outcomes[false])
  end)
end)

describe("lifted_by_surge", function()
  it("lifts a guard for the pods that surge, and no others", function()
    local result = renew({
      workload({ name = "dns", namespace = "kube-system", replicas = 2 }),
      workload({ name = "db", namespace = "kube-system", replicas = 2, kind = "StatefulSet" }),
    }, nil, { override = { ["system-namespaces"] = { lifted_by_surge = true } } })
    assert.evicts_exactly(result, { "dns-1", "dns-2" })
    assert.held(result, "db-1", { by = "system-namespaces", reason = "it cannot surge" })
  end)
end)
