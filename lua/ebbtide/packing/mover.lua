-- Cordons a set of nodes and moves their pods, each node wholly or not at all.
local affinities = require("ebbtide.packing.affinities")
local lists = require("ebbtide.lists")
local replicas = require("ebbtide.replicas")

-- Above so many moves times nodes there is time for one pass only.
local most_for_retries = 2e6
local tries_for_best_fit = 3

---@class ebbtide.Pin
---@field pod ebbtide.Pod
---@field by string?
---@field reason string?
---@field release string?

---@class ebbtide.Mover
---@field work number how many nodes its moves have looked at, roughly
---@field is_large boolean? the last set was too large to be tried twice
---@field private plan ebbtide.Plan
---@field private pools ebbtide.Pools
---@field private keep_apart function
---@field private follows table<ebbtide.Pod, boolean>
---@field private at_stake function
---@field private positions table<ebbtide.Node, integer>
---@field private scarce string
---@field private totals table<string, number>
---@field private leaving table<ebbtide.Node, boolean>
---@field private ledger ebbtide.Ledger
local Mover = {}
Mover.__index = Mover

---@private
---@param pod ebbtide.Pod
---@return ebbtide.Accept?
function Mover:accept_for(pod)
  local plan, apart, full = self.plan, self.keep_apart(pod, self.leaving), self.ledger.full_for(pod)
  local followers = self.at_stake(pod, self.leaving)
  if #full + #followers == 0 then
    return apart
  end
  return function(node)
    for _, pool in ipairs(full) do
      if pool.has[node] then
        return false, ("%s would lose their headroom"):format(pool.name)
      end
    end
    for _, follower in ipairs(followers) do
      if not plan:affinity_holds(follower) then
        return false, ("it would break the affinity of %s/%s"):format(follower.namespace, follower.name)
      end
    end
    if apart then
      return apart(node)
    end
    return true
  end
end

---@private
---@param pod ebbtide.Pod
---@param to ebbtide.Node[]?
---@return ebbtide.Node?, string?, string?
function Mover:move(pod, to)
  self.work = self.work + math.min(#self.plan.nodes, 1000) + 50
  local reason = ("%s can be spared, and is being emptied"):format(pod.node.name)
  return self.plan:move(pod, { to = to, accept = self:accept_for(pod), independent = true, reason = reason })
end

---The scheduler prefers the emptiest node, which leaves a little room on each and too little on any. This
---goes for the fullest, and so needs steering.
---@private
---@param pod ebbtide.Pod
---@return ebbtide.Node?, string?, string?
function Mover:move_to_best_fit(pod)
  local plan, scarce = self.plan, self.scarce
  local function left(node)
    return node.allocatable[scarce] - plan:requested(node)[scarce] - pod.requests[scarce]
  end
  local roomy = lists.filter(plan.nodes, function(node)
    return not self.leaving[node] and left(node) >= 0
  end)
  local tries = 0
  for _, node in ipairs(lists.sorted(roomy, left)) do
    if tries < tries_for_best_fit and not plan:refusal(pod, node) then
      tries = tries + 1
      if self:move(pod, { node }) then
        return node
      end
    end
  end
  return self:move(pod)
end

---@private
---@param pods ebbtide.Pod[]
---@return ebbtide.Pod[]
function Mover:largest_first(pods)
  return lists.sorted(pods, function(pod)
    local requests = pod.requests
    local size = math.max(requests.cpu / self.totals.cpu, requests.memory / self.totals.memory)
    -- Few nodes have a device, so the pods that need one choose before others fill those.
    for _, device in ipairs(self.pools.devices) do
      size = size + requests[device]
    end
    return -size
  end)
end

---Moves all the pods or none. One that has an affinity goes after its partners, which may have one too.
---@private
---@param pods ebbtide.Pod[]
---@param move function
---@return ebbtide.Pin? # the pod that stays
function Mover:move_all(pods, move)
  local landings, pin = {}, nil
  local function place(pod)
    local node, reason, by = move(self, pod)
    if node then
      self.ledger.note(pod, node, 1)
      landings[pod] = node
    end
    return not node and { pod = pod, reason = reason, by = by } or nil
  end
  self.plan:attempt(function()
    local later, last = {}, {}
    for _, pod in ipairs(self:largest_first(pods)) do
      if self.follows[pod] then
        table.insert(later, pod)
      else
        pin = pin or place(pod)
      end
    end
    for _, pod in ipairs(pin and {} or later) do
      last[#last + 1] = place(pod) and pod or nil
    end
    for _, pod in ipairs(last) do
      pin = pin or place(pod)
    end
    return not pin
  end, { quiet = true })
  for pod, node in pairs(pin and landings or {}) do
    self.ledger.note(pod, node, -1)
  end
  return pin
end

---A node that cannot be emptied is left cordoned, for the caller to give back.
---@param leaving ebbtide.Node[] cordoned
---@param with ebbtide.Node[] cordoned and empty
---@return table<ebbtide.Node, ebbtide.Pin> # the nodes that cannot be emptied
function Mover:empty(leaving, with)
  local all, pods = {}, {}
  -- The plan that follows the cordons must come to the same moves, so the order is not the caller's.
  leaving = lists.sorted(leaving, function(node)
    return #self.pools.tenants[node] / math.max(node.allocatable.cpu, 1) + self.positions[node] * 1e-12
  end)
  self.leaving = {}
  for _, list in ipairs({ leaving, with }) do
    for _, node in ipairs(list) do
      self.leaving[node] = true
      table.insert(all, node)
      table.move(self.pools.tenants[node], 1, #self.pools.tenants[node], #pods + 1, pods)
    end
  end
  self.ledger = self.pools:ledger(all)
  self.is_large = #pods * #self.plan.nodes > most_for_retries
  if not self.is_large then
    local pin = self:move_all(pods, self.move)
    if not pin or Mover.lacks_room(pin) and not self:move_all(pods, self.move_to_best_fit) then
      return {}
    end
  end
  local stuck = {}
  for _, node in ipairs(leaving) do
    stuck[node] = self:move_all(self.pools.tenants[node], self.move)
  end
  return stuck
end

---@param pin ebbtide.Pin
---@return boolean # whether it might move if fewer nodes were emptied
function Mover.lacks_room(pin)
  return pin.by == "fit" or pin.by == "landing" or pin.by == "pacing" or pin.by == "lone-replica"
end

---@param plan ebbtide.Plan
---@param pools ebbtide.Pools
---@return ebbtide.Mover
function Mover.new(plan, pools)
  local totals, used = { cpu = 1, memory = 1 }, { cpu = 0, memory = 0 }
  local positions = {}
  for position, node in ipairs(plan.nodes) do
    positions[node] = position
    for resource in pairs(totals) do
      totals[resource] = totals[resource] + node.allocatable[resource]
      used[resource] = used[resource] + node.requested[resource]
    end
  end
  local follows, at_stake = affinities.find(plan, pools)
  return setmetatable({
    follows = follows,
    at_stake = at_stake,
    work = 0,
    plan = plan,
    pools = pools,
    keep_apart = replicas.keeper(plan),
    totals = totals,
    positions = positions,
    scarce = used.memory / totals.memory > used.cpu / totals.cpu and "memory" or "cpu",
  }, Mover)
end

return Mover
