local containers = require("ebbtide.containers")
local owners = require("ebbtide.owners")

local stuck_after, default_backoff_limit = ebbtide.duration("10m"), 6

-- What an eviction leaves on a pod: these conditions, and the exit code of SIGKILL or SIGTERM.
local conditions_after = {
  DisruptionTarget = "True",
  Ready = "False",
  ContainersReady = "False",
  PodReadyToStartContainers = "False",
}
local exit_codes_after = { 137, 143 }

local function runs_once(pod)
  local policy, kind = pod.spec.restartPolicy, pod.owner and pod.owner.kind or ""
  return policy == "Never" or policy == "OnFailure" or ebbtide.ends_with(kind, "Job")
end

local function status_after(pod, condition_type)
  for _, condition in ipairs(pod.status.conditions or {}) do
    if condition.type == condition_type then
      return conditions_after[condition_type] or condition.status
    end
  end
  return conditions_after[condition_type]
end

local function matches_conditions(rule, pod)
  for _, pattern in ipairs(rule.onPodConditions or {}) do
    if status_after(pod, pattern.type) == (pattern.status or "True") then
      return true
    end
  end
end

local function may_match_exit_code(rule)
  local wanted = rule.onExitCodes
  for _, code in ipairs(wanted and exit_codes_after or {}) do
    if ebbtide.contains(wanted.values or {}, code) == (wanted.operator == "In") then
      return true
    end
  end
end

---The first rule that matches decides. A container chooses its exit code, so no such rule is sure to.
---@return string # the action of the Job's podFailurePolicy
local function action_on_eviction(job, pod)
  for _, rule in ipairs((job.spec.podFailurePolicy or {}).rules or {}) do
    if matches_conditions(rule, pod) or rule.action ~= "Ignore" and may_match_exit_code(rule) then
      return rule.action
    end
  end
  return "Count"
end

local function has_retry(job, pod)
  if job.spec.backoffLimitPerIndex then
    local failures = tonumber(pod.annotations["batch.kubernetes.io/job-index-failure-count"]) or 0
    return failures < job.spec.backoffLimitPerIndex
  end
  return ((job.status or {}).failed or 0) < (job.spec.backoffLimit or default_backoff_limit)
end

local function is_sidecar(pod, name)
  for _, container in ipairs(pod.spec.initContainers or {}) do
    if container.name == name then
      return container.restartPolicy == "Always"
    end
  end
end

---A pod is Pending also while some of its containers work. Its wait begins anew when one completes.
local function is_stuck(pod, now)
  if pod.phase ~= "Pending" then
    return false
  end
  local waited =
    math.min(pod.age, pod.status.startTime and now - ebbtide.time(pod.status.startTime) or pod.age)
  for _, container in ipairs(containers.statuses(pod, { init = true })) do
    local state = container.state or {}
    local ended = state.terminated
    if state.running and not is_sidecar(pod, container.name) then
      return false
    elseif ended and ended.exitCode == 0 and ended.finishedAt then
      waited = math.min(waited, now - ebbtide.time(ended.finishedAt))
    end
  end
  return waited >= stuck_after
end

---Whether the kubelet is still at it and reports no fault, as while it pulls a large image.
local function is_starting(pod)
  local starting = false
  for _, container in ipairs(containers.statuses(pod, { init = true })) do
    local waiting = container.state and container.state.waiting
    if waiting then
      starting = waiting.reason == "ContainerCreating" or waiting.reason == "PodInitializing"
      if not starting then
        return false
      end
    end
  end
  return starting
end

---@type ebbtide.Rule
return {
  name = "run-once",
  summary = "Keeps running work that nothing would resume, such as a Job's pods and workflow steps.",
  waivable = true,
  needs = { { kind = "batch/v1/Job", optional = true } },
  unscheduled = true,
  protect = function(pod, _, cluster)
    if pod.finished or not runs_once(pod) or owners.virtual_machine(pod) then
      return nil
    end
    local owner = pod.owner
    local job = owner and owner.kind == "Job" and owners.controller(pod, cluster)
    local action = job and job.spec and action_on_eviction(job, pod)
    if action == "Ignore" then
      return nil
    elseif not is_stuck(pod, cluster.now) or not job and is_starting(pod) then
      return ("it runs once%s, and its work would be lost"):format(
        owner and (" for %s %s"):format(owner.kind, owner.name) or ""
      )
    elseif job and action and not (action == "Count" and has_retry(job, pod)) then
      return ("the Job %s would not try it again"):format(job.name)
    end
  end,
}
