describe("cluster-priority", function()
  local function class(name, value)
    return object({ apiVersion = "scheduling.k8s.io/v1", kind = "PriorityClass", name = name, value = value })
  end

  local function judge(classes, fields, with)
    fields.name, fields.namespace = "app", fields.namespace or "clusters-a"
    return plan({ rule = "cluster-priority", with = with, cluster = { classes, pod(fields) } })
  end

  local etcd, api = class("hypershift-etcd", 100002000), class("hypershift-api-critical", 100001000)
  local all = { etcd, api, class("hypershift-control-plane", 100000000) }

  for _, name in ipairs({ "cluster-a", "clusters-a" }) do
    it("keeps pods in " .. name .. " from the lowest class on", function()
      local reason = "priority 100000000 is at or above hypershift-control-plane (100000000)"
      assert.held(judge(all, { namespace = name, priority = 100000000 }), "app", { reason = reason })
      assert.evicted(judge(all, { namespace = name, priority = 99999999 }), "app")
    end)
  end

  it("takes the lowest of the classes that exist", function()
    assert.held(judge({ etcd, api }, { priority = 100001000 }), "app", { reason = "hypershift-api-critical" })
    assert.evicted(judge({ etcd, api }, { priority = 100000999 }), "app")
  end)

  it("goes by a class's value, not its place in the list", function()
    local result = judge({ api, class("hypershift-etcd", 5) }, { priority = 5 })
    assert.held(result, "app", { reason = "hypershift-etcd (5)" })
  end)

  it("keeps a pod that names a class of which there is no object", function()
    local result = judge({}, { spec = { priorityClassName = "hypershift-etcd" } })
    assert.held(result, "app", { reason = "priority class hypershift-etcd" })
  end)

  it("keeps a pod that names a class in any namespace", function()
    for _, name in ipairs({ "hypershift-etcd", "hypershift-operator" }) do
      assert.held(
        judge(all, { namespace = "shop", spec = { priorityClassName = name } }),
        "app",
        { reason = name }
      )
    end
  end)

  it("can be confined to its namespaces", function()
    local fields = { namespace = "shop", spec = { priorityClassName = "hypershift-etcd" } }
    assert.evicted(judge(all, fields, { any_namespace = false }), "app")
  end)

  it("does not go by priority alone in other namespaces", function()
    assert.evicted(judge(all, { namespace = "shop", priority = 100002000 }), "app")
  end)

  it("takes other namespaces and classes", function()
    local with = { namespaces = { "guest-*" }, class_names = { "gold" } }
    local result = judge({ class("gold", 7) }, { namespace = "guest-a", priority = 7 }, with)
    assert.held(result, "app", { reason = "gold (7)" })
  end)
end)
