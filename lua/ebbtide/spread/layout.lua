-- Where the pods of an even spread stand. One layout is better than another if it has the pods of each group
-- further apart, or else if its counts are more level; both are measured as sums of squares. Among equal
-- layouts that take equally few moves, the better one has the replicas of each workload further apart.
local Terrain = require("ebbtide.spread.terrain")

---@alias ebbtide.Change { domain: ebbtide.Domain, before: integer, after: integer } of its count

---The pods that share a value of the `apart` label, or an owner.
---@class ebbtide.Group
---@field value string
---@field pods ebbtide.Pod[]
---@field counts table<ebbtide.Domain, integer>
---@field domains ebbtide.Domain[] the keys of `counts`
---@field nodes table<integer, ebbtide.Node[]>? what `nodes_with` has found since a pod last moved

---Once another is made, it serves only for its `objection`.
---@class ebbtide.Layout
---@field plan ebbtide.Plan
---@field key string?
---@field apart (string|true)?
---@field terrain ebbtide.Terrain
---@field domains ebbtide.Domain[]
---@field pods ebbtide.Pod[]
---@field domain_of table<ebbtide.Pod, ebbtide.Domain>
---@field group_of table<ebbtide.Pod, ebbtide.Group>
---@field replicas_of table<ebbtide.Pod, ebbtide.Group> the pods of its workload, if it has several
---@field workloads integer how many of those there are
---@field crowding integer of the groups, against the start
---@field unevenness integer of the counts, against the start
---@field changes ebbtide.Change[]
---@field last_reason table the pods of a domain are tried in a row, and share theirs
local Layout = {}
Layout.__index = Layout

-- One table serves every move, since garbage is dear beside the tables of a large layout.
---@type ebbtide.Move
local move = {}

---@param group ebbtide.Group
---@param domain ebbtide.Domain
---@param step 1|-1
local function add_to(group, domain, step)
  if not group.counts[domain] then
    table.insert(group.domains, domain)
  end
  group.counts[domain], group.nodes = (group.counts[domain] or 0) + step, nil
end

