local owners = require("ebbtide.owners")

---@return integer # the lowest ordinal whose pod is missing or not Ready
local function first_down(set, cluster)
  local function pod_at(ordinal)
    return cluster:get("v1/Pod", ("%s-%d"):format(set.name, ordinal), set.namespace)
  end
  local ordinal = (set.spec.ordinals or {}).start or 0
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
    if pod.finished or not pod.owner or pod.owner.kind ~= "StatefulSet" then
      return nil
    end
    local set = owners.controller(pod, cluster)
    if not set or not set.spec or set.spec.podManagementPolicy == "Parallel" then
      return nil
    end
    local key = pod.namespace .. "/" .. set.name
    down[key] = down[key] or first_down(set, cluster)
    local ordinal = tonumber(pod.name:match("%-(%d+)$") or "0")
    if down[key] < ordinal then
      return ("its StatefulSet would not replace it until %s-%d is Ready"):format(set.name, down[key])
    end
  end,
}
