-- The least roles under which a compiled policy runs, as Kubernetes objects.
local Place = require("place")
local host = require("host")
local tables = require("tables")
local yaml = require("yaml")

local rbac = {}

---@class ebbtide.RbacRequest
---@field policy ebbtide.CompiledPolicy
---@field dry_run boolean
---@field account string? "NAMESPACE/NAME"
---@field state_namespace string?
---@field state_name string
---@field history_name string
---@field lease { namespace: string, name: string }?
---@field prometheus_url string?

---@class ebbtide.Grant
---@field purpose string? absent for what holds in the whole cluster
---@field namespace string?
---@field rules table[]

local rbac_group = "rbac.authorization.k8s.io"
local metrics_group = "metrics.k8s.io"

local key_order = {
  "apiVersion",
  "apiGroup",
  "kind",
  "metadata",
  "name",
  "namespace",
  "apiGroups",
  "resources",
  "resourceNames",
  "verbs",
}

local known_plurals = {
  ["/Endpoints"] = "endpoints",
  ["metrics.k8s.io/NodeMetrics"] = "nodes",
  ["metrics.k8s.io/PodMetrics"] = "pods",
  ["kubevirt.io/KubeVirt"] = "kubevirts",
  ["kubevirt.io/VirtualMachineInstance"] = "virtualmachineinstances",
  ["kubevirt.io/VirtualMachineInstanceMigration"] = "virtualmachineinstancemigrations",
}

---@param name string
---@return string
local function default_plural(name)
  local word = name:lower()
  if word:find("[sxz]$") or word:find("[cs]h$") then
    return word .. "es"
  end
  return word:find("[^aeiou]y$") and word:sub(1, -2) .. "ies" or word .. "s"
end

