local lists = require("ebbtide.lists")
local replicas = require("ebbtide.replicas")
local utilization = require("ebbtide.utilization")

local percentage = { type = "number", min = 0, max = 100 }

---@param params table
---@return string? problem
local function check_targets(params)
  for resource in pairs(params.target_thresholds) do
    if not params.thresholds[resource] then
      return ("thresholds lacks %s, which target_thresholds has"):format(resource)
    end
  end
  for resource, low in pairs(params.thresholds) do
    local high = params.target_thresholds[resource]
    if not high then
      return ("target_thresholds lacks %s, which thresholds has"):format(resource)
    elseif low > high and not params.deviation then
      return ("the threshold of %s, %g, is above its target, %g"):format(resource, low, high)
    end
  end
end

---@param params table
---@return string? problem
local function check_source(params)
  if (params.source == "prometheus") ~= (params.query ~= nil) then
    return "query and source: prometheus need each other"
  elseif params.pods_per_node ~= 1 and not params.query then
    return "pods_per_node is only for source: prometheus; give the entry limits: {per_node: N}"
  end
  local measured = ({ metrics = { "cpu", "memory", "pods" }, prometheus = { "metric" } })[params.source]
  for resource in pairs(measured and params.thresholds or {}) do
    if not ebbtide.contains(measured, resource) then
      return ("source: %s measures only %s, not %s"):format(
        params.source,
        table.concat(measured, ", "),
        resource
      )
    end
  end
  if not (params.query and params.thresholds.metric) then
    return utilization.check(params.thresholds)
  end
end

---@type ebbtide.Rule
return {
  name = "low-node-utilization",
  summary = "Moves pods from overloaded nodes to underused ones.",
  params = {
    thresholds = {
      type = "map",
      of = percentage,
      doc = "Per cent, by resource. A node at or below all of them is underused.",
    },
    target_thresholds = {
      type = "map",
      of = percentage,
      doc = "Per cent, for the same resources. A node above any of them is overloaded.",
    },
    deviation = {
      type = "boolean",
      default = false,
      doc = "Whether both are distances from the nodes' mean, below and above it.",
    },
    min_nodes = { type = "integer", default = 1, min = 1, doc = "How many nodes must be underused." },
    source = {
      type = "enum",
      values = { "requests", "prometheus", "metrics" },
      default = "requests",
      doc = "What is measured: the pods' requests, a query, or metrics.k8s.io.",
    },
    query = {
      type = "string",
      optional = true,
      doc = "In PromQL: from 0 to 1, with each node's name as instance.",
    },
    pods_per_node = {
      type = "integer",
      default = 1,
      min = 1,
      doc = "With a query, how many pods a node loses in a run.",
    },
    like_descheduler = {
      type = "boolean",
      default = false,
      imitates = true,
      doc = "Whether a move may bring replicas together.",
    },
  },
  needs = utilization.needs,
  check = function(params)
    return check_targets(params) or check_source(params)
  end,
  balance = function(cluster, params, plan)
    local gauge = utilization.gauge(plan, params.thresholds, cluster, params)
    local low, high = params.thresholds, params.target_thresholds
    if params.deviation then
      low, high = gauge:around_mean(low, -1), gauge:around_mean(high, 1)
    end
    local underused = gauge:underused(low)
    plan:veto(function(pod, from, to)
      if gauge:knows(from) and gauge:knows(to) and (#underused > 0 or not gauge:above(from, low)) then
        return gauge:overload(to, high, pod)
      end
    end)
    if #underused < params.min_nodes then
      return ("%d nodes are at or below all thresholds, and it needs %d"):format(#underused, params.min_nodes)
    end
    local overloaded = lists.filter(gauge.nodes, function(node)
      return gauge:above(node, high)
    end)
    if #overloaded == 0 then
      return "no node is above its target_thresholds"
    end
    local fullest_first = lists.sorted(overloaded, function(node)
      return -gauge:load(node)
    end)
    local keep_apart
    if not params.like_descheduler then
      keep_apart = replicas.keeper(plan)
    end
    gauge:relieve(fullest_first, underused, high, keep_apart)
  end,
}
