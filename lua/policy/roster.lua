-- The entries of one policy, in order and by name, and which guard judges which.
local entry = require("policy.entry")
local rule = require("rule")
local tables = require("tables")
local wording = require("wording")

---@class ebbtide.Roster
---@field drafts ebbtide.Draft[]
---@field guards ebbtide.Draft[] those of the drafts that protect
---@field by_name table<string, ebbtide.Draft>
---@field disabled table<string, boolean>
---@field method "evict"|"surge" of the entries that name none
local Roster = {}
Roster.__index = Roster

---@param method ("evict"|"surge")?
---@return ebbtide.Roster
function Roster.new(method)
  local roster = { drafts = {}, guards = {}, by_name = {}, disabled = {}, method = method or "evict" }
  return setmetatable(roster, Roster)
end

---@param draft ebbtide.Draft
---@return boolean
local function is_guard(draft)
  return draft.rule.kind == "protect"
end

---@param name string
---@param place ebbtide.Place
---@param wanted ("guard"|"evicting entry")?
---@return ebbtide.Draft
function Roster:find(name, place, wanted)
  local function is_wanted(draft)
    return not wanted or is_guard(draft) == (wanted == "guard")
  end
  if self.by_name[name] and is_wanted(self.by_name[name]) then
    return self.by_name[name]
  end
  local names = {}
  for _, draft in ipairs(self.drafts) do
    if is_wanted(draft) then
      names[#names + 1] = draft.name
    end
  end
  return place:refuse(
    "there is no %s named %s; %s",
    wanted or "entry",
    wording.show(name),
    wording.mend(name, names)
  )
end

---@param draft ebbtide.Draft
function Roster:add(draft)
  local namesake = self.by_name[draft.name]
  if namesake then
    local mend = namesake.document == draft.document and "" or ", or edit that one under override"
    local problem = 'there is already an entry named "%s", at %s; give this one another name%s'
    draft.place:at("name"):refuse(problem, draft.name, namesake.place:where(), mend)
  end
  self.by_name[draft.name] = draft
  table.insert(self.drafts, draft)
  if is_guard(draft) then
    table.insert(self.guards, draft)
  end
end

---@param document ebbtide.Document
---@return ebbtide.Draft[]
local function drafts_of(document)
  local drafts = {}
  for index, settings in ipairs(document.data.rules or {}) do
    drafts[index] = entry.draft(settings, document.place:at("rules"):at(index), document)
  end
  return drafts
end

---@param document ebbtide.Document
function Roster:add_rules(document)
  for _, draft in ipairs(drafts_of(document)) do
    self:add(draft)
  end
end

---A guard is lifted from an entry that profiles share only if all of them lift it. A profile may lift a
---built-in guard that only another profile brings.
---@param profile ebbtide.Document
function Roster:add_profile(profile)
  local lifted = {}
  for index, name in ipairs(profile.data.disable or {}) do
    if not ebbtide.contains(rule.builtin_names(), name) then
      self:find(name, profile.place:at("disable"):at(index), "guard")
    end
    lifted[name] = true
  end
  for _, draft in ipairs(drafts_of(profile)) do
    local shared = self.by_name[draft.name]
    if shared and shared.document ~= profile and tables.equal(shared.settings, draft.settings) then
      for _, name in ipairs(tables.keys(shared.lifted)) do
        shared.lifted[name] = lifted[name]
      end
    elseif shared and shared.document.profile then
      local problem = "the profiles %s and %s each set up %s, differently; keep one of them"
      profile.asked_at:refuse(problem, shared.document.profile, profile.profile, draft.name)
    else
      draft.lifted = tables.merged(lifted)
      self:add(draft)
    end
  end
end

---@param document ebbtide.Document
function Roster:override(document)
  for name, changes in pairs(document.data.override or {}) do
    local place = document.place:at("override"):at(name)
    local draft = self:find(name, place)
    if draft.document == document then
      place:refuse("%s is this file's own entry; edit it under rules", name)
    end
    entry.override(draft, changes, place)
  end
end

---@param names string[]?
---@param place ebbtide.Place
function Roster:disable(names, place)
  for index, name in ipairs(names or {}) do
    self.disabled[self:find(name, place:at(index)).name] = true
  end
end

---A copy of a profile may name a built-in guard that only another profile brings.
---@param document ebbtide.Document
function Roster:disable_for(document)
  for index, name in ipairs(document.data.disable or {}) do
    local place = document.place:at("disable"):at(index)
    local absent = not self.by_name[name] and ebbtide.contains(rule.builtin_names(), name)
    if absent and rule.builtin(name).kind == "protect" then
      place:warn("no entry is named %s, so this switches nothing off", name)
    else
      self.disabled[self:find(name, place).name] = true
    end
  end
end

---@param draft ebbtide.Draft
function Roster:check_references(draft)
  for index, name in ipairs(draft.settings.disable or {}) do
    self:find(name, entry.place_of(draft, "disable"):at(index), "guard")
  end
  for index, name in ipairs((draft.settings.match or {}).rules or {}) do
    self:find(name, entry.place_of(draft, "match"):at("rules"):at(index), "evicting entry")
  end
end

---@param proposer ebbtide.Draft
---@return "evict"|"surge"
function Roster:method_of(proposer)
  return proposer.settings.method or self.method
end

---A guard that a surge lifts is against a gap, and whoever asks for surges minds gaps, whatever the rule.
---@param guard ebbtide.Draft
---@param proposer ebbtide.Draft
---@return boolean
function Roster:is_for_kind(guard, proposer)
  local kind = (guard.settings.match or {}).rule_kind
  return not kind
    or kind == proposer.rule.kind
    or guard.settings.lifted_by_surge == true
      and not is_guard(proposer)
      and self:method_of(proposer) == "surge"
end

---A profile that disables a guard for an entry knows only its defaults, not what a policy has made of it.
---@param proposer ebbtide.Draft
---@param guard ebbtide.Draft
---@return boolean
local function disables(proposer, guard)
  local is_outdated = proposer.document.profile and not proposer.edited.disable and next(guard.edited)
  return not is_outdated and ebbtide.contains(proposer.settings.disable or {}, guard.name)
end

---@param proposer ebbtide.Draft
---@return string[]
function Roster:guards_of(proposer)
  local names = tables.list()
  for _, guard in ipairs(self.guards) do
    local judged = (guard.settings.match or {}).rules
    local off = self.disabled[guard.name]
      or not self:is_for_kind(guard, proposer)
      or proposer.lifted[guard.name]
      or disables(proposer, guard)
    if not off and (not judged or ebbtide.contains(judged, proposer.name)) then
      names[#names + 1] = guard.name
    end
  end
  return names
end

---A guard for one kind of rule is left out of a policy that has none.
---@param draft ebbtide.Draft
---@return boolean
function Roster:is_in_use(draft)
  for _, other in ipairs(self.disabled[draft.name] and {} or self.drafts) do
    if self:is_for_kind(draft, other) and not self.disabled[other.name] then
      return true
    end
  end
  return false
end

---An entry that is switched off is checked too, so that switching it on brings no surprise.
---@param texts table<string, string>?
---@return ebbtide.Entry[]
function Roster:compile(texts)
  local entries = tables.list()
  for _, draft in ipairs(self.drafts) do
    local compiled = entry.compile(draft, texts)
    self:check_references(draft)
    if self:is_in_use(draft) then
      if not is_guard(draft) then
        compiled.guards, compiled.method = self:guards_of(draft), self:method_of(draft)
      end
      entries[#entries + 1] = compiled
    end
  end
  return entries
end

return Roster
