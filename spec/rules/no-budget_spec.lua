describe("no-budget", function()
  local pods = {
    pod({ name = "web", labels = { app = "web", tier = "front" } }),
    pod({ name = "api", labels = { app = "api", tier = "front" } }),
    pod({ name = "plain" }),
    pod({ name = "far", namespace = "shop", labels = { app = "web", tier = "front" } }),
  }

  local function judge(selectors)
    local budgets = {}
    for index, selector in ipairs(selectors) do
      budgets[index] = object({
        apiVersion = "policy/v1",
        kind = "PodDisruptionBudget",
        namespace = "default",
        name = "budget-" .. index,
        spec = { selector = selector or nil, maxUnavailable = 9 },
        status = { disruptionsAllowed = 9, currentHealthy = 9, desiredHealthy = 0, expectedPods = 9 },
      })
    end
    return plan({ rule = "no-budget", cluster = { pods, budgets } })
  end

  local function labelled(app, tier)
    return { matchLabels = { app = app, tier = tier } }
  end

  it("keeps every pod where there is no budget", function()
    local result = judge({})
    assert.evicts_exactly(result, {})
    assert.held(result, "web", { by = "no-budget", reason = "no disruption budget selects it" })
  end)

  for _, case in ipairs({
    { "a label, in the budget's namespace", { labelled("web") }, { "web" } },
    { "all of a selector's labels", { labelled("web", "back") }, {} },
    {
      "any of several budgets",
      { labelled("web", "back"), labelled("web", "front"), labelled("api") },
      { "web", "api" },
    },
    {
      "an expression",
      { { matchExpressions = { { key = "app", operator = "DoesNotExist" } } } },
      { "plain" },
    },
    { "an empty selector, which selects all", { {} }, { "web", "api", "plain" } },
    { "an absent selector, which selects none", { false }, {} },
  }) do
    it("goes by " .. case[1], function()
      assert.evicts_exactly(judge(case[2]), case[3])
    end)
  end

  it("leaves a budget that allows nothing to speak for itself", function()
    local strict = budget({ name = "web", selector = "app=web", max_unavailable = 0 })
    assert.held(plan({ rule = "no-budget", cluster = { pods, strict } }), "web", { by = "disruption-budget" })
  end)
end)

describe("pod.budget", function()
  it("is the first by name of the budgets that select the pod", function()
    local function covering(name, selector)
      return budget({ name = name, selector = selector, max_unavailable = 1 })
    end
    local result = plan({
      rule = "named.lua",
      files = { ["named.lua"] = "return { protect = function(pod) return pod.budget.name end }" },
      cluster = {
        pod({ name = "web", labels = { app = "web", tier = "front" } }),
        covering("a-other", "app=api"),
        covering("b-tier", { matchLabels = { tier = "front" } }),
        covering("c-app", { matchLabels = { app = "web" } }),
        covering("d-all", {}),
      },
    })
    assert.held(result, "web", { by = "named", reason = "b-tier" })
  end)
end)
