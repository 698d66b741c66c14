local cluster = {
  node({
    name = "n1",
    cpu = "8",
    taints = { { key = "gpu", effect = "NoSchedule" } },
    labels = { pool = "a" },
  }),
  node({ name = "n2", ready = false, cordoned = true }),
  namespace({ name = "default", labels = { team = "shop" } }),
  workload({
    name = "web",
    replicas = 3,
    template = { node = "n1", cpu = "250m" },
    pods = { {}, { ready = false } },
  }),
  pod({ name = "done", node = "n1", phase = "Succeeded", cpu = "4", owner = false }),
  pod({ name = "waiting", node = false, phase = "Pending" }),
  pod({
    name = "it",
    node = "n1",
    age = "3h",
    restarts = 4,
    priority = 7,
    owner = "StatefulSet/db",
    labels = { b = "2", a = "1" },
    spec = {
      overhead = { memory = "1Mi" },
      containers = { { resources = { requests = { cpu = "1", memory = "1Gi", ["example.com/gpu"] = 1 } } } },
      initContainers = {
        { name = "side", restartPolicy = "Always", resources = { requests = { cpu = "500m" } } },
        { name = "init", resources = { requests = { cpu = "2", memory = "1Mi" } } },
      },
    },
  }),
  object({ apiVersion = "v1", kind = "ConfigMap", name = "c", namespace = "default", data = { k = "v" } }),
  object({ apiVersion = "v1", kind = "ConfigMap", name = "c", namespace = "other", data = { k = "w" } }),
}

