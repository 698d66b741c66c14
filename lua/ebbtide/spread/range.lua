-- The domains that like pods can use. It follows the layout's changes, so that a move costs no look at each.

---@class ebbtide.Range
---@field layout ebbtide.Layout
---@field domains ebbtide.Domain[]
---@field rank table<ebbtide.Domain, integer> in `domains`
---@field seen integer of the layout's changes
---@field total integer pods
---@field floor integer of the mean
---@field ceiling integer
---@field surplus integer pods above the ceiling
---@field lack integer pods below the floor
---@field with_count table<integer, integer> how many domains have so many pods
---@field least integer
---@field first_least ebbtide.Domain?
---@field limit number?
---@field nodes ebbtide.Node[] of the domains with fewer pods than `limit`, in their order
local Range = {}
Range.__index = Range

---@param count integer
---@param domains integer how many more have that many pods
function Range:add(count, domains)
  self.with_count[count] = (self.with_count[count] or 0) + domains
  if count > self.ceiling then
    self.surplus = self.surplus + domains * (count - self.ceiling)
  elseif count < self.floor then
    self.lack = self.lack + domains * (self.floor - count)
  end
  self.least = count < self.least and count or self.least
end

function Range:measure()
  local mean = self.total / math.max(1, #self.domains)
  if math.floor(mean) == self.floor and math.ceil(mean) == self.ceiling then
    return
  end
  self.floor, self.ceiling, self.surplus, self.lack = math.floor(mean), math.ceil(mean), 0, 0
  self.with_count, self.least = {}, math.maxinteger
  local empty = #self.domains
  for _, domain in ipairs(self.layout.terrain.visited) do
    if self.rank[domain] then
      self:add(domain.count, 1)
      empty = empty - 1
    end
  end
  if empty > 0 then
    self:add(0, empty)
  end
end

---@param layout ebbtide.Layout
---@param usable ebbtide.Node[]
---@return ebbtide.Range
function Range.new(layout, usable)
  local range = setmetatable({ layout = layout, seen = #layout.changes, total = 0, nodes = {} }, Range)
  range.domains, range.rank = layout.terrain:domains_of(usable)
  for _, domain in ipairs(layout.terrain.visited) do
    range.total = range.total + (range.rank[domain] and domain.count or 0)
  end
  range:measure()
  return range
end

---@param domain ebbtide.Domain
---@return integer # where its nodes begin in `nodes`, or would
function Range:position(domain)
  local nodes, rank, domain_of = self.nodes, self.rank, self.layout.terrain.domain_of
  local low, high = 1, #nodes + 1
  while low < high do
    local middle = math.floor((low + high) / 2)
    if rank[domain_of[nodes[middle]]] < rank[domain] then
      low = middle + 1
    else
      high = middle
    end
  end
  return low
end

---@param change ebbtide.Change
function Range:follow(change)
  local domain, nodes = change.domain, self.nodes
  self.total = self.total + change.after - change.before
  if domain == self.first_least or change.after <= self.least then
    self.first_least = nil
  end
  self:add(change.before, -1)
  self:add(change.after, 1)
  if self.with_count[self.least] == 0 then
    self.least = change.after
  end
  if self.limit and (change.before < self.limit) ~= (change.after < self.limit) then
    local at, size, last = self:position(domain), #domain.nodes, #nodes
    if change.after < self.limit then
      table.move(nodes, at, last, at + size)
      table.move(domain.nodes, 1, size, at, nodes)
    else
      table.move(nodes, at + size, last + size, at)
    end
  end
end

function Range:catch_up()
  local changes = self.layout.changes
  if self.seen < #changes then
    for index = self.seen + 1, #changes do
      if self.rank[changes[index].domain] then
        self:follow(changes[index])
      end
    end
    self.seen = #changes
    self:measure()
  end
end

---@return integer # a domain below it can take a pod without having to give one later
function Range:level()
  return self.lack > 0 and self.lack >= self.surplus and self.floor or self.ceiling
end

---@param domain ebbtide.Domain
---@param group ebbtide.Group?
---@param bar integer? so many of the group bar a domain
---@param replicas ebbtide.Group? any one of them does
---@return boolean?
local function is_barred(domain, group, bar, replicas)
  return group and (group.counts[domain] or 0) >= bar or replicas and (replicas.counts[domain] or 0) > 0
end

---@param range ebbtide.Range
---@param limit number
---@param ... any as for `is_barred`
---@return ebbtide.Domain?
local function find_emptiest(range, limit, ...)
  local domains, best = range.domains, nil
  for index = 1, #domains do
    local domain = domains[index]
    if domain.count < limit and not is_barred(domain, ...) then
      if domain.count == range.least then
        return domain
      end
      best, limit = domain, domain.count
    end
  end
  return best
end

---@param limit number
---@param group ebbtide.Group?
---@param bar integer?
---@param replicas ebbtide.Group?
---@return ebbtide.Domain? # the first with the fewest pods that is not barred, if that is below the limit
function Range:emptiest(limit, group, bar, replicas)
  if self.least >= limit or #self.domains == 0 then
    return nil
  end
  self.first_least = self.first_least or find_emptiest(self, limit)
  if is_barred(self.first_least, group, bar, replicas) then
    return find_emptiest(self, limit, group, bar, replicas)
  end
  return self.first_least
end

---@param replicas ebbtide.Group
---@param limit number
---@param group ebbtide.Group?
---@param bar integer?
---@return boolean # whether one of them is in a domain that is below the limit, and not barred anyway
function Range:meets(replicas, limit, group, bar)
  local domains = replicas.domains
  for index = #domains, 1, -1 do
    local domain = domains[index]
    if
      domain.count < limit
      and replicas.counts[domain] > 0
      and self.rank[domain]
      and not is_barred(domain, group, bar)
    then
      return true
    end
  end
  return false
end

---@param limit number
---@return ebbtide.Node[] # of the domains with fewer pods; right until the layout changes
function Range:nodes_below(limit)
  if self.limit ~= limit then
    local nodes, count = {}, 0
    for _, domain in ipairs(self.domains) do
      for at = 1, domain.count < limit and #domain.nodes or 0 do
        nodes[count + 1], count = domain.nodes[at], count + 1
      end
    end
    self.limit, self.nodes = limit, nodes
  end
  return self.nodes
end

return Range
