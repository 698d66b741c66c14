-- Makes the DeschedulerPolicy that the descheduler's Helm chart would make of its values.
local defaults = require("translate.chart_defaults")
local host = require("host")
local tables = require("tables")
local values = require("translate.values")
local wording = require("wording")

---@class ebbtide.ChartVersion
---@field minor integer
---@field patch integer? nil in a range

local chart = {}

local v1alpha1, v1alpha2 = "descheduler/v1alpha1", "descheduler/v1alpha2"

local rendered = "give the output of `helm get manifest` or `helm template` in place of this file"

---@param written any
---@return ebbtide.ChartVersion? # nil unless it allows only one minor version
local function version_of(written)
  local text = type(written) == "string" and written or ""
  local range, minor, rest = text:match("^%s*([=~^]?)%s*v?0%.(%d%d?)(%S*)%s*$")
  if not minor or not (rest == "" or rest:find("^%.[%w*.+-]+$")) then
    return nil
  end
  local is_exact = range == "" or range == "="
  return { minor = tonumber(minor), patch = is_exact and tonumber(rest:match("^%.(%d+)") or "") or nil }
end

---@param tree ebbtide.Values?
---@return boolean
local function is_filled(tree)
  return tree ~= nil and tree.scalar ~= host.null and (not tree.members or next(tree.members) ~= nil)
end

