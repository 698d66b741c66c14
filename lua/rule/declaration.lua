-- Validates the table that a rule's file returns.
local Place = require("place")
local schema = require("rule.schema")
local shape = require("shape")
local tables = require("tables")
local wording = require("wording")

---@class ebbtide.Declaration
---@field name string
---@field kind "protect"|"evict"|"balance"
---@field summary string
---@field params table<string, ebbtide.Shape>
---@field one_of string[]?
---@field needs table a list, or the mark of a function
---@field check table? the mark of a function
---@field uncordon table? the mark of a function
---@field cordons boolean?
---@field waivable boolean?
---@field unscheduled boolean?
---@field source ebbtide.Source
---@field place ebbtide.Place

local declaration = {}

local type_names = { type = "enum", values = tables.keys(schema.parameter_types) }

---@param given any
---@param place ebbtide.Place
---@return ebbtide.Shape
local function check_parameter(given, place)
  shape.check(given, { type = "map", expected = 'a table such as { type = "string" }' }, place)
  local fields = schema.parameter
  if given.type ~= nil then
    fields =
      tables.merged(fields, schema.parameter_types[shape.check(given.type, type_names, place:at("type"))])
  end
  local parameter = shape.check(given, { type = "record", fields = fields }, place)
  if parameter.of ~= nil then
    local of = type(parameter.of) == "string" and { type = parameter.of } or parameter.of
    parameter.of = check_parameter(of, place:at("of"))
  end
  for name, field in pairs(parameter.fields or {}) do
    parameter.fields[name] = check_parameter(field, place:at("fields"):at(name))
  end
  if parameter.default ~= nil then
    shape.check(parameter.default, parameter, place:at("default", "the default of " .. place.label))
  end
  return parameter
end

---@param rule ebbtide.Declaration
local function check_one_of(rule)
  local place = rule.place:at("one_of")
  for _, name in ipairs(rule.one_of or {}) do
    local parameter = rule.params[name]
    if not parameter then
      local mend = wording.mend(name, tables.keys(rule.params))
      place:refuse("one_of names %s, which is no parameter; %s", wording.show(name), mend)
    elseif not parameter.optional or parameter.default ~= nil then
      place:refuse("%s is in one_of, so it needs optional = true and no default", name)
    end
  end
end

---@param given any as `host.load_rule` reports it
---@param source ebbtide.Source
---@return ebbtide.Declaration
function declaration.check(given, source)
  local place = Place.in_lua(source.file, "the rule", (source.texts or {})[source.file] or "")
  if not tables.is_map(given) or given["function"] then
    place:refuse(
      "a rule's file must return a table such as { name = ..., evict = ... }, not %s",
      wording.show(given)
    )
  end
  local rule = shape.check(given, schema.rule, place)
  rule.source, rule.place = source, place
  rule.name = rule.name or shape.check(source.file:match("([^/]*)%.lua$"), schema.name, place:at("name"))
  rule.summary = rule.summary or rule.name
  for _, kind in ipairs(schema.kinds) do
    rule.kind = rule[kind] and kind or rule.kind
  end
  if rule.waivable ~= nil and rule.kind ~= "protect" then
    place:at("waivable"):refuse("waivable is only for guards; remove it")
  end
  if rule.unscheduled ~= nil and rule.kind == "balance" then
    place:at("unscheduled"):refuse("unscheduled is not for balance rules, which have plan.pending; remove it")
  end
  if rule.uncordon and rule.kind ~= "balance" then
    place:at("uncordon"):refuse("uncordon is only for balance rules; remove it")
  end
  rule.cordons = rule.uncordon and true
  for name, parameter in pairs(rule.params) do
    rule.params[name] = check_parameter(parameter, place:at("params"):at(name))
  end
  check_one_of(rule)
  return rule
end

return declaration
