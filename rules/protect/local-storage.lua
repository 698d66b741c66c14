local safe_pod = "cluster-autoscaler.kubernetes.io/safe-to-evict"
local safe_volumes = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"

local function is_declared_safe(pod, volume)
  for name in (pod.annotations[safe_volumes] or ""):gmatch("[^,%s]+") do
    if name == volume.name then
      return true
    end
  end
  return pod.annotations[safe_pod] == "true"
end

local function holds_data(pod, volume)
  local medium = volume.emptyDir and volume.emptyDir.medium or ""
  local in_memory = medium == "Memory" or ebbtide.starts_with(medium, "HugePages")
  return not (pod.finished or not pod.node or in_memory or is_declared_safe(pod, volume))
end

---@type ebbtide.Rule
return {
  name = "local-storage",
  summary = "Keeps pods with data in an emptyDir, hostPath or ephemeral volume, which would not follow them.",
  waivable = true,
  params = {
    like_descheduler = {
      type = "boolean",
      default = false,
      imitates = true,
      doc = "Counts every emptyDir and hostPath volume, and no other.",
    },
  },
  unscheduled = true,
  protect = function(pod, params)
    for _, volume in ipairs(pod.spec.volumes or {}) do
      local kind = volume.emptyDir and "emptyDir"
        or volume.hostPath and "hostPath"
        or volume.ephemeral and not params.like_descheduler and "ephemeral"
      if kind and (params.like_descheduler or holds_data(pod, volume)) then
        return ('the data in its %s volume "%s" would not follow it'):format(kind, volume.name)
      end
    end
  end,
}
