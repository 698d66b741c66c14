local controllers = require("ebbtide.internal.controllers")
local replicas = require("ebbtide.internal.replicas")
local utilization = require("ebbtide.internal.utilization")

-- With any value but the one given, these ask that a node be left alone.
local opt_outs = {
  ["karpenter.sh/do-not-disrupt"] = "false",
  ["karpenter.sh/do-not-consolidate"] = "false",
  ["cluster-autoscaler.kubernetes.io/scale-down-disabled"] = "false",
  ["cluster-autoscaler.kubernetes.io/safe-to-evict"] = "true",
  ["descheduler.alpha.kubernetes.io/prefer-no-eviction"] = false,
}

---@param node ebbtide.Node
---@return string? # the annotation by which it does
local function asks_to_stay(node)
  for key, unless in pairs(opt_outs) do
    if node.annotations[key] and node.annotations[key] ~= unless then
      return key
    end
  end
  local evict = "descheduler.alpha.kubernetes.io/evict"
  return node.annotations[evict] == "false" and evict or nil
end

---DaemonSets' pods, those of their like and static pods go with their node.
---@param pod ebbtide.Pod
---@param params table
---@return boolean
local function is_tenant(pod, params)
  local counts = not params.only_requesting
  for resource in pairs(counts and {} or params.thresholds) do
    counts = counts or resource ~= "pods" and pod.requests[resource] > 0
  end
  local per_node = controllers.is_per_node(pod)
  if params.like_descheduler then
    per_node = pod.owner ~= nil and pod.owner.kind == "DaemonSet"
  end
  return counts and not (per_node or pod.annotations["kubernetes.io/config.mirror"])
end

---@param plan ebbtide.Plan
---@param node ebbtide.Node
---@param params table
---@return ebbtide.Pod[] # any that cannot move first, then the largest, which are the hardest to place
local function tenants(plan, node, params)
  local pods, sizes = {}, {}
  for _, pod in ipairs(plan:pods_on(node)) do
    if is_tenant(pod, params) then
      pods[#pods + 1], sizes[pod] = pod, plan:can_move(pod) and utilization.size(pod, node) or math.huge
    end
  end
  table.sort(pods, function(left, right)
    return sizes[left] > sizes[right]
  end)
  return pods
end

---@type ebbtide.Rule
return {
  name = "high-node-utilization",
  summary = "Empties idle nodes onto fuller ones, each wholly or not at all.",
  params = {
    thresholds = {
      type = "map",
      of = utilization.percentage,
      doc = "Per cent, by resource. A node at or below all of them is idle.",
    },
    min_nodes = { type = "integer", default = 1, min = 1, doc = "How many nodes must be idle." },
    onto_idle = { type = "boolean", default = true, doc = "Whether an idle node may take another's pods." },
    only_requesting = {
      type = "boolean",
      default = false,
      doc = "Whether only pods that request a resource of thresholds need to leave.",
    },
    like_descheduler = {
      type = "boolean",
      default = false,
      doc = "Whether only the thresholds decide what is emptied.",
    },
  },
  check = function(params)
    return utilization.check(params.thresholds)
  end,
  balance = function(_, params, plan)
    local gauge, idle, staying, spare = utilization.gauge(plan, params.thresholds), {}, {}, {}
    for _, node in ipairs(plan.nodes) do
      spare[node] = not gauge:above(node, params.thresholds)
        and (params.like_descheduler or #gauge:lacks(node) == 0 and not asks_to_stay(node))
      table.insert(spare[node] and idle or staying, node)
    end
    if #idle < params.min_nodes then
      return ("%d nodes are idle and may be emptied, and it needs %d"):format(#idle, params.min_nodes)
    end
    local keep_apart = not params.like_descheduler and replicas.keeper(plan)
    utilization.sort(idle, function(node)
      return node.cordoned and -1 or gauge:load(node)
    end)
    local occupied = {}
    for _, node in ipairs(params.onto_idle and idle or {}) do
      for _, pod in ipairs(plan:pods_on(node)) do
        occupied[node] = occupied[node] or is_tenant(pod, params)
      end
    end
    -- Best a node that stays anyway, then the fullest idle one, then any that is fuller than its own.
    local function move(pod, position, reason)
      local to, fuller = table.move(staying, 1, #staying, 1, {}), #idle
      local accept = keep_apart and keep_apart(pod) or nil
      for _, last in ipairs(params.onto_idle and { #idle + 1, #idle, position + 1 } or { #idle + 1 }) do
        while fuller >= math.max(last, position + 1) do
          to[#to + 1] = spare[idle[fuller]] and occupied[idle[fuller]] and idle[fuller] or nil
          fuller = fuller - 1
        end
        local node = #to > 0 and plan:move(pod, { to = to, accept = accept, reason = reason })
        if node then
          return node
        end
      end
    end
    for position, source in ipairs(idle) do
      local pods, reached = spare[source] and tenants(plan, source, params) or {}, {}
      local reason = ("%s is idle, at %s, and can be emptied"):format(
        source.name,
        gauge:describe(source, gauge.resources[1])
      )
      local emptied = plan:attempt(function()
        for index, pod in ipairs(pods) do
          reached[index] = move(pod, position, reason)
          if not reached[index] then
            return false
          end
        end
        return true
      end)
      for _, node in ipairs(emptied and reached or spare[source] and params.onto_idle and { source } or {}) do
        staying[#staying + 1], spare[node] = spare[node] and node or nil, false
      end
      spare[source] = spare[source] and emptied
    end
    plan:veto(function(pod, _, to)
      return spare[to] and is_tenant(pod, params) and ("%s is to stay empty"):format(to.name) or nil
    end)
  end,
}
