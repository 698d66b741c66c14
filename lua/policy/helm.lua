-- Finds the policy in Helm values: those of the descheduler's chart or of ebbtide's, perhaps as a subchart.
local chart = require("translate.chart")
local host = require("host")
local releases = require("translate.releases")
local schema = require("policy.schema")
local tables = require("tables")
local values = require("translate.values")

---The values of one of the two charts.
---@class ebbtide.Installation
---@field chart "descheduler"|"ebbtide"
---@field values ebbtide.Values
---@field release ebbtide.Release
---@field key string? under which an umbrella chart has them
---@field switched_off ebbtide.Place?

local helm = {}

local charts_by_name =
  { descheduler = "descheduler", ["descheduler-helm-chart"] = "descheduler", ebbtide = "ebbtide" }

---@param release ebbtide.Release
---@param key string?
---@return table # empty if the umbrella chart is not at hand
local function dependency(release, key)
  for _, each in ipairs(key and release.dependencies or {}) do
    if tables.is_map(each) and (each.alias or each.name) == key then
      return each
    end
  end
  return {}
end

---@param fields table<string, ebbtide.Values>
---@return string? # the chart that these keys give away
local function chart_by_keys(fields)
  local telling = values.fields(fields.policy).apiVersion or fields.policy
  local text = telling and telling.scalar
  if fields.deschedulerPolicy or fields.deschedulerPolicyAPIVersion or fields.deschedulingInterval then
    return "descheduler"
  end
  local is_policy = type(text) == "string" and (text:find("ebbtide/") or text:find("descheduler"))
  return is_policy and "ebbtide" or nil
end

---@param fields table<string, ebbtide.Values> of a whole file
---@return string? # the chart that they suggest, though they hold no policy
local function likely_chart(fields)
  local kind, image = values.data(fields.kind), values.data(fields.image)
  if
    fields.existingConfigMap
    or next(values.fields(fields.policy)) and not fields.metadata and not fields.apiVersion
    or fields.steering
    or type(image) == "string"
    or fields.rbac and fields.dryRun
  then
    return "ebbtide"
  end
  local is_values = fields.cmdOptions
    or fields.schedule
    or fields.leaderElection
    or fields.resources
    or fields.image
    or kind == "CronJob"
    or kind == "Deployment"
  return is_values and not fields.metadata and "descheduler" or nil
end

