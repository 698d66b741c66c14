-- Kubernetes objects from a builder's checked fields.
local raw = require("spec.raw")
local tables = require("tables")

local objects = {}

local api_versions = {
  CronJob = "batch/v1",
  Job = "batch/v1",
  Node = "v1",
  ReplicationController = "v1",
}

local hostname_label, zone_label = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
local cordon_mark = "ebbtide/cordoned-by"

local hour, month = 3600, 30 * 86400

---An owner reference finds its object because both derive the UID alike.
---@param kind string
---@param namespace string?
---@param name string
---@return string
local function uid_of(kind, namespace, name)
  return ("%s:%s:%s"):format(kind, namespace or "", name)
end

---@param owner string|table
---@param namespace string?
---@return table
local function reference(owner, namespace)
  if type(owner) == "string" then
    owner = { kind = owner:match("^[^/]+"), name = owner:match("[^/]+$") }
  end
  return {
    apiVersion = owner.apiVersion or api_versions[owner.kind] or "apps/v1",
    kind = owner.kind,
    name = owner.name,
    uid = owner.uid or uid_of(owner.kind, namespace, owner.name),
    controller = true,
  }
end

---@param api_version string
---@param kind string
---@param given table
---@param now integer
---@return table
local function new(api_version, kind, given, now)
  local metadata = {
    name = given.name,
    namespace = given.namespace,
    uid = given.uid or uid_of(kind, given.namespace, given.name),
    labels = given.labels,
    annotations = given.annotations,
    creationTimestamp = ebbtide.format_time(now - math.floor(given.age or month)),
    ownerReferences = given.owner and { reference(given.owner, given.namespace) } or nil,
  }
  return { apiVersion = api_version, kind = kind, metadata = metadata }
end

---@param object table
---@param given table
---@return table
local function with_raw(object, given)
  for _, part in ipairs({ "metadata", "spec", "status" }) do
    object[part] = given[part] and raw.merge(object[part], given[part]) or object[part]
  end
  return object
end

---@param ready boolean
---@param object table
---@return table[]
local function ready_conditions(ready, object)
  local since = object.metadata.creationTimestamp
  return { { type = "Ready", status = ready and "True" or "False", lastTransitionTime = since } }
end

---@param given table
---@param now integer
---@return table
function objects.pod(given, now)
  local defaults = { namespace = "default", node = "node-1", age = hour, owner = "ReplicaSet/" .. given.name }
  given = tables.merged(defaults, given)
  local pod = new("v1", "Pod", given, now)
  local phase = given.phase or (given.status or {}).phase or given.node and "Running" or "Pending"
  local ready = given.ready or given.ready == nil and phase == "Running"
  local requests = tables.merged(given.requests or {}, { cpu = given.cpu, memory = given.memory })
  local resources = { requests = next(requests) and requests }
  pod.metadata.deletionTimestamp = given.terminating and ebbtide.format_time(now) or nil
  pod.spec = {
    nodeName = given.node or nil,
    priority = given.priority,
    containers = { { name = "main", image = given.image or "app:1", resources = resources } },
  }
  pod.status = {
    phase = phase,
    qosClass = given.qos,
    startTime = given.node and pod.metadata.creationTimestamp or nil,
    conditions = ready_conditions(ready, pod),
    containerStatuses = { { name = "main", ready = ready, restartCount = given.restarts or 0 } },
  }
  with_raw(pod, given)
  for _, claim in ipairs(given.claims or {}) do
    pod.spec.volumes = pod.spec.volumes or {}
    table.insert(pod.spec.volumes, { name = claim, persistentVolumeClaim = { claimName = claim } })
  end
  return pod
end

---@param given table
---@param now integer
---@return table
function objects.node(given, now)
  local node = new("v1", "Node", given, now)
  local allocatable = tables.merged(
    { cpu = "4", memory = "16Gi", pods = "110" },
    given.allocatable or {},
    { cpu = given.cpu, memory = given.memory }
  )
  node.metadata.labels =
    tables.merged({ [hostname_label] = given.name, [zone_label] = given.zone }, given.labels or {})
  if given.cordoned_by then
    node.metadata.annotations = tables.merged({ [cordon_mark] = given.cordoned_by }, given.annotations or {})
  end
  node.spec = { unschedulable = given.cordoned or given.cordoned_by and true, taints = given.taints }
  node.status = {
    allocatable = allocatable,
    capacity = allocatable,
    conditions = ready_conditions(given.ready ~= false, node),
  }
  return with_raw(node, given)
end

---@param given table
---@param now integer
---@return table
function objects.namespace(given, now)
  local namespace = new("v1", "Namespace", given, now)
  local own_label = { ["kubernetes.io/metadata.name"] = given.name }
  namespace.metadata.labels = tables.merged(own_label, given.labels or {})
  namespace.status = { phase = "Active" }
  return with_raw(namespace, given)
