local controllers = require("ebbtide.internal.controllers")

---@return integer # the lowest ordinal whose pod is missing or not Ready
local function first_down(set, cluster)
  local function pod_at(ordinal)
    return cluster:get("v1/Pod", ("%s-%d"):format(set.name, ordinal), set.namespace)
  end
  local ordinal = (set.spec.ordinals or {}).start or 0
  -- The API server always fills the policy in. A set without one comes from a spec, whose pods count from 1.
  if not set.spec.podManagementPolicy and not pod_at(ordinal) then
    ordinal = ordinal + 1
  end
  local pod = pod_at(ordinal)
  while pod and pod.ready and not pod.terminating do
    ordinal = ordinal + 1
    pod = pod_at(ordinal)
  end
  return ordinal
end

---@type ebbtide.Rule
return {
  name = "ordered-start",
  summary = "Keeps a StatefulSet's pod while its replacement would wait for a lower one that is down.",
  needs = { { kind = "apps/v1/StatefulSet", optional = true } },
  prepare = function()
    return {}
  end,
  unscheduled = true,
  protect = function(pod, _, cluster, down)
    local is_member = not pod.finished and pod.owner and pod.owner.kind == "StatefulSet"
    local set = is_member and controllers.find(pod.owner, pod.namespace, cluster)
    if not set or not set.spec or set.spec.podManagementPolicy == "Parallel" then
      return nil
    end
    local key = pod.namespace .. "/" .. set.name
    down[key] = down[key] or first_down(set, cluster)
    if down[key] < (controllers.ordinal_of(pod) or 0) then
      return ("its StatefulSet would not replace it until %s-%d is Ready"):format(set.name, down[key])
    end
  end,
}
