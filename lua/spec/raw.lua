-- Lays the raw Kubernetes fields that a builder was given over the object that it made.
local host = require("host")
local tables = require("tables")
local wording = require("wording")

local raw = {}

---@param text string
---@return string[]
local function words(text)
  local list = {}
  for word in text:gmatch("%S+") do
    list[#list + 1] = word
  end
  return list
end

---The fields that Kubernetes has in each part of an object.
local known = {
  metadata = words([[annotations creationTimestamp deletionGracePeriodSeconds deletionTimestamp finalizers
    generateName generation labels managedFields name namespace ownerReferences resourceVersion uid]]),
  object = words(
    [[age annotations apiVersion binaryData data description globalDefault handler immutable kind
    labels metadata name namespace node parameters provisioner rules spec status type uid value]]
  ),
  ["pod.spec"] = words([[activeDeadlineSeconds affinity automountServiceAccountToken containers dnsConfig
    dnsPolicy enableServiceLinks ephemeralContainers hostAliases hostIPC hostNetwork hostPID hostUsers
    hostname hostnameOverride imagePullSecrets initContainers nodeName nodeSelector os overhead
    preemptionPolicy priority priorityClassName readinessGates resourceClaims resources restartPolicy
    runtimeClassName schedulerName schedulingGates securityContext serviceAccount serviceAccountName
    setHostnameAsFQDN shareProcessNamespace subdomain terminationGracePeriodSeconds tolerations
    topologySpreadConstraints volumes]]),
  ["pod.status"] = words([[allocatedResources conditions containerStatuses ephemeralContainerStatuses
    hostIP hostIPs
    initContainerStatuses message nominatedNodeName observedGeneration phase podIP podIPs qosClass reason
    resize resourceClaimStatuses resources startTime]]),
  ["node.spec"] = words("podCIDR podCIDRs providerID taints unschedulable"),
  ["node.status"] = words(
    [[addresses allocatable capacity conditions daemonEndpoints features images nodeInfo
    phase runtimeHandlers volumesAttached volumesInUse]]
  ),
  ["budget.spec"] = words("maxUnavailable minAvailable selector unhealthyPodEvictionPolicy"),
  ["budget.status"] = words([[conditions currentHealthy desiredHealthy disruptedPods disruptionsAllowed
    expectedPods observedGeneration]]),
}

---Lua writes an empty list and an empty map alike.
local lists = words([[conditions containers containerStatuses finalizers initContainers initContainerStatuses
  matchExpressions ownerReferences taints tolerations values volumes]])

---Kubernetes gains fields, so an unknown one is refused only if it is close to a known one.
---@param part string a key of `known`
---@param given table?
---@param place ebbtide.Place
function raw.check_spelling(part, given, place)
  local names = known[part]
  for key in pairs(names and given or {}) do
    local nearest = not ebbtide.contains(names, key) and host.suggest(tostring(key), names)
    -- Any kind may stand in `object`, and its `usage` is no misspelt `age`.
    if nearest and (part ~= "object" or math.abs(#nearest - #tostring(key)) <= 1) then
      place:refuse("%s has no field %s; %s", place.label, wording.show(key), wording.mend(key, names))
    end
  end
end

---@param base table[]
---@param given table[]
---@return table[]
local function merge_conditions(base, given)
  local merged, given_types = tables.list(tables.merged(given)), {}
  for _, condition in ipairs(given) do
    given_types[type(condition) == "table" and condition.type or ""] = true
  end
  for _, condition in ipairs(base) do
    merged[#merged + 1] = not given_types[condition.type] and condition or nil
  end
  return merged
end

---Maps merge by key, containers by position and conditions by type, so that a raw field does not undo a
---friendly one beside it. Any other value replaces. Neither argument is changed.
---@param base any
---@param given any
---@param key any what both are stored under
---@return any
function raw.merge(base, given, key)
  if type(given) ~= "table" then
    return given
  elseif next(given) == nil and ebbtide.contains(lists, key) then
    return tables.list()
  end
  base = type(base) == "table" and base or {}
  if key == "conditions" and given[1] then
    return merge_conditions(base, given)
  end
  local by_position = key == "containers" or key == "containerStatuses"
  local merged = (by_position or not given[1]) and tables.merged(base) or {}
  for name, value in pairs(given) do
    merged[name] = raw.merge(merged[name], value, name)
  end
  return merged
end

return raw
