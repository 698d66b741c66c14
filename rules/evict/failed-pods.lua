local containers = require("ebbtide.containers")
local owners = require("ebbtide.owners")

local function list(of, doc)
  return { type = "list", of = of, not_empty = true, optional = true, doc = doc }
end

local function later(seconds, time)
  return time and math.max(seconds, ebbtide.time(time)) or seconds
end

---A pod has no field for that. It is the last that was heard of its containers and conditions.
local function seconds_since_end(pod, now)
  local latest = now - pod.age
  for _, container in ipairs(containers.statuses(pod, { init = true })) do
    local ended = container.state and container.state.terminated
    latest = later(latest, ended and ended.finishedAt)
  end
  for _, condition in ipairs(pod.status.conditions or {}) do
    latest = later(latest, condition.lastTransitionTime)
  end
  return math.max(now - latest, 0)
end

---@return string? # why it failed, which may be "", if it meets `reasons` and `exit_codes`
local function wanted_cause(pod, params)
  local also = { init = params.init_containers }
  local reason = params.reasons and containers.reason(pod, params.reasons, also)
  local code = params.exit_codes and containers.exit_code(pod, params.exit_codes, also)
  if params.reasons and not reason or params.exit_codes and not code then
    return nil
  elseif code and not reason then
    return ("exit code %d"):format(code)
  end
  return reason or pod.status.reason or ""
end

---@type ebbtide.Rule
return {
  name = "failed-pods",
  summary = "Clears away pods that have failed, the oldest first.",
  params = {
    min_age = { type = "duration", default = "1h", doc = "How long ago a pod must have ended." },
    reasons = list("string", "Its reason, or why a container waits or ended."),
    exit_codes = list("integer", "With which a container has ended."),
    exclude_owner_kinds = list("kind", "No pods with an owner of such a kind."),
    init_containers = {
      type = "boolean",
      default = false,
      doc = "Whether reasons and exit_codes cover init containers.",
    },
    like_descheduler = {
      type = "boolean",
      default = false,
      imitates = true,
      doc = "Whether min_age counts from the pod's creation.",
    },
  },
  evict = function(pod, params, cluster)
    if pod.phase ~= "Failed" or owners.of_kind(pod, params.exclude_owner_kinds) then
      return nil
    end
    local age = params.like_descheduler and pod.age or seconds_since_end(pod, cluster.now)
    local cause = wanted_cause(pod, params)
    if age < params.min_age or not cause then
      return nil
    end
    local failed = cause == "" and "failed" or "failed with " .. cause
    local form = params.like_descheduler and "%s, and is %s old" or "%s, %s ago"
    return form:format(failed, ebbtide.format_duration(age)), age
  end,
}
