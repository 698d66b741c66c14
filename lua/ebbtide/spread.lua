-- Spreads pods over nodes or zones, with the fewest moves. Each function plans its moves, and returns an
-- objection for `plan:veto` that defends the result.
local Layout = require("ebbtide.spread.layout")
local Skews = require("ebbtide.spread.skews")
local solver = require("ebbtide.spread.solver")
local sweep = require("ebbtide.spread.sweep")
local tangles = require("ebbtide.spread.tangles")

local spread = {}

---@alias ebbtide.Objection fun(pod: ebbtide.Pod, from: ebbtide.Node, to: ebbtide.Node): string?

---@class ebbtide.Levelling
---@field topology_key string?
---@field apart (string|true)? a label of pods, or true for their owners
---@field pods ebbtide.Pod[]? some of `plan.pods`, in that order
---@field work { left: integer }? from `spread.work`

---A budget for the search, which several calls of `spread.level` can share.
---@return { left: integer }
function spread.work()
  return solver.work()
end

---Moves nothing, and only defends the layout as `spread.level` would.
---@param plan ebbtide.Plan
---@param how ebbtide.Levelling
---@return ebbtide.Objection
function spread.defend(plan, how)
  return Layout.new(plan, how):objection()
end

---Levels `plan.pods` over the nodes that they can use, or over the values of the nodes' label `topology_key`.
---Pods with the same value of the label `apart` are parted first.
---@param plan ebbtide.Plan
---@param how ebbtide.Levelling?
---@return ebbtide.Objection
function spread.level(plan, how)
  local layout = Layout.new(plan, how or {})
  layout:print_unknown_labels()
  solver.solve(layout, how and how.work or solver.work())
  sweep.run(layout)
  return layout:objection()
end

---Makes these topology spread constraints hold, all together.
---@param plan ebbtide.Plan
---@param constraints ebbtide.Constraint[] some of `plan:constraints()`
---@return ebbtide.Objection
function spread.repair(plan, constraints)
  local skews, untangler = Skews.new(plan, constraints), tangles.untangler(plan)
  for _, tangle in ipairs(tangles.find(skews, constraints)) do
    local function mend_in_turn()
      for _, constraint in ipairs(tangle.constraints) do
        skews:mend_fully(constraint)
      end
      return tangles.needs(tangle) == 0
    end
    local mended = tangles.is_searchable(plan, tangle)
      and (plan:attempt(mend_in_turn, { quiet = true }) or untangler:mend(tangle))
    if not mended then
      mend_in_turn()
    end
  end
  return function(pod, from)
    return skews:harm(pod, from)
  end
end

return spread
