local owners = require("ebbtide.owners")

local cordon = { key = "node.kubernetes.io/unschedulable", effect = "NoSchedule" }

local function belongs_to_node(pod)
  local source = pod.annotations["kubernetes.io/config.source"] or "api"
  return owners.is_per_node(pod) or pod.annotations["kubernetes.io/config.mirror"] or source ~= "api"
end

local function could_return(pod)
  local template = pod.workload and pod.workload.spec and pod.workload.spec.template
  local pinned = template and template.spec and template.spec.nodeName == pod.node.name
  return pod.owner and not pod.finished and (pinned or pod:tolerates(cordon))
end

---@type ebbtide.Rule
return {
  name = "drain",
  summary = "Moves every pod off cordoned nodes, but for static pods and those of DaemonSets.",
  params = {
    nodes = {
      type = "list",
      of = "string",
      not_empty = true,
      optional = true,
      doc = "Only the cordoned nodes of these names.",
    },
    finished = {
      type = "boolean",
      optional = true,
      doc = "Only the pods that have finished, or with false only the others.",
    },
  },
  prepare = function(cluster, params)
    local nodes = { open = {}, drained = {} }
    for _, node in ipairs(cluster.nodes) do
      if not node.cordoned then
        table.insert(nodes.open, node)
      elseif not params.nodes or ebbtide.contains(params.nodes, node.name) then
        nodes.drained[node.name] = true
      end
    end
    return nodes
  end,
  evict = function(pod, params, _, nodes)
    local wanted = params.finished == nil or params.finished == pod.finished
    if not nodes.drained[pod.node.name] or not wanted or belongs_to_node(pod) then
      return nil
    end
    return pod.node.name .. " is cordoned", nil, could_return(pod) and nodes.open or nil
  end,
}
