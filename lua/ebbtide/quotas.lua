-- Which pods a ResourceQuota covers, and what it charges for one.
local quotas = {}

local none = {}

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
local function in_scope(pod, scope)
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

---Whether a pod of the quota's namespace is within all its scopes.
---@param quota ebbtide.Object
---@param pod ebbtide.Pod
---@return boolean
function quotas.covers(quota, pod)
  local spec = quota.spec or none
  for _, name in ipairs(spec.scopes or none) do
    if not in_scope(pod, { scopeName = name }) then
      return false
    end
  end
  for _, scope in ipairs((spec.scopeSelector or none).matchExpressions or none) do
    if not in_scope(pod, scope) then
      return false
    end
  end
  return true
end

---@param key string
---@return string? side "requests" or "limits"; nil unless the key limits what containers ask for
---@return string? resource
local function parse_key(key)
  local side, resource = key:match("^(%a+)%.(.+)$")
  if side ~= "requests" and side ~= "limits" then
    side, resource = "requests", key
  end
  local is_basic = resource == "cpu" or resource == "memory" or resource == "ephemeral-storage"
  local only_requested = resource:find("^hugepages%-") or resource ~= key and resource:find("/")
  if is_basic or only_requested and side == "requests" then
    return side, resource
  end
end

---A limit stands in for a request that is left out.
---@param holder table a container, or a pod's spec
---@param side string
---@param resource string
---@return string?
local function stated(holder, side, resource)
  local resources = holder.resources or none
  return (resources[side] or none)[resource] or (resources.limits or none)[resource]
end

---@param ranges ebbtide.Object[]
---@param side string
---@param resource string
---@return string?
local function default_of(ranges, side, resource)
  local default
  for _, range in ipairs(ranges) do
    for _, item in ipairs((range.spec or none).limits or none) do
      if item.type == "Container" then
        local request = side == "requests" and (item.defaultRequest or none)[resource]
        default = request or (item.default or none)[resource] or default
      end
    end
  end
  return default
end

---Sums of these are exact, where those of fractions of a core are not.
---@param quantity string?
---@return number
local function thousandths(quantity)
  return quantity and math.floor(ebbtide.quantity(quantity) * 1000.0 + 0.5) + 0.0 or 0.0
end

---Init containers run one by one, each beside the sidecars before it.
---@param spec table
---@param amount_of fun(container: table): number
---@return number
local function peak_of(spec, amount_of)
  local running, peak = 0, 0
  for _, container in ipairs(spec.initContainers or none) do
    local with_sidecars = running + amount_of(container)
    peak = math.max(peak, with_sidecars)
    if container.restartPolicy == "Always" then
      running = with_sidecars
    end
  end
  for _, container in ipairs(spec.containers or none) do
    running = running + amount_of(container)
  end
  return math.max(running, peak)
end

---What a pod counts against one key of a quota's `hard`, such as "pods" or "limits.memory".
---@param key string
---@param spec table of a pod or a template
---@param ranges ebbtide.Object[]? the namespace's LimitRanges, whose defaults fill in what is left out
---@return number? amount in cores, bytes or pieces; nil if pods do not count against the key
---@return string? unstated a container that the quota refuses, since it does not state the amount
function quotas.charge(key, spec, ranges)
  if key == "pods" or key == "count/pods" then
    return 1
  end
  local side, resource = parse_key(key)
  if not side or not resource then
    return nil
  end
  local unstated
  local amount = peak_of(spec, function(container)
    local quantity = stated(container, side, resource) or default_of(ranges or none, side, resource)
    if not quantity then
      unstated = unstated or container.name
    end
    return thousandths(quantity)
  end)
  if spec.resources and (spec.resources.requests or spec.resources.limits) then
    local whole = stated(spec, side, resource)
    amount, unstated = whole and thousandths(whole) or amount, nil
  end
  if spec.overhead and (amount > 0 or side == "requests") then
    amount = amount + thousandths(spec.overhead[resource])
  end
  return amount / 1000, (resource == "cpu" or resource == "memory") and unstated or nil
end

return quotas
