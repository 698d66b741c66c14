-- What stands above a pod: its controllers, and what sort of pod they make of it.
local controllers = {}

local kinds = {
  "apps/v1/DaemonSet",
  "apps/v1/Deployment",
  "apps/v1/ReplicaSet",
  "apps/v1/StatefulSet",
  "batch/v1/CronJob",
  "batch/v1/Job",
  "v1/ReplicationController",
}

-- OpenKruise's kind is a DaemonSet too. The other is that of Datadog's ExtendedDaemonSet.
local per_node_kinds = { DaemonSet = true, ExtendedDaemonSetReplicaSet = true }

-- Owners may form a loop.
local longest_chain = 8

---What a rule that calls `chain` lists under `needs`.
controllers.needs = {}

local kind_by_name = {}
for index, kind in ipairs(kinds) do
  controllers.needs[index] = { kind = kind, optional = true }
  kind_by_name[kind:match("[^/]+$")] = kind
end

---@param owner table? a reference to a controller
---@param namespace string
---@param cluster ebbtide.Cluster
---@return table? # nil for a custom resource, and for one that could not be read
function controllers.find(owner, namespace, cluster)
  local kind = owner and kind_by_name[owner.kind]
  if owner and kind and kind == ("%s/%s"):format(owner.apiVersion, owner.kind) then
    return cluster:get(kind, owner.name, namespace)
  end
end

---@param pod ebbtide.Pod
---@param cluster ebbtide.Cluster
---@return table[] # its controller, that one's, and so on
function controllers.chain(pod, cluster)
  local chain, controller = {}, controllers.find(pod.owner, pod.namespace, cluster)
  while controller and #chain < longest_chain do
    table.insert(chain, controller)
    controller = controllers.find(controller.owner, pod.namespace, cluster)
  end
  return chain
end

---@param pod ebbtide.Pod
---@return boolean # whether a controller keeps one such pod on each node
function controllers.is_per_node(pod)
  return pod.annotations["cluster-autoscaler.kubernetes.io/daemonset-pod"] == "true"
    or pod.owner ~= nil and per_node_kinds[pod.owner.kind] == true
end

---@param pod ebbtide.Pod
---@return string? # the name of the KubeVirt machine that runs in it
function controllers.machine_of(pod)
  local owner = pod.owner
  return owner and owner.kind == "VirtualMachineInstance" and owner.name
    or pod.annotations["kubevirt.io/domain"]
end

---@param pod ebbtide.Pod of a StatefulSet
---@return integer?
function controllers.ordinal_of(pod)
  local digits = pod.name:match("%-(%d+)$")
  return digits and math.tointeger(tonumber(digits))
end

return controllers
