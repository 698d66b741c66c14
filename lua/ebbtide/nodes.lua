-- What a rule that empties nodes has to know about them.
local owners = require("ebbtide.owners")

local nodes = {}

-- With any value but the one given, these ask that a node be left alone.
local opt_outs = {
  ["karpenter.sh/do-not-disrupt"] = "false",
  ["karpenter.sh/do-not-consolidate"] = "false",
  ["cluster-autoscaler.kubernetes.io/scale-down-disabled"] = "false",
  ["cluster-autoscaler.kubernetes.io/safe-to-evict"] = "true",
  ["descheduler.alpha.kubernetes.io/prefer-no-eviction"] = false,
}
local evict = "descheduler.alpha.kubernetes.io/evict"

---The annotation by which the node asks not to be emptied, if it does.
---@param node ebbtide.Node
---@return string?
function nodes.opt_out(node)
  for key, unless in pairs(opt_outs) do
    if node.annotations[key] and node.annotations[key] ~= unless then
      return key
    end
  end
  if node.annotations[evict] == "false" then
    return evict
  end
end

---@param node ebbtide.Node
---@return boolean
function nodes.is_control_plane(node)
  local labels = node.labels
  return (labels["node-role.kubernetes.io/control-plane"] or labels["node-role.kubernetes.io/master"]) ~= nil
end

---When a cordon of ebbtide's was last lifted from the node, in seconds since 1970.
---@param node ebbtide.Node
---@return integer?
function nodes.uncordoned_at(node)
  local text = node.annotations["ebbtide/uncordoned-at"]
  local is_time, seconds = pcall(ebbtide.time, text)
  return is_time and seconds or nil
end

---Whether the pod must leave for its node to be empty. Static pods, and those of DaemonSets and their like,
---go with the node.
---@param pod ebbtide.Pod
---@return boolean
function nodes.is_tenant(pod)
  return not (owners.is_per_node(pod) or pod.annotations["kubernetes.io/config.mirror"])
end

---The larger of the pod's shares of the node's CPU and memory, from 0 to 1 if it fits.
---@param pod ebbtide.Pod
---@param node ebbtide.Node
---@return number
function nodes.share(pod, node)
  local requests, room = pod.requests, node.allocatable
  return math.max(requests.cpu / math.max(room.cpu, 1), requests.memory / math.max(room.memory, 1))
end

return nodes
