-- Reaches the best layout with the fewest moves, where there are few enough pods to solve that exactly.
--
-- Each pod is a unit of flow, which runs from a slot (one group in one domain) through its domain to a sink.
-- A move is a detour through a hub, which pods share if they are of one group and reach the same domains.
-- The network knows nothing of room or of the scheduler's taste. Where the plan refuses a move for those, the
-- move is banned and the network is solved again.
local Flow = require("ebbtide.spread.flow")

local solver = {}

-- With more pods the costs below could overflow.
local most_pods = 600
-- In edges looked at: about a second.
local most_work = 10000000
local work_of_a_question = 10
-- Each workload has a slot in each domain. Past this many, they would take the work that the moves need.
local most_replica_slots = 2000

---@class ebbtide.Hub
---@field vertex integer
---@field exits { domain: ebbtide.Domain, edge: ebbtide.Edge }[]

---@class ebbtide.Detour
---@field pod ebbtide.Pod
---@field hub ebbtide.Hub
---@field edge ebbtide.Edge from the pod's slot to the hub

---@class ebbtide.Network
---@field layout ebbtide.Layout
---@field bans table<ebbtide.Pod, table<ebbtide.Domain, boolean>>
---@field flow ebbtide.Flow
---@field group_of table<ebbtide.Pod, ebbtide.Group> whose pods share slots
---@field tie integer ways that cost less than this are as good as the best
---@field detours ebbtide.Detour[]
local Network = {}
Network.__index = Network

---A refusal may pass when other pods move, but hardly in a domain that none of them can leave.
---@param pod ebbtide.Pod
---@param domain ebbtide.Domain
---@return boolean
function Network:reaches(pod, domain)
  for _, node in ipairs((self.bans[pod] or {})[domain] and {} or domain.nodes) do
    local refusal, lasting = self.layout.plan:refusal(pod, node)
    self.flow.work.left = self.flow.work.left - work_of_a_question
    if not refusal or not lasting and domain.count > 0 then
      return true
    end
  end
  return false
end

