-- Counts alone cannot tell a rollout from a pod that failed, or was evicted, after one.
local function has_completed(status)
  for _, condition in ipairs(status.conditions or {}) do
    if condition.type == "Progressing" then
      return condition.reason == "NewReplicaSetAvailable"
    end
  end
end

local is_rolling = {
  ["apps/v1/Deployment"] = function(_, status, updated, wanted)
    local is_short = updated < wanted or (status.availableReplicas or 0) < wanted
    return (status.replicas or 0) > updated or is_short and not has_completed(status)
  end,
  ["apps/v1/StatefulSet"] = function(spec, status, updated, wanted)
    local partition = ((spec.updateStrategy or {}).rollingUpdate or {}).partition or 0
    local is_short = updated < wanted - partition or (status.readyReplicas or 0) < wanted
    return status.updateRevision ~= status.currentRevision and is_short
  end,
}

-- Not pod.workload, which is the custom resource where an operator owns the Deployment.
local function controller_of(pod, cluster)
  local owner = pod.owner
  if owner and owner.kind == "ReplicaSet" then
    local set = cluster:get("apps/v1/ReplicaSet", owner.name, pod.namespace)
    owner = set and set.owner
  end
  local kind = owner and ("%s/%s"):format(owner.apiVersion, owner.kind)
  return is_rolling[kind] and cluster:get(kind, owner.name, pod.namespace), kind
end

return {
  name = "rollout-in-progress",
  summary = "Keeps the pods of a Deployment or StatefulSet while it rolls out.",
  needs = { "apps/v1/Deployment", "apps/v1/ReplicaSet", "apps/v1/StatefulSet" },
  unscheduled = true,
  protect = function(pod, _, cluster)
    local controller, kind = controller_of(pod, cluster)
    if not controller then
      return
    end
    local name, spec, status = controller.kind .. " " .. controller.name, controller.spec, controller.status
    if (controller.metadata.generation or 0) > (status and status.observedGeneration or 0) then
      return name .. " has a change that its controller has not seen yet"
    end
    local updated, wanted = status and status.updatedReplicas or 0, spec.replicas or 1
    if status and is_rolling[kind](spec, status, updated, wanted) then
      return ("%s is rolling out: %d of %d pods are updated"):format(name, updated, wanted)
    end
  end,
}
