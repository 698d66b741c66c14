-- Parameters for a new spec to start from: as few as the rule accepts, written as Lua.
local Place = require("place")
local host = require("host")
local rule = require("rule")
local shape = require("shape")
local tables = require("tables")

local parameters = {}

local samples = {
  boolean = true,
  duration = "1h",
  glob = "*",
  kind = "Job",
  namespace = "default",
  quantity = "1",
  selector = "app=web",
  string = "example",
  time_of_day = "12:00",
  time_zone = "UTC",
  version = "1.30",
  weekday = "Mon",
}

---@type fun(declared: ebbtide.Shape): any
local sample_of

---@param fields table<string, ebbtide.Shape>
---@return table
local function required_of(fields)
  local values = {}
  for name, field in pairs(fields) do
    if not field.optional and field.default == nil then
      values[name] = sample_of(field)
    end
  end
  return values
end

sample_of = function(declared)
  local item = declared.of --[[@as ebbtide.Shape]]
  if declared.type == "integer" then
    return math.min(math.max(1, math.ceil(declared.min or 1)), math.floor(declared.max or math.maxinteger))
  elseif declared.type == "number" then
    return math.min(math.max(1, declared.min or 1), declared.max or math.huge)
  elseif declared.type == "enum" then
    return declared.values[1]
  elseif declared.type == "list" then
    return { sample_of(item) }
  elseif declared.type == "map" then
    -- Most maps are by resource.
    return { cpu = sample_of(item) }
  elseif declared.type == "record" then
    return required_of(declared.fields)
  end
  return samples[declared.type]
end

---`one_of` or the rule's `check` may want an optional one too.
---@param declared ebbtide.Declaration
---@return table values, boolean accepted
local function choose(declared)
  local required = required_of(declared.params)
  local candidates = { required }
  for _, name in ipairs(declared.one_of or shape.offered(declared.params)) do
    table.insert(candidates, tables.merged(required, { [name] = sample_of(declared.params[name]) }))
  end
  for _, values in ipairs(candidates) do
    if pcall(rule.bind, declared, values, Place.new("new", declared.name)) then
      return values, true
    end
  end
  return required, false
end

---@param key string
---@return string
local function written_key(key)
  local is_name = key:find("^[%a_][%w_]*$") and host.load_chunk("key", "local " .. key, {})
  return is_name and key or ("[%q]"):format(key)
end

---@param value any
---@return string
local function written(value)
  if type(value) ~= "table" then
    return type(value) == "string" and ("%q"):format(value) or tostring(value)
  end
  local parts = {}
  for key, item in pairs(value) do
    table.insert(parts, type(key) == "string" and written_key(key) .. " = " .. written(item) or written(item))
  end
  return #parts == 0 and "{}" or "{ " .. table.concat(parts, ", ") .. " }"
end

---@param declared ebbtide.Declaration
---@return string text, boolean accepted whether the rule takes these
function parameters.write(declared)
  local values, accepted = choose(declared)
  return written(values), accepted
end

return parameters
