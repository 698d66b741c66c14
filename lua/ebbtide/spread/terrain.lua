-- The domains of the nodes. A rule may level thousands of small layouts, so they take turns on one terrain.

---@class ebbtide.Domain
---@field name string
---@field index integer
---@field nodes ebbtide.Node[]
---@field count integer in the latest layout
---@field pods ebbtide.Pod[] those that stood here at that layout's start, the best to move first
---@field is_visited boolean?

---@class ebbtide.Terrain
---@field domains ebbtide.Domain[]
---@field domain_of table<ebbtide.Node, ebbtide.Domain>
---@field visited ebbtide.Domain[] those in which the latest layout has had a pod
---@field by_nodes table<ebbtide.Node[], table> what `domains_of` has found
local Terrain = {}
Terrain.__index = Terrain

---@type table<ebbtide.Plan, table<string|false, ebbtide.Terrain>>
local known = {}

---@param plan ebbtide.Plan
---@param key string?
---@return ebbtide.Terrain
local function survey(plan, key)
  local terrain, by_name = { domains = {}, domain_of = {}, visited = {}, by_nodes = {} }, {}
  for _, node in ipairs(plan.nodes) do
    local name = not key and node.name or node.labels[key]
    if name and not by_name[name] then
      by_name[name] = { name = name, index = #terrain.domains + 1, count = 0, nodes = {}, pods = {} }
      table.insert(terrain.domains, by_name[name])
    end
    if name then
      table.insert(by_name[name].nodes, node)
      terrain.domain_of[node] = by_name[name]
    end
  end
  return setmetatable(terrain, Terrain)
end

---@param plan ebbtide.Plan
---@param key string? a label of nodes; without it each node is a domain
---@return ebbtide.Terrain # without pods
function Terrain.cleared(plan, key)
  known[plan] = known[plan] or {}
  local terrain = known[plan][key or false] or survey(plan, key)
  for _, domain in ipairs(terrain.visited) do
    domain.count, domain.pods, domain.is_visited = 0, {}, nil
  end
  known[plan][key or false], terrain.visited = terrain, {}
  return terrain
end

---@param domain ebbtide.Domain
---@param step 1|-1
function Terrain:add(domain, step)
  if not domain.is_visited then
    table.insert(self.visited, domain)
  end
  domain.count, domain.is_visited = domain.count + step, true
end

---@param nodes ebbtide.Node[] from `plan:usable`, which a cordon shortens
---@return ebbtide.Domain[] domains, table<ebbtide.Domain, integer> rank
function Terrain:domains_of(nodes)
  if not self.by_nodes[nodes] or self.by_nodes[nodes].size ~= #nodes then
    local domains, rank = {}, {}
    for _, node in ipairs(nodes) do
      local domain = self.domain_of[node]
      if domain and not rank[domain] then
        table.insert(domains, domain)
        rank[domain] = #domains
      end
    end
    self.by_nodes[nodes] = { domains = domains, rank = rank, size = #nodes }
  end
  return self.by_nodes[nodes].domains, self.by_nodes[nodes].rank
end

return Terrain
