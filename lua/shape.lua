-- Checks a value against a declared shape, and returns it as rules and the planner use it: defaults filled
-- in, durations in seconds, quantities as numbers, selectors structured. Policies, rule declarations,
-- parameters and the builders of specs all go through here.
local host = require("host")
local namespace_glob = require("namespace_glob")
local tables = require("tables")
local wording = require("wording")

---@class ebbtide.Shape
---@field type string a key of `types`
---@field doc string?
---@field lua_type string? what editors are told, where `type` says too little
---@field default any
---@field optional boolean? a field with neither this nor a default is required
---@field min number?
---@field max number?
---@field between string[]? of a duration: the shortest and the longest, as a user writes them
---@field values any[]? of an enum
---@field of (ebbtide.Shape|string)? the items of a list or map; a string is short for `{ type = ... }`
---@field fields table<string, ebbtide.Shape>? of a record
---@field one_of string[]? of a record: exactly one of these fields must be set
---@field noun string? of a record: what messages call a field
---@field choices ebbtide.Shape[]? of an either: the first that fits the value's type is used
---@field pattern string? of a string
---@field accepts (fun(text: string): boolean)? of a string that fits the pattern
---@field expected string? what messages say that the value must be
---@field secret boolean? messages do not quote the value, which may hold a password
---@field as_written boolean? it is checked, but not converted
---@field imitates boolean? of a field: it is accepted, but never listed or suggested
---@field not_empty boolean? of a list
---@field if_null ("ignore"|"warn")? a field without a value is otherwise refused

---@class ebbtide.Type
---@field expected string
---@field fits fun(value: any): boolean
---@field convert (fun(value: any, declared: ebbtide.Shape, place: ebbtide.Place): any)?

local shape = {}

---@type table<string, ebbtide.Type>
local types = {}

---@param ... string
---@return fun(value: any): boolean
local function is(...)
  local first, second = ...
  return function(value)
    return type(value) == first or type(value) == second
  end
end

---@param value any
---@param declared ebbtide.Shape
---@return string # the mend, if only quotes keep the value from its type
local function quoting_mend(value, declared)
  if type(value) ~= "string" then
    local wants_text = ebbtide.contains({ "string", "glob", "namespace" }, declared.type)
    return wants_text and is("number", "boolean")(value) and "; put it in quotes" or ""
  end
  local bare = tonumber(value) or ({ ["true"] = true, ["false"] = false })[value]
  for _, choice in ipairs(declared.choices or { declared }) do
    if bare ~= nil and types[choice.type].fits(bare) then
      return "; write it without quotes"
    end
  end
  return ""
end

---@param value any
---@param declared ebbtide.Shape
---@param place ebbtide.Place
local function mismatch(value, declared, place)
  local expected, mend = declared.expected or types[declared.type].expected, quoting_mend(value, declared)
  if declared.secret then
    place:refuse("%s must be %s", place.label, expected)
  end
  place:refuse("%s must be %s, not %s%s", place.label, expected, wording.show(value), mend)
end

---@param value number
---@param declared ebbtide.Shape
---@param place ebbtide.Place
---@return number
local function bounded(value, declared, place)
  if declared.min and value < declared.min then
    place:refuse("%s must be at least %s, not %s", place.label, declared.min, value)
  elseif declared.max and value > declared.max then
    place:refuse("%s must be at most %s, not %s", place.label, declared.max, value)
  end
  return value
end

---@param parse fun(text: string): any
---@return fun(value: any, declared: ebbtide.Shape, place: ebbtide.Place): any
local function parsed_by(parse)
  return function(value, _, place)
    local parsed, result = pcall(parse, tostring(value))
    if not parsed then
      place:refuse("%s: %s", place.label, result)
    end
    return result
  end
end

---@param value any
---@param declared ebbtide.Shape
---@param place ebbtide.Place
---@return table
local function convert_items(value, declared, place)
  local result = {}
  for key, item in pairs(value) do
    result[key] = shape.check(item, declared.of, place:at(key))
  end
  return result
end

