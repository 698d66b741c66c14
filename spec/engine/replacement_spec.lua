-- What a replacement is made of, and what would keep it from starting.
local host, required = "kubernetes.io/hostname", "requiredDuringSchedulingIgnoredDuringExecution"
local cordoned, spare = node({ name = "n1", cordoned = true }), node({ name = "n2" })

local function renew(cluster, fit, steer)
  local entry = { use = "pod-lifetime", with = { max_age = "1d" }, fit = fit }
  return plan({ policy = { rules = { entry }, steer = steer }, cluster = cluster })
end

local function old(fields)
  local given = { name = "a", node = "n1", age = "2d", cpu = 2, owner = "StatefulSet/db" }
  for key, value in pairs(fields or {}) do
    given[key] = value
  end
  return pod(given)
end

local function owner(labels, spec, status)
  spec = spec or {}
  spec.containers = { { name = "main" } }
  return object({
    apiVersion = "apps/v1",
    kind = "StatefulSet",
    namespace = "default",
    name = "db",
    spec = { replicas = 1, template = { metadata = { labels = labels }, spec = spec } },
    status = status,
  })
end

local function repelling(term)
  term.topologyKey = host
  return { affinity = { podAntiAffinity = { [required] = { term } } } }
end

local function expect(goes, result, reason)
  if goes then
    assert.evicted(result, "a")
  else
    assert.held(result, "a", { by = "fit", reason = reason })
  end
end

describe("a replacement's labels", function()
  local name, revision = "statefulset.kubernetes.io/pod-name", "controller-revision-hash"
  for _, case in ipairs({
    { "are its template's", { role = "replica" }, goes = false },
    { "are not those that were changed", { role = "primary" }, goes = true },
    { "are not those that were added", { debug = "on" }, goes = true },
    { "include its controller's", { [name] = "a" }, goes = false },
    { "name the next revision", { [revision] = "new" }, goes = false },
    { "do not name the last one", { [revision] = "old" }, goes = true },
  }) do
    it(case[1], function()
      local result = renew({
        cordoned,
        owner({ role = "replica" }, nil, { updateRevision = "new" }),
        old({ labels = { role = "primary", debug = "on", [name] = "a", [revision] = "old" } }),
        pod({ name = "b", node = "n2", spec = repelling({ labelSelector = { matchLabels = case[2] } }) }),
      })
      expect(case.goes, result, "anti-affinity")
    end)
  end
end)

describe("a toleration that the template lacks", function()
  for _, case in ipairs({
    { "is lost", "dedicated", "NoSchedule", goes = false },
    { "comes back if it is a default", "node.kubernetes.io/not-ready", "NoExecute", goes = true },
    { "comes back for an extended resource", "x.io/gpu", "NoSchedule", goes = true },
    { "may come from a runtime class", "sandbox", "NoSchedule", class = "gvisor", goes = true },
  }) do
    it(case[1], function()
      local taint, gpu = { key = case[2], effect = case[3] }, { ["x.io/gpu"] = 1 }
      local tolerations = { { key = case[2], effect = case[3], operator = "Exists" } }
      local result = renew({
        cordoned,
        node({ name = "n2", taints = { taint }, allocatable = gpu }),
        owner(),
        old({ requests = gpu, spec = { tolerations = tolerations, runtimeClassName = case.class } }),
      })
      expect(case.goes, result, "untolerated taint")
    end)
  end
end)

describe("matchLabelKeys", function()
  local function shunning(track)
    local merged = track and { { key = "track", operator = "In", values = { track } } }
    local selector = { matchLabels = { app = "db" }, matchExpressions = merged }
    return repelling({ labelSelector = selector, matchLabelKeys = { "track" } })
  end
  local blue, green = { app = "db", track = "blue" }, { app = "db", track = "green" }

  it("keep the value that a placed pod was created with", function()
    local relabelled = pod({ name = "b", node = "n2", labels = green, spec = shunning("blue") })
    expect(false, renew({ cordoned, relabelled, old({ labels = blue }) }), "anti-affinity")
    expect(true, renew({ cordoned, relabelled, old({ labels = green }) }))
  end)

  it("take the template's value in a replacement", function()
    local function beside(labels)
      local own = { owner(green, shunning()), old({ labels = blue, spec = shunning("blue") }) }
      return renew({ cordoned, own, pod({ name = "b", node = "n2", labels = labels }) })
    end
    expect(false, beside(green), "anti-affinity")
    expect(true, beside(blue))
  end)
end)

