---@type ebbtide.Rule
return {
  name = "working-nodes",
  summary = "Keeps the pods of nodes that are not Ready, and every pod while too few nodes are.",
  params = {
    selector = { type = "selector", optional = true, doc = "The nodes that count. Others' pods are kept." },
    min_nodes = { type = "integer", default = 2, min = 1, doc = "How many of them must be Ready." },
  },
  prepare = function(cluster, params)
    local working = { count = 0 }
    for _, node in ipairs(cluster.nodes) do
      if node.alive and (not params.selector or ebbtide.matches(params.selector, node.labels)) then
        working[node], working.count = true, working.count + 1
      end
    end
    return working
  end,
  unscheduled = true,
  protect = function(pod, params, _, working)
    if working.count < params.min_nodes then
      return ("it takes %d working nodes, and the cluster has %d"):format(params.min_nodes, working.count)
    elseif pod.node and not working[pod.node] then
      return ("its node %s is not Ready, or is not one that counts"):format(pod.node.name)
    end
  end,
}
