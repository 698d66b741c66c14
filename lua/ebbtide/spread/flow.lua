-- A circulation of least cost, found by cancelling negative cycles.

---Its `flow` units cost `price * flow + weight * flow^2`.
---@class ebbtide.Edge
---@field tail integer
---@field head integer
---@field flow integer
---@field capacity integer
---@field price integer
---@field weight integer

---@class ebbtide.Flow
---@field size integer the number of vertices
---@field edges ebbtide.Edge[]
---@field work { left: integer } how many more edges may be looked at
local Flow = {}
Flow.__index = Flow

---@param work { left: integer }
---@return ebbtide.Flow
function Flow.new(work)
  return setmetatable({ size = 0, edges = {}, work = work }, Flow)
end

---@return integer
function Flow:vertex()
  self.size = self.size + 1
  return self.size
end

---@param tail integer
---@param head integer
---@param given { flow: integer?, capacity: integer?, price: integer?, weight: integer? }
---@return ebbtide.Edge
function Flow:edge(tail, head, given)
  local edge = {
    tail = tail,
    head = head,
    flow = given.flow or 0,
    capacity = given.capacity or math.maxinteger,
    price = given.price or 0,
    weight = given.weight or 0,
  }
  self.edges[#self.edges + 1] = edge
  return edge
end

---One pass of Bellman and Ford. `cost[v]` is that of a way from v, and `via[v]` its first edge.
---@param cost table<integer, integer>
---@param via table<integer, ebbtide.Edge>
---@return integer? # a vertex whose way became cheaper
function Flow:relax(cost, via)
  local edges, changed = self.edges, nil
  for index = 1, #edges do
    local edge = edges[index]
    local tail, head, flow = edge.tail, edge.head, edge.flow
    local from_tail, from_head = cost[tail], cost[head]
    local step = edge.price + 2 * edge.weight * flow
    local onward = from_head and flow < edge.capacity and from_head + step + edge.weight
    local back = from_tail and flow > 0 and from_tail - step + edge.weight
    if onward and (not from_tail or onward < from_tail) then
      cost[tail], via[tail], changed = onward, edge, tail
    elseif back and (not from_head or back < from_head) then
      cost[head], via[head], changed = back, edge, head
    end
  end
  self.work.left = self.work.left - #edges
  return changed
end

---Sends one unit along `via`, until it comes to `goal`.
---@param via table<integer, ebbtide.Edge>
---@param vertex integer
---@param goal integer
function Flow.send(via, vertex, goal)
  repeat
    local edge = via[vertex]
    edge.flow = edge.flow + (edge.tail == vertex and 1 or -1)
    vertex = edge.tail + edge.head - vertex
  until vertex == goal
end

---@param size integer
---@param via table<integer, ebbtide.Edge>
---@return boolean # whether there was any
local function cancel_cycles(size, via)
  local reached_from, found = {}, false
  for start = 1, size do
    local vertex = start
    while via[vertex] and not reached_from[vertex] do
      reached_from[vertex] = start
      vertex = via[vertex].tail + via[vertex].head - vertex
    end
    if reached_from[vertex] == start then
      Flow.send(via, vertex, vertex)
      found = true
    end
  end
  return found
end

---@return boolean # false if the work ran out first
function Flow:optimize()
  local changed
  repeat
    local cost, via = {}, {}
    for vertex = 1, self.size do
      cost[vertex] = 0
    end
    repeat
      changed = self:relax(cost, via)
    until not changed or cancel_cycles(self.size, via)
  until not changed or self.work.left < 0
  return not changed
end

---The cheapest ways to a vertex. The flow must be optimal.
---@param goal integer
---@return table<integer, integer> cost, table<integer, ebbtide.Edge> via
function Flow:ways_to(goal)
  local cost, via = { [goal] = 0 }, {}
  repeat
    local changed = self:relax(cost, via)
  until not changed
  return cost, via
end

return Flow
