local claim_kind = "v1/PersistentVolumeClaim"

---@type ebbtide.Rule
return {
  name = "volume-claims",
  summary = "Keeps pods that mount a persistent volume claim.",
  params = {
    storage_classes = {
      type = "list",
      of = "string",
      not_empty = true,
      optional = true,
      doc = "Only claims of these classes count, and those whose class is unknown.",
    },
  },
  needs = function(params)
    return params.storage_classes and { claim_kind } or {}
  end,
  unscheduled = true,
  protect = function(pod, params, cluster)
    for _, volume in ipairs(pod.spec.volumes or {}) do
      local name = volume.persistentVolumeClaim and (volume.persistentVolumeClaim.claimName or "")
      local claim = name and params.storage_classes and cluster:get(claim_kind, name, pod.namespace)
      local class = claim and claim.spec and claim.spec.storageClassName or ""
      if name and (class == "" or ebbtide.contains(params.storage_classes, class)) then
        return ("it mounts the claim %s%s"):format(name, class ~= "" and ", of the class " .. class or "")
      end
    end
  end,
}
