-- Describes rules: the built-in ones, or the one in a file.
local Place = require("place")
local document = require("policy.document")
local host = require("host")
local needs = require("policy.needs")
local rule = require("rule")
local shape = require("shape")
local tables = require("tables")

local catalog = {}

---For each type, a value that counts as set, as a rule would receive it.
local samples = {
  string = "x",
  glob = "*",
  namespace = "*",
  boolean = true,
  integer = 1,
  number = 1,
  duration = 1,
  quantity = 1,
}

---Needs may depend on parameters, so this asks once with the defaults and once with everything set. A user's
---rule may build kinds from its parameters, so it is given no samples, and may fail for want of a value.
---@param declared ebbtide.Declaration
---@return string[]
local function possible_kinds(declared)
  local defaults, all_set, kinds = {}, {}, {}
  for name, parameter in pairs(declared.params) do
    defaults[name] = host.null
    if parameter.default ~= nil then
      defaults[name] = shape.check(parameter.default, parameter, declared.place)
    end
    all_set[name] = samples[parameter.type] or parameter.values and parameter.values[#parameter.values] or {}
  end
  local listed
  if declared.source.builtin then
    listed = rule.needs(declared, defaults)
    tables.append(listed, (rule.needs(declared, all_set)))
  else
    local known, result = pcall(rule.needs, declared, defaults)
    listed = known and result or {}
  end
  for _, need in ipairs(listed) do
    kinds[need.kind] = true
  end
  return tables.keys(kinds)
end

---@param name string
---@param parameter ebbtide.Shape
---@return table
local function describe_parameter(name, parameter)
  local default, items = parameter.default, parameter.of
  if default ~= nil and type(default) ~= "string" then
    default = parameter.type == "list" and #default == 0 and "[]" or host.to_json(default)
  end
  return {
    name = name,
    type = items and ("%s of %s"):format(parameter.type, items.type) or parameter.type,
    default = default,
    required = default == nil and not parameter.optional,
    doc = parameter.doc or "",
    values = (items or parameter).values,
  }
end

---@param declared ebbtide.Declaration
---@param default_guard boolean
---@return table
local function describe(declared, default_guard)
  local params = tables.list()
  for index, name in ipairs(shape.offered(declared.params)) do
    params[index] = describe_parameter(name, declared.params[name])
  end
  return {
    name = declared.name,
    kind = declared.kind,
    summary = declared.summary,
    default_guard = default_guard,
    params = params,
    needs = possible_kinds(declared),
  }
end

---@param file string
---@return table # as an item of `catalog.rules()`
function catalog.file(file)
  local text, problem = host.read_file(file)
  if not text then
    error({ input = problem })
  end
  return describe(rule.find(file, Place.new("", "the rule")), false)
end

---@return table[] # {name, kind, summary, default_guard, params, needs}, by name
function catalog.rules()
  local default_guards, rules = {}, tables.list()
  for _, entry in ipairs(document.default_guards().data.rules) do
    default_guards[entry.use] = true
  end
  for index, name in ipairs(rule.builtin_names()) do
    rules[index] = describe(rule.builtin(name), default_guards[name] or false)
  end
  return rules
end

---What the planner needs and, as optional, whatever a built-in rule or the scheduler's model could.
---@return ebbtide.Need[]
function catalog.needs()
  local of_rules = needs.of_placement({ fit = "any", predict = true })
  for _, name in ipairs(rule.builtin_names()) do
    for _, kind in ipairs(possible_kinds(rule.builtin(name))) do
      of_rules[#of_rules + 1] = { kind = kind, optional = true }
    end
  end
  local gathered = needs.gather(true, of_rules)
  for _, need in ipairs(gathered) do
    -- Another server stands behind this group, and is often down.
    need.dispensable = ebbtide.starts_with(need.kind, "metrics.k8s.io/") or nil
  end
  return gathered
end

return catalog
