local meters = require("ebbtide.internal.meters")
local relief = require("ebbtide.internal.relief")
local replicas = require("ebbtide.internal.replicas")
local utilization = require("ebbtide.internal.utilization")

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
  return not (params.query and params.thresholds.metric) and utilization.check(params.thresholds) or nil
end

---@type ebbtide.Rule
return {
  name = "low-node-utilization",
  summary = "Moves pods from overloaded nodes to underused ones.",
  params = {
    thresholds = {
      type = "map",
      of = utilization.percentage,
      doc = "Per cent, by resource. A node at or below all of them is underused.",
    },
    target_thresholds = {
      type = "map",
      of = utilization.percentage,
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
      doc = "Whether a move may bring replicas together.",
    },
  },
  needs = function(params)
    return params.source == "metrics" and { meters.node_metrics, meters.pod_metrics }
      or { params.query and { query = params.query } }
  end,
  check = function(params)
    return check_targets(params) or check_source(params)
  end,
  balance = function(cluster, params, plan)
    local meter = meters[params.source](plan, cluster, params)
    local gauge = utilization.gauge(plan, params.thresholds, meter)
    local low = params.deviation and gauge:around_mean(params.thresholds, -1) or params.thresholds
    local high = params.deviation and gauge:around_mean(params.target_thresholds, 1)
      or params.target_thresholds
    local to, sources = gauge:underused(low), {}
    for _, node in ipairs(#to >= params.min_nodes and gauge.nodes or {}) do
      sources[#sources + 1] = gauge:above(node, high) and node or nil
    end
    utilization.sort(sources, function(node)
      return -gauge:load(node)
    end)
    local move = relief.mover(gauge, to, high, not params.like_descheduler and replicas.keeper(plan) or nil)
    for _, source in ipairs(sources) do
      for pod, resource in relief.pods(gauge, source, high) do
        local reason = ("%s is at %s, above %.3g%%"):format(
          source.name,
          gauge:describe(source, resource),
          high[resource]
        )
        move(pod, reason)
      end
    end
    plan:veto(function(pod, from, node)
      local known = meter.knows(from) and meter.knows(node)
      return known and (#to > 0 or not gauge:above(from, low)) and gauge:overload(node, high, pod) or nil
    end)
    if #to < params.min_nodes then
      return ("%d nodes are at or below all thresholds, and it needs %d"):format(#to, params.min_nodes)
    end
    return #sources == 0 and "no node is above its target_thresholds" or nil
  end,
}
