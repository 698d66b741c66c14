local lists = require("ebbtide.lists")
local spread = require("ebbtide.spread")

---@type ebbtide.Rule
return {
  name = "topology-spread",
  summary = "Repairs the pods' own topology spread constraints, all together, with the fewest moves.",
  params = {
    hard = { type = "boolean", default = true, doc = "Whether to repair DoNotSchedule constraints." },
    soft = { type = "boolean", default = false, doc = "Whether to repair ScheduleAnyway constraints." },
    count_matched_only = {
      type = "boolean",
      default = false,
      imitates = true,
      doc = "Whether a constraint counts only the pods and nodes that the entry matches.",
    },
  },
  balance = function(_, params, plan)
    local wanted = lists.filter(plan:constraints(params.count_matched_only), function(constraint)
      return constraint.hard and params.hard or not constraint.hard and params.soft
    end)
    local objection = spread.repair(plan, wanted)
    plan:veto(objection)
  end,
}
