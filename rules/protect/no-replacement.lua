local controllers = require("ebbtide.internal.controllers")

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
  local is_lost = name ~= "" and not cluster:get(class_kind, name)
  return is_lost and cluster:get(class_kind, "system-node-critical") and name
end

---@type ebbtide.Rule
return {
  name = "no-replacement",
  summary = "Keeps pods whose controller cannot create another.",
  needs = { { kind = class_kind, optional = true }, table.unpack(controllers.needs) },
  unscheduled = true,
  protect = function(pod, _, cluster)
    if pod.finished or not pod.owner then
      return nil
    end
    local namespace, chain = cluster.namespaces[pod.namespace], controllers.chain(pod, cluster)
    if
      namespace and (namespace.metadata.deletionTimestamp or (namespace.status or {}).phase == "Terminating")
    then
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
  end,
}
