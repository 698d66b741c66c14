-- Makes room for pending pods, by moving the fewest others.
local Blockers = require("ebbtide.room.blockers")

local room = {}

---@param plan ebbtide.Plan
---@param pending ebbtide.Pod
---@param node ebbtide.Node
---@param pods ebbtide.Pod[]
---@param tried ebbtide.Pod[] gains those whose move no refusal reports
---@return boolean # whether they all move, to where they leave the pending pod its place
local function make_way(plan, pending, node, pods, tried)
  local form = "%s/%s is Pending, and %s would then take it; now it says: %s"
  local reason = form:format(pending.namespace, pending.name, node.name, (plan:refusal(pending, node)))
  local function move_all()
    for index, pod in ipairs(pods) do
      local declined = nil
      local function accept()
        local fits = Blockers.fits_without(plan, pending, node, { table.unpack(pods, index + 1) })
        declined = declined ~= false and not fits
        return fits
      end
      local to = plan:move(pod, { accept = accept, reason = reason })
      if to or declined then
        table.insert(tried, pod)
      end
      if not to then
        return false
      end
    end
    return plan:reserve(pending)
  end
  return plan:attempt(move_all, { quiet = true })
end

---Returns a function that moves up to `most` of `plan.pods` as one batch, so that a pending pod can be
---scheduled, and reserves its place; or says why it did not. All its calls share one budget of search.
---@param plan ebbtide.Plan
---@param most integer
---@return fun(pending: ebbtide.Pod): boolean, string?
function room.maker(plan, most)
  local blockers = Blockers.new(plan)
  return function(pending)
    local tried = {}
    local found = blockers:search(pending, most, function(node, pods)
      return make_way(plan, pending, node, pods, tried)
    end)
    if found then
      return true
    end
    local why = ("found no way to make room by moving up to %d of the matched pods"):format(most)
    if blockers:is_spent() then
      why = "the search for room was cut short, since this plan has no time left for it"
    end
    for _, pod in ipairs(tried) do
      plan:hold(pod, ("%s/%s would stay Pending: %s"):format(pending.namespace, pending.name, why))
    end
    return false, why
  end
end

return room
