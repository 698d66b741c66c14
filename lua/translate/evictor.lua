-- The descheduler's filter plugins, DefaultEvictor and OpenShift's KubevirtMigrationAware, as guards.
local foreign = require("translate.foreign")
local tables = require("tables")

---@class ebbtide.GuardUse
---@field use string
---@field with table?
---@field waivable boolean?

local evictor = {}

local flag, list, record = foreign.flag, foreign.list, foreign.record

-- The deprecated switches, and the protection that each turns off or on.
evictor.switches = {
  evictLocalStoragePods = "PodsWithLocalStorage",
  evictDaemonSetPods = "DaemonSetPods",
  evictSystemCriticalPods = "SystemCriticalPods",
  evictFailedBarePods = "FailedBarePods",
  ignorePvcPods = "PodsWithPVC",
  ignorePodsWithoutPDB = "PodsWithoutPDB",
}

evictor.priority = foreign.optional("integer", { max = 2000000000 })

local storage_class = record({ name = { type = "string", pattern = ".", expected = "the name of a class" } })

evictor.arguments = {
  podProtections = record({
    defaultDisabled = list(
      foreign.enum("PodsWithLocalStorage", "DaemonSetPods", "SystemCriticalPods", "FailedBarePods")
    ),
    extraEnabled = list(foreign.enum("PodsWithPVC", "PodsWithoutPDB", "PodsWithResourceClaims")),
    config = record({ PodsWithPVC = record({ protectedStorageClasses = list(storage_class) }) }),
  }),
  priorityThreshold = record({ value = evictor.priority, name = foreign.text }),
  labelSelector = foreign.selector,
  namespaceLabelSelector = foreign.selector,
  nodeSelector = foreign.node_selector,
  minReplicas = foreign.count,
  minPodAge = foreign.duration,
  noEvictionPolicy = foreign.enum("", "Preferred", "Mandatory"),
  nodeFit = flag,
}
for switch in pairs(evictor.switches) do
  evictor.arguments[switch] = flag
end

evictor.kubevirt_arguments = {
  migrationCooldown = foreign.duration,
  maxMigrationCooldown = foreign.duration,
  migrationHistoryWindow = foreign.duration,
}

---@param plugin ebbtide.Plugin
---@return table<string, boolean> # the protections that are not as they are by default
local function toggled(plugin)
  local protections, names = plugin.args.podProtections or {}, {}
  for _, key in ipairs({ "defaultDisabled", "extraEnabled" }) do
    for index, name in ipairs(protections[key] or {}) do
      if names[name] then
        plugin.place:at("podProtections"):at(key):at(index):refuse("%s is listed twice", name)
      end
      names[name] = true
    end
  end
  local listed = next(names)
  for switch, name in pairs(evictor.switches) do
    if plugin.args[switch] and listed then
      plugin.place
        :at(switch)
        :refuse("%s cannot stand beside podProtections; list %s there instead", switch, name)
    end
    names[name] = names[name] or plugin.args[switch]
  end
  return names
end

---@param plugin ebbtide.Plugin
---@return string[]?
local function storage_classes(plugin)
  local config, names = (plugin.args.podProtections or {}).config or {}, {}
  for index, class in ipairs((config.PodsWithPVC or {}).protectedStorageClasses or {}) do
    names[index] = class.name
  end
  return foreign.filled(names)
end

---@param plugin ebbtide.Plugin
---@return table? # the parameters of priority-threshold
local function threshold(plugin)
  local given = plugin.args.priorityThreshold or {}
  foreign.check_not_both(given, "value", "name", plugin.place:at("priorityThreshold"))
  return foreign.filled({ value = given.value, class_name = given.name ~= "" and given.name or nil })
end

---@param plugin ebbtide.Plugin
function evictor.check(plugin)
  local names, args, place = toggled(plugin), plugin.args, plugin.place
  if threshold(plugin) and names.SystemCriticalPods then
    place
      :at("priorityThreshold")
      :warn("a priority threshold has no effect while system-critical pods may be evicted")
  end
  if storage_classes(plugin) and not names.PodsWithPVC then
    local problem = "protectedStorageClasses protects nothing unless extraEnabled lists PodsWithPVC"
    place:at("podProtections"):at("config"):warn(problem)
  end
  if args.nodeSelector and not args.nodeFit then
    place:at("nodeSelector"):warn("DefaultEvictor's nodeSelector only narrows nodeFit, which is off")
  end
end

---@param selector (string|table)?
---@return (string|table)? # nil if it selects everything
function evictor.narrowing(selector)
  if type(selector) ~= "table" then
    return selector
  end
  local labels, expressions = foreign.filled(selector.matchLabels), foreign.filled(selector.matchExpressions)
  return foreign.filled({ matchLabels = labels, matchExpressions = expressions })
end

---The descheduler's evict annotation lifts each of DefaultEvictor's.
---@param profile ebbtide.IntentProfile
---@return ebbtide.GuardUse[]
function evictor.guards(profile)
  local args, names, guards = profile.evictor.args, toggled(profile.evictor), {}
  local function add(wanted, use, with)
    guards[#guards + 1] = wanted and { use = use, with = foreign.filled(with), waivable = true } or nil
  end
  local priority, selector = threshold(profile.evictor), evictor.narrowing(args.labelSelector)
  add(true, "static-pods")
  add(true, "ownerless", { any_owner = true, allow_failed = names.FailedBarePods or nil })
  add(not names.SystemCriticalPods, "system-critical")
  add(not names.SystemCriticalPods and priority, "priority-threshold", priority)
  add(not names.PodsWithLocalStorage, "local-storage", { like_descheduler = true })
  add(not names.DaemonSetPods, "daemon-sets", { like_descheduler = true })
  add(args.noEvictionPolicy == "Mandatory", "opt-out", { like_descheduler = true })
  add(names.PodsWithPVC, "volume-claims", { storage_classes = storage_classes(profile.evictor) })
  add(names.PodsWithoutPDB, "no-budget")
  add(names.PodsWithResourceClaims, "resource-claims")
  add(selector, "opt-in", { selector = selector })
  add(args.minPodAge, "min-age", { age = args.minPodAge })
  add((args.minReplicas or 0) > 1, "min-replicas", { replicas = args.minReplicas })
  if profile.kubevirt then
    local given = profile.kubevirt.args
    local with = {
      cooldown = given.migrationCooldown,
      max_cooldown = given.maxMigrationCooldown,
      window = given.migrationHistoryWindow,
    }
    tables.append(guards, { { use = "kubevirt-migration", with = foreign.filled(with) } })
  end
  return guards
end

return evictor
