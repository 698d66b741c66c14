-- Which pods may not stand together. The replicas in a zone each conflict with all the others, so pairs are
-- never listed: pods that object to the same ones share one list of them.
local graph = {}

---@class ebbtide.Party
---@field pod ebbtide.Pod
---@field position integer in `plan.pods`, or 0
---@field ban ebbtide.Ban? its own
---@field banned_by ebbtide.Ban[]
---@field kind string equal for those that conflict with the same others
---@field open integer its conflicts that are left
---@field fixed boolean it cannot move
---@field done boolean? it has moved, or is sure to stay
---@field seen boolean?

---What one or more pods object to.
---@class ebbtide.Ban
---@field id integer
---@field first ebbtide.Pod
---@field pods ebbtide.Pod[] those objected to, which may include those that object
---@field is_shared boolean? until then, `pods` lacks `first` in any case
---@field owners ebbtide.Party[] in the order of `plan.pods`
---@field targets ebbtide.Party[]
---@field hits table<ebbtide.Party, boolean> the same

---@param pod ebbtide.Pod
---@return table[]?
local function terms_of(pod)
  local anti = pod.spec.affinity and pod.spec.affinity.podAntiAffinity
  return anti and anti.requiredDuringSchedulingIgnoredDuringExecution
end

---@param pod ebbtide.Pod
---@param node ebbtide.Node
---@param terms table[]
---@return string # all else that decides which pods the terms object to
local function setting_of(pod, node, terms)
  local parts = { pod.namespace }
  for _, term in ipairs(terms) do
    table.insert(parts, node.labels[term.topologyKey] or "?")
    for _, keys in ipairs({ term.matchLabelKeys or {}, term.mismatchLabelKeys or {} }) do
      for _, key in ipairs(keys) do
        table.insert(parts, pod.labels[key] or "?")
      end
    end
  end
  return table.concat(parts, " ")
end

---No pod is among its own conflicts, so the second that shares a ban tells whether that covers the first.
---@param ban ebbtide.Ban?
---@param pod ebbtide.Pod
---@param pods ebbtide.Pod[] its conflicts
---@return ebbtide.Ban? # the same, if it can be this pod's too
local function share(ban, pod, pods)
  if not ban then
    return nil
  end
  local at, place_of_first = 1, nil
  for index, other in ipairs(pods) do
    at = ban.pods[at] == pod and at + 1 or at
    if other == ban.first and not ban.is_shared then
      place_of_first = index
    elseif other == ban.pods[at] then
      at = at + 1
    else
      return nil
    end
  end
  if ban.pods[ban.pods[at] == pod and at + 1 or at] then
    return nil
  elseif place_of_first then
    table.insert(ban.pods, place_of_first, ban.first)
  end
  ban.is_shared = true
  return ban
end

---Once two pods with the same terms and setting share a ban, so do all others, and the plan is not asked.
---@param plan ebbtide.Plan
---@return table<ebbtide.Pod, ebbtide.Ban> # of the pods that object to another
local function find_bans(plan)
  local ban_of, by_terms, by_head = {}, {}, {}
  local function look_up(pod, position, likely)
    local pods = plan:conflicts(pod)
    local ban = pods[1] and (share(likely, pod, pods) or share(by_head[pods[1]], pod, pods))
    if pods[1] and not ban then
      ban = { id = position, first = pod, pods = pods, owners = {}, targets = {}, hits = {} }
      by_head[pod], by_head[pods[1]] = ban, ban
    end
    return ban
  end
  for position, pod in ipairs(plan.pods) do
    local terms, node = terms_of(pod), plan:node_of(pod)
    if terms and node then
      by_terms[terms] = by_terms[terms] or { likely = {}, sure = {} }
      local known, setting = by_terms[terms], setting_of(pod, node, terms)
      local ban = known.sure[setting] or look_up(pod, position, known.likely[setting])
      if ban and (#ban.pods > 1 or ban.pods[1] ~= pod) then
        known.sure[setting] = known.likely[setting] == ban and ban or nil
        known.likely[setting], ban_of[pod] = ban, ban
      end
    end
  end
  return ban_of
end

---@param one ebbtide.Party
---@param other ebbtide.Party
---@return boolean?
function graph.in_conflict(one, other)
  return one.ban and one.ban.hits[other] or other.ban and other.ban.hits[one]
end

---@param party ebbtide.Party
---@param spent table<ebbtide.Party[], boolean>? the lists to leave out; it gains those that are read
---@return ebbtide.Party[] # those that it conflicts with
function graph.others(party, spent)
  local others, listed, objectors = {}, { [party] = true }, {}
  local function unspent(list)
    local is_spent = spent and spent[list]
    if spent then
      spent[list] = true
    end
    return is_spent and {} or list
  end
  local function add(list, before)
    for _, other in ipairs(list) do
      if not listed[other] and other.position < before then
        others[#others + 1], listed[other] = other, true
      end
    end
  end
  for _, ban in ipairs(party.banned_by) do
    local owners = unspent(ban.owners)
    table.move(owners, 1, #owners, #objectors + 1, objectors)
  end
  if #party.banned_by > 1 then
    table.sort(objectors, function(left, right)
      return left.position < right.position
    end)
  end
  add(objectors, party.position)
  add(party.ban and unspent(party.ban.targets) or {}, math.huge)
  add(objectors, math.huge)
  return others
end

---@param plan ebbtide.Plan
---@return ebbtide.Party[] # all that are in a conflict
function graph.parties(plan)
  local parties, by_pod, ban_of, degrees = {}, {}, find_bans(plan), {}
  local function party_of(pod)
    if not by_pod[pod] then
      by_pod[pod] = { pod = pod, position = 0, ban = ban_of[pod], banned_by = {} }
      table.insert(parties, by_pod[pod])
    end
    return by_pod[pod]
  end
  for _, pod in ipairs(plan.pods) do
    local ban = ban_of[pod]
    if ban then
      table.insert(ban.owners, party_of(pod))
      for index, other in ipairs(pod == ban.first and ban.pods or {}) do
        local target = party_of(other)
        ban.targets[index], ban.hits[target] = target, true
        table.insert(target.banned_by, ban)
      end
    end
  end
  for position, pod in ipairs(plan.pods) do
    if by_pod[pod] then
      by_pod[pod].position = position
    end
  end
  for _, party in ipairs(parties) do
    local ids = { party.ban and party.ban.id or 0 }
    for index, ban in ipairs(party.banned_by) do
      ids[index + 1] = ban.id
    end
    party.kind = table.concat(ids, " ")
    degrees[party.kind] = degrees[party.kind] or #graph.others(party)
    party.open, party.fixed = degrees[party.kind], not plan:can_move(party.pod)
  end
  return parties
end

return graph