describe("a template that names a node", function()
  local function pinned(effect, fit)
    local taints = { { key = "dedicated", effect = effect } }
    return renew(
      { node({ name = "n1", taints = taints }), spare, owner(nil, { nodeName = "n1" }), old() },
      fit
    )
  end

  it("lets the pod restart there, whatever the scheduler would say", function()
    expect(true, pinned("NoSchedule"))
  end)

  it("never lets it leave", function()
    expect(false, pinned("NoSchedule", "other"), "template names")
  end)

  it("keeps a pod whose replacement the kubelet would reject", function()
    expect(false, pinned("NoExecute"), "untolerated taint")
    local full = { owner(nil, { nodeName = "n2" }), old(), pod({ name = "b", node = "n2", cpu = 3 }) }
    expect(false, renew(full), "insufficient cpu")
  end)
end)

describe("a StatefulSet's partition", function()
  it("counts from the first ordinal", function()
    local function member(name)
      local template = { spec = { containers = { { name = "main" } }, nodeSelector = { absent = "yes" } } }
      local set = object({
        apiVersion = "apps/v1",
        kind = "StatefulSet",
        namespace = "default",
        name = "db",
        spec = {
          replicas = 1,
          podManagementPolicy = "Parallel",
          ordinals = { start = 5 },
          updateStrategy = { rollingUpdate = { partition = 1 } },
          template = template,
        },
      })
      return renew({ set, old({ name = name }) })
    end
    assert.evicted(member("db-5"), "db-5")
    assert.held(member("db-6"), "db-6", { by = "fit", reason = "selector" })
  end)
end)

describe("a pod of another scheduler", function()
  local foreign = old({ spec = { schedulerName = "volcano" } })
  local tainted = node({ name = "n2", taints = { { key = "gpu", effect = "NoSchedule" } } })

  it("needs a node that has room and that it tolerates", function()
    expect(true, renew({ cordoned, spare, foreign }))
    expect(false, renew({ cordoned, pod({ name = "b", node = "n2", cpu = 3 }), foreign }), "insufficient cpu")
    expect(false, renew({ cordoned, tainted, foreign }), "untolerated taint")
  end)
end)

describe("a claim that a sibling holds", function()
  local function shared(spec, sibling)
    spec = spec or {}
    spec.accessModes = spec.accessModes or { "ReadWriteOnce" }
    return {
      volume({ name = "data", spec = spec }),
      old({ claims = { "data" }, cpu = 1 }),
      pod({ name = "b", node = "n1", cpu = 1, claims = { "data" }, terminating = sibling == "leaving" }),
    }
  end
  local function driver(attaches)
    local spec = { attachRequired = attaches }
    return {
      object({ apiVersion = "storage.k8s.io/v1", kind = "CSIDriver", name = "disk", spec = spec }),
      shared({ csi = { driver = "disk", volumeHandle = "1" } }),
    }
  end

  for _, case in ipairs({
    { "keeps the pod on its node", shared(), goes = false },
    { "does so if its driver attaches it", driver(true), goes = false },
    { "does not if its driver attaches nothing", driver(false), goes = true },
    { "does not if it is ReadWriteMany", shared({ accessModes = { "ReadWriteMany" } }), goes = true },
    { "does not if the sibling is leaving", shared(nil, "leaving"), goes = true },
  }) do
    it(case[1], function()
      expect(case.goes, renew({ spare, case[2] }, "other"), "ReadWriteOnce claim data")
    end)
  end

  it("allows a restart only if the scheduler would choose the same node", function()
    expect(false, renew({ spare, shared() }), "might land on n2")
    expect(true, renew({ shared() }))
  end)
end)

describe("an in-tree volume", function()
  for _, case in ipairs({
    { "awsElasticBlockStore", "volumeID", "ebs.csi.aws.com" },
    { "gcePersistentDisk", "pdName", "pd.csi.storage.gke.io" },
    { "azureDisk", "diskURI", "disk.csi.azure.com" },
    { "cinder", "volumeID", "cinder.csi.openstack.org" },
    { "portworxVolume", "volumeID", "pxd.portworx.com" },
  }) do
    it("counts against the limit of " .. case[3], function()
      local function inline(name)
        return { volumes = { { name = name, [case[1]] = { [case[2]] = name } } } }
      end
      for limit = 1, 2 do
        local drivers = { { name = case[3], allocatable = { count = limit } } }
        local result = renew({
          cordoned,
          object({
            apiVersion = "storage.k8s.io/v1",
            kind = "CSINode",
            name = "n2",
            spec = { drivers = drivers },
          }),
          old({ spec = inline("ours") }),
          pod({ name = "b", node = "n2", spec = inline("theirs") }),
        })
        expect(limit == 2, result, "max volume count")
      end
    end)
  end
end)