local function evaluate(expression)
  local text = [[
    local function keys(map) local all = {} for key in pairs(map) do all[#all + 1] = key end return table.concat(all, " ") end
    return { needs = { "v1/ConfigMap", { kind = "example.com/v1/Thing", optional = true } },
      params = { limit = { type = "quantity", default = "1Ki" }, unset = { type = "string", optional = true } },
      evict = function(pod, params, cluster)
        local web = cluster:get("v1/Pod", "web-1", "default")
        return pod.name == "it" and tostring(%s)
      end }]]
  return plan({ rule = "mine.lua", files = { ["mine.lua"] = text:format(expression) }, cluster = cluster })
end

describe("a rule reads", function()
  for expression, expected in pairs({
    ["pod"] = "default/it",
    ["pod.age"] = "10800",
    ["pod.restarts + pod.priority"] = "11",
    ["pod.phase .. pod.qos"] = "RunningBurstable",
    ["pod.ready and not pod.finished and not pod.terminating"] = "true",
    ["keys(pod.labels)"] = "a b",
    ["#pod.annotations"] = "0",
    ["next(pod.annotations)"] = "nil",
    ["pod.labels"] = '{"a":"1","b":"2"}',
    ["pod.spec.hostNetwork"] = "nil",
    ["pod.spec.initContainers[2].name .. #pod.spec.initContainers"] = "init2",
    ["pod.spec.initContainers[0] or pod.spec.initContainers[3]"] = "nil",
    ["pod.requests.cpu"] = "2.5",
    ["pod.requests.memory"] = tostring(1025 * 1024 * 1024),
    ["pod.requests['example.com/gpu'] .. pod.requests['example.com/other']"] = "10",
    ["keys(pod.requests)"] = "cpu example.com/gpu memory pods",
    ["pod.owner.kind .. pod.owner.name"] = "StatefulSetdb",
    ["pod.workload"] = "StatefulSet default/db",
    ["pod.workload.replicas"] = "nil",
    ["web.owner.kind .. web.workload.kind"] = "ReplicaSetDeployment",
    ["web.workload.replicas .. #web.workload.pods .. web.workload.ready_replicas"] = "321",
    ["web.node == pod.node and ({ [web.node] = 'same' })[cluster.nodes[1]]"] = "same",
    ["pod.node.requested.cpu"] = "3",
    ["pod.node.allocatable.cpu .. #pod.node.pods .. pod.node.requested.pods"] = "843",
    ["pod.node.taints[1].key .. #cluster.nodes[2].taints"] = "gpu0",
    ["cluster.nodes[2].cordoned and not cluster.nodes[2].ready"] = "true",
    ["cluster:get('v1/Pod', 'waiting', 'default').node"] = "nil",
    ["cluster.pods[1].owner or cluster.pods[1].workload"] = "nil",
    ["cluster.namespaces[pod.namespace].labels.team"] = "shop",
    ["cluster.namespaces.absent"] = "nil",
    ["ebbtide.format_time(cluster.now)"] = "2026-01-15T12:00:00Z",
    ["cluster:get('v1/ConfigMap', 'c', 'other').data.k"] = "w",
    ["cluster:get('v1/ConfigMap', 'c', 'other').usage"] = "nil",
    ["cluster:get('v1/ConfigMap', 'absent', 'other')"] = "nil",
    ["#cluster:list('v1/ConfigMap') .. #cluster:list('v1/ConfigMap', 'other') .. #cluster:list('v1/ConfigMap', 'z')"] = "210",
    ["#cluster:list('v1/Pod', 'default') .. #cluster:list('v1/Pod', 'other')"] = "50",
    ["cluster:has('v1/ConfigMap') and not cluster:has('example.com/v1/Thing')"] = "true",
    ["params.limit .. tostring(params.unset)"] = "1024nil",
    ["ebbtide.glob('clusters-*', 'clusters-a') and not ebbtide.glob({ 'a', 'clusters-*' }, 'clusters')"] = "true",
    ["ebbtide.matches('a=1,c!=3', pod.labels) and ebbtide.matches({ matchLabels = { x = 'y' } }, { x = 'y' })"] = "true",
    ["ebbtide.matches(web.workload.spec.selector, web.labels)"] = "true",
    ["ebbtide.matches(web.workload.spec.selector, pod.labels) or ebbtide.matches(nil, pod.labels)"] = "false",
    ["ebbtide.duration('1h30m') .. ebbtide.format_duration(273600)"] = "54003d4h",
    ["ebbtide.quantity('500m') .. ' ' .. ebbtide.quantity('1Ki')"] = "0.5 1024",
    ["ebbtide.time('1970-01-01T01:00:01+01:00')"] = "1",
    ["ebbtide.starts_with('a-b', 'a-') and ebbtide.ends_with('a.b', '.b') and not ebbtide.contains('ab', '.')"] = "true",
    ["('%.6f'):format(ebbtide.hash(''))"] = "0.934675",
  }) do
    it(expression, function()
      assert.equal(expected, (evaluate(expression).evictions[1] or {}).reason)
    end)
  end
end)

describe("a rule is told what is wrong with", function()
  for expression, message in pairs({
    ["pod.lables"] = 'mine.lua:6: a pod has no field "lables"; did you mean "labels"?',
    ["pod.node.cordon"] = 'did you mean "cordoned"?',
    ["pod.owner.nmae"] = 'did you mean "name"?',
    ["web.workload.replica"] = 'did you mean "replicas"?',
    ["cluster.node"] = 'did you mean "nodes"?',
    ["cluster.namespaces.default.label"] = 'did you mean "labels"?',
    ["pod.requests.memroy"] = 'did you mean "memory"?',
    ["params.limt"] = 'did you mean "limit"?',
    ["ebbtide.globs"] = 'did you mean "glob"?',
    ["cluster:list('v1/Secret')"] = 'add needs = { "v1/Secret" }',
    ["cluster.list('v1/Pod')"] = "with a colon",
    ["cluster:get('v1/ConfigMap', 'c')"] = "lives in a namespace",
    ["ebbtide.duration('10')"] = "unit",
    ["ebbtide.matches('a=1', pod)"] = "such as pod.labels",
    ["ebbtide.matches({ app = 'web' }, pod.labels)"] = "matchLabels",
  }) do
    it(expression, function()
      assert.raised(evaluate(expression), { message = message })
    end)
  end
end)

it("an amount prints as its numbers", function()
  local rule =
    "return { evict = function(pod) return pod.spec.containers[1].image .. tostring(pod.requests) end }"
  local pods = { pod({ name = "a", image = "db:2", cpu = "500m" }) }
  local result = plan({ rule = "r.lua", files = { ["r.lua"] = rule }, cluster = pods })
  assert.evicted(result, "a", { reason = 'db:2{"cpu":0.5,"memory":0,"pods":1}' })
end)

describe("a node that", function()
  local rule = [[return { evict = function(pod)
    return ("ready %s, alive %s"):format(pod.node.ready, pod.node.alive)
  end }]]
  for _, case in ipairs({
    { "is Ready", { { type = "Ready", status = "True" } }, "ready true, alive true" },
    { "is not Ready", { { type = "Ready", status = "False" } }, "ready false, alive false" },
    { "has stopped reporting", { { type = "Ready", status = "Unknown" } }, "ready false, alive false" },
    { "states no condition", nil, "ready false, alive true" },
  }) do
    it(case[1] .. " reads as " .. case[3], function()
      local written =
        object({ apiVersion = "v1", kind = "Node", name = "n1", status = { conditions = case[2] } })
      local result = plan({
        rule = "mine.lua",
        files = { ["mine.lua"] = rule },
        cluster = { written, node({ name = "n2" }), pod({ name = "it", node = "n1" }) },
      })
      assert.evicted(result, "it", { reason = case[3] })
    end)
  end
end)
