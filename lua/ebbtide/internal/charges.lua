-- What a ResourceQuota charges for a pod. Amounts are in thousandths, so that sums are exact.
local charges = {}

---@class ebbtide.Charge
---@field side "requests"|"limits"
---@field resource string
---@field demanded boolean whether a quota on it refuses a container that does not state it

---@alias ebbtide.Defaults table<string, table<string, string>> by side and resource

local none = {}

---@param quantity string|number|nil
---@return number
function charges.thousandths(quantity)
  return quantity and (math.floor(ebbtide.quantity(quantity) * 1000.0 + 0.5) + 0.0) or 0.0
end

---@param key string of a quota's `hard`
---@return ebbtide.Charge? # nil unless it limits what containers ask for
function charges.of_key(key)
  local side, resource = key:match("^(%a+)%.(.+)$")
  if side ~= "requests" and side ~= "limits" then
    side, resource = "requests", key
  end
  local demanded = resource == "cpu" or resource == "memory"
  local only_requested = resource:find("^hugepages%-") or resource ~= key and resource:find("/")
  if demanded or resource == "ephemeral-storage" or only_requested and side == "requests" then
    return { side = side, resource = resource, demanded = demanded }
  end
end

---@param ranges table[] the LimitRanges of a namespace
---@return ebbtide.Defaults
function charges.defaults(ranges)
  local defaults = { requests = {}, limits = {} }
  for _, range in ipairs(ranges) do
    for _, item in ipairs((range.spec or none).limits or none) do
      for resource, amount in pairs(item.type == "Container" and item.default or none) do
        defaults.limits[resource], defaults.requests[resource] = amount, amount
      end
      for resource, amount in pairs(item.type == "Container" and item.defaultRequest or none) do
        defaults.requests[resource] = amount
      end
    end
  end
  return defaults
end

---A limit stands in for a request that is left out.
---@param holder table a container, or a pod's spec
---@param charge ebbtide.Charge
---@param defaults ebbtide.Defaults?
---@return string?
local function stated(holder, charge, defaults)
  local resources = holder.resources or none
  return (resources[charge.side] or none)[charge.resource]
    or (resources.limits or none)[charge.resource]
    or defaults and defaults[charge.side][charge.resource]
end

---@param spec table of a pod or a template
---@param charge ebbtide.Charge
---@param defaults ebbtide.Defaults?
---@return number amount
---@return string? silent a container that does not state it, and would have to
function charges.amount(spec, charge, defaults)
  local running, peak, silent = 0, 0, nil
  local function amount_of(container)
    local quantity = stated(container, charge, defaults)
    silent = silent or not quantity and container.name or nil
    return charges.thousandths(quantity)
  end
  for _, container in ipairs(spec.initContainers or none) do
    local with_sidecars = running + amount_of(container)
    peak = math.max(peak, with_sidecars)
    running = container.restartPolicy == "Always" and with_sidecars or running
  end
  for _, container in ipairs(spec.containers or none) do
    running = running + amount_of(container)
  end
  local whole = spec.resources and stated(spec, charge)
  local amount = whole and charges.thousandths(whole) or math.max(running, peak)
  if spec.overhead and (amount > 0 or charge.side == "requests") then
    amount = amount + charges.thousandths(spec.overhead[charge.resource])
  end
  local has_pod_level = spec.resources and (spec.resources.requests or spec.resources.limits)
  return amount, charge.demanded and not has_pod_level and silent or nil
end

---@param affinity table
---@return boolean
local function crosses_namespaces(affinity)
  for _, side in ipairs({ affinity.podAffinity or none, affinity.podAntiAffinity or none }) do
    for _, terms in pairs(side) do
      for _, item in ipairs(terms) do
        local term = item.podAffinityTerm or item
        if term.namespaceSelector or #(term.namespaces or none) > 0 then
          return true
        end
      end
    end
  end
  return false
end

---@param pod ebbtide.Pod
---@param scope { scopeName: string, operator: string?, values: string[]? }
---@return boolean # false for a scope that is not about pods
function charges.in_scope(pod, scope)
  local name, spec = scope.scopeName, pod.spec
  if name == "Terminating" or name == "NotTerminating" then
    return (spec.activeDeadlineSeconds ~= nil) == (name == "Terminating")
  elseif name == "BestEffort" or name == "NotBestEffort" then
    return (pod.qos == "BestEffort") == (name == "BestEffort")
  elseif name == "PriorityClass" then
    local class, operator = spec.priorityClassName or "", scope.operator or "Exists"
    if operator == "In" or operator == "NotIn" then
      return ebbtide.contains(scope.values or none, class) == (operator == "In")
    end
    return (class ~= "") == (operator == "Exists")
  end
  return name == "CrossNamespacePodAffinity" and crosses_namespaces(spec.affinity or none)
end

return charges
