-- One item of `rules`, from how it was written to how the planner takes it.
local host = require("host")
local rule = require("rule")
local schema = require("policy.schema")
local tables = require("tables")
local wording = require("wording")

---An entry that `override` may still edit.
---@class ebbtide.Draft
---@field name string
---@field rule ebbtide.Declaration
---@field settings table the entry's keys
---@field place ebbtide.Place
---@field edited table<string, ebbtide.Place> where `override` set a key
---@field document ebbtide.Document
---@field lifted table<string, boolean> the guards that its profile switches off

local entry = {}

local evict_annotation = "descheduler.alpha.kubernetes.io/evict"
local evicting_keys = { "when", "limits", "disable", "mode", "method", "fit", "destinations", "predict" }

---@param settings table
---@param place ebbtide.Place
---@param document ebbtide.Document
---@return ebbtide.Draft
function entry.draft(settings, place, document)
  local declared = rule.find(settings.use, place:at("use"), document.texts)
  local name = settings.name or declared.name
  if ebbtide.contains(schema.reserved_names, name) then
    place
      :at("name")
      :refuse('reports use the name "%s" for the planner itself; give the entry another name', name)
  elseif ebbtide.contains(schema.shared_names, name) then
    place:at("name"):warn('reports use the name "%s" for the planner too; give the entry another name', name)
  end
  return {
    name = name,
    rule = declared,
    settings = settings,
    place = place,
    document = document,
    edited = {},
    lifted = {},
  }
end

---@param draft ebbtide.Draft
---@param key string
---@param label string?
---@return ebbtide.Place
function entry.place_of(draft, key, label)
  return (draft.edited[key] or draft.place):at(key, label)
end

---@param draft ebbtide.Draft
---@param changes table
---@param place ebbtide.Place
function entry.override(draft, changes, place)
  local with = tables.merged(draft.settings.with or {})
  local alternatives = draft.rule.one_of or {}
  for name in pairs(changes.with or {}) do
    for _, displaced in ipairs(ebbtide.contains(alternatives, name) and alternatives or {}) do
      with[displaced] = nil
    end
  end
  draft.settings = tables.merged(draft.settings, changes, { with = tables.merged(with, changes.with or {}) })
  for key in pairs(changes) do
    draft.edited[key] = place
  end
end

---@param draft ebbtide.Draft
local function check_keys_suit_kind(draft)
  local settings = draft.settings
  if draft.rule.kind == "protect" then
    for _, key in ipairs(evicting_keys) do
      if settings[key] ~= nil then
        entry
          .place_of(draft, key)
          :refuse("%s is not for guards, and %s is one; remove the key", key, draft.name)
      end
    end
  elseif settings.waivable ~= nil or settings.lifted_by_surge ~= nil then
    local key = settings.waivable ~= nil and "waivable" or "lifted_by_surge"
    entry.place_of(draft, key):refuse("%s is only for guards, and %s evicts; remove the key", key, draft.name)
  elseif settings.match and (settings.match.rules or settings.match.rule_kind) then
    local key = settings.match.rules and "rules" or "rule_kind"
    local place = entry.place_of(draft, "match"):at(key)
    place:refuse("match.%s is only for guards, and %s evicts; remove the key", key, draft.name)
  end
end

---@param draft ebbtide.Draft
---@return string
local function fit_of(draft)
  local settings, balances = draft.settings, draft.rule.kind == "balance"
  local fit, place = settings.fit or balances and "other" or "any", entry.place_of(draft, "fit")
  if balances and fit ~= "other" and not (fit == "none" and settings.predict == false) then
    local mend = fit == "none" and "add predict: false, or remove the key" or "remove the key"
    place:refuse("%s is a balance rule, whose moves must land where it says; %s", draft.name, mend)
  elseif settings.destinations and fit ~= "other" and fit ~= "unmatched" then
    entry.place_of(draft, "destinations"):refuse("destinations needs fit: other, or fit: unmatched")
  elseif fit == "unmatched" and not (settings.match or {}).node_selector then
    place:refuse("fit: unmatched means outside match.node_selector, which %s lacks; add it", draft.name)
  end
  return fit
end

---@param draft ebbtide.Draft
---@param texts table<string, string>?
---@return ebbtide.Use[]
local function compile_conditions(draft, texts)
  local uses = tables.list()
  for index, condition in ipairs(draft.settings.when or {}) do
    local place = entry.place_of(draft, "when"):at(index)
    local declared = rule.find(condition.use, place:at("use"), texts)
    if declared.kind ~= "evict" then
      local problem = "when takes evict rules, and %s is a %s rule; make it an entry of its own"
      place:at("use"):refuse(problem, wording.show(condition.use), declared.kind)
    end
    uses[index] = rule.bind(declared, condition.with or {}, place:at("with", declared.name))
  end
  return uses
end

---@param with table<string, any>
---@return string?
local function spell_out(with)
  local parts = {}
  for index, name in ipairs(tables.keys(with)) do
    local given = with[name]
    parts[index] = name .. ": " .. (type(given) == "string" and given or host.to_json(given))
  end
  return #parts > 0 and table.concat(parts, ", ") or nil
end

---Everything but `guards` and `method`, which depend on the rest of the policy.
---@param draft ebbtide.Draft
---@param texts table<string, string>?
---@return ebbtide.Entry
function entry.compile(draft, texts)
  check_keys_suit_kind(draft)
  local settings, declared = draft.settings, draft.rule
  local compiled = rule.bind(declared, settings.with or {}, entry.place_of(draft, "with", declared.name))
  ---@cast compiled ebbtide.Entry
  compiled.name, compiled.kind = draft.name, declared.kind
  compiled.with_text = spell_out(settings.with or {})
  compiled.match = tables.merged(settings.match or {})
  compiled.match["rules"], compiled.match["rule_kind"] = nil, nil
  compiled.lifted_by_surge = settings.lifted_by_surge or nil
  if declared.kind ~= "protect" then
    compiled.when = compile_conditions(draft, texts)
    compiled.limits = settings.limits or {}
    compiled.fit, compiled.predict = fit_of(draft), settings.predict ~= false
    compiled.moves = compiled.predict and (compiled.fit == "other" or compiled.fit == "unmatched")
    compiled.destinations = settings.destinations
    compiled.cordons = declared.cordons
    compiled.observe = settings.mode == "observe"
  elseif settings.waivable or settings.waivable == nil and declared.waivable then
    compiled.waived_by = evict_annotation
  end
  return compiled
end

return entry
