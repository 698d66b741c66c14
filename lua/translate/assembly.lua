-- Writes the native policy that does what an `ebbtide.Intent` asks for.
local evictor = require("translate.evictor")
local foreign = require("translate.foreign")
local rule = require("rule")
local schema = require("policy.schema")
local strategies = require("translate.strategies")
local tables = require("tables")

local assembly = {}

-- The default guards that the other formats have a counterpart of, and those that they lack. Left out are the
-- two for HyperShift, `virtual-machines` and `terminating`, which no annotation lifts here.
local shared_guards =
  { "system-critical", "static-pods", "daemon-sets", "ownerless", "local-storage", "opt-out" }
local native_guards = {
  "run-once",
  "unhealthy-cluster",
  "no-replacement",
  "resource-quota",
  "ordered-start",
  "staged-update",
  "lone-replica",
  "unready",
}

---@class ebbtide.Assembly
---@field policy table
---@field origins table<string, ebbtide.Place> by the name of an entry
---@field guards table[] each an `ebbtide.GuardUse`, with its `origin` and the entries that it `judges`

---@param work ebbtide.Assembly
---@param wanted string
---@param origin ebbtide.Place
---@return string # a name that no other entry has
local function claim_name(work, wanted, origin)
  local name, count = wanted, 1
  while work.origins[name] do
    count = count + 1
    name = ("%s-%d"):format(wanted, count)
  end
  work.origins[name] = origin
  return name
end

---@param plugin ebbtide.Plugin
---@param profile ebbtide.IntentProfile
---@param intent ebbtide.Intent
---@return table
local function entry_of(plugin, profile, intent)
  local args, filters, entry = plugin.args, profile.evictor.args, tables.merged(plugin.entry or {})
  local namespaces = args.namespaces or args.evictableNamespaces or {}
  entry.with = foreign.filled(entry.with)
  entry.match = foreign.filled({
    namespaces = foreign.filled(namespaces.include),
    exclude_namespaces = foreign.filled(namespaces.exclude),
    namespace_selector = evictor.narrowing(filters.namespaceLabelSelector),
    selector = evictor.narrowing(args.labelSelector),
    node_selector = intent.node_selector,
  })
  entry.fit = filters.nodeFit and "other" or entry.fit or "none"
  entry.destinations = filters.nodeFit and filters.nodeSelector or nil
  if entry.fit ~= "none" or rule.builtin(entry.use).kind == "balance" then
    entry.predict = false
  end
  return entry
end

---@param work ebbtide.Assembly
---@param profile ebbtide.IntentProfile
---@param name string of one of its entries
local function subject_to_guards(work, profile, name)
  for _, wanted in ipairs(evictor.guards(profile)) do
    local same
    for _, guard in ipairs(work.guards) do
      same = same or guard.use == wanted.use and tables.equal(guard.with, wanted.with) and guard
    end
    if not same then
      same = tables.merged(wanted, { origin = profile.evictor.place, judges = {} })
      table.insert(work.guards, same)
    end
    table.insert(same.judges, name)
  end
end

---@param work ebbtide.Assembly
---@param intent ebbtide.Intent
---@param point string
local function add_entries(work, intent, point)
  for _, profile in ipairs(intent.profiles) do
    local prefix = profile.name:gsub("[^%w._-]+", "-"):gsub("^%W+", "")
    for _, plugin in ipairs(profile.strategies) do
      if plugin.entry and strategies[plugin.name].point == point then
        local entry = entry_of(plugin, profile, intent)
        entry.name = claim_name(work, (prefix ~= "" and prefix .. "/" or "") .. plugin.name, plugin.place)
        table.insert(work.policy.rules, entry)
        subject_to_guards(work, profile, entry.name)
      end
    end
  end
end

---A guard's first set of parameters edits the default guard of that name, if there is one. The entries that
---it does not judge say so themselves, so that one which is added later meets every guard.
---@param work ebbtide.Assembly
local function add_guards(work)
  local policy, entries = work.policy, tables.merged(work.policy.rules)
  for _, guard in ipairs(work.guards) do
    local name = claim_name(work, guard.use, guard.origin)
    for _, entry in ipairs(entries) do
      if not ebbtide.contains(guard.judges, entry.name) then
        entry.disable = entry.disable or {}
        table.insert(entry.disable, name)
      end
    end
    local settings = {
      with = guard.with,
      waivable = guard.waivable and not rule.builtin(guard.use).waivable or nil,
    }
    if ebbtide.contains(shared_guards, name) then
      policy.override[name] = foreign.filled(settings)
    else
      table.insert(
        policy.rules,
        tables.merged(settings, { use = guard.use, name = name ~= guard.use and name or nil })
      )
    end
  end
  for _, name in ipairs(shared_guards) do
    policy.disable[#policy.disable + 1] = not work.origins[name] and name or nil
  end
  tables.append(policy.disable, native_guards)
end

---@param work ebbtide.Assembly
---@param place ebbtide.Place
---@return ebbtide.Place
local function place_of(work, place)
  return place:derived(place.label, function(path)
    local entry = path[1] == "rules" and work.policy.rules[path[2]]
    return (work.origins[entry and (entry.name or entry.use) or path[2]] or place):line()
  end)
end

---@param intent ebbtide.Intent
---@param place ebbtide.Place of the source
---@return table policy, ebbtide.Place place
function assembly.write(intent, place)
  local policy = tables.merged(intent.native, {
    apiVersion = schema.api_version,
    kind = "Policy",
    rules = tables.list(),
    override = { ["cluster-priority"] = { with = { any_namespace = false } } },
    disable = { not intent.protects_openshift and "system-namespaces" or nil },
    pacing = false,
  })
  local work = { policy = policy, origins = {}, guards = {} }
  add_entries(work, intent, "deschedule")
  add_entries(work, intent, "balance")
  add_guards(work)
  table.insert(
    policy.rules,
    { use = "working-nodes", with = foreign.filled({ selector = intent.node_selector }) }
  )
  if intent.protects_openshift then
    -- The operator protects it too, so it stays protected without hypershift-namespaces.
    table.insert(
      policy.rules,
      { name = "openshift-protected", use = "system-namespaces", with = { namespaces = { "hypershift" } } }
    )
  end
  return policy, place_of(work, place)
end

return assembly
