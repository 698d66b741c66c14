-- How full nodes are, in per cent of what they have for pods.
local lists = require("ebbtide.lists")
local meters = require("ebbtide.utilization.meters")
local relief = require("ebbtide.utilization.relief")

local utilization = {}

-- So that 55 of 100 is not above 55%.
local tolerance = 1e-9

local plain_resources =
  { "cpu", "memory", "pods", "ephemeral-storage", "hugepages-*", "attachable-volumes-*" }

---What is wrong with the thresholds, for a rule's `check`. A misspelt resource would put every node at 0%.
---@param thresholds table<string, number>
---@return string? problem
function utilization.check(thresholds)
  for resource in pairs(thresholds) do
    if not ebbtide.glob(plain_resources, resource) and not ebbtide.contains(resource, "/") then
      return ('no node has "%s"; write cpu, memory, pods, or a name such as nvidia.com/gpu'):format(resource)
    end
  end
  if not next(thresholds) then
    return "thresholds is empty; give cpu, memory or pods a percentage"
  end
end

---What is measured.
---@class ebbtide.Reading
---@field source ("requests"|"metrics"|"prometheus")? by default, requests
---@field query string? from 0 to 1, with each node's name as instance; its resource is `metric`
---@field pods_per_node integer? with a query, how many pods a node loses in a run; by default 1

---What a rule that measures so lists under `needs`.
---@param reading ebbtide.Reading
---@return table[]
function utilization.needs(reading)
  if reading.source == "metrics" then
    return { meters.node_metrics, meters.pod_metrics }
  elseif reading.source == "prometheus" then
    return { { query = reading.query } }
  end
  return {}
end

---@class ebbtide.Gauge
---@field package plan ebbtide.Plan
---@field package meter any
---@field nodes ebbtide.Node[] those of the plan whose usage is known
---@field resources string[] those that have a threshold, sorted
local Gauge = {}
Gauge.__index = Gauge

---Measures the resources that are the keys of `thresholds`. Without the last two, it measures requests.
---@param plan ebbtide.Plan
---@param thresholds table<string, number>
---@param cluster ebbtide.Cluster?
---@param reading ebbtide.Reading?
---@return ebbtide.Gauge
function utilization.gauge(plan, thresholds, cluster, reading)
  local meter, resources = meters[reading and reading.source or "requests"](plan, cluster, reading), {}
  for resource in pairs(thresholds) do
    table.insert(resources, resource)
  end
  local nodes = lists.filter(plan.nodes, meter.knows)
  return setmetatable({ plan = plan, meter = meter, nodes = nodes, resources = resources }, Gauge)
end

---Whether the node's usage is known. Ask nothing else about one whose is not.
---@param node ebbtide.Node
---@return boolean
function Gauge:knows(node)
  return self.meter.knows(node)
end

---With the plan's moves made. A node that lacks the resource is at 0.
---@param node ebbtide.Node
---@param resource string
---@param arriving ebbtide.Pod? one that is being tried there
---@return number
function Gauge:percent(node, resource, arriving)
  local capacity = self.meter.capacity(node, resource)
  return capacity > 0 and self.meter.used(node, resource, arriving) / capacity * 100 or 0
end

---@package
---@param node ebbtide.Node
---@param resource string
---@param limits table<string, number>
---@param arriving ebbtide.Pod?
---@return number # the points by which it is above the limit, or else at most 0
function Gauge:excess(node, resource, limits, arriving)
  return self:percent(node, resource, arriving) - limits[resource] - tolerance
end

---@param node ebbtide.Node
---@param limits table<string, number>
---@param pod ebbtide.Pod? if given, only the resources that it uses count
---@return string? # the first resource that is above its limit
function Gauge:above(node, limits, pod)
  for _, resource in ipairs(self.resources) do
    if (not pod or self.meter.uses(pod, resource) > 0) and self:excess(node, resource, limits, pod) > 0 then
      return resource
    end
  end
end

---@param node ebbtide.Node
---@param resource string
---@param arriving ebbtide.Pod?
---@return string # such as "62.5% of its cpu"
function Gauge:describe(node, resource, arriving)
  local form = resource == "metric" and "%.3g%% by its %s" or "%.3g%% of its %s"
  return form:format(self:percent(node, resource, arriving), resource)
end

---@param node ebbtide.Node
---@return number # the sum of its percentages
function Gauge:load(node)
  local sum = 0
  for _, resource in ipairs(self.resources) do
    sum = sum + self:percent(node, resource)
  end
  return sum
end

---@param node ebbtide.Node
---@param limits table<string, number>
---@param pod ebbtide.Pod that is being tried there
---@return string? # why it may not stay
function Gauge:overload(node, limits, pod)
  local resource = self:above(node, limits, pod)
  return resource
    and ("%s would be at %s, above %.3g%%"):format(
      node.name,
      self:describe(node, resource, pod),
      limits[resource]
    )
end

---A node stays a destination through all the waves of a run, so what it gained in them is left out.
---@param limits table<string, number>
---@return ebbtide.Node[] # those that are at or below all the limits, and not cordoned
function Gauge:underused(limits)
  local meter, gains = self.meter, {}
  for _, resource in ipairs(self.resources) do
    if meter.is_requested(resource) then
      gains[resource] = self.plan:tally(self.plan.arrived, nil, resource)
    end
  end
  return lists.filter(self.nodes, function(node)
    local has_any = false
    for _, resource in ipairs(self.resources) do
      local capacity = meter.capacity(node, resource)
      local gained = gains[resource] and gains[resource]:count(node) or 0
      if capacity > 0 and self:excess(node, resource, limits) > gained / capacity * 100 then
        return false
      end
      has_any = has_any or capacity > 0
    end
    return has_any and not node.cordoned
  end)
end

---@param distances table<string, number>
---@param sign 1|-1
---@return table<string, number> # limits at those distances from the mean of the nodes that have the resource
function Gauge:around_mean(distances, sign)
  local limits = {}
  for _, resource in ipairs(self.resources) do
    local sum, count = 0, 0
    for _, node in ipairs(self.nodes) do
      sum = sum + self:percent(node, resource)
      count = count + (self.meter.capacity(node, resource) > 0 and 1 or 0)
    end
    limits[resource] = math.max(0, math.min(100, sum / math.max(1, count) + sign * distances[resource]))
  end
  return limits
end

---Moves pods off each node in turn until it is within the limits, to nodes that stay within them.
---@param sources ebbtide.Node[]
---@param to ebbtide.Node[]
---@param limits table<string, number>
---@param accept_for (fun(pod: ebbtide.Pod): (fun(node: ebbtide.Node): boolean, string?))? a further test
function Gauge:relieve(sources, to, limits, accept_for)
  local move = relief.mover(self, to, limits, accept_for)
  for _, source in ipairs(sources) do
    for pod, resource in relief.pods(self, source, limits) do
      local usage = self:describe(source, resource)
      move(pod, ("%s is at %s, above %.3g%%"):format(source.name, usage, limits[resource]))
    end
  end
end

return utilization
