local lists = require("ebbtide.lists")
local nodes = require("ebbtide.nodes")
local replicas = require("ebbtide.replicas")
local utilization = require("ebbtide.utilization")

---@param pod ebbtide.Pod
---@param params table
---@return boolean
local function must_leave(pod, params)
  local counts = not params.only_requesting
  for resource in pairs(counts and {} or params.thresholds) do
    counts = counts or resource ~= "pods" and pod.requests[resource] > 0
  end
  if params.like_descheduler then
    local is_daemon = pod.owner and pod.owner.kind == "DaemonSet"
    return counts and not is_daemon and not pod.annotations["kubernetes.io/config.mirror"]
  end
  return counts and nodes.is_tenant(pod)
end

---@param gauge ebbtide.Gauge
---@param node ebbtide.Node
---@param params table
---@return boolean
local function is_idle(gauge, node, params)
  if gauge:above(node, params.thresholds) then
    return false
  elseif params.like_descheduler then
    return true
  end
  for _, resource in ipairs(gauge.resources) do
    if node.allocatable[resource] == 0 then
      return false
    end
  end
  return not nodes.opt_out(node)
end

---@type ebbtide.Rule
return {
  name = "high-node-utilization",
  summary = "Empties idle nodes onto fuller ones, each wholly or not at all.",
  params = {
    thresholds = {
      type = "map",
      of = { type = "number", min = 0, max = 100 },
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
      imitates = true,
      doc = "Whether only the thresholds decide what is emptied.",
    },
  },
  check = function(params)
    return utilization.check(params.thresholds)
  end,
  balance = function(_, params, plan)
    local gauge = utilization.gauge(plan, params.thresholds)
    local idle, staying, tenants = {}, {}, {} -- only the nodes that are to be empty have tenants
    for _, node in ipairs(plan.nodes) do
      if is_idle(gauge, node, params) then
        table.insert(idle, node)
        tenants[node] = lists.filter(plan:pods_on(node), function(pod)
          return must_leave(pod, params)
        end)
      else
        table.insert(staying, node)
      end
    end
    local resumes = #plan.origins > 0 and not params.like_descheduler
    if #idle < params.min_nodes and not resumes then
      return ("%d nodes are idle and may be emptied, and it needs %d"):format(#idle, params.min_nodes)
    end
    idle = lists.sorted(idle, function(node)
      return node.cordoned and -1 or gauge:load(node)
    end)
    local keep_apart
    if not params.like_descheduler then
      keep_apart = replicas.keeper(plan)
    end

    -- Best a node that stays anyway, then the fullest idle one, then any that is fuller than its own.
    local function move(pod, position, reason)
      local accept = keep_apart and keep_apart(pod)
      local node, why = plan:move(pod, { to = staying, accept = accept, reason = reason, independent = true })
      if node or not params.onto_idle or not plan:can_move(pod) then
        return node, why
      end
      local to, fuller = table.move(staying, 1, #staying, 1, {}), #idle
      while not node and fuller > position do
        if #(tenants[idle[fuller]] or {}) > 0 then
          table.insert(to, idle[fuller])
        end
        if fuller == #idle or fuller == position + 1 then
          node, why = plan:move(pod, { to = to, accept = accept, reason = reason })
        end
        fuller = fuller - 1
      end
      return node, why
    end

    local function empty(source, position)
      local usage, reached = gauge:describe(source, gauge.resources[1]), {}
      local reason = ("%s is idle, at %s, and can be emptied"):format(source.name, usage)
      local function move_one(pod)
        local node, why = move(pod, position, reason)
        table.insert(reached, node)
        return node, why
      end
      if not plan:vacate(source, { pods = tenants[source], move = move_one }) then
        tenants[source] = nil
        if params.onto_idle then
          table.insert(staying, source)
        end
        return
      end
      for _, node in ipairs(reached) do
        if tenants[node] then
          for _, pod in ipairs(tenants[node]) do
            plan:hold(pod, ("%s is idle, but stays to take pods that no busier node would"):format(node.name))
          end
          tenants[node] = nil
          table.insert(staying, node)
        end
      end
    end

    -- Each wave changes the order of the nodes, so a run keeps to those that it set out to empty.
    local function keep(node, position)
      for _, pod in ipairs(tenants[node]) do
        if not plan:can_move(pod) then
          return empty(node, position)
        end
      end
      for _, pod in ipairs(tenants[node]) do
        plan:hold(pod, ("%s is idle, but this run did not set out to empty it"):format(node.name))
      end
      tenants[node] = nil
      if params.onto_idle then
        table.insert(staying, node)
      end
    end

    local chosen = {}
    for _, node in ipairs(plan.origins) do
      chosen[node] = true
    end
    for position, node in ipairs(resumes and idle or {}) do
      if not chosen[node] and #(tenants[node] or {}) > 0 then
        keep(node, position)
      end
    end
    for position, source in ipairs(idle) do
      if tenants[source] then
        empty(source, position)
      end
    end
    plan:veto(function(pod, _, to)
      if tenants[to] and must_leave(pod, params) then
        return ("%s is to stay empty"):format(to.name)
      end
    end)
  end,
}
