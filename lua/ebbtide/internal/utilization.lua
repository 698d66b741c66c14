-- How full nodes are, in per cent of what they have for pods.
local meters = require("ebbtide.internal.meters")

local utilization = {}

-- So that 55 of 100 is not above 55%.
local tolerance = 1e-9

---@type ebbtide.Parameter
utilization.percentage = { type = "number", min = 0, max = 100 }

local plain_resources =
  { "cpu", "memory", "pods", "ephemeral-storage", "hugepages-*", "attachable-volumes-*" }

---A misspelt resource would put every node at 0%.
---@param thresholds table<string, number>
---@return string? problem
function utilization.check(thresholds)
  for resource in pairs(thresholds) do
    if not ebbtide.glob(plain_resources, resource) and not ebbtide.contains(resource, "/") then
      return ('no node has "%s"; write cpu, memory, pods, or a name such as nvidia.com/gpu'):format(resource)
    end
  end
  return not next(thresholds) and "thresholds is empty; give cpu, memory or pods a percentage" or nil
end

---@param pod ebbtide.Pod
---@param node ebbtide.Node
---@return number # the larger of its shares of the node's CPU and memory
function utilization.size(pod, node)
  local requests, room = pod.requests, node.allocatable
  return math.max(requests.cpu / math.max(room.cpu, 1), requests.memory / math.max(room.memory, 1))
end

---@class ebbtide.Gauge
---@field plan ebbtide.Plan
---@field meter ebbtide.Meter
---@field nodes ebbtide.Node[] those of the plan whose usage is known
---@field resources string[] those that have a threshold, sorted
local Gauge = {}
Gauge.__index = Gauge

---@param plan ebbtide.Plan
---@param thresholds table<string, number>
---@param meter ebbtide.Meter? by default, of requests
---@return ebbtide.Gauge
function utilization.gauge(plan, thresholds, meter)
  local resources, nodes = {}, {}
  meter = meter or meters.requests(plan)
  for _, node in ipairs(plan.nodes) do
    nodes[#nodes + 1] = meter.knows(node) and node or nil
  end
  for resource in pairs(thresholds) do
    resources[#resources + 1] = resource
  end
  return setmetatable({ plan = plan, meter = meter, nodes = nodes, resources = resources }, Gauge)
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

---@param node ebbtide.Node
---@return string[] # the resources of which it has none, so that it is neither busy nor idle in them
function Gauge:lacks(node)
  local lacking = {}
  for _, resource in ipairs(self.resources) do
    if self.meter.capacity(node, resource) == 0 then
      table.insert(lacking, resource)
    end
  end
  return lacking
end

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

---@param nodes ebbtide.Node[]
---@param measure fun(node: ebbtide.Node): number
function utilization.sort(nodes, measure)
  local measures = {}
  for _, node in ipairs(nodes) do
    measures[node] = measure(node)
  end
  table.sort(nodes, function(left, right)
    return measures[left] < measures[right]
  end)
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
---@return ebbtide.Node[]
function Gauge:underused(limits)
  local nodes, absent = {}, {}
  for _, pod in ipairs(self.plan.arrived) do
    absent[pod] = false
  end
  self.plan:suppose(absent, function()
    for _, node in ipairs(self.nodes) do
      nodes[#nodes + 1] = not node.cordoned
          and #self:lacks(node) < #self.resources
          and not self:above(node, limits)
          and node
        or nil
    end
  end)
  return nodes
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

return utilization
