-- The descheduler's strategies: the arguments of each, and the entry that does its work.
local foreign = require("translate.foreign")
local rule = require("rule")
local tables = require("tables")
local utilization = require("translate.utilization")
local wording = require("wording")

---@class ebbtide.Strategy
---@field point "deschedule"|"balance"
---@field arguments table<string, ebbtide.Shape>
---@field entry fun(args: table, place: ebbtide.Place): table? its `use`, `with`, and any `fit` or `limits`

local count, filled, flag, texts = foreign.count, foreign.filled, foreign.flag, foreign.texts

local exit_codes, kinds = foreign.list("integer"), foreign.list("kind")

---@param own table<string, ebbtide.Shape>
---@return table<string, ebbtide.Shape>
local function scoped(own)
  return tables.merged({ namespaces = foreign.scope, labelSelector = foreign.selector }, own)
end

---@param name string of a built-in rule
---@return ebbtide.Shape
local function states_of(name)
  local theirs = {}
  for _, state in ipairs(rule.builtin(name).params.states.of.values) do
    if state ~= "Unscheduled" then
      table.insert(theirs, state)
    end
  end
  return foreign.list({ type = "enum", values = theirs })
end

---@param given table[]?
---@param place ebbtide.Place
---@return table[]?
local function conditions_of(given, place)
  local conditions = {}
  for index, condition in ipairs(given or {}) do
    local fields = { min_age = foreign.spell_seconds(condition.minTimeSinceLastTransitionSeconds) }
    for _, key in ipairs({ "type", "status", "reason" }) do
      fields[key] = condition[key] ~= "" and condition[key] or nil
    end
    conditions[index] = filled(fields) or place:at(index):refuse("this condition sets no field")
  end
  return filled(conditions)
end

---@type table<string, ebbtide.Strategy>
local strategies = { LowNodeUtilization = utilization.low, HighNodeUtilization = utilization.high }

strategies.PodLifeTime = {
  point = "deschedule",
  arguments = scoped({
    maxPodLifeTimeSeconds = count,
    states = states_of("pod-lifetime"),
    conditions = foreign.list(foreign.record({
      type = foreign.text,
      status = foreign.text,
      reason = foreign.text,
      minTimeSinceLastTransitionSeconds = count,
    })),
    exitCodes = exit_codes,
    ownerKinds = foreign.record({ include = kinds, exclude = kinds }),
    includingInitContainers = flag,
    includingEphemeralContainers = flag,
  }),
  entry = function(args, place)
    local owners = args.ownerKinds or {}
    foreign.check_not_both(owners, "include", "exclude", place:at("ownerKinds"))
    local criteria = filled({
      max_age = foreign.spell_seconds(args.maxPodLifeTimeSeconds),
      states = filled(args.states),
      conditions = conditions_of(args.conditions, place:at("conditions")),
      exit_codes = filled(args.exitCodes),
    }) or place:refuse("PodLifeTime needs maxPodLifeTimeSeconds, states, conditions or exitCodes")
    local with = tables.merged(criteria, {
      owner_kinds = filled(owners.include),
      exclude_owner_kinds = filled(owners.exclude),
      init_containers = args.includingInitContainers or nil,
      ephemeral_containers = args.includingEphemeralContainers or nil,
    })
    return { use = "pod-lifetime", with = with }
  end,
}

strategies.RemoveFailedPods = {
  point = "deschedule",
  arguments = scoped({
    minPodLifetimeSeconds = count,
    reasons = texts,
    exitCodes = exit_codes,
    excludeOwnerKinds = kinds,
    includingInitContainers = flag,
  }),
  entry = function(args)
    local with = {
      min_age = foreign.spell_seconds(args.minPodLifetimeSeconds),
      reasons = filled(args.reasons),
      exit_codes = filled(args.exitCodes),
      exclude_owner_kinds = filled(args.excludeOwnerKinds),
      init_containers = args.includingInitContainers or nil,
      like_descheduler = true,
    }
    return { use = "failed-pods", with = with }
  end,
}

strategies.RemovePodsHavingTooManyRestarts = {
  point = "deschedule",
  arguments = scoped({
    podRestartThreshold = { type = "integer", min = 1 },
    includingInitContainers = flag,
    states = states_of("too-many-restarts"),
  }),
  entry = function(args)
    local with = {
      threshold = args.podRestartThreshold,
      init_containers = args.includingInitContainers or nil,
      states = filled(args.states),
    }
    return { use = "too-many-restarts", with = with }
  end,
}

strategies.RemovePodsViolatingNodeTaints = {
  point = "deschedule",
  arguments = scoped({ includePreferNoSchedule = flag, excludedTaints = texts, includedTaints = texts }),
  entry = function(args, place)
    foreign.check_not_both(args, "excludedTaints", "includedTaints", place)
    if args.includedTaints and #args.includedTaints == 0 then
      return place
        :at("includedTaints")
        :warn("includedTaints is empty, so no taint counts and nothing is evicted")
    end
    local with = {
      prefer_no_schedule = args.includePreferNoSchedule or nil,
      taints = args.includedTaints,
      exclude_taints = filled(args.excludedTaints),
      like_descheduler = true,
    }
    return { use = "node-taints", with = with }
  end,
}

local affinity_types = {
  requiredDuringSchedulingIgnoredDuringExecution = "required",
  preferredDuringSchedulingIgnoredDuringExecution = "preferred",
}

strategies.RemovePodsViolatingNodeAffinity = {
  point = "deschedule",
  arguments = scoped({ nodeAffinityType = { type = "list", of = "string", not_empty = true } }),
  entry = function(args, place)
    local wanted = {}
    for index, name in ipairs(args.nodeAffinityType) do
      if affinity_types[name] then
        wanted[affinity_types[name]] = true
      else
        local mend = wording.mend(name, tables.keys(affinity_types))
        place:at("nodeAffinityType"):at(index):warn("the type %s is ignored; %s", wording.show(name), mend)
      end
    end
    local with = wanted.preferred and { required = wanted.required or false, preferred = true } or {}
    return filled(wanted) and { use = "node-affinity", with = with, fit = "other" }
  end,
}

strategies.RemovePodsViolatingInterPodAntiAffinity = {
  point = "deschedule",
  arguments = scoped({}),
  entry = function()
    return { use = "pod-anti-affinity", with = { only_declaring = true } }
  end,
}

strategies.RemoveDuplicates = {
  point = "balance",
  arguments = { namespaces = foreign.scope, excludeOwnerKinds = kinds },
  entry = function(args)
    local with = { exclude_owner_kinds = filled(args.excludeOwnerKinds), count_guarded = false }
    return { use = "duplicates", with = with }
  end,
}

strategies.RemovePodsViolatingTopologySpreadConstraint = {
  point = "balance",
  arguments = scoped({
    constraints = foreign.list(foreign.enum("DoNotSchedule", "ScheduleAnyway")),
    topologyBalanceNodeFit = flag,
  }),
  entry = function(args)
    local with = { count_matched_only = true }
    if ebbtide.contains(args.constraints or {}, "ScheduleAnyway") then
      with.soft, with.hard = true, ebbtide.contains(args.constraints, "DoNotSchedule")
    end
    return {
      use = "topology-spread",
      with = with,
      fit = args.topologyBalanceNodeFit ~= false and "other" or nil,
    }
  end,
}

return strategies
