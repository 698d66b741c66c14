local owners = require("ebbtide.owners")
local quotas = require("ebbtide.quotas")

local quota_kind, range_kind = "v1/ResourceQuota", "v1/LimitRange"

-- Amounts are whole thousandths, so a smaller difference comes from rounding.
local rounding = 0.0005

---The limits of a quota that pods count against.
local function limits_of(quota)
  local status, limits = quota.status or {}, {}
  for key, hard in pairs(status.hard or (quota.spec or {}).hard or {}) do
    if quotas.charge(key, {}) then
      local used = (status.used or {})[key] or "0"
      local room = ebbtide.quantity(hard) - ebbtide.quantity(used)
      table.insert(limits, { key = key, hard = hard, used = used, room = room })
    end
  end
  return limits
end

local function read_namespace(name, cluster)
  local namespace =
    { quotas = {}, ranges = cluster:has(range_kind) and cluster:list(range_kind, name) or nil }
  for _, quota in ipairs(cluster:list(quota_kind, name)) do
    table.insert(namespace.quotas, { object = quota, limits = limits_of(quota) })
  end
  return namespace
end

local function template_of(pod, cluster)
  local controller = owners.controller(pod, cluster)
  return controller and ((controller.spec or {}).template or {}).spec or {}
end

local function freed_by(pod, key)
  -- A machine migrates into a second pod while the first still runs.
  if owners.virtual_machine(pod) then
    return 0
  end
  return (quotas.charge(key, pod.spec))
end

---The pod shows what webhooks add, and the template what has changed since. The larger counts.
local function objection(pod, template, limit, ranges)
  local as_pod, unstated = quotas.charge(limit.key, pod.spec, ranges)
  local as_template, unstated_in_template = quotas.charge(limit.key, template, ranges)
  -- Where LimitRanges cannot be read, one is taken to have given the pod what its template lacks.
  if ranges then
    unstated = unstated or unstated_in_template
  end
  if unstated then
    return ("the container %s does not state %s"):format(unstated, limit.key)
  end
  local wanted = math.max(as_pod or 0, as_template or 0) - rounding
  if wanted > math.max(limit.room, 0) and wanted > limit.room + freed_by(pod, limit.key) then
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
    table.unpack(owners.needs),
  },
  prepare = function()
    return {}
  end,
  unscheduled = true,
  protect = function(pod, _, cluster, namespaces)
    if pod.finished or not pod.owner then
      return nil
    end
    local namespace = namespaces[pod.namespace] or read_namespace(pod.namespace, cluster)
    namespaces[pod.namespace] = namespace
    for _, quota in ipairs(namespace.quotas) do
      if quotas.covers(quota.object, pod) then
        local template = template_of(pod, cluster)
        for _, limit in ipairs(quota.limits) do
          local problem = objection(pod, template, limit, namespace.ranges)
          if problem then
            return ("the quota %s would refuse its replacement: %s"):format(quota.object.name, problem)
          end
        end
      end
    end
  end,
}
