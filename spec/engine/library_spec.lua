-- The library, as a user's own rule sees it. The built-in rules' specs cover the solvers.
local function said(module, body, cluster)
  local text = [[local it = require("ebbtide.%s") return { balance = function(cluster, _, plan) %s end }]]
  local result =
    plan({ rule = "mine.lua", files = { ["mine.lua"] = text:format(module, body) }, cluster = cluster })
  return result.idle[1].reason:match(", but (.*)")
end

local cluster = {
  node({ name = "n1", cpu = 4, memory = "8Gi", annotations = { ["karpenter.sh/do-not-disrupt"] = "true" } }),
  node({ name = "n2", cpu = 4 }),
  pod({ name = "a", node = "n1", cpu = 1, memory = "4Gi", owner = "ReplicaSet/web" }),
  pod({ name = "agent", node = "n1", owner = "DaemonSet/agent" }),
  pod({ name = "b", node = "n2", cpu = 3, owner = "ReplicaSet/web" }),
}

describe("a user's rule can call", function()
  for _, case in ipairs({
    { "lists", "it.filter(plan.nodes, function(node) return node.name > 'n1' end)[1].name", "n2" },
    { "lists", "table.concat(it.sorted({ 'ccc', 'b', 'a' }, string.len), ' ')", "b a ccc" },
    { "nodes", "it.opt_out(plan.nodes[1])", "karpenter.sh/do-not-disrupt" },
    { "nodes", "it.opt_out(plan.nodes[2])", "nil" },
    { "nodes", "it.is_tenant(cluster.pods[1]) and not it.is_tenant(cluster.pods[2])", "true" },
    { "nodes", "it.share(cluster.pods[1], plan.nodes[1])", "0.5" },
    { "replicas", "#it.groups(cluster.pods)[1] .. ' ' .. #it.groups(cluster.pods, { 'DaemonSet' })", "2 1" },
    { "utilization", "it.gauge(plan, { cpu = 0 }):describe(plan.nodes[2], 'cpu')", "75% of its cpu" },
    { "utilization", "it.gauge(plan, { cpu = 0 }):around_mean({ cpu = 10 }, -1).cpu", "40.0" },
    { "utilization", "#it.gauge(plan, { cpu = 0 }):underused({ cpu = 25 })", "1" },
  }) do
    it(("%s: %s"):format(case[1], case[2]), function()
      assert.equal(case[3], said(case[1], ("return tostring((%s))"):format(case[2]), cluster))
    end)
  end
end)
