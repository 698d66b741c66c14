-- What a pod's containers report.
local containers = {}

---@param list table[]
---@param items table[]?
local function append(list, items)
  for _, item in ipairs(items or {}) do
    table.insert(list, item)
  end
end

---@param reasons string[]
---@param state table?
---@return string?
local function reason_among(reasons, state)
  if state and state.reason and state.reason ~= "" and ebbtide.contains(reasons, state.reason) then
    return state.reason
  end
end

---The statuses of the pod's containers, as Kubernetes has them. Sidecars are init containers.
---@param pod ebbtide.Pod
---@param also { init: boolean?, ephemeral: boolean? }? which other containers count
---@return table[]
function containers.statuses(pod, also)
  local statuses = {}
  append(statuses, pod.status.containerStatuses)
  if also and also.init then
    append(statuses, pod.status.initContainerStatuses)
  end
  if also and also.ephemeral then
    append(statuses, pod.status.ephemeralContainerStatuses)
  end
  return statuses
end

---One of these reasons, if the pod gives it, or a container does for waiting or having ended.
---@param pod ebbtide.Pod
---@param reasons string[] such as { "Evicted", "CrashLoopBackOff" }
---@param also { init: boolean?, ephemeral: boolean? }?
---@return string?
function containers.reason(pod, reasons, also)
  local found = reason_among(reasons, pod.status)
  for _, status in ipairs(containers.statuses(pod, also)) do
    local state = status.state or {}
    found = found or reason_among(reasons, state.waiting) or reason_among(reasons, state.terminated)
  end
  return found
end

---One of these codes, if a container has ended with it.
---@param pod ebbtide.Pod
---@param codes integer[]
---@param also { init: boolean?, ephemeral: boolean? }?
---@return integer?
function containers.exit_code(pod, codes, also)
  for _, status in ipairs(containers.statuses(pod, also)) do
    local ended = status.state and status.state.terminated
    if ended and ebbtide.contains(codes, ended.exitCode or 0) then
      return ended.exitCode or 0
    end
  end
end

return containers
