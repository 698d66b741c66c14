---@type ebbtide.Rule
return {
  name = "min-replicas",
  summary = "Keeps the pods of an owner that has too few, counting what this run evicts.",
  params = {
    replicas = { type = "integer", min = 2, doc = "How many pods an owner must have for one to go." },
  },
  prepare = function(cluster)
    local all, live = {}, {}
    -- Only sole owners are counted, since one pod may name thousands.
    for _, pod in ipairs(cluster.pods) do
      local owners = pod.metadata.ownerReferences or {}
      if #owners == 1 then
        all[owners[1].uid or ""], live[owners[1].uid or ""] = 0, 0
      end
    end
    for _, pod in ipairs(cluster.pods) do
      for _, owner in ipairs(pod.metadata.ownerReferences or {}) do
        local uid = owner.uid or ""
        if all[uid] then
          all[uid], live[uid] = all[uid] + 1, live[uid] + ((pod.finished or pod.terminating) and 0 or 1)
        end
      end
    end
    return { all = all, live = live }
  end,
  unscheduled = true,
  protect = function(pod, params, cluster, counts)
    local owners = pod.metadata.ownerReferences or {}
    if #owners ~= 1 then
      return nil
    end
    -- Clearing away a finished pod takes no replica down, so there all of them count.
    local uid = owners[1].uid or ""
    local left = pod.finished and counts.all[uid] or math.max(0, counts.live[uid] - cluster:evictions(uid))
    if left < params.replicas then
      local form = "%s %s has %d left, and needs %d for one to go"
      return form:format(owners[1].kind, owners[1].name, left, params.replicas)
    end
  end,
}
