-- The policy of `ebbtide drain`: the user's guards and settings, with evicting entries of its own.
local Place = require("place")
local document = require("policy.document")
local host = require("host")
local policy = require("policy")
local schema = require("policy.schema")
local tables = require("tables")

local drain = {}

---What a drain makes of a pod that is held. A name without one is waited for.
---@class ebbtide.Block
---@field lasts boolean? waiting does not help, once no replacement is on its way
---@field leaving boolean? the pod is on its way out already
---@field mend string?

---@class ebbtide.DrainPolicy : ebbtide.CompiledPolicy
---@field on_demand boolean
---@field blocks table<string, ebbtide.Block> by what holds the pod

local running, finished = "drain", "drain-finished"
local lifted_by_surge = { "system-namespaces", "system-critical" }
local not_for_finished = { "system-namespaces", "system-critical", "ownerless", "opt-out" }

-- These let go by themselves in time.
local passing = {
  "kubevirt-migration",
  "maintenance-window",
  "min-age",
  "ordered-start",
  "rollout-in-progress",
  "run-once",
}

---@param entries ebbtide.Entry[]
---@return table<string, ebbtide.Block>
local function blocks_of(entries)
  local blocks = {
    ["disruption-budget"] = { mend = "no flag lifts a budget" },
    pacing = { mend = "a policy's pacing can allow more" },
    breaker = { lasts = true, mend = '"ebbtide status" has more, and "ebbtide resume" closes it' },
    fit = { lasts = true, mend = "add a node, or --disable fit to let an autoscaler add one" },
    landing = { lasts = true, mend = "a policy with steer can aim it, and --disable fit lifts it" },
  }
  for _, entry in ipairs(entries) do
    if entry.use == "terminating" then
      blocks[entry.name] = { leaving = true }
    elseif entry.kind == "protect" then
      blocks[entry.name] = {
        lasts = not ebbtide.contains(passing, entry.use),
        mend = ("--disable %s lifts it%s"):format(
          entry.name,
          entry.use == "lone-replica" and ", at the cost of an outage" or ""
        ),
      }
    end
  end
  return blocks
end

---@param file any
---@return ebbtide.Document
local function read(file)
  if not file or file == host.null then
    local empty = { apiVersion = schema.api_version, kind = "Policy" }
    return document.check(empty, Place.new("--profile", "the policy"))
  end
  local own = document.read(file)
  if own.translated_from then
    local problem = "drain counts on the default guards, which %s switches off; leave out --policy"
    Place.new("--policy", ""):refuse(problem, own.translated_from)
  end
  return own
end

---An entry of the user's that is named `drain` gives up its place, so the guards that name it still judge.
---@param own ebbtide.Document
---@param fit string
---@return ebbtide.Document
local function with_own_entries(own, fit)
  local rules, at = tables.merged(own.data.rules or {}), nil
  for index, settings in ipairs(rules) do
    at = (settings.name or settings.use) == running and index or at
  end
  rules[at or #rules + 1] = { use = "drain", with = { finished = false }, method = "surge", fit = fit }
  table.insert(
    rules,
    { name = finished, use = "drain", with = { finished = true }, disable = not_for_finished }
  )
  local override = tables.merged(own.data.override or {})
  for _, name in ipairs(lifted_by_surge) do
    override[name] = tables.merged({ lifted_by_surge = true }, override[name] or {})
  end
  local disable = {}
  for _, name in ipairs(own.data.disable or {}) do
    disable[#disable + 1] = name ~= running and name or nil
  end
  local data = tables.merged(own.data, { rules = rules, override = override, disable = disable })
  return tables.merged(own, { data = data })
end

---Its evicting entries take the parameter `nodes`, which the caller sets.
---@param request { file: any, profiles: string[], disable: string[] }
---@return ebbtide.DrainPolicy
function drain.policy(request)
  local options, given = { profiles = request.profiles, disable = {} }, read(request.file)
  -- Only a replacement that is meant for another node is steered.
  local fit = given.data.steer and "other" or "any"
  for _, name in ipairs(request.disable) do
    if name == running or name == finished then
      Place.new("--disable", ""):refuse("%s is what empties the nodes; name a guard", name)
    elseif name == "fit" then
      fit = "none"
    else
      table.insert(options.disable, name)
    end
  end
  local own = with_own_entries(given, fit)
  for _, entry in ipairs(policy.compile(own, options).entries) do
    if entry.kind ~= "protect" and entry.name ~= running and entry.name ~= finished then
      table.insert(options.disable, entry.name)
    end
  end
  local compiled = policy.compile(own, options)
  ---@cast compiled ebbtide.DrainPolicy
  compiled.on_demand, compiled.limits, compiled.blocks = true, {}, blocks_of(compiled.entries)
  return compiled
end

return drain
