-- The descheduler's LowNodeUtilization and HighNodeUtilization, as rows of `translate.strategies`.
local foreign = require("translate.foreign")
local measures = require("ebbtide.utilization")
local tables = require("tables")

local utilization = {}

local thresholds = { type = "map", of = { type = "number", min = 0, max = 100 } }

local common = {
  thresholds = thresholds,
  numberOfNodes = foreign.integer,
  evictableNamespaces = foreign.scope,
}

---@param args table
---@param place ebbtide.Place
---@return table # the parameters that both rules have
local function common_parameters(args, place)
  if foreign.filled((args.evictableNamespaces or {}).include) then
    place
      :at("evictableNamespaces")
      :at("include")
      :refuse("evictableNamespaces takes only exclude, not include")
  end
  return {
    thresholds = args.thresholds,
    like_descheduler = true,
    min_nodes = (args.numberOfNodes or 0) > 0 and args.numberOfNodes + 1 or nil,
  }
end

---@param args table of LowNodeUtilization
---@param place ebbtide.Place
---@return ("KubernetesMetrics"|"Prometheus")?
function utilization.source(args, place)
  local given = args.metricsUtilization
  place = place:at("metricsUtilization")
  if not given then
    return nil
  elseif given.metricsServer and given.source then
    place:at("metricsServer"):refuse("metricsUtilization has both metricsServer and source; keep only source")
  elseif not given.metricsServer and not given.source then
    place:refuse("metricsUtilization needs a source: KubernetesMetrics or Prometheus")
  elseif given.prometheus and given.source ~= "Prometheus" then
    place:at("prometheus"):refuse("prometheus is only for source: Prometheus")
  elseif given.source == "Prometheus" and not given.prometheus then
    place:refuse("source: Prometheus needs prometheus.query")
  end
  return given.source or "KubernetesMetrics"
end

---The rules check this too, but in their own words and only if the plugin is enabled.
---@param args table
---@param place ebbtide.Place
local function check_resources(args, place)
  local problem = measures.check(args.thresholds)
  if problem then
    place:at("thresholds"):refuse("%s", problem)
  end
end

---@param args table
---@param source string?
---@param place ebbtide.Place
local function check_targets(args, source, place)
  for resource in pairs(tables.merged(args.thresholds, args.targetThresholds)) do
    local low, high = args.thresholds[resource], args.targetThresholds[resource]
    local at = place:at(low and "thresholds" or "targetThresholds"):at(resource)
    if not (low and high) then
      at:refuse("%s must be in both thresholds and targetThresholds", resource)
    elseif low > high and not args.useDeviationThresholds then
      at:refuse("%s is %g in thresholds, above its %g in targetThresholds", resource, low, high)
    elseif source == "KubernetesMetrics" and not ebbtide.contains({ "cpu", "memory", "pods" }, resource) then
      at:refuse("KubernetesMetrics measures only cpu, memory and pods, not %s", resource)
    end
  end
end

---@param args table
---@param key string
---@param place ebbtide.Place
---@return table
local function of_metric(args, key, place)
  if not tables.equal(tables.keys(args[key]), { "MetricResource" }) then
    place:at(key):refuse("with Prometheus, %s takes the single key MetricResource", key)
  end
  return { metric = args[key].MetricResource }
end

---@type ebbtide.Strategy
utilization.low = {
  point = "balance",
  arguments = tables.merged(common, {
    targetThresholds = thresholds,
    useDeviationThresholds = foreign.flag,
    evictionLimits = foreign.record({ node = foreign.count }),
    metricsUtilization = foreign.record({
      source = foreign.enum("KubernetesMetrics", "Prometheus"),
      metricsServer = foreign.flag,
      prometheus = foreign.record({
        query = { type = "string", pattern = "%S", expected = "a query in PromQL" },
      }),
    }),
  }),
  entry = function(args, place)
    local with, source = common_parameters(args, place), utilization.source(args, place)
    local per_node = (args.evictionLimits or {}).node
    with.target_thresholds, with.deviation = args.targetThresholds, args.useDeviationThresholds or nil
    with.source = source and (source == "Prometheus" and "prometheus" or "metrics")
    if source == "Prometheus" then
      with.thresholds = of_metric(args, "thresholds", place)
      with.target_thresholds = of_metric(args, "targetThresholds", place)
      with.query = args.metricsUtilization.prometheus.query
      with.pods_per_node = (per_node or 0) > 1 and per_node or nil
    else
      check_resources(args, place)
    end
    check_targets(args, source, place)
    return {
      use = "low-node-utilization",
      with = with,
      fit = "other",
      limits = per_node and { per_node = per_node },
    }
  end,
}

---@type ebbtide.Strategy
utilization.high = {
  point = "balance",
  arguments = tables.merged(
    common,
    { evictionModes = foreign.list(foreign.enum("OnlyThresholdingResources")) }
  ),
  entry = function(args, place)
    local with = common_parameters(args, place)
    check_resources(args, place)
    with.onto_idle, with.only_requesting = false, foreign.filled(args.evictionModes) and true
    return { use = "high-node-utilization", with = with, fit = "other" }
  end,
}

return utilization