---@param value any
---@param field ebbtide.Shape
---@param place ebbtide.Place
---@return any
local function convert_field(value, field, place)
  if value == host.null and field.if_null then
    if field.if_null == "warn" then
      place:warn("%s has no value, so it sets nothing", place.label)
    end
    value = nil
  elseif value == host.null then
    local may_go = field.optional or field.default ~= nil
    place:refuse("%s has no value; give it one%s", place.label, may_go and ", or remove the key" or "")
  end
  if value == nil then
    value = field.default
  end
  if value ~= nil then
    return shape.check(value, field, place)
  end
end

---@param record table
---@param names string[]
---@param place ebbtide.Place
local function check_one_of(record, names, place)
  local given = {}
  for _, name in ipairs(names) do
    given[#given + 1] = record[name] ~= nil and name or nil
  end
  if #given == 0 then
    place:refuse("%s needs one of %s", place.label, wording.series(names, "or"))
  elseif #given > 1 then
    place:at(given[2]):refuse("%s has %s; keep only one", place.label, wording.series(given, "and"))
  end
end

---@param value table
---@param declared ebbtide.Shape
---@param place ebbtide.Place
---@return table
local function convert_record(value, declared, place)
  local fields, noun, record = declared.fields or {}, declared.noun or "key", {}
  for key in pairs(value) do
    if not fields[key] then
      local mend = wording.mend(key, shape.offered(fields))
      place:at(key):refuse("%s has no %s %s; %s", place.label, noun, wording.show(key), mend)
    end
  end
  for key, field in pairs(fields) do
    if value[key] ~= nil or field.default ~= nil then
      record[key] = convert_field(value[key], field, place:at(key))
    elseif not field.optional then
      place:refuse(
        '%s needs the %s "%s" (%s)',
        place.label,
        noun,
        key,
        field.expected or types[field.type].expected
      )
    end
  end
  if declared.one_of then
    check_one_of(record, declared.one_of, place)
  end
  return record
end

types.any = {
  expected = "a value",
  fits = function()
    return true
  end,
}

types.boolean = { expected = "true or false", fits = is("boolean") }

types["false"] = {
  expected = "false",
  fits = function(value)
    return value == false
  end,
}

types.string = {
  expected = "a string",
  fits = is("string"),
  convert = function(value, declared, place)
    local fits = not declared.pattern or value:find(declared.pattern)
    if not fits or declared.accepts and not declared.accepts(value) then
      mismatch(value, declared, place)
    end
    return value
  end,
}

types.glob = {
  expected = 'a name or a glob such as "team-*"',
  fits = function(value)
    return type(value) == "string" and value ~= ""
  end,
}

types.namespace = {
  expected = 'the name of a namespace, or a glob such as "team-*"',
  fits = types.glob.fits,
  convert = function(value, _, place)
    local mend = namespace_glob.fault(value)
    if mend then
      place:refuse("%s is %s, which no namespace can match; %s", place.label, wording.show(value), mend)
    end
    return value
  end,
}

types.kind = {
  expected = 'a kind such as "Job"',
  fits = function(value)
    return type(value) == "string" and value:find("^%u%w*$") ~= nil
  end,
}

types.integer = {
  expected = "a whole number",
  fits = function(value)
    return type(value) == "number" and math.tointeger(value) ~= nil
  end,
  convert = function(value, declared, place)
    return math.tointeger(bounded(value, declared, place))
  end,
}

types.number = {
  expected = "a number",
  fits = function(value)
    return type(value) == "number" and math.abs(value) < math.huge
  end,
  convert = bounded,
}

types.duration = {
  expected = 'a duration such as "24h"',
  fits = is("string", "number"),
  convert = function(value, declared, place)
    local seconds, ends = parsed_by(ebbtide.duration)(value, declared, place), declared.between
    if ends and (seconds < ebbtide.duration(ends[1]) or seconds > ebbtide.duration(ends[2])) then
      place:refuse("%s must be from %s to %s, not %s", place.label, ends[1], ends[2], wording.show(value))
    end
    return seconds
  end,
}

types.time = {
  expected = 'a time such as "2026-01-15T12:00:00Z"',
  fits = is("string"),
  convert = parsed_by(ebbtide.time),
}

-- Tools that follow YAML 1.1 turn a bare 22:00 into 1320, which is refused like any number.
types.time_of_day = {
  expected = 'a time of day in quotes, from "00:00" to "24:00"',
  fits = is("string"),
  convert = function(value, declared, place)
    local hour, minute = value:match("^(%d%d?):([0-5]%d)$")
    local seconds = hour and (tonumber(hour) * 60 + tonumber(minute)) * 60
    return seconds and seconds <= 24 * 3600 and seconds or mismatch(value, declared, place)
  end,
}

types.time_zone = {
  expected = 'a time zone such as "Europe/Berlin"',
  fits = is("string"),
  convert = parsed_by(function(zone)
    local exists, problem = pcall(ebbtide.local_time, 0, zone)
    return exists and zone or error(problem, 0)
  end),
}

local weekdays = { "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday" }

types.weekday = {
  expected = 'one day of the week, such as "Mon" or "Monday"',
  fits = is("string"),
  convert = function(value, declared, place)
    for _, day in ipairs(weekdays) do
      if #value >= 3 and ebbtide.starts_with(day:lower(), value:lower()) then
        return day:sub(1, 3)
      end
    end
    mismatch(value, declared, place)
  end,
}

-- A bare 1.30 is the number 1.3.
types.version = {
  expected = 'a version in quotes, such as "1.30" or "v1.29.4"',
  fits = function(value)
    return type(value) == "string" and ebbtide.compare_versions(value, value) ~= nil
  end,
}

types.quantity = {
  expected = 'a quantity such as "500m" or "2Gi"',
  fits = is("string", "number"),
  convert = parsed_by(ebbtide.quantity),
}

-- An empty string or a key without a value is what a template leaves behind, and would select everything.
types.selector = {
  expected = 'a label selector such as "tier!=db"',
  fits = function(value)
    return type(value) == "string" and value:find("%S") ~= nil or tables.is_map(value)
  end,
  convert = function(value, _, place)
    for key, part in pairs(type(value) == "table" and value or {}) do
      if part == host.null then
        place:at(key):refuse("%s has no value; give it one, or remove the key", key)
      end
    end
    local selector, problem = host.selector(value)
    return selector or place:refuse("%s: %s", place.label, problem)
  end,
}

types.enum = {
  expected = "one of its listed values",
  fits = is("string"),
  convert = function(value, declared, place)
    if not ebbtide.contains(declared.values, value) then
      -- The empty string stands for the default, and is nothing to offer.
      local names = {}
      for _, name in ipairs(declared.values) do
        names[#names + 1] = name ~= "" and name or nil
      end
      place:refuse("%s cannot be %s; %s", place.label, wording.show(value), wording.mend(value, names))
    end
    return value
  end,
}

types.list = {
  expected = "a list",
  fits = tables.is_list,
  convert = function(value, declared, place)
    if declared.not_empty and #value == 0 then
      place:refuse(
        "%s is empty, which could mean all or none; name at least one, or remove the key",
        place.label
      )
    end
    return tables.list(convert_items(value, declared, place))
  end,
}

types.map = { expected = "a map", fits = tables.is_map, convert = convert_items }

types.record = { expected = "a map", fits = tables.is_map, convert = convert_record }

types.either = {
  expected = "a value",
  fits = types.any.fits,
  convert = function(value, declared, place)
    for _, choice in ipairs(declared.choices) do
      if types[choice.type].fits(value) then
        return shape.check(value, choice, place)
      end
    end
    mismatch(value, declared, place)
  end,
}

-- As `host.load_rule` reports one.
types["function"] = {
  expected = "a function",
  fits = function(value)
    return type(value) == "table" and value["function"] ~= nil
  end,
}

---@param fields table<string, ebbtide.Shape>
---@return string[] # the names of those that users are shown, sorted
function shape.offered(fields)
  local names = {}
  for name, field in pairs(fields) do
    if not field.imitates then
      table.insert(names, name)
    end
  end
  return names
end

---Raises an input error if the value does not fit.
---@param value any
---@param declared ebbtide.Shape|string|nil
---@param place ebbtide.Place
---@return any converted
function shape.check(value, declared, place)
  if type(declared) ~= "table" then
    declared = { type = tostring(declared or "any") }
  end
  local kind = types[declared.type]
  if not kind.fits(value) then
    mismatch(value, declared, place)
  end
  if kind.convert then
    local converted = kind.convert(value, declared, place)
    return declared.as_written and value or converted
  end
  return value
end

return shape
