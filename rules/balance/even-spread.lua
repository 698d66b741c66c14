local spread = require("ebbtide.spread")

---@type ebbtide.Rule
return {
  name = "even-spread",
  summary = "Levels the matched pods over the nodes that they can use, with the fewest moves.",
  params = {
    topology_key = {
      type = "string",
      optional = true,
      doc = "A label of nodes. The pods are levelled over its values, and nodes without it are left out.",
    },
    apart = {
      type = "string",
      optional = true,
      doc = "A label of pods. Those with the same value are kept in different domains.",
    },
  },
  balance = function(_, params, plan)
    local objection = spread.level(plan, { topology_key = params.topology_key, apart = params.apart })
    plan:veto(objection)
  end,
}
