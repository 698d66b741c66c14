-- Writes the JSON Schema of policies, from the shapes that check them and the built-in rules' parameters.
local profiles = require("profiles")
local rule = require("rule")
local schema = require("policy.schema")
local tables = require("tables")

local json_schema = {}

local plain_types = {
  any = {},
  boolean = { type = "boolean" },
  duration = {
    type = { "string", "integer" },
    pattern = "^(0|\\+?([0-9.]+[a-zµμ]+)+)$",
    minimum = 0,
    maximum = 0,
  },
  integer = { type = "integer" },
  number = { type = "number" },
  quantity = { type = { "string", "number" } },
  selector = { type = { "string", "object" } },
}

---@type fun(declared: ebbtide.Shape|string|nil): table
local convert

---@param declared ebbtide.Shape
---@return table
local function convert_record(declared)
  local properties, required = {}, tables.list()
  for name, field in pairs(declared.fields) do
    properties[name] = field.if_null and { anyOf = { convert(field), { type = "null" } } } or convert(field)
    properties[name].description = field.doc
    properties[name].doNotSuggest = field.imitates
    required[#required + 1] = not field.optional and field.default == nil and name or nil
  end
  return { type = "object", properties = properties, required = required, additionalProperties = false }
end

---@type table<string, fun(declared: ebbtide.Shape): table>
local containers = {
  record = convert_record,
  enum = function(declared)
    return { enum = declared.values }
  end,
  list = function(declared)
    return { type = "array", items = convert(declared.of), minItems = declared.not_empty and 1 or nil }
  end,
  map = function(declared)
    return { type = "object", additionalProperties = convert(declared.of) }
  end,
  either = function(declared)
    local choices = {}
    for index, choice in ipairs(declared.choices) do
      choices[index] = convert(choice)
    end
    return { anyOf = choices }
  end,
}

convert = function(declared)
  declared = type(declared) == "table" and declared or { type = declared or "any" }
  local container = containers[declared.type]
  local converted = container and container(declared) or plain_types[declared.type] or { type = "string" }
  local word = (declared.pattern or ""):match("^%^(%a+)%$$")
  converted = word and { const = word } or converted
  return tables.merged(
    converted,
    { minimum = declared.min, maximum = declared.max, description = declared.doc }
  )
end

---@param name string
---@return table
local function parameters_of(name)
  return convert({ type = "record", fields = rule.builtin(name).params })
end

---Makes `use` complete the built-in rules, and `with` the parameters of the one that it names.
---@return table
local function by_rule()
  local uses, conditions = { { pattern = "\\.lua$", description = "A rule's file." } }, {}
  for index, name in ipairs(rule.builtin_names()) do
    local with = parameters_of(name)
    local needed = #with.required > 0
    with.type = needed and "object" or { "object", "null" }
    uses[#uses + 1] = { const = name, description = rule.builtin(name).summary }
    conditions[index] = {
      ["if"] = { properties = { use = { const = name } }, required = { "use" } },
      ["then"] = { properties = { with = with }, required = needed and { "with" } or nil },
    }
  end
  return { properties = { use = { anyOf = uses } }, allOf = conditions }
end

---@param converted table
local function refer_to_rules(converted)
  local properties = converted.properties
  if type(properties) == "table" and properties.use and properties.with then
    converted.allOf = { { ["$ref"] = "#/definitions/use" } }
  end
  for _, part in pairs(converted) do
    if type(part) == "table" then
      refer_to_rules(part)
    end
  end
end

---@return table
function json_schema.write()
  local root = convert(schema.policy)
  refer_to_rules(root)
  root.properties.profiles.anyOf[1].items = { enum = profiles.names() }
  return tables.merged(root, {
    ["$schema"] = "http://json-schema.org/draft-07/schema#",
    title = "ebbtide policy",
    definitions = { use = by_rule() },
  })
end

return json_schema
