-- Which pods are replicas of each other, and how a move keeps them apart.
local owners = require("ebbtide.owners")

local replicas = {}

local zone_key = "topology.kubernetes.io/zone"

---@param items table[]
---@param text_of fun(item: table): string
---@return string # the same in any order
local function joined(items, text_of)
  if #items == 1 then
    return text_of(items[1])
  end
  local texts = {}
  for index, item in ipairs(items) do
    texts[index] = text_of(item)
  end
  table.sort(texts)
  return table.concat(texts, " ")
end

---@param owner table
---@return string
local function name_of(owner)
  return ("%s/%s"):format(owner.kind, owner.name)
end

---@param container table
---@return string
local function image_of(container)
  return container.image or ""
end

---Groups the pods that are alike: those of a namespace that have the same owners and images.
---@param pods ebbtide.Pod[]
---@param excluded_kinds string[]? of owners
---@return ebbtide.Pod[][] # without the pods that have no owner
function replicas.groups(pods, excluded_kinds)
  local groups, by_key, names = {}, {}, {}
  for _, pod in ipairs(pods) do
    local references = pod.metadata.ownerReferences
    if references and names[references] == nil then
      names[references] = #references > 0
        and not owners.of_kind(pod, excluded_kinds)
        and joined(references, name_of)
    end
    if names[references] then
      local key = pod.namespace
        .. " "
        .. names[references]
        .. ": "
        .. joined(pod.spec.containers or {}, image_of)
      local group = by_key[key]
      if group then
        group[#group + 1] = pod
      else
        by_key[key] = { pod }
        groups[#groups + 1] = by_key[key]
      end
    end
  end
  return groups
end

---Groups the pods of StatefulSets. The sets of a namespace make one fleet if their pods share
---`app.kubernetes.io/instance` and run the same images; any other set is a fleet by itself.
---@param pods ebbtide.Pod[]
---@return { pods: ebbtide.Pod[], sets: ebbtide.Pod[][] }[]
function replicas.fleets(pods)
  local fleets, by_key, fleet_of, members_of = {}, {}, {}, {}
  for _, pod in ipairs(pods) do
    local set = pod.owner and pod.owner.kind == "StatefulSet" and pod.namespace .. "/" .. pod.owner.name
    if set and not fleet_of[set] then
      local instance = pod.labels["app.kubernetes.io/instance"]
      local key = instance
          and ("%s %s %s"):format(pod.namespace, instance, joined(pod.spec.containers or {}, image_of))
        or set
      if not by_key[key] then
        by_key[key] = { pods = {}, sets = {} }
        table.insert(fleets, by_key[key])
      end
      fleet_of[set], members_of[set] = by_key[key], {}
      table.insert(fleet_of[set].sets, members_of[set])
    end
    if set then
      table.insert(fleet_of[set].pods, pod)
      table.insert(members_of[set], pod)
    end
  end
  return fleets
end

---@param pod ebbtide.Pod
---@return table[] # the terms by which it would rather not stand beside other pods
local function soft_terms(pod)
  local anti = (pod.spec.affinity or {}).podAntiAffinity or {}
  return anti.preferredDuringSchedulingIgnoredDuringExecution or {}
end

---@param plan ebbtide.Plan
---@return table<ebbtide.Pod, ebbtide.Constraint[]> # the soft constraints that count each pod
local function soft_constraints(plan)
  local of_pod = {}
  for _, constraint in ipairs(plan:constraints()) do
    for _, pod in ipairs(constraint.hard and {} or constraint.pods) do
      of_pod[pod] = of_pod[pod] or {}
      table.insert(of_pod[pod], constraint)
    end
  end
  return of_pod
end

---@param node ebbtide.Node
---@return boolean # whether its pods are about to go, whatever the plan does
local function is_doomed(node)
  return not node.alive or node.taken ~= nil or node.cordoned and not node.cordoned_by
end

---@param workload ebbtide.Workload
---@param leaving table<ebbtide.Node, any>
---@return { nodes: integer, zones: table<string, boolean> } # where it has pods that stay, whatever moves
local function find_anchors(workload, leaving)
  local anchors, seen = { nodes = 0, zones = {} }, {}
  for _, pod in ipairs(workload.pods) do
    local node = pod.node
    local runs = node and not pod.terminating and not pod.finished
    if runs and not seen[node] and not leaving[node] and not is_doomed(node) then
      seen[node], anchors.nodes = true, anchors.nodes + 1
      anchors.zones[node.labels[zone_key] or ""] = true
    end
  end
  return anchors
end

---@alias ebbtide.Accept fun(node: ebbtide.Node): boolean, string?

---Returns a function that gives, just before a pod's move, the `accept` for it. That refuses to put all of a
---workload on one node, and to break what pods only prefer, which the scheduler would give up.
---
---Given the set of all nodes that are being emptied, it also keeps the workload in as many zones, and gives
---nil if the pods that stay make any node right.
---@param plan ebbtide.Plan
---@return fun(pod: ebbtide.Pod, leaving: table<ebbtide.Node, any>?): ebbtide.Accept?
function replicas.keeper(plan)
  local constraints, known, anchors, anchored_by = nil, {}, {}, nil
  local function tally_of(workload, term, topology_key)
    known[workload] = known[workload] or {}
    local key = term or topology_key or "all"
    if not known[workload][key] then
      local pods = {}
      for _, pod in ipairs(workload.pods) do
        local node = plan:node_of(pod)
        local counts = node and not (anchored_by and is_doomed(node))
        if counts and (not term or ebbtide.matches(term.labelSelector, pod.labels)) then
          table.insert(pods, pod)
        end
      end
      known[workload][key] = { size = #pods, counts = plan:tally(pods, topology_key) }
    end
    return known[workload][key]
  end
  local function anchors_of(workload, leaving)
    if leaving ~= anchored_by then
      anchors, anchored_by = {}, leaving
    end
    anchors[workload] = anchors[workload] or find_anchors(workload, leaving)
    return anchors[workload]
  end
  local function add_own_tests(tests, pod, leaving)
    local workload, from = pod.workload, plan:node_of(pod)
    local stays = leaving and anchors_of(workload, leaving)
    if not stays or stays.nodes < 2 then
      local all = tally_of(workload)
      table.insert(tests, function(node)
        return all.size > 1
          and all.counts:count(node) == all.size
          and ("all of %s %s would be on %s"):format(workload.kind, workload.name, node.name)
      end)
    end
    local zone = stays and from and from.labels[zone_key]
    if zone and not stays.zones[zone] then
      local zones = tally_of(workload, nil, zone_key)
      local is_last = zones.size > 1 and zones.counts:count(from) == 1
      table.insert(tests, function(node)
        return is_last
          and zones.counts:count(node) ~= 1
          and ("%s %s would have no pod left in zone %s"):format(workload.kind, workload.name, zone)
      end)
    end
    for _, weighted in ipairs(soft_terms(pod)) do
      local term = weighted.podAffinityTerm
      local mates = tally_of(workload, term, term and term.topologyKey).counts
      local before = mates:count(from)
      table.insert(tests, function(node)
        return mates:count(node) > before
          and ("it would rather not join its replicas on %s"):format(node.name)
      end)
    end
  end
  return function(pod, leaving)
    constraints = constraints or soft_constraints(plan)
    local tests = {}
    if pod.workload and #pod.workload.pods > 1 and plan:node_of(pod) then
      add_own_tests(tests, pod, leaving)
    end
    for _, constraint in ipairs(constraints[pod] or {}) do
      local allowed = math.max(constraint.max_skew, constraint.skew)
      table.insert(tests, function(node)
        return constraint.skew > allowed
          and ("on %s it would break its spread over %s"):format(node.name, constraint.topology_key)
      end)
    end
    if leaving and #tests == 0 then
      return nil
    end
    return function(node)
      for _, test in ipairs(tests) do
        local objection = test(node)
        if objection then
          return false, objection
        end
      end
      return true
    end
  end
end

return replicas
