local owners = require("ebbtide.owners")

local class_kind = "scheduling.k8s.io/v1/PriorityClass"

local function fails_to_create(controller)
  for _, condition in ipairs((controller.status or {}).conditions or {}) do
    if condition.type == "ReplicaFailure" and condition.status == "True" then
      return condition.reason == "FailedCreate"
    end
  end
end

---Every cluster has Kubernetes' own classes, so a list without them proves nothing.
local function lost_class(controller, cluster)
  local name = (((controller.spec or {}).template or {}).spec or {}).priorityClassName or ""
  if name ~= "" and not cluster:get(class_kind, name) and cluster:get(class_kind, "system-node-critical") then
    return name
  end
end

local function is_closing(namespace)
  return namespace.metadata.deletionTimestamp or (namespace.status or {}).phase == "Terminating"
end

local function obstacle(pod, cluster)
  local namespace, chain = cluster.namespaces[pod.namespace], owners.chain(pod, cluster)
  if namespace and is_closing(namespace) then
    return "its namespace is being deleted, and takes no new pod"
  end
  for _, controller in ipairs(chain) do
    if controller.metadata.deletionTimestamp then
      return ("%s %s is being deleted"):format(controller.kind, controller.name)
    end
  end
  local own = chain[1]
  local class = own and lost_class(own, cluster)
  if class then
    return ("its replacement would name the priority class %s, which does not exist"):format(class)
  elseif own and fails_to_create(own) then
    return ("%s %s is failing to create pods"):format(own.kind, own.name)
  end
end

---@type ebbtide.Rule
return {
  name = "no-replacement",
  summary = "Keeps pods whose controller cannot create another.",
  needs = { { kind = class_kind, optional = true }, table.unpack(owners.needs) },
  prepare = function()
    return {}
  end,
  unscheduled = true,
  protect = function(pod, _, cluster, namespaces)
    local owner, namespace = pod.owner, pod.namespace
    if pod.finished or not owner then
      return nil
    end
    local by_owner = namespaces[namespace] or {}
    namespaces[namespace] = by_owner
    if by_owner[owner] == nil then
      by_owner[owner] = obstacle(pod, cluster) or false
    end
    return by_owner[owner]
  end,
}