---@param pod ebbtide.Pod
---@param hubs table<string, ebbtide.Hub>
---@param slot fun(pod: ebbtide.Pod, domain: ebbtide.Domain): integer
---@return ebbtide.Hub
function Network:hub(pod, hubs, slot)
  local reached, key, group = {}, {}, self.group_of[pod]
  for _, domain in ipairs(self.layout.domains) do
    if domain == self.layout.domain_of[pod] or self:reaches(pod, domain) then
      reached[#reached + 1], key[#key + 1] = domain, domain.index
    end
  end
  local name = table.concat(key, " ") .. (group and "=" .. group.value or "")
  if not hubs[name] then
    hubs[name] = { vertex = self.flow:vertex(), exits = {} }
    for index, domain in ipairs(reached) do
      local edge = self.flow:edge(hubs[name].vertex, slot(pod, domain), {})
      hubs[name].exits[index] = { domain = domain, edge = edge }
    end
  end
  return hubs[name]
end

---Each cost outweighs all lesser ones on any cycle: crowding, unevenness, moves, replicas together, the
---choice of pods. A pod has one slot, so the groups of `apart` take the place of workloads.
function Network:build()
  local layout, flow, scale = self.layout, self.flow, #self.layout.pods + 1
  local parts_replicas = not layout.apart and layout.workloads * #layout.domains <= most_replica_slots
  local together = 4 * scale * scale
  local price = parts_replicas and 16 * scale * together or together
  local sink, vertices, slots, hubs, level = flow:vertex(), {}, {}, {}, 2 * scale * price
  self.tie, self.group_of = 2 * scale * scale, parts_replicas and layout.replicas_of or layout.group_of
  for _, domain in ipairs(layout.domains) do
    vertices[domain], slots[domain] = flow:vertex(), {}
    flow:edge(vertices[domain], sink, { flow = domain.count, weight = level })
  end
  local function slot(pod, domain)
    local group = self.group_of[pod]
    if group and not slots[domain][group] then
      slots[domain][group] = flow:vertex()
      local given = { flow = group.counts[domain], weight = parts_replicas and together or 4 * scale * level }
      flow:edge(slots[domain][group], vertices[domain], given)
    end
    return group and slots[domain][group] or vertices[domain]
  end
  for position, pod in ipairs(layout.pods) do
    if flow.work.left > 0 and layout.plan:can_move(pod) then
      local hub, given = self:hub(pod, hubs, slot), { capacity = 1, price = price + position }
      local edge = flow:edge(slot(pod, layout.domain_of[pod]), hub.vertex, given)
      table.insert(self.detours, { pod = pod, hub = hub, edge = edge })
    end
  end
end

---The scheduler chooses, so the pod is offered every domain from which the best layout is as few moves away.
---@param detour ebbtide.Detour
---@param refused table[] gains the pod and those domains, if the plan refuses
---@return boolean
function Network:take(detour, refused)
  local pod, hub = detour.pod, detour.hub
  local cost, via = self.flow:ways_to(hub.vertex)
  local nodes, least, exit_to = {}, nil, {}
  for _, exit in ipairs(hub.exits) do
    local as_good = (cost[exit.edge.head] or math.huge) < self.tie
    if as_good and exit.domain ~= self.layout.domain_of[pod] then
      exit_to[exit.domain] = exit.edge
      table.insert(refused, { pod, exit.domain })
      if self.layout:closeness(pod, exit.domain) <= 0 then
        table.move(exit.domain.nodes, 1, #exit.domain.nodes, #nodes + 1, nodes)
        least = least and least.count <= exit.domain.count and least or exit.domain
      end
    end
  end
  local exit = exit_to[least and self.layout:move(pod, nodes, least)]
  if exit then
    Flow.send(via, exit.head, hub.vertex)
    detour.edge.flow, detour.edge.capacity = 0, 0
  end
  return exit ~= nil
end

---The fullest domain gives first: that much is right even if later moves fall through.
---@param refused table[]
---@return ebbtide.Pod? moved, ebbtide.Domain? from
function Network:step(refused)
  local planned, domain_of = {}, self.layout.domain_of
  for _, detour in ipairs(self.detours) do
    if detour.edge.flow > 0 then
      planned[#planned + 1] = detour
    end
  end
  table.sort(planned, function(left, right)
    return domain_of[left.pod].count > domain_of[right.pod].count
  end)
  for _, detour in ipairs(planned) do
    local from = domain_of[detour.pod]
    if self.flow.work.left > 0 and self:take(detour, refused) then
      return detour.pod, from
    end
  end
end

---Makes moves until the layout is better than before; or takes them back, and bans those that were refused.
---@return boolean improved, boolean banned
function Network:improve()
  local layout, made, refused = self.layout, {}, {}
  local crowding, unevenness = layout.crowding, layout.unevenness
  local improved = layout.plan:attempt(function()
    repeat
      refused = {}
      local pod, from = self:step(refused)
      if pod then
        table.insert(made, { pod, from })
      end
    until not pod or layout.crowding < crowding or layout.unevenness < unevenness
    return layout.crowding < crowding or layout.unevenness < unevenness
  end, { quiet = true })
  for index = improved and 0 or #made, 1, -1 do
    layout:place(table.unpack(made[index]))
  end
  for _, move in ipairs(improved and {} or refused) do
    self.bans[move[1]] = self.bans[move[1]] or {}
    self.bans[move[1]][move[2]] = true
  end
  return improved, #refused > 0
end

---@return { left: integer }
function solver.work()
  return { left = most_work }
end

---@param layout ebbtide.Layout
---@param work { left: integer }
function solver.solve(layout, work)
  if #layout.pods > most_pods or work.left <= 0 then
    return
  end
  local bans = {}
  repeat
    local network =
      setmetatable({ layout = layout, bans = bans, flow = Flow.new(work), detours = {} }, Network)
    network:build()
    local again, going = false, work.left > 0 and network.flow:optimize()
    while going do
      local improved, banned = network:improve()
      again, going = again or improved or banned, improved
    end
  until not again
end

return solver