end

---@param workload table
---@param name string
---@return boolean
local function has_pod(workload, name)
  for _, pod in ipairs(workload.pods) do
    if pod.name == name then
      return true
    end
  end
  return false
end

---@param kind string
---@param given table
---@param now integer
---@return table
local function controller(kind, given, now)
  local object = new(api_versions[kind] or "apps/v1", kind, given, now)
  local labels = { app = given.name }
  object.spec = { selector = kind == "ReplicationController" and labels or { matchLabels = labels } }
  object.spec.template =
    { metadata = { labels = tables.merged(labels, (given.template or {}).labels or {}) } }
  if kind == "StatefulSet" and not has_pod(given, given.name .. "-0") then
    -- Builders number pods from 1, and the set must not seem to lack its first.
    object.spec.ordinals = { start = 1 }
  end
  if kind == "DaemonSet" then
    object.status = { desiredNumberScheduled = given.replicas }
  else
    object.spec[kind == "Job" and "parallelism" or "replicas"] = given.replicas
  end
  return object
end

---@param given table whose `pods` are checked and complete
---@param now integer
---@return table ... the workload, a Deployment's ReplicaSet, and the pods
function objects.workload(given, now)
  given = tables.merged({ namespace = "default", kind = "Deployment", replicas = #given.pods }, given)
  local made = { with_raw(controller(given.kind, given, now), given) }
  local function last_made()
    return { kind = made[#made].kind, name = given.name, uid = made[#made].metadata.uid }
  end
  if given.kind == "Deployment" then
    local set = { name = given.name, namespace = given.namespace, replicas = made[1].spec.replicas }
    made[2] = controller(
      "ReplicaSet",
      tables.merged(set, { owner = last_made(), age = given.age, template = given.template }),
      now
    )
  end
  local shared = { namespace = given.namespace, owner = last_made() }
  for _, pod in ipairs(given.pods) do
    made[#made + 1] = objects.pod(tables.merged(shared, pod), now)
  end
  return table.unpack(made)
end

---Raw fields go to the volume. Outside `default` its name starts with the namespace, since it has none.
---@param given table
---@param now integer
---@return table claim, table volume bound to each other
function objects.volume(given, now)
  local namespace = given.namespace or "default"
  local name = namespace == "default" and given.name or namespace .. "-" .. given.name
  local own = { name = name, labels = given.labels, annotations = given.annotations, age = given.age }
  local volume, ties = new("v1", "PersistentVolume", own, now), {}
  for _, tie in ipairs({ { zone_label, given.zone }, { hostname_label, given.node } }) do
    ties[#ties + 1] = tie[2] and { key = tie[1], operator = "In", values = { tie[2] } }
  end
  volume.spec = {
    accessModes = { "ReadWriteOnce" },
    claimRef = { namespace = namespace, name = given.name },
    nodeAffinity = ties[1] and { required = { nodeSelectorTerms = { { matchExpressions = ties } } } },
  }
  volume.status = { phase = "Bound" }
  with_raw(volume, given)
  local claim = new("v1", "PersistentVolumeClaim", tables.merged(given, { namespace = namespace }), now)
  claim.metadata.annotations =
    tables.merged({ ["pv.kubernetes.io/bind-completed"] = "yes" }, given.annotations or {})
  claim.spec = {
    accessModes = volume.spec.accessModes,
    storageClassName = volume.spec.storageClassName,
    volumeName = volume.metadata.name,
  }
  claim.status = { phase = "Bound" }
  return claim, volume
end

---Its status depends on the pods, so `host.plan` completes it.
---@param given table
---@param now integer
---@return table
function objects.budget(given, now)
  local budget = new("policy/v1", "PodDisruptionBudget", tables.merged({ namespace = "default" }, given), now)
  budget.metadata.generation = 1
  budget.spec =
    { selector = given.selector, minAvailable = given.min_available, maxUnavailable = given.max_unavailable }
  return with_raw(budget, given)
end

---@param given table
---@return table
function objects.samples(given)
  local samples = given.series or tables.list()
  for node, value in pairs(given.nodes or {}) do
    samples[#samples + 1] = { labels = { instance = node }, value = value }
  end
  local metadata = { name = given.query, uid = uid_of("Samples", nil, given.query) }
  return {
    apiVersion = "ebbtide/v1",
    kind = "Samples",
    metadata = metadata,
    samples = samples,
    error = given.error,
  }
end

---@param given table with the fields that only its kind has under `rest`
---@param now integer
---@return table
function objects.object(given, now)
  return with_raw(raw.merge(new(given.apiVersion, given.kind, given, now), given.rest), given)
end

return objects
