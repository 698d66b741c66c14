-- Three small nodes, with a pod of the given workload on each.
local function run(given, policy)
  local cluster = { workload({ name = "web", nodes = { "n1" }, template = { cpu = 1 } }) }
  for _, name in ipairs({ "n1", "n2", "n3" }) do
    table.insert(cluster, node({ name = name }))
  end
  given.nodes = given.nodes or { "n1", "n2", "n3" }
  table.insert(cluster, workload(given))
  policy = policy or {}
  policy.profiles = policy.profiles or { "consolidate" }
  return plan({ policy = policy, cluster = cluster })
end

local function dns(namespace, more)
  local given = more or {}
  given.name, given.namespace = "dns", namespace
  given.template = { cpu = "100m", spec = { priorityClassName = "system-cluster-critical" } }
  return given
end

local function holders(result)
  local found = {}
  for _, row in ipairs(result.staying) do
    for _, pin in ipairs(row.pins) do
      found[pin.by] = (found[pin.by] or 0) + 1
    end
  end
  return found
end

describe("the consolidate profile", function()
  it("surges CoreDNS off a node, although it runs on every one", function()
    local result = run(dns("kube-system"))
    assert.equal(1, #result.cordoned)
    assert.evicted(result, "dns-" .. result.cordoned[1]:sub(2), { method = "surge" })
  end)

  local recreate = { strategy = { type = "Recreate" } }
  for _, case in ipairs({
    {
      "a Deployment of kube-system that cannot surge",
      dns("kube-system", { spec = recreate }),
      "kube-system",
    },
    { "a StatefulSet of kube-system", dns("kube-system", { kind = "StatefulSet" }), "kube-system" },
    { "a Deployment of openshift", { name = "console", namespace = "openshift" }, "openshift-namespaces" },
    {
      "a Deployment of openshift-dns",
      { name = "dns", namespace = "openshift-dns" },
      "openshift-namespaces",
    },
    { "a critical Deployment of another namespace", dns("calico-system"), "critical-elsewhere" },
  }) do
    it("leaves the nodes of " .. case[1], function()
      local result = run(case[2])
      assert.evicts_exactly(result, {})
      assert.equal({}, result.cordoned)
      assert.equal({ [case[3]] = 3 }, holders(result))
    end)
  end

  it("keeps a namespace that the policy adds to system-namespaces", function()
    local override = { ["system-namespaces"] = { with = { namespaces = { "kube-system", "vault" } } } }
    assert.equal(1, #run({ name = "vault", namespace = "vault" }).cordoned)
    local result = run({ name = "vault", namespace = "vault" }, { override = override })
    assert.equal({ ["system-namespaces"] = 3 }, holders(result))
  end)

  it("lifts no guard for the policy's other entries", function()
    local old = { use = "pod-lifetime", with = { max_age = "1m" }, method = "surge" }
    local result = run(dns("kube-system"), { rules = { old } })
    local staying = result.cordoned[1] == "n1" and "dns-2" or "dns-1"
    assert.held(result, staying, { rule = "pod-lifetime", by = "system-namespaces" })
  end)

  it("empties a node of a hundred pods in one run", function()
    local cluster = { node({ name = "big", cpu = 16 }), node({ name = "small", cpu = 1 }) }
    table.insert(cluster, pod({ name = "anchor", node = "small", owner = false }))
    for index = 1, 100 do
      table.insert(cluster, workload({ name = "app" .. index, nodes = { "big" }, template = { cpu = "1m" } }))
    end
    local result = plan({ policy = { profiles = { "consolidate" } }, cluster = cluster })
    assert.equal({ "big" }, result.cordoned)
    assert.layout(result, { small = 101 })
  end)
end)

it("the profile consolidate steers, unless the policy says otherwise", function()
  local function freed(steer)
    local policy = { profiles = { "consolidate" }, steer = steer }
    return #plan({ policy = policy, snapshot = "../../contrib/demo/off-season.yaml" }).cordoned
  end
  assert.equal({ 4, 3 }, { freed(nil), freed(false) })
end)

it(
  "a run of the profile consolidate frees what its plan shows, though one pod has a single place to go",
  function()
    local result = simulate({
      policy = { profiles = { "consolidate" } },
      snapshot = "../../contrib/demo/off-season.yaml",
      period = "2h",
    })
    assert.equal({ 8, 4, 0 }, { #result.evictions, #result.happenings, #result.setbacks })
    assert.stays_ready(result, "api", 3)
    assert.settles(result, 1)
  end
)
