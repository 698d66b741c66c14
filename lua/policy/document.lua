-- Reads one policy, from a user's file or from config/, and checks it against the schema.
local Place = require("place")
local container = require("policy.container")
local host = require("host")
local misplaced = require("policy.misplaced")
local profiles = require("profiles")
local schema = require("policy.schema")
local shape = require("shape")
local tables = require("tables")
local translate = require("translate")
local wording = require("wording")

---A checked policy. It may be cached, so nothing writes to it.
---@class ebbtide.Document
---@field data table as `schema.policy` converts it
---@field source table in the native format, before that
---@field place ebbtide.Place
---@field text string? as it was written, unless it is translated or UTF-16
---@field translated_from string? the format, as a message names it
---@field profile string? its name, if it is one
---@field asked_at ebbtide.Place? of a profile
---@field texts table<string, string>? by path: texts that stand in for rule files

local document = {}

local header = ('"apiVersion: %s" and "kind: Policy"'):format(schema.api_version)

---@param data any a policy in the native format
---@param place ebbtide.Place
---@return ebbtide.Document
function document.check(data, place)
  if not tables.is_map(data) then
    place:refuse("a policy is a map that starts with %s, not %s", header, wording.show(data))
  end
  -- Before any other key, so that a file of another kind is named as such.
  for _, key in ipairs({ "apiVersion", "kind" }) do
    if data[key] ~= nil then
      shape.check(data[key], schema.policy.fields[key], place:at(key))
    end
  end
  misplaced.check(data, place)
  return { data = shape.check(data, schema.policy, place), source = data, place = place }
end

---A policy in any format that ebbtide reads.
---@param data any
---@param place ebbtide.Place
---@return ebbtide.Document
function document.from_data(data, place)
  local translation = translate.policy(data, place)
  if not translation then
    return document.check(data, place)
  end
  local translated = document.check(translation.data, translation.place)
  translated.translated_from = translation.format
  return translated
end

---@param file string
---@param text string
---@return ebbtide.Document
local function parse(file, text)
  local found = container.open(file, text)
  if not found then
    error({ input = ("%s:1: the file is empty; a policy starts with %s"):format(file, header) })
  end
  local parsed = document.from_data(found.data, found.place)
  local printable = found.text and not found.text:find("\0", 1, true)
  parsed.texts, parsed.text = found.texts, not parsed.translated_from and printable and found.text or nil
  if found.dry_run then
    parsed.data.dry_run, parsed.source.dry_run, parsed.text = true, true, nil
  end
  return parsed
end

---@param file string
---@return ebbtide.Document
function document.read(file)
  local text, problem = host.read_bytes(file)
  if text and ebbtide.ends_with(file, ".lua") then
    local entry = ("rules: [{use: %s}]"):format(wording.show("./" .. file:match("[^/]*$")))
    Place.new(file, "")
      :refuse("this is a rule, not a policy; name it under use in a policy beside it: %s", entry)
  end
  return parse(file, text or error({ input = problem }))
end

---@type table<string, ebbtide.Document>
local shipped_by_path = {}

---@param path string
---@return ebbtide.Document
local function shipped(path)
  shipped_by_path[path] = shipped_by_path[path] or parse(path, assert(host.embedded(path)))
  return shipped_by_path[path]
end

---@return ebbtide.Document
function document.default_guards()
  return shipped("config/base/default-guards.yaml")
end

---@param name string
---@param place ebbtide.Place where it was asked for
---@return ebbtide.Document
function document.profile(name, place)
  local profile = tables.merged(shipped(profiles.path(name, place)), { profile = name, asked_at = place })
  for _, key in ipairs({ "profiles", "override" }) do
    if profile.data[key] then
      profile.place
        :at(key)
        :refuse("%s is not for profiles, since it would reach beyond their own entries", key)
    end
  end
  return profile
end

return document