describe("a pod-level resize", function()
  local infeasible = { { type = "PodResizePending", status = "True", reason = "Infeasible" } }
  for _, case in ipairs({
    { "holds what the pod still has", wants = "1", has = "3", allotted = "1", goes = false },
    { "holds what it was allotted", wants = "1", has = "1", allotted = "3", goes = false },
    { "holds what it wants", wants = "3", has = "1", allotted = "1", goes = false },
    { "holds no more if it is infeasible", wants = "9", has = "1", allotted = "1", infeasible, goes = true },
  }) do
    it(case[1], function()
      local resized = object({
        apiVersion = "v1",
        kind = "Pod",
        namespace = "default",
        name = "b",
        spec = { nodeName = "n2", resources = { requests = { cpu = case.wants } } },
        status = {
          resources = { requests = { cpu = case.has } },
          allocatedResources = { cpu = case.allotted },
          conditions = case[2],
        },
      })
      expect(case.goes, renew({ cordoned, old(), resized }), "insufficient cpu")
    end)
  end
end)

it("a pod with a device stays unless its own node would take it again", function()
  local claiming = old({ spec = { resourceClaims = { { name = "gpu" } } } })
  expect(true, renew({ claiming, spare }))
  expect(false, renew({ cordoned, claiming, spare }), "no other node is known to have its devices")
end)

describe("an extended resource that DRA provides", function()
  local gpu = { ["x.io/gpu"] = 1 }
  local claimed = { extendedResourceClaimStatus = { requestMappings = { { resourceName = "x.io/gpu" } } } }
  local class = object({
    apiVersion = "resource.k8s.io/v1",
    kind = "DeviceClass",
    name = "gpu",
    spec = { extendedResourceName = "x.io/gpu" },
  })
  for _, case in ipairs({
    { "the pod's status", old({ requests = gpu, status = claimed }) },
    { "a DeviceClass", { class, old({ requests = gpu }) } },
    { "its name", old({ requests = { ["deviceclass.resource.kubernetes.io/gpu"] = 1 } }) },
  }) do
    it("is known by " .. case[1] .. ", and allows a restart but no move", function()
      expect(true, renew({ spare, case[2] }))
      expect(false, renew({ spare, case[2] }, "other"), "may come from a resource claim")
      expect(false, renew({ cordoned, spare, case[2] }), "insufficient")
    end)
  end
end)

describe("the replacement of a Job's pod", function()
  for _, case in ipairs({
    { "meets the old pod", {}, returns = false },
    { "waits for it under the policy Failed", { podReplacementPolicy = "Failed" }, returns = true },
    { "waits for it under a failure policy", { podFailurePolicy = { rules = {} } }, returns = true },
  }) do
    it(case[1], function()
      local result = plan({
        rule = "mine.lua",
        files = { ["mine.lua"] = "return { balance = function(_, _, plan) plan:move(plan.pods[1]) end }" },
        cluster = {
          object({ apiVersion = "batch/v1", kind = "Job", namespace = "default", name = "j", spec = case[2] }),
          old({ owner = "Job/j", cpu = 3 }),
          pod({ name = "b", node = "n2", cpu = 1, priority = 1 }),
        },
      })
      if case.returns then
        assert.held(result, "a", { by = "landing", reason = "would return to n1" })
      else
        assert.moved(result, "a", { to = "n2" })
      end
    end)
  end
end)

describe("a machine that migrates", function()
  local machine = object({
    apiVersion = "kubevirt.io/v1",
    kind = "VirtualMachineInstance",
    namespace = "default",
    name = "vm",
    spec = { evictionStrategy = "LiveMigrate" },
    status = { phase = "Running", conditions = { { type = "LiveMigratable", status = "True" } } },
  })
  local launcher =
    old({ owner = { apiVersion = "kubevirt.io/v1", kind = "VirtualMachineInstance", name = "vm" } })
  local function run(rule, cluster)
    return plan({
      policy = { rules = { { use = "./mine.lua" } }, disable = { "lone-replica" } },
      files = { ["mine.lua"] = rule },
      cluster = { machine, launcher, cluster },
    })
  end

  it("needs another node", function()
    local rule = "return { evict = function() return 'old' end }"
    expect(false, run(rule, {}), "migrates from")
    expect(true, run(rule, spare))
  end)

  it("does not return to an emptier one", function()
    local rule = "return { balance = function(_, _, plan) plan:move(plan.pods[1]) end }"
    local cluster =
      { node({ name = "n1", cpu = 64 }), pod({ name = "b", node = "n2", cpu = 2, priority = 1 }) }
    assert.moved(run(rule, cluster), "a", { to = "n2", steered = false })
  end)
end)

