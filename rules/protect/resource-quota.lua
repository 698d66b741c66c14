local charges = require("ebbtide.internal.charges")
local controllers = require("ebbtide.internal.controllers")

local quota_kind, range_kind = "v1/ResourceQuota", "v1/LimitRange"
local one_pod = charges.thousandths(1)

---Its scopes, and each of its limits that pods count against.
local function read_quota(quota)
  local spec, status = quota.spec or {}, quota.status or {}
  local read = { name = quota.name, scopes = {}, limits = {} }
  for _, name in ipairs(spec.scopes or {}) do
    table.insert(read.scopes, { scopeName = name })
  end
  for _, scope in ipairs((spec.scopeSelector or {}).matchExpressions or {}) do
    table.insert(read.scopes, scope)
  end
  for key, hard in pairs(status.hard or spec.hard or {}) do
    local charge, used = charges.of_key(key), (status.used or {})[key] or "0"
    if charge or key == "pods" or key == "count/pods" then
      local room = charges.thousandths(hard) - charges.thousandths(used)
      table.insert(read.limits, { key = key, charge = charge, hard = hard, used = used, room = room })
    end
  end
  return read
end

local function read_namespace(name, cluster)
  local read = { quotas = {}, defaults = charges.defaults(cluster:list(range_kind, name)) }
  read.knows_ranges = cluster:has(range_kind)
  for index, quota in ipairs(cluster:list(quota_kind, name)) do
    read.quotas[index] = read_quota(quota)
  end
  return read
end

local function applies(quota, pod)
  for _, scope in ipairs(quota.scopes) do
    if not charges.in_scope(pod, scope) then
      return false
    end
  end
  return true
end

---The pod shows what webhooks add, and the template what has changed since. The larger counts.
---@return number wanted, string? silent
local function demand(pod, template, charge, namespace)
  local as_pod, silent = charges.amount(pod.spec, charge, namespace.defaults)
  local as_template, silent_in_template = charges.amount(template, charge, namespace.defaults)
  -- Where LimitRanges cannot be read, one is taken to have given the pod what its template lacks.
  return math.max(as_pod, as_template), silent or namespace.knows_ranges and silent_in_template or nil
end

local function freed_by(pod, charge)
  -- A machine migrates into a second pod while the first still runs.
  if controllers.machine_of(pod) then
    return 0
  end
  return charge and charges.amount(pod.spec, charge) or one_pod
end

local function objection(pod, template, limit, namespace)
  local wanted, silent = one_pod, nil
  if limit.charge then
    wanted, silent = demand(pod, template, limit.charge, namespace)
  end
  if silent then
    return ("the container %s does not state %s"):format(silent, limit.key)
  elseif wanted > math.max(limit.room, 0) and wanted > limit.room + freed_by(pod, limit.charge) then
    return ("%s is at %s of %s"):format(limit.key, limit.used, limit.hard)
  end
end

---@type ebbtide.Rule
return {
  name = "resource-quota",
  summary = "Keeps pods whose replacement a ResourceQuota would refuse.",
  needs = {
    { kind = quota_kind, optional = true },
    { kind = range_kind, optional = true },
    table.unpack(controllers.needs),
  },
  prepare = function()
    return {}
  end,
  unscheduled = true,
  protect = function(pod, _, cluster, by_namespace)
    if pod.finished or not pod.owner then
      return nil
    end
    local namespace = by_namespace[pod.namespace] or read_namespace(pod.namespace, cluster)
    by_namespace[pod.namespace] = namespace
    local controller = namespace.quotas[1] and controllers.find(pod.owner, pod.namespace, cluster)
    local template = controller and ((controller.spec or {}).template or {}).spec or {}
    for _, quota in ipairs(namespace.quotas) do
      for _, limit in ipairs(applies(quota, pod) and quota.limits or {}) do
        local problem = objection(pod, template, limit, namespace)
        if problem then
          return ("the quota %s would refuse its replacement: %s"):format(quota.name, problem)
        end
      end
    end
  end,
}