---@param kind string
---@param warnings string[]
---@return string group
---@return string plural
local function resource_of(kind, warnings)
  local group, name = kind:match("^([^/]+)/[^/]+/") or "", kind:match("[^/]+$")
  local known = known_plurals[group .. "/" .. name]
  local plural = known or default_plural(name)
  if not known and group:find(".", 1, true) and not group:find("%.k8s%.io$") then
    local form = 'the resource of %s is taken to be "%s"; `kubectl api-resources` shows whether it is'
    warnings[#warnings + 1] = form:format(kind, plural)
  end
  return group, plural
end

---@param group string
---@param resource string
---@param verbs string[]
---@param name string?
---@return table
local function rule(group, resource, verbs, name)
  return { apiGroups = { group }, resources = { resource }, resourceNames = name and { name }, verbs = verbs }
end

---Optional kinds count, since a plan without them is another plan.
---@param needs ebbtide.Need[]
---@param warnings string[]
---@return table[]
local function reading_rules(needs, warnings)
  local by_group, rules = {}, {}
  for _, need in ipairs(needs) do
    local group, plural = resource_of(need.kind, warnings)
    by_group[group] = tables.merged(by_group[group] or {}, { [plural] = true })
  end
  for index, group in ipairs(tables.keys(by_group)) do
    local verbs = group == metrics_group and { "list" } or { "list", "watch" }
    rules[index] = { apiGroups = { group }, resources = tables.keys(by_group[group]), verbs = verbs }
  end
  return rules
end

---Kubernetes cannot limit `create` to a name.
---@param group string
---@param resource string
---@param name string
---@return table[]
local function keeping_rules(group, resource, name)
  return { rule(group, resource, { "get", "update" }, name), rule(group, resource, { "create" }) }
end

---Where OwnerReferencesPermissionEnforcement is on, changing a pod's owners takes the right to delete it, and
---putting back a reference that blocks its owner's deletion takes the right to that owner's finalizers.
---@param policy ebbtide.CompiledPolicy
---@param warnings string[]
---@return table[]
local function moving_rules(policy, warnings)
  local rules, exact = {}, policy.steer == "exact"
  local patches_nodes = policy.steer == true
  for _, entry in ipairs(policy.entries) do
    patches_nodes = patches_nodes or entry.cordons == true
  end
  if patches_nodes then
    table.insert(rules, rule("", "nodes", { "patch" }))
  end
  if policy.surges or exact then
    table.insert(rules, rule("", "pods", policy.surges and { "patch", "delete" } or { "patch" }))
    warnings[#warnings + 1] = "these roles can change the image of any pod; "
      .. "confine them with the admission policy in the chart's confinement.yaml"
  end
  if policy.surges then
    table.insert(rules, rule("apps", "replicasets/finalizers", { "update" }))
  end
  if exact then
    table.insert(rules, rule("", "pods/status", { "patch" }))
  end
  return rules
end

---@param request ebbtide.RbacRequest
---@return ebbtide.Grant[]
local function prometheus_grants(request)
  local settings, grants = #request.policy.queries > 0 and request.policy.prometheus or {}, {}
  local function add(purpose, group, resource, object)
    local rules = { rule(group, resource, { "get" }, object.name) }
    grants[#grants + 1] = { purpose = purpose, namespace = object.namespace, rules = rules }
  end
  if settings.route and not request.prometheus_url then
    add("prometheus-route", "route.openshift.io", "routes", settings.route)
  end
  if settings.token_secret then
    add("prometheus-token", "", "secrets", settings.token_secret)
  end
  return grants
end

---@param request ebbtide.RbacRequest
---@param home string? the account's namespace
---@param warnings string[]
---@return ebbtide.Grant[]
local function grants_of(request, home, warnings)
  local policy, lease = request.policy, request.lease
  local writes = not (request.dry_run or policy.dry_run)
  local everywhere = reading_rules(policy.needs, warnings)
  local grants = { { rules = everywhere } }
  if writes then
    everywhere[#everywhere + 1] = rule("", "pods/eviction", { "create" })
    everywhere[#everywhere + 1] = rule("events.k8s.io", "events", { "create" })
    everywhere[#everywhere + 1] = rule("", "events", { "get", "patch" })
    tables.append(everywhere, moving_rules(policy, warnings))
  end
  local on_state = writes and keeping_rules("", "configmaps", request.state_name)
    or { rule("", "configmaps", { "get" }, request.state_name) }
  if writes then
    table.insert(on_state, 2, rule("", "configmaps", { "get", "update" }, request.history_name))
  end
  if writes and policy.steer == "exact" then
    on_state[#on_state + 1] = rule("", "configmaps", { "watch" }, request.state_name)
  end
  grants[#grants + 1] = { purpose = "state", namespace = request.state_namespace or home, rules = on_state }
  if writes and lease then
    local rules = keeping_rules("coordination.k8s.io", "leases", lease.name)
    grants[#grants + 1] = { purpose = "lease", namespace = lease.namespace, rules = rules }
  end
  tables.append(grants, prometheus_grants(request))
  return grants
end

---@param text string
---@param longest integer
---@return boolean
local function is_name(text, longest)
  for label in (text .. "."):gmatch("(.-)%.") do
    if not label:find("^[a-z0-9][a-z0-9-]*$") or label:find("-$") then
      return false
    end
  end
  return #text <= longest
end

---@param account string
---@return table
local function subject_of(account)
  local namespace, name = account:match("^([^/.]+)/([^/]+)$")
  if not (namespace and is_name(namespace, 63) and is_name(name, 253)) then
    local place = Place.new("--service-account", "the value")
    place:refuse('it takes NAMESPACE/NAME, such as ebbtide/ebbtide, not "%s"', account)
  end
  return { kind = "ServiceAccount", namespace = namespace, name = name }
end

---Names carry the account, so that a dry run's roles never replace those of a run that evicts.
---@param grant ebbtide.Grant
---@param subject table?
---@return table[] # the role, and its binding if there is a subject
local function objects_of(grant, subject)
  local stem = subject and ("ebbtide:%s:%s"):format(subject.namespace, subject.name) or "ebbtide"
  local name = grant.purpose and stem .. ":" .. grant.purpose or stem
  local kind = grant.purpose and "Role" or "ClusterRole"
  local head = { apiVersion = rbac_group .. "/v1", metadata = { name = name, namespace = grant.namespace } }
  local reference = { apiGroup = rbac_group, kind = kind, name = name }
  return {
    tables.merged(head, { kind = kind, rules = grant.rules }),
    subject
      and tables.merged(head, { kind = kind .. "Binding", roleRef = reference, subjects = { subject } }),
  }
end

---@param request ebbtide.RbacRequest
---@return { list: table, text: string, warnings: string[] } # the objects as a List, and as YAML documents
function rbac.roles(request)
  for _, key in ipairs(tables.keys(request)) do
    if request[key] == host.null then
      request[key] = nil
    end
  end
  local subject = request.account and subject_of(request.account)
  local objects, documents, warnings = {}, {}, tables.list()
  for _, grant in ipairs(grants_of(request, subject and subject.namespace, warnings)) do
    tables.append(objects, objects_of(grant, subject))
  end
  for index, object in ipairs(objects) do
    documents[index] = yaml.write(object, key_order):gsub("\n\n", "\n")
  end
  return {
    list = { apiVersion = "v1", kind = "List", items = objects },
    text = table.concat(documents, "---\n"),
    warnings = warnings,
  }
end

return rbac
