-- Lists of pods, nodes or anything else. Each function returns a new list.
local lists = {}

---The items that pass the test, in their order.
---@generic T
---@param items T[]
---@param test fun(item: T): any
---@return T[]
function lists.filter(items, test)
  local kept = {}
  for index = 1, #items do
    local item = items[index]
    if test(item) then
      kept[#kept + 1] = item
    end
  end
  return kept
end

---The items by a measure, the lowest first. Each is measured once, and equals keep their order.
---@generic T
---@param items T[]
---@param measure fun(item: T): number
---@return T[]
function lists.sorted(items, measure)
  local sorted, measures = {}, {}
  for index, item in ipairs(items) do
    sorted[index], measures[item] = item, measure(item)
  end
  table.sort(sorted, function(left, right)
    return measures[left] < measures[right]
  end)
  return sorted
end

return lists
