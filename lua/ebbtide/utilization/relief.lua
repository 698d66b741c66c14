-- Which pods an overloaded node gives up, and where there is room for them.
---@diagnostic disable: invisible (this file is a part of the gauge)

local relief = {}

---@class ebbtide.Relief
---@field pod ebbtide.Pod
---@field cost integer
---@field [integer] number its percentage of the node, for each of the gauge's resources

---Of those that cost least to evict: the smallest that alone would do, or else the largest.
---@param reliefs ebbtide.Relief[] by cost
---@param excesses number[] for each resource, the points by which the node is above its limit
---@return integer? index, integer? resource
local function best_relief(reliefs, excesses)
  local best, best_score, best_resource
  for index = 1, #reliefs do
    local option = reliefs[index]
    if best and option.cost > reliefs[best].cost then
      break
    end
    for resource = 1, #excesses do
      local share, excess = option[resource], excesses[resource]
      if excess > 0 and share > 0 then
        local score = share >= excess and 1 / share or -1 / share
        if not best or score > best_score then
          best, best_score, best_resource = index, score, resource
        end
        break
      end
    end
  end
  return best, best_resource
end

---@param gauge ebbtide.Gauge
---@param node ebbtide.Node
---@param limits table<string, number>
---@return fun(): ebbtide.Pod?, string? # each pod to try while the node is over a limit, and what it eases
function relief.pods(gauge, node, limits)
  local meter, reliefs, excesses = gauge.meter, {}, {}
  for index, pod in ipairs(gauge.plan:pods_on(node)) do
    reliefs[index] = { pod = pod, cost = gauge.plan:cost(pod) }
  end
  for at, resource in ipairs(gauge.resources) do
    local capacity = meter.capacity(node, resource)
    for _, option in ipairs(reliefs) do
      option[at] = meter.uses(option.pod, resource) / capacity * 100
    end
  end
  return function()
    for at, resource in ipairs(gauge.resources) do
      excesses[at] = gauge:excess(node, resource, limits)
    end
    local best, at = best_relief(meter.may_relieve(node) and reliefs or {}, excesses)
    return best and table.remove(reliefs, best).pod, gauge.resources[at]
  end
end

---Nodes only fill, so one that was too full for a pod is too full for any that uses as much. One that had
---room has it for any that uses no more, until it gains a pod.
---@param gauge ebbtide.Gauge
---@param limits table<string, number>
---@return fun(node: ebbtide.Node, pod: ebbtide.Pod, uses: number[]): boolean is_full
---@return fun(node: ebbtide.Node) note_gain
local function fullness_test(gauge, limits)
  local resources, too_much, little = gauge.resources, {}, {}
  for at = 1, #resources do
    too_much[at], little[at] = {}, {}
  end
  local function is_full(node, pod, uses)
    for at = 1, #resources do
      local most = too_much[at][node]
      if most and uses[at] >= most then
        return true
      end
    end
    for at = 1, #resources do
      if uses[at] > (little[at][node] or 0) then
        if gauge:excess(node, resources[at], limits, pod) > 0 then
          too_much[at][node] = uses[at]
          return true
        end
        little[at][node] = uses[at]
      end
    end
    return false
  end
  return is_full, function(node)
    for at = 1, #resources do
      little[at][node] = nil
    end
  end
end

---@param nodes ebbtide.Node[]
---@param unwanted table<ebbtide.Node, boolean>
---@return ebbtide.Node[]
local function without(nodes, unwanted)
  local kept, count = {}, 0
  for index = 1, #nodes do
    local node = nodes[index]
    if not unwanted[node] then
      kept[count + 1], count = node, count + 1
    end
  end
  return kept
end

---@param gauge ebbtide.Gauge
---@param nodes ebbtide.Node[]
---@param limits table<string, number> that no node may pass
---@param keep_apart (fun(pod: ebbtide.Pod): (fun(node: ebbtide.Node): boolean, string?))?
---@return fun(pod: ebbtide.Pod, reason: string) # moves a pod to one of the nodes, if it can
function relief.mover(gauge, nodes, limits, keep_apart)
  local by_size, is_full, note_gain = {}, fullness_test(gauge, limits)
  return function(pod, reason)
    local uses, size, full, objector = {}, by_size, nil, nil
    for at, resource in ipairs(gauge.resources) do
      local amount = gauge.meter.uses(pod, resource)
      size[amount] = size[amount] or {}
      uses[at], size = amount, size[amount]
    end
    local stays_apart = keep_apart and keep_apart(pod)
    local function accept(node)
      if not is_full(node, pod, uses) then
        if stays_apart then
          return stays_apart(node)
        end
        return true
      elseif objector and objector ~= node then
        full = full or {}
        full[node] = true
        return false
      end
      objector = node
      return false, gauge:overload(node, limits, pod)
    end
    local destination = gauge.plan:move(pod, { to = size.nodes or nodes, accept = accept, reason = reason })
    if destination then
      gauge.meter.note(pod, destination)
      note_gain(destination)
    elseif full then
      -- The objector stays, to say why the next pod of this size is held.
      size.nodes = without(size.nodes or nodes, full)
    end
  end
end

return relief
