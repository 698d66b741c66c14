local criteria = require("ebbtide.internal.criteria")

local function list(of, doc)
  return { type = "list", of = of, not_empty = true, optional = true, doc = doc }
end

---A pod has no field for that. It is the last that was heard of its containers and conditions.
local function ended_at(pod, now)
  local latest = now - pod.age
  for _, container in ipairs(criteria.containers(pod, true)) do
    local finished = container.state and container.state.terminated and container.state.terminated.finishedAt
    latest = math.max(latest, finished and ebbtide.time(finished) or latest)
  end
  for _, condition in ipairs(pod.status.conditions or {}) do
    latest =
      math.max(latest, condition.lastTransitionTime and ebbtide.time(condition.lastTransitionTime) or latest)
  end
  return math.min(latest, now)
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
      doc = "Whether min_age counts from the pod's creation.",
    },
  },
  evict = function(pod, params, cluster)
    if pod.phase ~= "Failed" or criteria.owner_kind(pod, params.exclude_owner_kinds) then
      return nil
    end
    local age = params.like_descheduler and pod.age or cluster.now - ended_at(pod, cluster.now)
    if age < params.min_age then
      return nil
    end
    local containers = criteria.containers(pod, params.init_containers)
    local reason = params.reasons and criteria.reason(pod, containers, params.reasons)
    local code = params.exit_codes and criteria.exit_code(containers, params.exit_codes)
    if (reason or not params.reasons) and (code or not params.exit_codes) then
      local cause = reason or code or pod.status.reason or ""
      local form = params.like_descheduler and "failed%s, and is %s old" or "failed%s, %s ago"
      return form:format(cause ~= "" and " with " .. cause or "", ebbtide.format_duration(age)), age
    end
  end,
}
