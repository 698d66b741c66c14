local owners = require("ebbtide.owners")

---Whether the replacement would have another revision, by the controller's kind.
local would_change = {}

function would_change.StatefulSet(pod, revision, set, strategy)
  local status, wanted = set.status or {}, nil
  local partition = (strategy.rollingUpdate or {}).partition or 0
  local ordinal = tonumber(pod.name:match("%-(%d+)$") or "")
  if strategy.type == "OnDelete" then
    wanted = status.updateRevision
  elseif ordinal and ordinal < ((set.spec.ordinals or {}).start or 0) + partition then
    wanted = status.currentRevision
  elseif strategy.rollingUpdate and pod.ready then
    -- A rollout halts at a broken revision, but any pod that is deleted comes back as that one.
    wanted = status.updateRevision
  end
  return wanted and wanted ~= revision
end

---A DaemonSet's status names no revision, but counts the pods that have the newest.
function would_change.DaemonSet(pod, _, set, strategy)
  local status, generation = set.status or {}, set.annotations["deprecated.daemonset.template.generation"]
  local is_newest = generation and pod.labels["pod-template-generation"] == generation
  local running = status.currentNumberScheduled or status.desiredNumberScheduled or 0
  return strategy.type == "OnDelete" and not is_newest and (status.updatedNumberScheduled or 0) < running
end

---@type ebbtide.Rule
return {
  name = "staged-update",
  summary = "Keeps pods whose replacement would come from another template, as under OnDelete.",
  needs = {
    { kind = "apps/v1/DaemonSet", optional = true },
    { kind = "apps/v1/StatefulSet", optional = true },
  },
  unscheduled = true,
  protect = function(pod, _, cluster)
    local revision = not pod.finished and pod.labels["controller-revision-hash"]
    local changes = revision and pod.owner and would_change[pod.owner.kind]
    local set = changes and owners.controller(pod, cluster)
    local strategy = set and set.spec and set.spec.updateStrategy
    if not (changes and set and strategy) then
      return nil
    end
    local seen = (set.status or {}).observedGeneration
    if changes(pod, revision, set, strategy) then
      return ("%s %s would replace it with another revision"):format(set.kind, set.name)
    elseif strategy.type == "OnDelete" and seen and seen < (set.metadata.generation or 0) then
      return ("%s %s has a change that its controller has not seen yet"):format(set.kind, set.name)
    end
  end,
}
