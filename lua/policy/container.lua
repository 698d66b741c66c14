-- Finds the one policy in a file: bare, in a ConfigMap, a List or Helm values, or among other manifests.
local Place = require("place")
local helm = require("policy.helm")
local host = require("host")
local releases = require("translate.releases")
local tables = require("tables")
local translate = require("translate")
local wording = require("wording")

---@class ebbtide.Found
---@field data any
---@field place ebbtide.Place
---@field text string? of the policy alone
---@field texts table<string, string>? by path: the rule files that stand beside it in a ConfigMap
---@field dry_run boolean? whether what surrounds it makes every run a dry run

local container = {}

---@param data any
---@return boolean
local function is_native(data)
  return tables.is_map(data) and ebbtide.starts_with(tostring(data.apiVersion), "ebbtide/")
end

---@param data any
---@param kind string
---@return boolean
local function is_a(data, kind)
  return tables.is_map(data) and data.kind == kind
end

---@param file string
---@param text string
---@return ebbtide.Found[]? objects, string? problem
local function objects_in(file, text)
  local parsed, problem = host.parse_yaml(file, text)
  local objects = {}
  for _, each in ipairs(parsed or {}) do
    local data, place = each.data, Place.in_yaml(file, "the policy", each.lines)
    local listed = is_a(data, "List") or is_a(data, "KubeDeschedulerList") or is_a(data, "ConfigMapList")
    objects[#objects + 1] = not listed and { data = data, place = place, text = text } or nil
    for index, item in ipairs(listed and tables.is_list(data.items) and data.items or {}) do
      objects[#objects + 1] = { data = item, place = place:at("items"):at(index, "the policy") }
    end
    if listed and #objects == 0 then
      place:refuse("the list is empty; check the namespace that it was taken from")
    end
  end
  return parsed and objects, problem
end

---@param object ebbtide.Found
---@return boolean
local function is_policy(object)
  return is_native(object.data) or translate.knows(object.data)
end

---Manifests are objects of their own, and are passed over. Anything else may be a part of the policy that a
---stray `---` cut off.
---@param object ebbtide.Found
---@return boolean
local function is_manifest(object)
  return tables.is_map(object.data)
    and type(object.data.kind) == "string"
    and tables.is_map(object.data.metadata)
end

---@param objects ebbtide.Found[] of one text
---@param policies_of fun(object: ebbtide.Found): ebbtide.Found[]
---@return ebbtide.Found?
local function only_policy(objects, policies_of)
  local found, stray
  for _, object in ipairs(objects) do
    local policies = policies_of(object)
    for _, policy in ipairs(policies) do
      stray, found = stray or found and policy, found or policy
    end
    stray = stray or #policies == 0 and not is_manifest(object) and object or nil
    if found and stray then
      local later = stray == objects[1] and found or stray
      later.place:refuse("a second document starts here; a file holds one policy")
    end
  end
  if found and #objects > 1 and found.place.file == objects[1].place.file then
    found.text = nil
  end
  return found
end

---@param object ebbtide.Found
---@return ebbtide.Found[]
local function bare_policy(object)
  return { is_policy(object) and object or nil }
end

---An entry that is broken YAML is refused if it could be the policy.
---@param config_map ebbtide.Found
---@return ebbtide.Found[]
local function policies_in(config_map)
  local entries, file = config_map.data.data, config_map.place.file
  local policies, texts = {}, {}
  for key, text in pairs(tables.is_map(entries) and entries or {}) do
    if type(text) == "string" and ebbtide.ends_with(tostring(key), ".lua") then
      texts[host.beside(file, key)] = text
    elseif type(text) == "string" and (text:find("apiVersion") or text:find("DeschedulerPolicy")) then
      local objects, problem = objects_in(("%s[%s]"):format(file, key), text)
      policies[#policies + 1] = only_policy(objects or error({ input = problem }), bare_policy)
    end
  end
  for _, policy in ipairs(policies) do
    policy.texts = texts
  end
  return policies
end

---@param object ebbtide.Found
---@return ebbtide.Found[]
local function any_policies(object)
  return is_a(object.data, "ConfigMap") and policies_in(object) or bare_policy(object)
end

---@param objects ebbtide.Found[]
---@param text string
---@return ebbtide.Found?
local function policy_in_values(objects, text)
  return only_policy(objects, function(object)
    return helm.policies(object, objects, text, container.open)
  end)
end

---Flux keeps values in a ConfigMap.
---@param object ebbtide.Found
---@return ebbtide.Found[]
local function values_in_config_map(object)
  local entries, policies = is_a(object.data, "ConfigMap") and object.data.data, {}
  for key, text in pairs(tables.is_map(entries) and entries or {}) do
    if type(text) == "string" and text:find("deschedulerPolicy") then
      local objects, problem = objects_in(("%s[%s]"):format(object.place.file, key), text)
      policies[#policies + 1] = policy_in_values(objects or error({ input = problem }), text)
    end
  end
  return policies
end

---@param file string
---@param text string
---@return ebbtide.Found? # nil if the file is empty; if it holds no policy, what it holds first
function container.open(file, text)
  local objects, problem = objects_in(file, text)
  objects = objects or error({ input = problem })
  local found, first = only_policy(objects, any_policies), objects[1]
  found = found or policy_in_values(objects, text) or only_policy(objects, values_in_config_map)
  local installer = first and #objects == 1 and releases.installer(first.data)
  local is_values = first and tables.is_map(first.data) and not (first.data.apiVersion or first.data.kind)
  if not found and first and is_values and text:find("kind: [\"']?DeschedulerPolicy") then
    first.place:refuse(
      "these look like the values of another chart; save the DeschedulerPolicy in them as a file"
    )
  elseif not found and text:find("deschedulerPolicy[\"']?%s*[:=]") and first then
    local mend = "give them in a file of their own, or the output of `helm get manifest`"
    first.place:refuse("this file has Helm values in a form that is not read; %s", mend)
  elseif not found and installer then
    local mend = "give the file that has its values, or the manifests that it builds"
    first.place:refuse("this %s does not name the descheduler's chart; %s", installer, mend)
  elseif not found and first and is_a(first.data, "ConfigMap") and first.data.binaryData then
    first.place
      :at("binaryData")
      :refuse("a file that is not UTF-8, such as UTF-16, is stored here and not read; save it as UTF-8 text")
  elseif not found and first and is_a(first.data, "ConfigMap") then
    local keys = tables.keys(tables.is_map(first.data.data) and first.data.data or {})
    local hint = "this ConfigMap holds no policy, which starts with an apiVersion; its keys are: %s"
    first.place:at("data"):refuse(hint, wording.series(keys, "and"))
  elseif not found and #objects > 1 and is_manifest(first) then
    first.place:refuse(
      "none of these %d objects is a policy, or a ConfigMap or a Helm release that holds one",
      #objects
    )
  end
  return found or first
end

return container