---A name counts only if no keys below it tell better, since a wrapper is often named as what it wraps.
---@param release ebbtide.Release
---@param tree ebbtide.Values
---@param key string?
---@return ebbtide.Installation[]
local function installations_in(release, tree, key)
  local fields, found = values.fields(tree), {}
  local name = chart_by_keys(fields)
  for inner_key, member in pairs(name and {} or fields) do
    local is_map = member.members and not member.is_list
    for _, inner in ipairs(is_map and installations_in(release, member, inner_key) or {}) do
      local is_certain = chart_by_keys(values.fields(inner.values))
      found[#found + 1] = (is_certain or not key and not charts_by_name[release.chart or ""]) and inner or nil
    end
  end
  if #found == 0 then
    name = name or charts_by_name[dependency(release, key).name or key or release.chart or ""]
    name = name or not key and not release.chart and likely_chart(fields) or nil
    found[1] = name and { chart = name, values = tree, release = release, key = key }
  end
  for _, each in ipairs(key and fields.enabled and found or {}) do
    values.check_filled_in(fields.enabled)
    each.switched_off = fields.enabled.scalar == false and fields.enabled.place or each.switched_off
  end
  return found
end

---@param release ebbtide.Release
---@return ebbtide.Installation[]
local function installations_of(release)
  local fields = values.fields(release.values)
  for _, each in ipairs(release.dependencies or {}) do
    local key = tables.is_map(each) and charts_by_name[each.name or ""] and (each.alias or each.name)
    if key and chart_by_keys(fields) then
      release.place:refuse("Chart.yaml has the chart as a dependency, so its values belong under %s", key)
    end
  end
  return installations_in(release, release.values)
end

---@param policy ebbtide.Values a map, to which the chart adds the header if it has none
---@param root ebbtide.Place
---@return ebbtide.Found
local function policy_in_map(policy, root)
  local data = values.data(policy)
  if data.apiVersion == nil and data.kind == nil then
    data.apiVersion, data.kind = schema.api_version, "Policy"
  end
  return { data = data, place = values.place(policy, root, "the policy") }
end

---@param installation ebbtide.Installation of ebbtide's chart
---@param source string
---@param open fun(file: string, text: string): ebbtide.Found?
---@return ebbtide.Found
local function own_policy(installation, source, open)
  local fields, root = values.fields(installation.values), installation.release.place
  local text, existing = values.data(fields.policy), values.data(fields.existingConfigMap)
  local is_map = next(values.fields(fields.policy)) ~= nil
  if type(existing) == "string" and existing ~= "" then
    fields.existingConfigMap.place:refuse("the policy is in this ConfigMap; give that in place of the values")
  elseif not is_map and not (type(text) == "string" and (text:find("\n") or text:find("apiVersion"))) then
    local problem = "these values of ebbtide's chart lack a policy; give the file of --set-file policy"
    local at = fields.policy or installation.values
    at.place:refuse(problem)
  end
  local at = fields.policy.place
  local found, file
  if is_map then
    found, file = policy_in_map(fields.policy, root), root.file
  else
    local padded
    file, padded = releases.embedded(text, at, at.file == root.file and source or "")
    found = open(file, padded) or at:refuse("the policy is empty")
    tables.append(root.warnings, found.place.warnings)
    found.place.warnings, found.text = root.warnings, found.text and text
  end
  values.check_filled_in(values.new(found.data, found.place))
  found.texts = {}
  for name, rule in pairs(values.fields(fields.rules)) do
    found.texts[host.beside(file, name .. ".lua")] = type(rule.scalar) == "string" and rule.scalar or nil
  end
  found.dry_run = found.dry_run or values.data(fields.dryRun) ~= false
  return found
end

---Values that are out of reach may hold a limit or a dry run, so nothing is evicted without them.
---@param installation ebbtide.Installation
---@return boolean # whether there are any
local function report_unread(installation)
  local release, fields = installation.release, values.fields(installation.values)
  local unread, policy = release.unread, values.fields(fields.deschedulerPolicy)
  if installation.key and release.chart and #unread == 0 then
    unread = { { what = "the umbrella chart's values.yaml", place = installation.values.place } }
  end
  local rendered = "the output of `helm get manifest` or `helm template`"
  for _, each in ipairs(unread) do
    if not (policy.profiles or policy.strategies or fields.policy) then
      each.place:refuse(
        "%s is not read, and may hold the policy; give the file that has it, or %s",
        each.what,
        rendered
      )
    end
    each.place:warn(
      "%s is not read and may add limits, so this is a dry run; to evict, give %s",
      each.what,
      rendered
    )
  end
  return #unread > 0
end

---@param installation ebbtide.Installation
---@param source string
---@param open fun(file: string, text: string): ebbtide.Found?
---@return ebbtide.Found
local function policy_of(installation, source, open)
  local release, key = installation.release, installation.key
  local in_doubt = report_unread(installation)
  local version = key and dependency(release, key).version
    or not key and charts_by_name[release.chart or ""] and release.version
  local found = installation.chart == "ebbtide" and own_policy(installation, source, open)
    or chart.policy(installation.values, version, release.place)
  if installation.switched_off then
    installation.switched_off:warn("the chart is not enabled, so this is a dry run")
  end
  found.dry_run = found.dry_run or in_doubt or installation.switched_off ~= nil
  return found
end

---@param object ebbtide.Found
---@param objects ebbtide.Found[] all of its file
---@param source string the text of that file
---@param open fun(file: string, text: string): ebbtide.Found? reads a policy that a value holds as text
---@return ebbtide.Found[]
function helm.policies(object, objects, source, open)
  local running, idle = {}, {}
  for _, release in ipairs(releases.of(object, objects, source)) do
    for _, installation in ipairs(installations_of(release)) do
      table.insert(installation.switched_off and idle or running, installation)
    end
  end
  local policies = {}
  for index, installation in ipairs(#running > 0 and running or idle) do
    if index > 1 then
      installation.values.place:refuse("the values of a second release start here; a file holds one policy")
    end
    policies[index] = policy_of(installation, source, open)
  end
  return policies
end

return helm
