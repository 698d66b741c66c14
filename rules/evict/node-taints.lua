local function list(doc)
  return { type = "list", of = "string", not_empty = true, optional = true, doc = doc }
end

local function spelt(taint)
  if (taint.value or "") == "" then
    return taint.key
  end
  return taint.key .. "=" .. taint.value
end

local function is_among(taint, names)
  return ebbtide.contains(names, taint.key) or ebbtide.contains(names, spelt(taint))
end

-- Another part of the system set these and is dealing with the node, or will soon take them off again.
local handled_elsewhere = {
  -- A cordon, and a node's conditions.
  "node.kubernetes.io/unschedulable",
  "node.kubernetes.io/unreachable",
  "node.kubernetes.io/*-pressure",
  "node.kubernetes.io/network-unavailable",
  "node.kubernetes.io/out-of-service",
  "node.cloudprovider.kubernetes.io/*",
  "NodeWithImpairedVolumes",
  -- Agents that are starting: Cilium's, Istio's, CSI drivers', Cluster API's and others.
  "*not-ready",
  "*/uninitialized",
  "readiness.k8s.io/*",
  -- Autoscalers' own marks.
  "ToBeDeletedByClusterAutoscaler",
  "DeletionCandidateOfClusterAutoscaler",
  "*-taint.cluster-autoscaler.kubernetes.io/*",
  "karpenter.sh/disrupt*",
  "karpenter.sh/unregistered",
  "atlassian.com/escalator",
  -- Upgrades, reboots and terminations, whose controllers drain the node themselves.
  "cloud.google.com/impending-node-termination",
  "aws-node-termination-handler/*",
  "eks.amazonaws.com/nodegroup=unschedulable",
  "remediator.*/unschedulable",
  "node.cluster.x-k8s.io/outdated-revision",
  "deployment.machine.sapcloud.io/prefer-no-schedule",
  "weave.works/kured-node-reboot",
  "UpdateInProgress",
  "kubevirt.io/drain",
  "medik8s.io/drain",
  "nodeutilization.descheduler.openshift.io/*",
}

local function counts(taint, params)
  local is_soft = taint.effect == "PreferNoSchedule"
  if taint.effect ~= "NoSchedule" and not (is_soft and params.prefer_no_schedule) then
    return false
  elseif is_among(taint, params.exclude_taints or {}) then
    return false
  elseif params.taints then
    return is_among(taint, params.taints)
  end
  return params.like_descheduler
    or not (ebbtide.glob(handled_elsewhere, taint.key) or is_among(taint, handled_elsewhere))
end

local function offending_taint(pod, node, params)
  for _, taint in ipairs(node.taints) do
    if counts(taint, params) and not pod:tolerates(taint) then
      return taint
    end
  end
end

---A soft taint that evicts nothing still marks a poor place to go, such as a node about to be removed.
local function is_shunned(pod, node, params)
  for _, taint in ipairs(node.taints) do
    local is_soft = taint.effect == "PreferNoSchedule" and not is_among(taint, params.exclude_taints or {})
    if is_soft and not pod:tolerates(taint) then
      return true
    end
  end
end

---Pods with the same tolerations share a list.
local function untainted_nodes(pod, params, cluster, known)
  local key = pod.spec.tolerations or "none"
  if not known[key] then
    known[key] = {}
    for _, node in ipairs(cluster.nodes) do
      if not offending_taint(pod, node, params) and not is_shunned(pod, node, params) then
        table.insert(known[key], node)
      end
    end
  end
  return known[key]
end

---@type ebbtide.Rule
return {
  name = "node-taints",
  summary = "Evicts pods that do not tolerate a NoSchedule taint of their node. A cordon does not count.",
  params = {
    prefer_no_schedule = {
      type = "boolean",
      default = false,
      doc = "Whether PreferNoSchedule taints count too.",
    },
    taints = list("Only these taints, each as KEY or KEY=VALUE, even if another controller handles them."),
    exclude_taints = list("Not these taints, written alike."),
    like_descheduler = {
      type = "boolean",
      default = false,
      imitates = true,
      doc = "Whether every taint counts, and any node will do.",
    },
  },
  check = function(params)
    for _, names in ipairs({ params.taints or {}, params.exclude_taints or {} }) do
      for _, name in ipairs(names) do
        if name:find(":") then
          return ('no taint is named "%s"; write KEY or KEY=VALUE, without the effect'):format(name)
        end
      end
    end
  end,
  prepare = function()
    return {}
  end,
  evict = function(pod, params, cluster, known)
    local taint = not pod.finished and offending_taint(pod, pod.node, params)
    if not taint then
      return nil
    end
    local reason = ("it does not tolerate the taint %s:%s of %s"):format(
      spelt(taint),
      taint.effect,
      pod.node.name
    )
    -- Neither a soft taint nor any taint on the node that its template names keeps the replacement away.
    local template = pod.workload and pod.workload.spec and pod.workload.spec.template
    local pinned = template and template.spec and template.spec.nodeName == pod.node.name
    if pinned or taint.effect == "PreferNoSchedule" and not params.like_descheduler then
      return reason, nil, untainted_nodes(pod, params, cluster, known)
    end
    return reason
  end,
}