---@param value_of fun(pod: ebbtide.Pod): string?
---@param fewest integer pods that make a group
---@return table<ebbtide.Pod, ebbtide.Group>, integer count
function Layout:group_by(value_of, fewest)
  local groups, group_of, count = {}, {}, 0
  for _, pod in ipairs(self.pods) do
    local domain, value = self.domain_of[pod], value_of(pod)
    if value then
      local group = groups[value] or { value = value, pods = {}, counts = {}, domains = {} }
      table.insert(group.pods, pod)
      add_to(group, domain, 1)
      groups[value], group_of[pod] = group, group
      count = count + (#group.pods == fewest and 1 or 0)
    end
  end
  for _, pod in ipairs(self.pods) do
    if group_of[pod] and #group_of[pod].pods < fewest then
      group_of[pod] = nil
    end
  end
  return group_of, count
end

---@param pods ebbtide.Pod[]
function Layout:add_pods(pods)
  for _, pod in ipairs(pods) do
    local domain = self.terrain.domain_of[self.plan:node_of(pod)]
    if domain then
      table.insert(self.pods, pod)
      table.insert(domain.pods, pod)
      self.terrain:add(domain, 1)
      self.domain_of[pod] = domain
    end
  end
  self.group_of = self:group_by(function(pod)
    if self.apart == true then
      return pod.owner and ("%s %s/%s"):format(pod.owner.kind, pod.namespace, pod.owner.name)
    end
    return self.apart and pod.labels[self.apart]
  end, 1)
  self.replicas_of, self.workloads = self:group_by(function(pod)
    return pod.workload and pod.workload.uid
  end, 2)
end

---@param plan ebbtide.Plan
---@param how ebbtide.Levelling
---@return ebbtide.Layout
function Layout.new(plan, how)
  local layout = { plan = plan, key = how.topology_key, apart = how.apart, crowding = 0, unevenness = 0 }
  layout.terrain = Terrain.cleared(plan, how.topology_key)
  layout.domains, layout.pods, layout.domain_of, layout.changes = layout.terrain.domains, {}, {}, {}
  layout.last_reason = {}
  setmetatable(layout, Layout)
  layout:add_pods(how.pods or plan.pods)
  return layout
end

---A misspelt label would otherwise look like an even cluster.
function Layout:print_unknown_labels()
  if self.key and #self.domains == 0 and #self.plan.nodes > 0 then
    print(("no node has the label %s, so nothing is levelled"):format(self.key))
  end
  for _, pod in ipairs(self.pods) do
    if type(self.apart) ~= "string" or self.group_of[pod] then
      return
    end
  end
  if #self.pods > 0 then
    print(("no pod has the label %s, so none is kept apart"):format(self.apart))
  end
end

---@param group ebbtide.Group
---@return string # what follows the word "pods"
function Layout:describe(group)
  return self.apart == true and "of " .. group.value or ("with %s=%s"):format(self.apart, group.value)
end

---@param group ebbtide.Group
---@param fewest integer at least 1
---@return ebbtide.Node[] # of the domains that have so many of its pods
function Layout.nodes_with(group, fewest)
  group.nodes = group.nodes or {}
  if not group.nodes[fewest] then
    local nodes = {}
    for _, domain in ipairs(group.domains) do
      table.move(domain.nodes, 1, group.counts[domain] >= fewest and #domain.nodes or 0, #nodes + 1, nodes)
    end
    group.nodes[fewest] = nodes
  end
  return group.nodes[fewest]
end

---Below 0 if the move would part the pod from its group, and above 0 if it would bring them closer.
---@param pod ebbtide.Pod
---@param to ebbtide.Domain
---@return integer
function Layout:closeness(pod, to)
  local group = self.group_of[pod]
  return group and (group.counts[to] or 0) + 1 - group.counts[self.domain_of[pod]] or 0
end

---@param pod ebbtide.Pod
---@param to ebbtide.Domain
function Layout:place(pod, to)
  local from = self.domain_of[pod]
  self.crowding = self.crowding + self:closeness(pod, to)
  self.unevenness = self.unevenness + to.count + 1 - from.count
  for _, group in pairs({ self.group_of[pod], self.replicas_of[pod] }) do
    add_to(group, from, -1)
    add_to(group, to, 1)
  end
  table.insert(self.changes, { domain = from, before = from.count, after = from.count - 1 })
  table.insert(self.changes, { domain = to, before = to.count, after = to.count + 1 })
  self.terrain:add(from, -1)
  self.terrain:add(to, 1)
  self.domain_of[pod] = to
end

---It names no destination, since the scheduler chooses among those that the pod is offered.
---@param pod ebbtide.Pod
---@param least ebbtide.Domain the emptiest that it is offered
---@return string
function Layout:reason(pod, least)
  local from, group = self.domain_of[pod], self.group_of[pod]
  if group and self:closeness(pod, least) < 0 then
    return ("%s has %d pods %s"):format(from.name, group.counts[from], self:describe(group))
  end
  local last = self.last_reason
  if last.from ~= from or last.most ~= from.count or last.least ~= least.count then
    local counts = ("%s has %d of the pods and another has %d"):format(from.name, from.count, least.count)
    last.from, last.most, last.least = from, from.count, least.count
    last.text = from.count > least.count + 1 and counts or counts .. "; the move makes way for another"
  end
  return last.text
end

---@param pod ebbtide.Pod
---@param nodes ebbtide.Node[]
---@param least ebbtide.Domain the emptiest of their domains
---@param except ebbtide.Node[]? some of the nodes, which are not offered after all
---@return ebbtide.Domain? to, string? held_by
function Layout:move(pod, nodes, least, except)
  move.to, move.except, move.reason = nodes, except, self:reason(pod, least)
  local node, _, by = self.plan:move(pod, move)
  local to = self.terrain.domain_of[node]
  if to then
    self:place(pod, to)
  end
  return to, by
end

---@return ebbtide.Objection # to any later move that would make the layout worse
function Layout:objection()
  local tallies = {}
  local function gap(pods, from, to)
    tallies[pods] = tallies[pods] or self.plan:tally(pods, self.key)
    return tallies[pods]:count(to) - tallies[pods]:count(from)
  end
  return function(pod, from, to)
    local left, reached, group = self.terrain.domain_of[from], self.terrain.domain_of[to], self.group_of[pod]
    if not (self.domain_of[pod] and left and reached) or left == reached then
      return nil
    end
    local among_mates, among_all = group and gap(group.pods, from, to) or 1, gap(self.pods, from, to)
    if among_mates > 1 then
      return ("%s has a pod %s already"):format(reached.name, self:describe(group))
    elseif among_mates == 1 and among_all > 1 then
      return ("%s would have %d more of the pods than %s"):format(reached.name, among_all, left.name)
    end
  end
end

return Layout
