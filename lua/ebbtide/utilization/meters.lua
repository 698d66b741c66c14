-- How much of a node is in use: by its pods' requests, by metrics.k8s.io, or by a query to Prometheus.

---@class ebbtide.Meter
---@field knows fun(node: ebbtide.Node): boolean
---@field capacity fun(node: ebbtide.Node, resource: string): number
---@field used fun(node: ebbtide.Node, resource: string, arriving: ebbtide.Pod?): number with the moves made
---@field uses fun(pod: ebbtide.Pod, resource: string): number 0 if that is unknown
---@field may_relieve fun(node: ebbtide.Node): boolean whether its reading still justifies another eviction
---@field is_requested fun(resource: string): boolean whether what is used is what the pods request
---@field note fun(pod: ebbtide.Pod, to: ebbtide.Node?) of a move that was accepted

local meters = {}

meters.node_metrics = "metrics.k8s.io/v1beta1/NodeMetrics"
meters.pod_metrics = "metrics.k8s.io/v1beta1/PodMetrics"

-- A rate can overshoot a little. Anything beyond is no share of a whole.
local highest_sample = 1.1

local function always()
  return true
end

---@param node ebbtide.Node
---@param resource string
---@return number
local function allocatable(node, resource)
  return node.allocatable[resource]
end

---@param plan ebbtide.Plan
---@return ebbtide.Meter
function meters.requests(plan)
  return {
    knows = always,
    capacity = allocatable,
    used = function(node, resource)
      return plan:requested(node)[resource]
    end,
    uses = function(pod, resource)
      return pod.requests[resource]
    end,
    may_relieve = always,
    is_requested = always,
    note = function() end,
  }
end

---@param plan ebbtide.Plan
---@param readings table<ebbtide.Node, any>
---@return fun(node: ebbtide.Node): boolean
local function knower(plan, readings)
  local unknown = {}
  for _, node in ipairs(plan.nodes) do
    if not readings[node] then
      unknown[#unknown + 1] = node.name
    end
  end
  if #unknown > 0 then
    print(
      ("%d of %d nodes have no usable sample and are left out, first %s"):format(
        #unknown,
        #plan.nodes,
        unknown[1]
      )
    )
  end
  return function(node)
    return readings[node] ~= nil
  end
end

---@param cluster ebbtide.Cluster
---@return fun(pod: ebbtide.Pod, resource: string): number # 0 of everything for a pod without a sample
local function pod_meter(cluster)
  local readings = {}
  local function read(pod)
    local sample, reading =
      cluster:get(meters.pod_metrics, pod.name, pod.namespace), { cpu = 0, memory = 0, pods = 0 }
    for _, container in ipairs(sample and sample.containers or {}) do
      local usage = container.usage or {}
      reading.cpu = reading.cpu + ebbtide.quantity(usage.cpu or 0)
      reading.memory = reading.memory + ebbtide.quantity(usage.memory or 0)
      reading.pods = 1
    end
    return reading
  end
  return function(pod, resource)
    readings[pod] = readings[pod] or read(pod)
    return readings[pod][resource]
  end
end

---Samples lag, so a node that lost a pod in an earlier wave waits for the next run.
---@param plan ebbtide.Plan
---@param cluster ebbtide.Cluster
---@return ebbtide.Meter
function meters.metrics(plan, cluster)
  local usage, stale, measured = {}, {}, pod_meter(cluster)
  local function shift(pod, node, sign)
    for resource, amount in pairs(usage[node] or {}) do
      usage[node][resource] = amount + sign * measured(pod, resource)
    end
  end
  local function note(pod, to)
    shift(pod, pod.node, -1)
    shift(pod, to or false, 1)
  end
  for _, node in ipairs(plan.nodes) do
    local sample = (cluster:get(meters.node_metrics, node.name) or {}).usage or {}
    usage[node] = sample.cpu
      and sample.memory
      and { cpu = ebbtide.quantity(sample.cpu), memory = ebbtide.quantity(sample.memory) }
  end
  for _, node in ipairs(plan.nodes) do
    local planned = 0
    for _, pod in ipairs(node.pods) do
      if not pod.finished and plan:node_of(pod) ~= node then
        note(pod, plan:node_of(pod))
        planned = planned + (pod.terminating and 0 or 1)
      end
    end
    stale[node] = cluster:evictions(node) > planned
  end
  return {
    knows = knower(plan, usage),
    capacity = allocatable,
    used = function(node, resource, arriving)
      if resource == "pods" then
        return plan:requested(node).pods
      end
      return usage[node][resource]
        + (arriving and arriving.node ~= node and measured(arriving, resource) or 0)
    end,
    uses = measured,
    may_relieve = function(node)
      return not stale[node]
    end,
    is_requested = function(resource)
      return resource == "pods"
    end,
    note = note,
  }
end

---A query says nothing of single pods, so a node's reading stays as it is and loses a fixed number of them.
---@param plan ebbtide.Plan
---@param cluster ebbtide.Cluster
---@param reading ebbtide.Reading
---@return ebbtide.Meter
function meters.prometheus(plan, cluster, reading)
  local samples, shares = cluster:samples(reading.query --[[@as string]]), {}
  local usable = #samples == 0
  for _, sample in ipairs(samples) do
    local node = sample.labels.instance and cluster:get("v1/Node", sample.labels.instance)
    if node and sample.value >= 0 and sample.value <= highest_sample then
      shares[node], usable = math.min(sample.value, 1), true
    end
  end
  if not usable then
    error("no sample of the query has a node's name as its instance and a value from 0 to 1")
  end
  local function one()
    return 1
  end
  return {
    knows = knower(plan, shares),
    capacity = one,
    used = function(node)
      return shares[node]
    end,
    uses = one,
    may_relieve = function(node)
      return cluster:evictions(node) < (reading.pods_per_node or 1)
    end,
    is_requested = function()
      return false
    end,
    note = function() end,
  }
end

return meters