---The chart ignores what it does not know, and would put its default in the place of what was meant.
---@param given table<string, ebbtide.Values>
local function check_keys(given)
  local known = { "deschedulerPolicy", "deschedulerPolicyAPIVersion", "cmdOptions" }
  for key, member in pairs(given) do
    local bare = key:lower():gsub("%A", "")
    local nearest = not ebbtide.contains(known, key) and #key > 8 and host.suggest(key, known)
    if bare == "profiles" or bare == "strategies" or ebbtide.starts_with(bare, "maxnoofpods") then
      member.place:refuse("the chart ignores %s here; put it under deschedulerPolicy", wording.show(key))
    elseif bare == "dryrun" and member.scalar ~= false then
      member.place:refuse("the chart ignores %s; write dry-run: true under cmdOptions", wording.show(key))
    elseif bare == "policy" or nearest and not given[nearest] and math.abs(#key - #nearest) < 3 then
      local meant = wording.show(nearest or "deschedulerPolicy")
      member.place:refuse("the chart ignores %s; did you mean %s?", wording.show(key), meant)
    end
  end
end

---@param given table<string, ebbtide.Values>
---@param version ebbtide.ChartVersion?
---@return string
local function format_of(given, version)
  local policy = values.fields(given.deschedulerPolicy)
  -- An apiVersion inside the policy is rendered after the chart's own, and so wins.
  local stated = policy.apiVersion
    or (not version or version.minor >= 27) and given.deschedulerPolicyAPIVersion
  if stated and stated.scalar ~= host.null then
    return (stated.scalar == v1alpha1 or stated.scalar == v1alpha2) and stated.scalar
      or stated.place:refuse(
        "the policy's version must be %s or %s, not %s",
        v1alpha1,
        v1alpha2,
        wording.show(values.data(stated))
      )
  elseif version then
    return version.minor < 30 and v1alpha1 or v1alpha2
  elseif is_filled(policy.strategies) and is_filled(policy.profiles) then
    local problem = "the chart's version decides whether strategies or profiles count, and it is not known"
    policy.strategies.place:refuse("%s; set deschedulerPolicyAPIVersion", problem)
  end
  return is_filled(policy.strategies) and v1alpha1 or v1alpha2
end

---Without a version, only the strategies that the values name are completed.
---@param given ebbtide.Values the strategies
---@return table
local function certain_strategies(given)
  local named, certain, left_out = values.fields(given), {}, {}
  for name, default in pairs(defaults.strategies_before_30) do
    local always = named[name] and defaults.strategies_before_25[name]
    certain[name] = always or named[name] and { params = default.params }
    if not always and not values.fields(named[name]).enabled and values.data(named[name]) ~= host.null then
      table.insert(left_out, name)
    end
  end
  if #left_out > 0 and given.members then
    local problem = "the chart's version is not known, so what its defaults may also enable is left out: %s"
    given.place:warn(problem .. "; set enabled for each, or " .. rendered, wording.series(left_out, "and"))
  end
  return certain
end

---@param policy ebbtide.Values
---@param key "profiles"|"strategies"
---@param version ebbtide.ChartVersion?
---@return table? # what the chart has under that key
local function default_for(policy, key, version)
  local given = values.fields(policy)[key]
  if given and key == "profiles" then
    return nil
  elseif given and not version then
    return certain_strategies(given)
  elseif not version or version.minor > defaults.newest_minor then
    local cause = version and ("it is known only up to 0.%d"):format(defaults.newest_minor)
      or "that differs between versions, and none is pinned here"
    local problem = "these values have no deschedulerPolicy.%s, so the chart's default policy applies; %s: %s"
    return policy.place:refuse(problem, key, cause, rendered)
  elseif (key == "strategies") ~= (version.minor < 30) then
    return nil
  elseif key == "strategies" then
    return version.minor < 25 and defaults.strategies_before_25 or defaults.strategies_before_30
  elseif version.minor == 30 and version.patch == 0 then
    policy.place:refuse("the default profile of the chart 0.30.0 does not load; pin 0.30.1, or give profiles")
  end
  return defaults.profiles
end

---@param policy ebbtide.Values
---@param key string
---@param default table?
local function warn_of_additions(policy, key, default)
  local given, added = values.fields(policy)[key], {}
  for name in pairs(given and given.members and default or {}) do
    added[#added + 1] = not given.members[name] and name or nil
  end
  if default and not given then
    policy.place:warn("these values have no deschedulerPolicy.%s, so the chart's default policy applies", key)
  elseif #added > 0 then
    given.place:warn("the chart's defaults also enable %s", wording.series(added, "and"))
  end
end

---@param policy ebbtide.Values
---@param format string
---@param version ebbtide.ChartVersion?
---@return ebbtide.Values
local function with_defaults(policy, format, version)
  local key, other = "profiles", "strategies"
  if format == v1alpha1 then
    key, other = other, key
  end
  local fields = values.fields(policy)
  if is_filled(fields[other]) and not is_filled(fields[key]) then
    local reads_both = not version or version.minor >= 27 and version.minor <= 30
    local mend = reads_both and "change deschedulerPolicyAPIVersion"
      or "pin a version of the chart that reads them"
    local problem = "this release's policy is of %s, which ignores %s; write %s, or %s"
    fields[other].place:refuse(problem, format, other, key, mend)
  elseif is_filled(fields[other]) then
    fields[other].place:warn("%s is ignored, since this release's policy is of %s", other, format)
  end
  local default = default_for(policy, key, version)
  warn_of_additions(policy, key, default)
  local merged = values.merge(values.new({ [key] = default }, policy.place), policy, true)
  values.fields(merged)[other] = nil
  return merged
end

-- Flags of releases before 0.23, which a key of the policy overrides.
local policy_flags = {
  ["node-selector"] = "nodeSelector",
  ["max-pods-to-evict-per-node"] = "maxNoOfPodsToEvictPerNode",
  ["evict-local-storage-pods"] = "evictLocalStoragePods",
}

---@param given table<string, ebbtide.Values>
---@return table<string, ebbtide.Values> # by name, without dashes in front
local function flags_of(given)
  local flags = { members = {}, place = (given.command or {}).place }
  for _, word in ipairs((given.command or {}).members or {}) do
    local name, value = tostring(word.scalar):match("^%-%-([%w_-]+)=?(.*)")
    if name then
      values.set(flags, (name:gsub("_", "-")), value, false, word.place)
    end
  end
  if is_filled(given.cmdOptions) and not next(values.fields(given.cmdOptions)) then
    given.cmdOptions.place:refuse("cmdOptions must be a map, such as {dry-run: true}")
  end
  for name, value in pairs(values.fields(given.cmdOptions)) do
    flags.members[name:gsub("^%-+", ""):gsub("_", "-"):lower():gsub("^dryrun$", "dry-run")] = value
  end
  return flags.members
end

---@param flag ebbtide.Values?
---@param drops_false boolean whether the chart renders a false value as the bare flag
---@return boolean
local function is_dry(flag, drops_false)
  values.check_filled_in(flag)
  if flag and flag.scalar == false and drops_false then
    flag.place:warn(
      "charts before 0.30.1 pass --dry-run even for false, so this is a dry run; remove the key"
    )
    return true
  end
  return flag ~= nil and not ebbtide.contains({ "false", "f", "0" }, tostring(flag.scalar):lower())
end

---@param tree ebbtide.Values
---@param written_version any
---@param root ebbtide.Place
---@return ebbtide.Found
function chart.policy(tree, written_version, root)
  local given, version = values.fields(tree), version_of(written_version)
  local policy, flags = given.deschedulerPolicy or values.new({}, tree.place), flags_of(given)
  check_keys(given)
  for _, key in ipairs({ "deschedulerPolicy", "deschedulerPolicyAPIVersion", "suspend" }) do
    values.check_filled_in(given[key])
  end
  if policy.scalar == host.null then
    policy.place:refuse(
      "deschedulerPolicy is null, so the chart makes no policy; give the ConfigMap that holds it"
    )
  elseif not policy.members or policy.is_list then
    policy.place:refuse("deschedulerPolicy must be a map, not %s", wording.show(values.data(policy)))
  elseif flags["policy-config-file"] and flags["policy-config-file"].scalar ~= "/policy-dir/policy.yaml" then
    flags["policy-config-file"].place:refuse(
      "this release reads another file than the chart's; give that one"
    )
  end

  local format = format_of(given, version)
  policy = with_defaults(policy, format, version)
  if format == v1alpha1 and version and version.minor > 30 then
    policy.place:warn("the descheduler reads no %s since 0.31, so this release has not been evicting", format)
  end
  for flag, key in pairs(policy_flags) do
    values.check_filled_in(flags[flag])
    policy.members[key] = policy.members[key] or flags[flag]
  end
  local is_old = format == v1alpha1
  if version then
    is_old = version.minor < 30 or version.minor == 30 and version.patch == 0
  end
  local dry_run = is_dry(flags["dry-run"], is_old)
  if values.data(given.suspend) and values.data(given.kind) ~= "Deployment" and is_filled(given.suspend) then
    given.suspend.place:warn("the CronJob is suspended, so this is a dry run")
    dry_run = true
  end
  return {
    data = tables.merged({ kind = "DeschedulerPolicy" }, values.data(policy), { apiVersion = format }),
    place = values.place(policy, root, "deschedulerPolicy"),
    dry_run = dry_run,
  }
end

return chart
