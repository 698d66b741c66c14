local containers = require("ebbtide.containers")
local owners = require("ebbtide.owners")

-- stylua: ignore
local states = {
  "Running", "Pending", "Succeeded", "Failed", "Unknown", "Unscheduled",
  "NodeAffinity", "NodeLost", "Shutdown", "UnexpectedAdmissionError", "Evicted", "DeadlineExceeded",
  "PodInitializing", "ContainerCreating", "ImagePullBackOff", "ErrImagePull", "InvalidImageName",
  "CrashLoopBackOff", "CreateContainerConfigError", "CreateContainerError",
  "OOMKilled", "Error", "Completed", "ContainerCannotRun", "StartError",
}

local text = { type = "string", optional = true }
local condition = {
  type = "record",
  fields = { type = text, status = text, reason = text, min_age = { type = "duration", optional = true } },
}

local function list(of, doc)
  return { type = "list", of = of, not_empty = true, optional = true, doc = doc }
end

local function is_met(wanted, actual, now)
  local since = actual.lastTransitionTime
  return (wanted.type or actual.type) == actual.type
    and (wanted.status or actual.status) == actual.status
    and (wanted.reason or actual.reason) == actual.reason
    and (not wanted.min_age or since and now - ebbtide.time(since) >= wanted.min_age)
end

---One that a queue holds back with a gate, or for which the scheduler is making room, is not stuck.
local function is_unscheduled(pod)
  return not pod.node
    and not pod.finished
    and #(pod.spec.schedulingGates or {}) == 0
    and not pod.status.nominatedNodeName
end

-- Each says what it found, if the pod meets the parameter of its name.
local tests, order = {}, { "max_age", "states", "conditions", "exit_codes" }

function tests.max_age(pod, params)
  if pod.age > params.max_age then
    local age, limit = ebbtide.format_duration(pod.age), ebbtide.format_duration(params.max_age)
    return ("%s old, the limit is %s"):format(age, limit)
  end
end

function tests.states(pod, params)
  if not pod.node then
    return is_unscheduled(pod) and ebbtide.contains(params.states, "Unscheduled") and "no node has taken it"
  elseif ebbtide.contains(params.states, pod.phase) then
    return pod.phase
  end
  local also = { init = params.init_containers, ephemeral = params.ephemeral_containers }
  return containers.reason(pod, params.states, also)
end

function tests.conditions(pod, params, now)
  for _, actual in ipairs(pod.status.conditions or {}) do
    for _, wanted in ipairs(params.conditions) do
      if is_met(wanted, actual, now) then
        return ("its condition %s is %s"):format(actual.type, actual.status)
      end
    end
  end
end

function tests.exit_codes(pod, params)
  local code = containers.exit_code(pod, params.exit_codes, { init = params.init_containers })
  return code and ("exit code %d"):format(code)
end

---@type ebbtide.Rule
return {
  name = "pod-lifetime",
  summary = "Evicts pods that are older than a limit, or in a certain state, the oldest first.",
  params = {
    max_age = {
      type = "duration",
      optional = true,
      doc = "How long a pod may live, counted from its creation.",
    },
    states = list(
      { type = "enum", values = states },
      "Its phase or reason, or why a container waits or ended."
    ),
    conditions = list(condition, "A condition that it has: any of type, status, reason and min_age."),
    exit_codes = list("integer", "With which a container has ended."),
    owner_kinds = list("kind", "Only pods with an owner of such a kind."),
    exclude_owner_kinds = list("kind", "No pods with an owner of such a kind."),
    init_containers = {
      type = "boolean",
      default = false,
      doc = "Whether states and exit_codes cover init containers.",
    },
    ephemeral_containers = {
      type = "boolean",
      default = false,
      doc = "Whether states covers ephemeral containers.",
    },
  },
  check = function(params)
    for _, wanted in ipairs(params.conditions or {}) do
      if not next(wanted) then
        return "a condition that sets no field would match every pod"
      end
    end
    if not (params.max_age or params.states or params.conditions or params.exit_codes) then
      return 'it needs the parameter "max_age", or else states, conditions or exit_codes'
    end
  end,
  unscheduled = true,
  evict = function(pod, params, cluster)
    if not pod.node and not params.states then
      return nil
    end
    local owned = not params.owner_kinds or owners.of_kind(pod, params.owner_kinds)
    if not owned or owners.of_kind(pod, params.exclude_owner_kinds) then
      return nil
    end
    local findings = {}
    for _, name in ipairs(order) do
      if params[name] then
        local found = tests[name](pod, params, cluster.now)
        if not found then
          return nil
        end
        table.insert(findings, found)
      end
    end
    return table.concat(findings, "; "), pod.age
  end,
}
