-- `pod{}`, `node{}` and the others. A builder checks its fields at once, so that an error names its line,
-- but makes its objects only in `plan`, since an age depends on that plan's clock.
local Place = require("place")
local fields = require("spec.fields")
local objects = require("spec.objects")
local raw = require("spec.raw")
local shape = require("shape")
local tables = require("tables")
local wording = require("wording")

---@class ebbtide.Recipe
---@field builder string
---@field given table
---@field place ebbtide.Place

---The clock, and the names that a snapshot already has.
---@class ebbtide.Setting
---@field now integer
---@field nodes string[]
---@field namespaces string[]

local builders = {}

local function refuse_access()
  Place.of_caller("")
    :refuse("what a builder returns cannot be read or changed; pass the field to the builder")
end

---Rules that read a raw amount expect its text, as Kubernetes stores it.
---@param checked table
---@param given table
local function respell_amounts(checked, given)
  checked.cpu, checked.memory = given.cpu and tostring(given.cpu), given.memory and tostring(given.memory)
  for _, key in ipairs({ "requests", "allocatable" }) do
    for resource, amount in pairs(given[key] or {}) do
      checked[key][resource] = tostring(amount)
    end
  end
end

---@param builder string
---@param given any
---@param place ebbtide.Place
---@return table
local function check(builder, given, place)
  if tables.is_map(given) and given.name == nil and tables.is_map(given.metadata) then
    given = tables.merged({ name = given.metadata.name, namespace = given.metadata.namespace }, given)
  end
  local checked = shape.check(given, fields[builder], place)
  respell_amounts(checked, given)
  for _, part in ipairs({ "metadata", "spec", "status" }) do
    if checked[part] then
      local name = builder .. "." .. part
      raw.check_spelling(part == "metadata" and part or name, checked[part], place:at(part, name))
      checked[part] = raw.merge(nil, checked[part])
    end
  end
  return checked
end

---@param given any
---@param place ebbtide.Place
---@return table
local function check_workload(given, place)
  local checked, pods = check("workload", given, place), {}
  local listed = checked.nodes or checked.pods
  if checked.nodes and #(checked.pods or {}) > #checked.nodes then
    place:refuse("workload has more pods than nodes; name a node for each pod")
  end
  for index = 1, listed and #listed or checked.replicas or 1 do
    local pod = { name = ("%s-%d"):format(checked.name, index), labels = { app = checked.name } }
    pod = raw.merge(raw.merge(pod, checked.template or {}), { node = (checked.nodes or {})[index] })
    pod = raw.merge(pod, (checked.pods or {})[index] or {})
    pods[index] = check("pod", pod, place:at("pods", "a pod of " .. checked.name))
  end
  checked.pods = pods
  return checked
end

---@param given any
---@param place ebbtide.Place
---@return table
local function check_object(given, place)
  local common, rest = {}, {}
  for key, value in pairs(shape.check(given, "map", place)) do
    local target = fields.object.fields[key] and common or rest
    target[key] = value
  end
  raw.check_spelling("object", rest, place)
  return tables.merged(check("object", common, place), { rest = raw.merge(nil, rest) })
end

local special_checks = { workload = check_workload, object = check_object }

---@type table<string, fun(given: table): table>
builders.globals = {}
for builder in pairs(fields) do
  builders.globals[builder] = function(given)
    local place, special = Place.of_caller(builder), special_checks[builder]
    local checked = special and special(given, place) or check(builder, given, place)
    local recipe = { builder = builder, given = checked, place = place }
    return setmetatable({}, { __index = refuse_access, __newindex = refuse_access, recipe = recipe })
  end
end

---@param items any a builder's result, or lists of them at any depth
---@param place ebbtide.Place
---@param into ebbtide.Recipe[]
---@return ebbtide.Recipe[]
local function flatten(items, place, into)
  local recipe = (getmetatable(items) or {}).recipe
  if recipe then
    into[#into + 1] = recipe
  elseif tables.is_list(items) then
    for _, item in ipairs(items) do
      flatten(item, place, into)
    end
  else
    local names = wording.series(tables.keys(fields), "or")
    place:refuse("cluster holds %s; it is a list, without nil, of what %s return", wording.show(items), names)
  end
  return into
end

---@param kind string
---@param namespace string?
---@param name string
---@return string
local function identity(kind, namespace, name)
  return ("%s %s%s"):format(kind, namespace and namespace .. "/" or "", name)
end

---@param cluster table[]
---@param present table<string, boolean> by identity
---@param setting ebbtide.Setting
local function add_implied(cluster, present, setting)
  local function imply(kind, make, saved, name)
    if
      name
      and name ~= ""
      and not present[identity(kind, nil, name)]
      and not ebbtide.contains(saved, name)
    then
      present[identity(kind, nil, name)] = true
      cluster[#cluster + 1] = make({ name = name }, setting.now)
    end
  end
  for index = 1, #cluster do
    local object = cluster[index]
    imply("Namespace", objects.namespace, setting.namespaces, object.metadata.namespace)
    imply("Node", objects.node, setting.nodes, object.kind == "Pod" and (object.spec or {}).nodeName)
  end
end

---@param items any the `cluster` of a plan
---@param setting ebbtide.Setting
---@param implicit boolean
---@param place ebbtide.Place
---@return table[] objects, table[] budgets those of them whose status is still to be counted
function builders.make(items, setting, implicit, place)
  local cluster, present, budgets = tables.list(), {}, tables.list()
  for _, recipe in ipairs(flatten(items, place, {})) do
    for _, object in ipairs({ objects[recipe.builder](recipe.given, setting.now) }) do
      local key = identity(object.kind, object.metadata.namespace, object.metadata.name)
      if present[key] then
        recipe.place:refuse("the cluster already has the %s; give this one another name", key)
      end
      present[key], cluster[#cluster + 1] = true, object
      if recipe.builder == "budget" then
        table.insert(budgets, object)
      end
    end
  end
  if implicit then
    add_implied(cluster, present, setting)
  end
  return cluster, budgets
end

return builders
