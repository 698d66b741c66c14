local budget_kind = "policy/v1/PodDisruptionBudget"

local function shelf(namespace, key, value)
  return key and ("%s/%s=%s"):format(namespace, key, value) or namespace
end

---The emptiest among those of the labels that it requires, or else that of its namespace.
local function shelf_for(namespace, selector, shelves)
  local best
  for key, value in pairs(selector.matchLabels or {}) do
    local name = shelf(namespace, key, value)
    if not best or #(shelves[name] or {}) < #(shelves[best] or {}) then
      best = name
    end
  end
  return best or shelf(namespace)
end

local function any_selects(selectors, pod)
  for _, selector in ipairs(selectors or {}) do
    if ebbtide.matches(selector, pod.labels) then
      return true
    end
  end
end

---@type ebbtide.Rule
return {
  name = "no-budget",
  summary = "Keeps pods that no disruption budget selects.",
  needs = { budget_kind },
  -- Each selector is filed under one label that it requires, so that a pod is not tried against them all.
  prepare = function(cluster)
    local shelves = {}
    for _, budget in ipairs(cluster:list(budget_kind)) do
      local selector = budget.spec and budget.spec.selector
      if selector then
        local name = shelf_for(budget.namespace, selector, shelves)
        shelves[name] = shelves[name] or {}
        table.insert(shelves[name], selector)
      end
    end
    return shelves
  end,
  unscheduled = true,
  protect = function(pod, _, _, shelves)
    local covered = any_selects(shelves[shelf(pod.namespace)], pod)
    for key, value in pairs(pod.labels) do
      covered = covered or any_selects(shelves[shelf(pod.namespace, key, value)], pod)
    end
    return not covered and "no disruption budget selects it"
  end,
}
