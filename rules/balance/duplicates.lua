local lists = require("ebbtide.lists")
local replicas = require("ebbtide.replicas")

---@param plan ebbtide.Plan
---@param group ebbtide.Pod[]
---@return ebbtide.Pod? # one that shares its node with an earlier one
local function first_duplicate(plan, group)
  local taken = {}
  for _, pod in ipairs(group) do
    if taken[plan:node_of(pod)] then
      return pod
    end
    taken[plan:node_of(pod)] = true
  end
end

---@param plan ebbtide.Plan
---@return fun(pod: ebbtide.Pod): ebbtide.Node[] # the entry's nodes that a pod can use
local function targets_finder(plan)
  local matched, known = {}, {}
  for _, node in ipairs(plan.nodes) do
    matched[node] = true
  end
  local function is_matched(node)
    return matched[node]
  end
  return function(pod)
    local usable = plan:usable(pod)
    known[usable] = known[usable] or lists.filter(usable, is_matched)
    return known[usable]
  end
end

---@type ebbtide.Rule
return {
  name = "duplicates",
  summary = "Spreads the like pods of one owner, so that no node has more than its share.",
  params = {
    exclude_owner_kinds = {
      type = "list",
      of = "kind",
      optional = true,
      doc = "No pods with such an owner.",
    },
    count_guarded = {
      type = "boolean",
      default = true,
      imitates = true,
      doc = "Whether pods that a guard keeps count too.",
    },
  },
  balance = function(_, params, plan)
    local groups = replicas.groups(plan.pods, params.exclude_owner_kinds)
    local targets_of, tallies, shares, group_of = targets_finder(plan), {}, {}, {}

    local function count_in(group)
      if not params.count_guarded then
        group = lists.filter(group, function(pod)
          return not plan:is_guarded(pod)
        end)
      end
      for _, pod in ipairs(group) do
        group_of[pod] = group
      end
      return group
    end

    -- The tally of the pod's group, and how many of it a node may have.
    local function measure(pod)
      local group = group_of[pod]
      tallies[group] = tallies[group] or plan:tally(group)
      shares[pod] = shares[pod] or math.ceil(#group / math.max(#targets_of(pod), 1))
      return tallies[group], shares[pod]
    end

    local function excess(pod, node)
      local tally, share = measure(pod)
      local count = tally:count(node)
      if count > share then
        local form = "%s has %d of its owner's %d like pods, and a node's share is %d"
        return form:format(node.name, count, #group_of[pod], share)
      end
    end

    local function spread(group)
      for _, pod in ipairs(group) do
        local reason = excess(pod, plan:node_of(pod))
        if reason then
          local tally, share = measure(pod)
          local accept = tally:at_most(share, "every other node that it can use has its share already")
          plan:move(pod, { to = targets_of(pod), accept = accept, reason = reason, independent = true })
        end
      end
    end

    for _, all in ipairs(groups) do
      if first_duplicate(plan, all) then
        local group = count_in(all)
        local duplicate = first_duplicate(plan, group)
        if duplicate and #targets_of(duplicate) > 1 then
          spread(group)
        end
      end
    end

    plan:veto(function(pod, _, to)
      -- Groups without a duplicate are counted only once a later entry asks.
      while #groups > 0 do
        count_in(table.remove(groups))
      end
      if group_of[pod] and #group_of[pod] > 1 then
        return excess(pod, to)
      end
    end)
  end,
}
