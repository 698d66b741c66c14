-- What stands above a pod: its owners, and what sort of pod they make of it.
local owners = {}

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

---Kubernetes' own controllers, each as optional, for the `needs` of a rule that calls `chain`.
---@type { kind: string, optional: boolean }[]
owners.needs = {}

local kind_by_name = {}
for _, kind in ipairs(kinds) do
  table.insert(owners.needs, { kind = kind, optional = true })
  kind_by_name[kind:match("[^/]+$")] = kind
end

---The controller of a pod or of another object. The rule's `needs` must list its kind.
---@param object ebbtide.Pod|ebbtide.Object
---@param cluster ebbtide.Cluster
---@return ebbtide.Object? # nil for a custom resource, and for one that could not be read
function owners.controller(object, cluster)
  local owner = object.owner --[[@as table?]]
  local kind = owner and kind_by_name[owner.kind]
  if owner and kind and kind == ("%s/%s"):format(owner.apiVersion, owner.kind) then
    return cluster:get(kind, owner.name, object.namespace)
  end
end

---The pod's controller, that one's controller, and so on.
---@param pod ebbtide.Pod
---@param cluster ebbtide.Cluster
---@return ebbtide.Object[]
function owners.chain(pod, cluster)
  local chain, controller = {}, owners.controller(pod, cluster)
  while controller and #chain < longest_chain do
    table.insert(chain, controller)
    controller = owners.controller(controller, cluster)
  end
  return chain
end

---The pod's first owner that has one of these kinds, whether or not it is the controller.
---@param pod ebbtide.Pod
---@param wanted string[]? such as { "Job" }; nil finds none
---@return ebbtide.Owner?
function owners.of_kind(pod, wanted)
  if not wanted then
    return nil
  end
  for _, owner in ipairs(pod.metadata.ownerReferences or {}) do
    if ebbtide.contains(wanted, owner.kind) then
      return owner
    end
  end
end

---Whether a DaemonSet or its like keeps one such pod on each node.
---@param pod ebbtide.Pod
---@return boolean
function owners.is_per_node(pod)
  return pod.annotations["cluster-autoscaler.kubernetes.io/daemonset-pod"] == "true"
    or pod.owner ~= nil and per_node_kinds[pod.owner.kind] == true
end

---The name of the KubeVirt machine that runs in the pod.
---@param pod ebbtide.Pod
---@return string?
function owners.virtual_machine(pod)
  if pod.owner and pod.owner.kind == "VirtualMachineInstance" then
    return pod.owner.name
  end
  return pod.annotations["kubevirt.io/domain"]
end

return owners