describe("room that a placeholder holds", function()
  local function placeholder(on, fields)
    fields = fields or {}
    fields.name, fields.node, fields.cpu, fields.priority = "on-" .. on, on, 4, fields.priority or -1
    return pod(fields)
  end
  local guarded = {
    placeholder("n2", { labels = { app = "x" } }),
    budget({ name = "x", selector = "app=x", min_available = 1 }),
  }
  local function halves(min_available)
    local function half(name)
      return pod({ name = name, node = "n2", cpu = 2, priority = -1, labels = { app = "x" } })
    end
    return { half("x"), half("y"), budget({ name = "x", selector = "app=x", min_available = min_available }) }
  end
  local function scratch(medium)
    return placeholder("n2", { spec = { volumes = { { name = "tmp", emptyDir = { medium = medium } } } } })
  end

  for _, case in ipairs({
    { "is free", { old(), placeholder("n2") }, goes = true },
    { "is not at priority 0", { old({ priority = 5 }), placeholder("n2", { priority = 0 }) } },
    { "is not for a pod of the same priority", { old({ priority = -1 }), placeholder("n2") } },
    {
      "is not for one that never preempts",
      { old({ spec = { preemptionPolicy = "Never" } }), placeholder("n2") },
    },
    { "is not if it runs once", { old(), placeholder("n2", { spec = { restartPolicy = "Never" } }) } },
    {
      "is not if it asks to stay",
      { old(), placeholder("n2", { annotations = { ["karpenter.sh/do-not-disrupt"] = "true" } }) },
    },
    { "is not under a spent budget", { old(), guarded } },
    { "is under a budget that spares each victim", { old({ cpu = 4 }), halves(0) }, goes = true },
    { "is not under a budget that spares one of two", { old({ cpu = 4 }), halves(1) } },
    { "is not if it has data", { old(), scratch("") } },
    { "is if it has only memory", { old(), scratch("Memory") }, goes = true },
  }) do
    it(case[1], function()
      expect(case.goes, renew({ cordoned, case[2] }), "insufficient cpu")
      expect(case.goes, renew({ cordoned, case[2] }, "other"), "insufficient cpu")
    end)
  end

  it("is taken only if no node fits without it", function()
    expect(false, renew({ old(), placeholder("n2") }, "other", true), "insufficient cpu")
    local busy = pod({ name = "b", node = "n3", cpu = 2 })
    assert.moved(renew({ cordoned, old(), placeholder("n2"), busy }, "other"), "a", { to = "n3" })
  end)

  it("is taken from the lowest priority", function()
    local cluster = { cordoned, old(), placeholder("n2"), placeholder("n3", { priority = -9 }) }
    assert.moved(renew(cluster, "other", true), "a", { to = "n3", steered = false })
  end)

  it("is not free where the scheduler's sample may hold only other victims", function()
    local function among(count, priority, others)
      local cluster = { cordoned, old({ priority = priority }), placeholder("n2", { priority = -9 }) }
      for index = 3, count do
        table.insert(
          cluster,
          placeholder("n" .. index, { priority = others, spec = { restartPolicy = "Never" } })
        )
      end
      return renew(cluster)
    end
    expect(true, among(100, 5, 0))
    expect(false, among(101, 5, 0), "insufficient cpu")
    expect(true, among(101, 0, 0))
    expect(true, among(100, 0, -1))
    expect(false, among(101, 0, -1), "insufficient cpu")
  end)

  it("is free for a rule that asks before it moves", function()
    local function replica(name)
      return old({ name = name, labels = { app = "db" } })
    end
    local cluster = { replica("a"), replica("b"), placeholder("n2") }
    local result = plan({ rule = "even-spread", match = { selector = "app=db" }, cluster = cluster })
    assert.held(result, "a", { by = "fit", reason = "insufficient cpu" })
    cluster[4] = cordoned
    result = plan({ rule = "even-spread", match = { selector = "app=db" }, cluster = cluster })
    assert.moved(result, "a", { to = "n2" })
  end)

  it("is used up", function()
    local more = { old({ name = "b", owner = "ReplicaSet/b" }), old({ name = "c", owner = "ReplicaSet/c" }) }
    assert.evicts_exactly(renew({ cordoned, old(), more, placeholder("n2") }), { "a", "b" })
  end)
end)
