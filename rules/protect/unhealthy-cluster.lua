---@type ebbtide.Rule
return {
  name = "unhealthy-cluster",
  summary = "Keeps every pod that has not finished while most nodes are not Ready.",
  params = {
    max_unready_percent = {
      type = "number",
      min = 0,
      max = 100,
      default = 50,
      doc = "The share of nodes that may be not Ready while evictions go on.",
    },
  },
  prepare = function(cluster)
    local unready = 0
    for _, node in ipairs(cluster.nodes) do
      unready = unready + (node.ready and 0 or 1)
    end
    return unready
  end,
  unscheduled = true,
  protect = function(pod, params, cluster, unready)
    if unready * 100 > params.max_unready_percent * #cluster.nodes and not pod.finished then
      return ("%d of %d nodes are not Ready"):format(unready, #cluster.nodes)
    end
  end,
}
