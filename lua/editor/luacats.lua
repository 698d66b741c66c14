-- Writes LuaCATS definitions of the API of rules and specs, from the tables that drive it.
local assertions = require("spec.assertions")
local builder_fields = require("spec.fields")
local host = require("host")
local library = require("editor.library")
local planning = require("spec.planning")
local rule_schema = require("rule.schema")
local tables = require("tables")

local luacats = {}

local plain_types = {
  any = "any",
  boolean = "boolean",
  duration = "string",
  ["false"] = "false",
  ["function"] = "function",
  integer = "integer",
  number = "number",
  quantity = "string|number",
  selector = "string|table",
}

-- What has no table, since any key is valid.
local open_classes = [[
---Cores, bytes and counts under the resources' names; 0 when absent.
---@class ebbtide.Amounts
---@field cpu number
---@field memory integer
---@field pods integer
---@field [string] number

---@class ebbtide.Object
---@field [string] any

---@class ebbtide.Move
---@field reason string? # Why the pod should move; by default the rule's summary.
---@field to ebbtide.Node[]? # Where it may help; by default `plan.nodes`.
---@field except ebbtide.Node[]? # Nodes to leave out of `to`.
---@field accept (fun(node: ebbtide.Node): any, string?)? # Whether it helps there, asked with the move made.
---@field independent boolean? # Whether they help wherever other workloads' pods land.

---@class ebbtide.spec.Result
---@field evictions table[]
---@field held table[]
---@field observed table[]
---@field errors table[]
---@field prints table[]
---@field [string] any

---@class ebbtide.spec.object
---@field [string] any

---@type ebbtide.Helpers
ebbtide = nil
]]

local spec_functions = {
  describe = "fun(name: string, body: fun())",
  it = "fun(name: string, body: fun())",
  pending = "fun(name: string?, body: fun()?)",
  before_each = "fun(hook: fun())",
  plan = "fun(given: ebbtide.spec.plan): ebbtide.spec.Result",
  simulate = "fun(given: ebbtide.spec.simulate): ebbtide.spec.Result",
}

---@param items any[]
---@param spell fun(item: any): string
---@param separator string
---@return string
local function joined(items, spell, separator)
  local parts = {}
  for index, item in ipairs(items) do
    parts[index] = spell(item)
  end
  return table.concat(parts, separator)
end

---@param name string
---@param field ebbtide.Shape
---@return string
local function field_name(name, field)
  return (field.optional or field.default ~= nil) and name .. "?" or name
end

---@param declared ebbtide.Shape|string|nil
---@return string
local function type_of(declared)
  declared = type(declared) == "table" and declared or { type = declared or "any" }
  local fields = declared.fields or {}
  if declared.lua_type then
    return declared.lua_type
  elseif declared.type == "enum" then
    return '"' .. table.concat(declared.values, '"|"') .. '"'
  elseif declared.type == "either" then
    return "(" .. joined(declared.choices, type_of, ")|(") .. ")"
  elseif declared.type == "list" then
    return "(" .. type_of(declared.of) .. ")[]"
  elseif declared.type == "map" then
    return "table<string, " .. type_of(declared.of) .. ">"
  elseif declared.type == "record" then
    return "{ "
      .. joined(tables.keys(fields), function(name)
        return field_name(name, fields[name]) .. ": " .. type_of(fields[name])
      end, ", ")
      .. " }"
  end
  return plain_types[declared.type] or "string"
end

---@param shapes table<string, ebbtide.Shape>
---@return host.Field[]
local function fields_of(shapes)
  local fields = {}
  for name, field in pairs(shapes) do
    fields[#fields + 1] = { name = field_name(name, field), type = type_of(field), doc = field.doc }
  end
  return fields
end

---@return host.Field[]
local function parameter_fields()
  local shapes = tables.merged(rule_schema.parameter)
  for _, own in pairs(rule_schema.parameter_types) do
    for name, field in pairs(own) do
      shapes[name] = tables.merged(field, { optional = true })
    end
  end
  shapes.type =
    tables.merged(shapes.type, { type = "enum", values = tables.keys(rule_schema.parameter_types) })
  return fields_of(shapes)
end

---@return host.Field[]
local function assertion_fields()
  local fields = {}
  for name, assertion in pairs(assertions) do
    local arguments = {}
    for argument in assertion.usage:gmatch("[%w_]+") do
      local declared = (argument == "plan" or argument == "simulation") and "ebbtide.spec.Result" or "any"
      if argument == "details" and assertion.details then
        declared = type_of({ type = "record", fields = assertion.details })
      end
      argument = argument == "function" and "action" or argument
      arguments[#arguments + 1] = argument .. (#arguments < assertion.least and ": " or "?: ") .. declared
    end
    fields[#fields + 1] = { name = name, type = "fun(" .. table.concat(arguments, ", ") .. ")" }
  end
  return fields
end

---@param class string
---@param fields host.Field[]
---@return string
local function class_text(class, fields)
  return ("---@class ebbtide.%s\n%s\n"):format(
    class,
    joined(fields, function(field)
      return ("---@field %s %s%s"):format(field.name, field.type, field.doc and " # " .. field.doc or "")
    end, "\n")
  )
end

---@return string
function luacats.write()
  local classes, globals = host.api(), tables.merged(spec_functions)
  classes.Rule, classes.Parameter = fields_of(rule_schema.rule.fields), parameter_fields()
  classes["spec.plan"], classes["spec.Assert"] = fields_of(planning.arguments.fields), assertion_fields()
  classes["spec.simulate"] = fields_of(require("spec.simulation").arguments.fields)
  for builder, record in pairs(builder_fields) do
    classes["spec." .. builder] = fields_of(record.fields)
    globals[builder] = ("fun(fields: ebbtide.spec.%s): table"):format(builder)
  end
  globals.assert = "ebbtide.spec.Assert|fun(value: any, message: any?): any"

  local parts =
    { "---@meta\n-- The API of ebbtide's rules and specs, as `ebbtide definitions lua` writes it.\n" }
  for class, fields in pairs(classes) do
    parts[#parts + 1] = class_text(class, fields)
  end
  parts[#parts + 1] = open_classes
  for name, declared in pairs(globals) do
    parts[#parts + 1] = ("---Only in specs.\n---@type %s\n%s = nil\n"):format(declared, name)
  end
  parts[#parts + 1] = "-- The library. Put `---@type ebbtide.NAME` on the line before its `require`.\n"
  tables.append(parts, library.definitions())
  return (table.concat(parts, "\n"):gsub("\n$", ""))
end

return luacats
