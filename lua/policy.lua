-- Compiles a policy, its profiles and the default guards into what lua/meta/compiled.lua describes.
local Place = require("place")
local Roster = require("policy.roster")
local document = require("policy.document")
local host = require("host")
local needs = require("policy.needs")
local shipped = require("profiles")
local schema = require("policy.schema")
local shape = require("shape")
local tables = require("tables")

local policy = {}

---@class ebbtide.CompileOptions
---@field profiles string[]? as `--profile` gives them
---@field disable string[]? as `--disable` gives them
---@field without_default_guards boolean?

---@param own ebbtide.Document
---@param from_flags string[]?
---@return ebbtide.Document[]
local function profiles_of(own, from_flags)
  local profiles, seen = {}, {}
  local function add(names, place)
    for index, name in ipairs(names or {}) do
      for _, earlier in ipairs(seen[name] and {} or profiles) do
        shipped.check_pair(earlier.profile, name, place:at(index))
      end
      profiles[#profiles + 1] = not seen[name] and document.profile(name, place:at(index)) or nil
      seen[name] = true
    end
  end
  if own.translated_from and #(from_flags or {}) > 0 then
    local problem =
      "a profile counts on the default guards, which %s switches off; convert it, and add the profile there"
    Place.new("--profile", ""):refuse(problem, own.translated_from)
  end
  add(own.data.profiles, own.place:at("profiles"))
  add(from_flags, Place.new("--profile", "--profile"))
  return profiles
end

---@param own ebbtide.Document
---@param profiles ebbtide.Document[]
---@return boolean|string
local function steer_of(own, profiles)
  local steer = own.data.steer
  for _, profile in ipairs(steer == nil and profiles or {}) do
    steer = steer or profile.data.steer
  end
  return steer or false
end

---Every profile's limits hold, but for the keys that the policy sets itself.
---@param own ebbtide.Document
---@param profiles ebbtide.Document[]
---@return ebbtide.Limits
local function limits_of(own, profiles)
  local strictest = {}
  for _, profile in ipairs(profiles) do
    for key, limit in pairs(profile.data.limits or {}) do
      if key == "windows" then
        strictest.windows = strictest.windows or tables.list()
        tables.append(strictest.windows, limit)
      else
        strictest[key] = math.min(limit, strictest[key] or limit)
      end
    end
  end
  return tables.merged(strictest, own.data.limits or {})
end

---@param own ebbtide.Document
---@return ebbtide.Breaker?
local function breaker_of(own)
  local given = own.data.breaker
  if given == false then
    return nil
  end
  return type(given) == "table" and given or shape.check({}, schema.breaker, own.place:at("breaker"))
end

---@param own ebbtide.Document
---@param profiles ebbtide.Document[]
---@return ebbtide.Document
local function pace_setter(own, profiles)
  local setter = own
  for _, profile in ipairs(own.data.pacing == nil and profiles or {}) do
    if setter.data.pacing == nil then
      setter = profile
    elseif profile.data.pacing ~= nil and not tables.equal(profile.data.pacing, setter.data.pacing) then
      profile.place:at("pacing"):refuse("%s paces differently; set pacing in your policy", setter.place.file)
    end
  end
  return setter
end

---@param setter ebbtide.Document
---@return ebbtide.Pacing?
local function pacing_of(setter)
  local given, place = setter.data.pacing, setter.place:at("pacing")
  if given == false then
    return nil
  end
  local pacing = type(given) == "table" and tables.merged(given) or shape.check({}, schema.pacing, place)
  if type(pacing.max_unavailable) == "string" then
    local percent = tonumber(pacing.max_unavailable:sub(1, -2))
    if percent <= 0 or percent > 100 then
      place
        :at("max_unavailable")
        :refuse("max_unavailable must be above 0%% and at most 100%%, not %s%%", percent)
    end
    pacing.max_unavailable, pacing.max_unavailable_percent = nil, percent
  end
  return pacing
end

---@param own ebbtide.Document
---@param profiles ebbtide.Document[]
---@param options ebbtide.CompileOptions
---@return ebbtide.Entry[]
local function entries_of(own, profiles, options)
  local roster = Roster.new(own.data.method)
  if not options.without_default_guards then
    roster:add_rules(document.default_guards())
  end
  for _, profile in ipairs(profiles) do
    roster:add_profile(profile)
  end
  roster:add_rules(own)
  roster:override(own)
  roster:disable_for(own)
  roster:disable(options.disable, Place.new("--disable", "--disable"))
  return roster:compile(own.texts)
end

---@param own ebbtide.Document
---@param entries ebbtide.Entry[]
---@return string[]
local function warnings_of(own, entries)
  local warnings = tables.list(tables.merged(own.place.warnings))
  for _, entry in ipairs(entries) do
    if entry.kind ~= "protect" then
      return warnings
    end
  end
  warnings[#warnings + 1] = own.place.file
    .. ": no entry proposes evictions; add one under rules, or a profile"
  return warnings
end

---@param own ebbtide.Document
---@param profiles ebbtide.Document[]
---@return table?
local function prometheus_of(own, profiles)
  local given = own.data.prometheus
  for _, profile in ipairs(profiles) do
    given = given or profile.data.prometheus
  end
  if given and given.token_secret and given.token_file then
    own.place:at("prometheus"):refuse("prometheus has token_secret and token_file; keep only one")
  end
  return given
    and tables.merged(given, {
      token_file = given.token_file and host.beside(own.place.file, given.token_file),
      ca_file = given.ca_file and host.beside(own.place.file, given.ca_file),
    })
end

---@param own ebbtide.Document
---@param options ebbtide.CompileOptions
---@return ebbtide.CompiledPolicy
function policy.compile(own, options)
  local profiles = profiles_of(own, options.profiles)
  local entries = entries_of(own, profiles, options)
  local pacing, breaker = pacing_of(pace_setter(own, profiles)), breaker_of(own)
  local dry_run, scheduler, moves, surges = own.data.dry_run, {}, false, nil
  for _, profile in ipairs(profiles) do
    dry_run = dry_run or profile.data.dry_run
    scheduler = tables.merged(scheduler, profile.data.scheduler or {})
  end
  for _, entry in ipairs(entries) do
    moves = moves or entry.moves == true
    surges = entry.method == "surge" or surges
  end
  return {
    entries = entries,
    limits = limits_of(own, profiles),
    pacing = pacing,
    breaker = breaker,
    foreign = own.translated_from and true,
    dry_run = dry_run,
    steer = steer_of(own, profiles),
    scheduler = tables.merged(scheduler, own.data.scheduler or {}),
    moves = moves,
    surges = surges,
    needs = needs.of_policy(entries, pacing ~= nil, breaker ~= nil),
    queries = needs.queries(entries),
    prometheus = prometheus_of(own, profiles),
    grace_period = own.data.grace_period and math.ceil(own.data.grace_period),
    failure_events = own.data.failure_events,
    warnings = warnings_of(own, entries),
  }
end

---With neither a file nor a profile, it is the default profile.
---@param request { file: any, profiles: string[]?, disable: string[]? }
---@return ebbtide.CompiledPolicy
function policy.load(request)
  local options = { profiles = request.profiles or {}, disable = request.disable }
  if request.file and request.file ~= host.null then
    return policy.compile(document.read(request.file), options)
  end
  options.profiles = #options.profiles > 0 and options.profiles or { "default" }
  local empty = { apiVersion = schema.api_version, kind = "Policy" }
  return policy.compile(document.check(empty, Place.new("--profile", "the policy")), options)
end

return policy
