-- The `plan` argument, as a user's own balance rule sees it.
local host_key, zone_key = "kubernetes.io/hostname", "topology.kubernetes.io/zone"

-- A body starts on line 2. It finds pods and nodes by name in `P` and `N`, and `is` compares with a text.
local template = [[local P, N, is = {}, {} local function body(cluster, plan)
%s
end
local function show(value)
  if type(value) ~= "table" and type(value) ~= "userdata" then return tostring(value) end
  if P[value] or N[value] then return value.name end
  local names = {}
  for index, item in ipairs(value) do names[index] = item.name end
  return table.concat(names, " ")
end
function is(expected, ...)
  local shown = table.pack(...)
  for index = 1, shown.n do shown[index] = show(shown[index]) end
  local actual = table.concat(shown, ", ")
  if actual ~= expected then error(("expected <%%s>, got <%%s>"):format(expected, actual), 2) end
end
return { summary = "Mine.", balance = function(cluster, _, plan)
  for _, pod in ipairs(cluster.pods) do P[pod.name], P[pod] = pod, true end
  for _, node in ipairs(cluster.nodes) do N[node.name], N[node] = node, true end
  body(cluster, plan)
  print("ran to its end")
end }]]

local function on(name, where, fields)
  local given = { name = name, node = where, cpu = 1 }
  for key, value in pairs(fields or {}) do
    given[key] = value
  end
  return pod(given)
end

local lopsided = { on("a", "n1"), on("b", "n1"), on("c", "n1"), node({ name = "n2" }) }

---`policy` may hold more keys for the rule's entry under `entry`, a second rule's body under `later`, and
---`files`.
local function run(body, cluster, policy)
  policy = policy or {}
  local entry, files = policy.entry or {}, policy.files or {}
  files["mine.lua"], policy.files = template:format(body), nil
  entry.use = "mine.lua"
  policy.rules = policy.rules or {}
  table.insert(policy.rules, 1, entry)
  if policy.later then
    files["later.lua"] = template:format(policy.later)
    table.insert(policy.rules, { use = "later.lua" })
  end
  local bodies = policy.later and 2 or 1
  policy.entry, policy.later, policy.disable = nil, nil, policy.disable or { "lone-replica" }
  local result = plan({ policy = policy, files = files, cluster = cluster or lopsided })
  -- What a body asserts counts only if it ran.
  assert(#result.errors > 0 or #result.prints == bodies, "a rule's balance was not called")
  return result
end

local function holds(...)
  assert.equal({}, run(...).errors)
end

local function required(kind, app, key)
  local term = { labelSelector = { matchLabels = { app = app } }, topologyKey = key or host_key }
  return { affinity = { [kind] = { requiredDuringSchedulingIgnoredDuringExecution = { term } } } }
end

describe("the plan's lists", function()
  it("have the pods that are best moved first, and none that is finished or leaving", function()
    holds(
      [[is("idle plain kept urgent leader", plan.pods) is("idle plain kept urgent leader", plan:pods_on(N.n1))]],
      {
        on("leader", "n1", { labels = { role = "leader" } }),
        on("urgent", "n1", { priority = 5 }),
        on("kept", "n1", { qos = "Guaranteed" }),
        on("plain", "n1"),
        pod({ name = "idle", node = "n1" }),
        on("done", "n1", { phase = "Succeeded" }),
        on("leaving", "n1", { terminating = true }),
      },
      { pacing = { last = "role=leader" } }
    )
  end)

  it("follow match, and leave out nodes that are not Ready", function()
    local web = { labels = { app = "web" } }
    holds(
      [[is("a, n1, high low, ", plan.pods, plan.nodes, plan.pending, plan.arrived) is("7", #cluster.pods)]],
      {
        node({ name = "n1", labels = { pool = "x" } }),
        node({ name = "down", labels = { pool = "x" }, ready = false }),
        { on("a", "n1", web), on("b", "n1"), on("c", "n2", web), on("d", "down", web) },
        {
          on("low", false, web),
          on("high", false, { labels = web.labels, priority = 9 }),
          on("other", false),
        },
      },
      { entry = { match = { selector = "app=web", node_selector = "pool=x" } } }
    )
  end)
end)

describe("plan:move", function()
  it("returns the destination, and gives the summary as the reason unless it has one", function()
    local result = run([[is("n2", plan:move(P.a))]])
    assert.moved(result, "a", { to = "n2", rule = "mine", reason = "Mine.", steered = false })
    assert.moved(run([[plan:move(P.a, { reason = "why not" })]]), "a", { reason = "why not" })
  end)

  it("is seen by later questions, while the objects stay as they were", function()
    holds([[
      local tally = plan:tally(plan.pods)
      plan:move(P.a)
      is("n2, b c, a", plan:node_of(P.a), plan:pods_on(N.n1), plan:pods_on(N.n2))
      is("2, 1", tally:count(N.n1), tally:count(N.n2))
      is("true, true", plan:requested(N.n1).cpu == 2, plan:requested(N.n2).cpu == 1)
      is("n1, a b c", P.a.node, N.n1.pods)]])
  end)

  it("uses up room", function()
    local cluster = { on("a", "n1", { cpu = 2 }), on("b", "n1", { cpu = 2 }), on("c", "n2") }
    local result = run("plan:move(P.a) plan:move(P.b)", cluster, { steer = true })
    assert.evicts_exactly(result, { "a" })
    assert.held(result, "b", { by = "fit", reason = "insufficient cpu" })
  end)

  describe("to a node that the scheduler would not pick", function()
    local cluster = { on("a", "n1", { cpu = "100m" }), on("b", "n2", { cpu = 3, memory = "12Gi" }) }

    it("is held, and says what would help", function()
      local body =
        [[is("nil, would return to n1; set steer: true, or steer: exact, landing", plan:move(P.a))]]
      assert.held(run(body, cluster), "a", { by = "landing" })
    end)

    it("is steered with leave", function()
      assert.moved(run("plan:move(P.a)", cluster, { steer = true }), "a", { to = "n2", steered = true })
    end)

    it("needs no steering if the scheduler packs", function()
      local result = run("plan:move(P.a)", cluster, { scheduler = { scoring = "MostAllocated" } })
      assert.moved(result, "a", { to = "n2", steered = false })
    end)

    it("is taken on trust with predict: false", function()
      local result = run("plan:move(P.a)", cluster, { entry = { predict = false } })
      assert.evicted(result, "a")
      assert.equal(nil, result.evictions[1].destination)
    end)

    it("is held if the pod tolerates every taint", function()
      local tolerant = on("a", "n1", { cpu = "100m", spec = { tolerations = { { operator = "Exists" } } } })
      local result = run("plan:move(P.a)", { tolerant, cluster[2] }, { steer = true })
      assert.held(result, "a", { by = "landing", reason = "cannot be steered" })
    end)
  end)

  it("counts a tie with an unhelpful node as a risk", function()
    local body, cluster = "plan:move(P.a, { to = { N.n3 } })", { lopsided, node({ name = "n3" }) }
    assert.held(run(body, cluster), "a", { by = "landing", reason = "50% likely" })
    assert.moved(run(body, cluster, { steer = true }), "a", { to = "n3", steered = true })
  end)

  it("asks accept with the pod standing on the node", function()
    local body = [[plan:move(P.a, { accept = function(node) return #plan:pods_on(node) == 2 end })]]
    assert.moved(run(body, { lopsided, on("d", "n3") }, { steer = true }), "a", { to = "n3" })
  end)

  it("reports a refusal of accept only if it gives a reason", function()
    assert.held(run([[plan:move(P.a, { accept = function() return false, "too warm" end })]]), "a", {
      by = "landing",
      reason = "too warm",
    })
    local body =
      [[is("nil, it would help on no other node, landing", plan:move(P.a, { accept = function() end }))]]
    assert.equal({}, run(body).held)
  end)

  for _, to in ipairs({ "{}", "{ N.n1 }" }) do
    it("reports a move to " .. to .. ", which has no other node", function()
      local result = run("plan:move(P.a, { to = " .. to .. ", accept = error })")
      assert.held(result, "a", { by = "landing", reason = "there is no other node where it would help" })
    end)
  end

  it("says that it moves no pod off a node that is not Ready", function()
    local why = "its node is not Ready, and a balance rule moves no pod off such a node"
    holds(
      ([[is("nil, %s, match", plan:move(P.d)) is("false, %s, match", plan:can_move(P.d))]]):format(why, why),
      { lopsided, node({ name = "down", ready = false }), on("d", "down") }
    )
  end)

  it("reports the last refusal of a pod, and none once it moves", function()
    local refuse = [[plan:move(P.a, { accept = function() return false, "%s" end }) ]]
    local result = run(refuse:format("first") .. refuse:format("second"))
    assert.equal(1, #result.held)
    assert.held(result, "a", { reason = "second" })
    assert.equal({}, run(refuse:format("first") .. "plan:move(P.a)").held)
  end)

  for _, predict in ipairs({ true, false }) do
    it(("leaves out the nodes of except, with predict: %s"):format(predict), function()
      local cluster = { lopsided, node({ name = "n3" }), node({ name = "n4" }) }
      local body = [[is("n3", plan:move(P.a, { except = { N.n2, N.n4, N.n2 } }))
        is("n4", plan:move(P.b, { to = { N.n3, N.n4 }, except = { N.n2, N.n3 } }))
        is("nil", (plan:move(P.c, { to = { N.n2 }, except = cluster.nodes })))
        is("n2", plan:move(P.c, { to = { N.n2 }, except = {} }))]]
      holds(body, cluster, { steer = true, entry = { predict = predict } })
    end)
  end

  describe("with tally:at_most", function()
    local cluster = {
      node({ name = "n1", labels = { [zone_key] = "x" } }),
      node({ name = "n2", labels = { [zone_key] = "y" } }),
      { on("a", "n1"), on("b", "n1"), on("c", "n1") },
    }
    for name, accept in pairs({
      ["counts the pod where it would come"] = "plan:tally(plan.pods):at_most(1, 'full')",
      ["counts by a label"] = "plan:tally(plan.pods, 'topology.kubernetes.io/zone'):at_most(1, 'full')",
      ["sums a resource"] = "plan:tally(plan.pods, nil, 'cpu'):at_most(1.5, 'full')",
    }) do
      it(name, function()
        local body = [[local accept = %s
          is("n2", plan:move(P.a, { accept = accept }))
          is("nil, full, landing", plan:move(P.b, { accept = accept }))
          is("false, full", accept(N.n1))
          is("true", accept(N.n2))]]
        holds(body:format(accept), cluster, { steer = true })
      end)
    end

    it("does not count a pod that the tally lacks", function()
      holds([[is("n2", plan:move(P.a, { accept = plan:tally({ P.b }):at_most(0) }))]], cluster)
    end)

    it("reports nothing without a reason", function()
      local result = run("plan:move(P.a, { accept = plan:tally(plan.pods):at_most(0) })", cluster)
      assert.evicts_exactly(result, {})
      assert.equal({}, result.held)
    end)

    it("still meets the vetoes of earlier entries, with the move made", function()
      local result = run(
        [[plan:veto(function(pod, _, to) return plan:node_of(pod) == to and "mine" end)]],
        cluster,
        { later = "plan:move(P.a, { accept = plan:tally(plan.pods):at_most(1) })" }
      )
      assert.held(result, "a", { reason = "it would undo the work of mine: mine" })
    end)
  end)

  it("asks a guard that counts evictions again, though it let the pod go before", function()
    local guard =
      [[return { protect = function(pod, _, cluster) return cluster:evictions(pod.node) > 0 and "one only" end }]]
    local body =
      [[is("true", plan:can_move(P.b)) plan:move(P.a) is("false, one only, once", plan:can_move(P.b))]]
    holds(body, lopsided, { rules = { { use = "once.lua" } }, files = { ["once.lua"] = guard } })
  end)

  it("sees the moves made since, when a pod is tried again and again", function()
    local cluster = { on("a", "n1", { cpu = 3 }), on("b", "n2", { cpu = 3 }), node({ name = "n3" }) }
    local body = [[for _ = 1, 3 do is("fit", select(3, plan:move(P.a, { to = { N.n2 } }))) end
      is("n3", plan:move(P.b))
      is("n2", plan:move(P.a, { to = { N.n2 } }))]]
    holds(body, cluster, { steer = true })
  end)

  it("moves a pod once, and none that the entry does not match", function()
    local result = run(
      [[plan:move(P.a)
      is("nil, it is evicted already, match", plan:move(P.a))
      is("nil, the entry does not match it, match", plan:move(P.d))
      is("nil, the entry does not match it, match", plan:move(P.waiting))]],
      { lopsided, on("d", "n1", { labels = { skip = "yes" } }), on("waiting", false) },
      { entry = { match = { selector = "!skip" } } }
    )
    assert.evicts_exactly(result, { "a" })
    assert.equal({}, result.held)
  end)

  it("moves only what the rules under when propose", function()
    local result = run("plan:move(P.a) plan:move(P.d)", { lopsided, on("d", "n1", { age = "2d" }) }, {
      entry = { when = { { use = "pod-lifetime", with = { max_age = "1d" } } } },
    })
    assert.evicts_exactly(result, { "d" })
  end)

  it("does not move a pod whose place is unknown", function()
    local result =
      run("plan:move(P.d)", { lopsided, on("d", "n1", { spec = { schedulerName = "volcano" } }) })
    assert.held(result, "d", { by = "landing", reason = "unknown" })
  end)

  it("expects no replacement for a pod without an owner", function()
    local result = run(
      "plan:move(P.d)",
      { lopsided, on("d", "n1", { owner = false }) },
      { disable = { "ownerless" } }
    )
    assert.held(result, "d", { by = "landing", reason = "nothing would replace it" })
  end)

  it("spends nothing in an entry that observes", function()
    local result = run("plan:move(P.a)", lopsided, {
      entry = { mode = "observe" },
      later = [[is("n1", plan:node_of(P.a)) plan:move(P.b)]],
      limits = { total = 1 },
    })
    assert.observed(result, "a")
    assert.evicts_exactly(result, { "b" })
  end)

  it("comes after every evict rule, wherever it is listed", function()
    local result = run([[is("false, it is evicted already, match", plan:can_move(P.d))]], {
      lopsided,
      on("d", "n1", { age = "2d" }),
    }, { rules = { { use = "pod-lifetime", with = { max_age = "1d" } } } })
    assert.evicted(result, "d", { rule = "pod-lifetime" })
  end)
end)

describe("plan:can_move", function()
  it("names what would hold a pod, and reports nothing", function()
    local result = run(
      [[is("true", plan:can_move(P.a))
      is("daemon-sets", select(3, plan:can_move(P.agent)))
      is("unready", select(3, plan:can_move(P.starting)))
      is("disruption-budget", select(3, plan:can_move(P.db)))
      plan:move(P.a)
      is("limits", select(3, plan:can_move(P.b)))]],
      {
        lopsided,
        on("agent", "n1", { owner = "DaemonSet/agent" }),
        on("starting", "n1", { ready = false }),
        on("db", "n1", { labels = { app = "db" } }),
        budget({ name = "db", selector = "app=db", min_available = 1 }),
      },
      { limits = { total = 1 } }
    )
    assert.equal({}, result.held)
  end)
end)

describe("plan:attempt", function()
  it("keeps the moves of a function that returns a true value", function()
    assert.moved(run([[is("true", plan:attempt(function() return plan:move(P.a) end))]]), "a")
  end)

  it("otherwise gives back places, counts and limits", function()
    local body = [[local tally = plan:tally(plan.pods)
      is("false", plan:attempt(function() plan:move(P.a) end))
      is("n1, 0", plan:node_of(P.a), tally:count(N.n2))
      plan:move(P.b)]]
    assert.evicts_exactly(run(body, lopsided, { limits = { total = 1 } }), { "b" })
  end)

  it("nests, and takes back the moves before an error", function()
    local body = [[plan:attempt(function()
      plan:move(P.a)
      is("false, oops", pcall(plan.attempt, plan, function() assert(plan:move(P.b)) error("oops", 0) end))
      return true
    end)]]
    assert.evicts_exactly(run(body, lopsided, { steer = true }), { "a" })
  end)
end)

describe("an attempt that is taken back", function()
  for _, case in ipairs({
    { "return false, 'not enough'", "not enough" },
    { "return plan:move(P.b, { to = {} })", "there is no other node" },
    { "plan:move(P.b, { to = {} })", "only together with default/b, which stays: there is no other node" },
    { "", "the rule took the move back" },
  }) do
    it("reports its moves as held: " .. case[2], function()
      local result = run(("plan:attempt(function() assert(plan:move(P.a)) %s end)"):format(case[1]))
      assert.held(result, "a", { by = "proposer", reason = case[2] })
    end)
  end

  it("reports only refusals if it is quiet", function()
    local result =
      run("plan:attempt(function() assert(plan:move(P.a)) plan:move(P.b, { to = {} }) end, { quiet = true })")
    assert.equal(1, #result.held)
    assert.held(result, "b", { by = "landing" })
  end)

  for _, ending in ipairs({ "return false", "error('oops')" }) do
    it("takes back its vetoes, and no others, after " .. ending, function()
      local body =
        [[local function keep(name) plan:veto(function(pod) return pod.name == name and "no" end) end
        keep("a")
        pcall(plan.attempt, plan, function() plan:attempt(function() keep("b") return true end) %s end)
        plan:attempt(function() keep("c") return true end)]]
      local result =
        run(body:format(ending), lopsided, { later = "plan:move(P.a) plan:move(P.c) plan:move(P.b)" })
      assert.evicts_exactly(result, { "b" })
    end)
  end
end)

it("plan:hold reports a pod, unless it moves or is not the entry's", function()
  local result = run(
    [[for _, pod in ipairs({ P.a, P.b, P.d }) do plan:hold(pod, "too tired") end plan:move(P.a)]],
    { lopsided, on("d", "n1", { labels = { skip = "yes" } }) },
    { entry = { match = { selector = "!skip" } } }
  )
  assert.equal(1, #result.held)
  assert.held(result, "b", { by = "proposer", reason = "too tired" })
end)

describe("plan:vacate", function()
  local cluster = {
    on("small", "n1"),
    on("large", "n1", { cpu = 2 }),
    on("agent", "n1", { owner = "DaemonSet/agent" }),
    node({ name = "n2" }),
    node({ name = "n3" }),
  }

  it("moves all but the pods that go with the node, the largest first", function()
    local body = [[is("true", plan:vacate(N.n1, { to = { N.n3 } })) is("agent", plan:pods_on(N.n1))]]
    local result = run(body, cluster, { steer = true })
    assert.moved(result, "large", { to = "n3", reason = "n1 can be emptied" })
    assert.equal("large", result.evictions[1].name)
    assert.moved(result, "small", { to = "n3" })
  end)

  it("keeps later entries from filling the node again", function()
    local source =
      "return { balance = function(_, _, plan) plan:vacate(plan.nodes[1], { to = { plan.nodes[2] } }) end }"
    local web = { owner = "Deployment/web" }
    local result = plan({
      policy = { steer = true, rules = { { use = "x.lua" }, { use = "even-spread" } } },
      files = { ["x.lua"] = source },
      cluster = {
        on("a", "n1", web),
        on("b", "n2", web),
        on("c", "n2", web),
        on("d", "n2", web),
        node({ name = "n3" }),
      },
    })
    assert.layout(result, { n2 = 2, n3 = 2 })
  end)

  it("moves none if one stays, and reports them all", function()
    local body = [[local done, why = plan:vacate(N.n1)
      is("false, true", done, ebbtide.starts_with(why, "n1 cannot be emptied, since default/small stays"))]]
    local result = run(body, cluster, { steer = true, limits = { total = 1 } })
    assert.evicts_exactly(result, {})
    assert.held(result, "small", { by = "limits" })
    assert.held(result, "large", { by = "proposer", reason = "since default/small stays" })
  end)

  it("stops at a pod that the entry does not match", function()
    local other = on("other", "n1", { cpu = 0, labels = { skip = "yes" } })
    local result = run(
      "plan:vacate(N.n1)",
      { cluster, other },
      { steer = true, entry = { match = { selector = "!skip" } } }
    )
    assert.held(result, "large", { reason = "default/other stays: the entry does not match it" })
  end)

  it("lets the rule choose the pods, and each one's place", function()
    local body = [[plan:vacate(N.n1, { pods = { P.small }, move = function(pod)
      return plan:move(pod, { to = { N.n2 }, reason = "best fit" })
    end })]]
    local result = run(body, cluster, { steer = true })
    assert.evicts_exactly(result, { "small" })
    assert.moved(result, "small", { to = "n2", reason = "best fit" })
  end)

  it("does not take the word of a move that left the pod where it was", function()
    local result = run([[is("false", (plan:vacate(N.n1, { move = function() return true end })))]], cluster)
    assert.held(result, "large", { by = "proposer", reason = "the rule found no place for it" })
  end)

  it("leaves require as it was", function()
    holds([[plan:vacate(N.n2) is("false", (pcall(require, "ebbtide.spread")))]], cluster)
  end)
end)

describe("plan:suppose", function()
  it("answers with pods elsewhere or nowhere, and changes nothing", function()
    local result = run([[
      is("c, a, nil", plan:suppose({ [P.a] = N.n2, [P.b] = false }, function()
        return plan:pods_on(N.n1), plan:pods_on(N.n2), plan:node_of(P.b)
      end))
      is("a b c", plan:pods_on(N.n1))]])
    assert.evicts_exactly(result, {})
  end)

  it("restores the plan after an error", function()
    assert.moved(
      run([[pcall(plan.suppose, plan, { [P.b] = N.n2 }, error) is("n1", plan:node_of(P.b)) plan:move(P.a)]]),
      "a"
    )
  end)
end)

it("plan:reserve gives a pending pod the best place, once, if there is one", function()
  holds(
    [[is("nil", plan:node_of(P.first))
    is("n2, n2, nil", plan:reserve(P.first), plan:reserve(P.first), plan:reserve(P.second))
    is("first, fit", plan:pods_on(N.n2), select(3, plan:move(P.a)))]],
    { lopsided, on("first", false, { cpu = 4 }), on("second", false, { cpu = 2 }) }
  )
end)

describe("plan:veto", function()
  local body = [[plan:veto(function(pod, from, to)
    is("n1, n2, n2", from, to, plan:node_of(pod))
    return pod.name == "b" and "b stays" or nil
  end)]]

  it("holds a later entry's move, and says whose work it would undo", function()
    local result = run(body, lopsided, { later = "plan:move(P.b) plan:move(P.a)" })
    assert.held(result, "b", { by = "landing", reason = "undo the work of mine: b stays" })
    assert.moved(result, "a", { rule = "later" })
  end)

  it("is named before what accept said of another node", function()
    local later = [[plan:move(P.b, { accept = function(node) return node == N.n2, "too warm" end })]]
    local result = run(body, { lopsided, node({ name = "m" }) }, { later = later })
    assert.held(result, "b", { reason = "b stays" })
  end)

  it("binds neither its own entry nor, if that observes, any other", function()
    assert.moved(run(body .. " plan:move(P.b)"), "b")
    assert.moved(run(body, lopsided, { entry = { mode = "observe" }, later = "plan:move(P.b)" }), "b")
  end)

  it("drops its own rule if it raises", function()
    local result =
      run("plan:move(P.a) plan:veto(function() plan:move(P.c) end)", lopsided, { later = "plan:move(P.b)" })
    assert.raised(result, { rule = "mine", message = "cannot be changed inside" })
    assert.evicts_exactly(result, { "b" })
  end)
end)

describe("a question about places", function()
  local zones = {
    node({ name = "n1", zone = "a" }),
    node({ name = "n2", zone = "a" }),
    node({ name = "n3", zone = "b" }),
    node({ name = "n4" }),
  }

  it("tally counts by a label, and nothing on a node without it", function()
    holds(
      [[local tally = plan:tally({ P.a, P.b, P.c }, "topology.kubernetes.io/zone")
      is("2, 2, 0, 0", tally:count(N.n1), tally:count(N.n2), tally:count(N.n3), tally:count(N.n4))]],
      { zones, on("a", "n1"), on("b", "n2"), on("c", "n4"), on("d", "n3") }
    )
  end)

  it("tally sums a resource, and follows moves that are made and taken back", function()
    holds(
      [[local pods, zone = { P.a, P.b, P.c, P.d }, "topology.kubernetes.io/zone"
      local cpu, memory = plan:tally(pods, zone, "cpu"), plan:tally(pods, nil, "memory")
      is("2.25, 0, 0", cpu:count(N.n2), cpu:count(N.n3), cpu:count(N.n4))
      is("5368709120, 0", memory:count(N.n1), memory:count(N.n3))
      plan:attempt(function()
        is("n3", plan:move(P.a, { to = { N.n3 } }))
        is("1.25, 1, 0, 5368709120", cpu:count(N.n1), cpu:count(N.n3), memory:count(N.n1), memory:count(N.n3))
      end)
      is("2.25, 0", cpu:count(N.n1), cpu:count(N.n3))]],
      {
        zones,
        on("a", "n1", { memory = "5Gi" }),
        on("b", "n2"),
        on("c", "n2", { cpu = "250m" }),
        on("d", "n4"),
      }
    )
  end)

  it("usable and selects heed the pod's own terms, and not room", function()
    holds(
      [[is("n1 n2, n1 n2 n3 n4", plan:usable(P.a), plan:usable(P.b))
      is("true", plan:usable(P.b) == plan:usable(P.c))
      is("true, false, true", plan:selects(P.a, N.n2), plan:selects(P.a, N.n3), plan:selects(P.b, N.gpu))]],
      {
        zones,
        node({ name = "gpu", taints = { { key = "gpu", effect = "NoSchedule" } } }),
        node({ name = "down", ready = false }),
        node({ name = "drained", cordoned = true }),
        {
          on("a", "n1", { spec = { nodeSelector = { [zone_key] = "a" } } }),
          on("b", "n2", { cpu = 4 }),
          on("c", "n3"),
        },
      }
    )
  end)

  it("refusal tells what moving others could mend from what lasts", function()
    holds(
      [[is("nil, false", plan:refusal(P.a, N.n1))
      local why, lasting = plan:refusal(P.a, N.n2)
      is("true, false", ebbtide.contains(why, "insufficient cpu"), lasting)
      is("nil, false", plan:suppose({ [P.b] = false }, function() return plan:refusal(P.a, N.n2) end))
      why, lasting = plan:refusal(P.a, N.n3)
      is("true, true", ebbtide.contains(why, "affinity/selector"), lasting)
      why, lasting = plan:refusal(P.c, N.n3)
      is("true, true", ebbtide.contains(why, "volcano"), lasting)]],
      {
        zones,
        on("a", "n1", { cpu = 4, spec = { nodeSelector = { [zone_key] = "a" } } }),
        { on("b", "n2"), on("c", "n4", { spec = { schedulerName = "volcano" } }) },
      }
    )
  end)

  it("preference sums the weights of the terms that a node meets", function()
    local function term(weight, key, value)
      local expression = { key = key, operator = "In", values = { value } }
      return { weight = weight, preference = { matchExpressions = { expression } } }
    end
    local terms = { term(10, zone_key, "a"), term(5, host_key, "n2") }
    local spec = { affinity = { nodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution = terms } } }
    holds(
      [[is("10, 15, 0", plan:preference(P.a, N.n1), plan:preference(P.a, N.n2), plan:preference(P.a, N.n3))]],
      { zones, on("a", "n1", { spec = spec }) }
    )
  end)

  it("a weight below zero, which only a file can have, makes no node the best", function()
    for _, weight in ipairs({ -5, -100, -20000 }) do
      local function term(by, name)
        local expression = { key = host_key, operator = "In", values = { name } }
        return { weight = by, preference = { matchExpressions = { expression } } }
      end
      local terms = { term(weight, "n2"), term(1, "n3") }
      local spec =
        { affinity = { nodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution = terms } } }
      holds([[is("n3", plan:move(P.a).name)]], { zones, on("a", "n1", { spec = spec }) })
    end
  end)

  it("conflicts lists the pods in its domain that a pod objects to", function()
    local db = { labels = { app = "db" } }
    holds(
      [[is("b, ", plan:conflicts(P.a), plan:conflicts(P.b))
      is("", plan:suppose({ [P.b] = N.n3 }, function() return plan:conflicts(P.a) end))]],
      {
        zones,
        on("a", "n1", { spec = required("podAntiAffinity", "db", zone_key) }),
        on("b", "n2", db),
        on("c", "n3", db),
      }
    )
  end)

  it("partners and affinity_holds follow required pod affinity", function()
    holds(
      [[is("b, nil", plan:partners(P.a), plan:partners(P.b))
      is("false, true", plan:affinity_holds(P.a), plan:affinity_holds(P.b))
      is("n3", plan:move(P.a))
      is("true", plan:affinity_holds(P.a))]],
      {
        zones,
        on("a", "n1", { spec = required("podAffinity", "db") }),
        on("b", "n3", { labels = { app = "db" } }),
      }
    )
  end)

  describe("constraints", function()
    local spread = {
      maxSkew = 1,
      topologyKey = zone_key,
      whenUnsatisfiable = "DoNotSchedule",
      labelSelector = { matchLabels = { app = "web" } },
    }
    local web = workload({
      name = "web",
      nodes = { "n1", "n1", "n2" },
      template = { spec = { topologySpreadConstraints = { spread } } },
    })

    it("lists each once, and follows moves", function()
      holds(
        [[local all = plan:constraints()
        local one = all[1]
        is("1, topology.kubernetes.io/zone, 1, true", #all, one.topology_key, one.max_skew, one.hard)
        is("web-1 web-2 web-3, n1 n2 n3", one.pods, one.nodes)
        is("3, 1, 3", one.skew, one.moves, one:count(N.n2))
        is("n3", plan:move(P["web-1"]))
        is("1, 0, 1", one.skew, one.moves, one:count(N.n3))]],
        { zones, web }
      )
    end)

    it("counts only what the entry matches on request", function()
      holds(
        [[is("3, 0, n1 n2", plan:constraints()[1].skew, plan:constraints(true)[1].skew, plan:constraints(true)[1].nodes)]],
        { zones, web },
        { entry = { match = { node_selector = zone_key .. "=a" } } }
      )
    end)
  end)
end)

describe("a balance rule is dropped with all its moves", function()
  for _, case in ipairs({
    { "error('oops')", "oops" },
    { "plan.move(P.b)", "call this with a colon" },
    { "plan:mvoe(P.b)", 'did you mean "move"?' },
    { "plan.pods = {}", "the plan is read-only" },
    { "plan:move('b')", "expected a pod, not" },
    { "plan:move(P.b, N.n2)", "write plan:move(pod, { to = nodes" },
    { "plan:move(P.b, { reasn = 'x' })", 'did you mean "reason"?' },
    { "plan:move(P.b, { reason = 1 })", "reason must be a string" },
    { "plan:move(P.b, { accept = true })", "accept must be a function" },
    { "plan:move(P.b, { independent = 'no' })", "independent must be true or false" },
    { "plan:move(P.b, { to = N.n2 })", "to must be a list of nodes, not a node" },
    { "plan:move(P.b, { to = { 'n2' } })", "to must hold only nodes" },
    { "plan:move(P.b, { to = { n2 = N.n2 } })", "to must be a list of nodes" },
    { "plan:move(P.b, { except = N.n2 })", "except must be a list of nodes, not a node" },
    { "plan:move(P.b, { except = { N.n2, 'n3' } })", "except must hold only nodes" },
    { "plan:move(P.b, { except = { [N.n2] = true } })", "except must be a list of nodes" },
    { "plan:tally({}).at_most(1)", "call this with a colon" },
    { "plan:tally({}):at_most()", "number expected" },
    { "plan:tally({}):at_most('1Gi')", "ebbtide.quantity" },
    { "plan:tally({}, 'zone'):at_most(1)", 'no node has the label "zone"' },
    { "plan:move(P.b, { accept = function() return plan:tally({}):at_most(0) end })", "at_most(2)(node)" },
    { "plan:tally({}):at_most(1, 2)", "string expected" },
    { "plan:move(P.b, { accept = function() error('inside') end })", "inside" },
    { "plan:move(P.b, { accept = function() plan:move(P.c) end })", "cannot be changed inside" },
    { "plan:suppose({}, function() plan:attempt(print) end)", "cannot be changed inside" },
    { "plan:suppose({ b = N.n2 }, print)", "expected a pod" },
    { "plan:suppose({ [P.b] = 'n2' }, print)", "expected a node" },
    { "plan:suppose({})", "function expected" },
    { "plan:attempt(true)", "function expected" },
    { "plan:attempt(print, { quite = true })", "takes only { quiet = true }" },
    { "plan:hold(P.b)", "write plan:hold(pod, reason)" },
    { "plan:vacate(P.b)", "expected a node, not a pod" },
    { "plan:vacate(N.n1, N.n2)", "with a table" },
    { "plan:vacate(N.n1, { accept = print })", 'not "accept"' },
    { "plan:vacate(N.n1, { move = 1 })", "move must be a function" },
    { "plan:vacate(N.n1, { move = print, to = {} })", "move replaces to and reason" },
    { "plan:vacate(N.n1, { pods = { b = P.b } })", "pods must be a list" },
    { "plan:suppose({}, function() plan:vacate(N.n1) end)", "cannot be changed inside" },
    { "plan:vacate(N.n1, { pods = P.b })", "pods must be a list of pods, not a pod" },
    { "plan:vacate(N.n1, { pods = { N.n1 } })", "pods must hold only pods, not a node" },
    { "plan:vacate(N.n1, { to = N.n2 })", "to must be a list of nodes, not a node" },
    { "plan:vacate(N.n1, { to = { N.n2, 'n3' } })", "to must hold only nodes, not string" },
    { "plan:move(P.b, { N.n2 })", "{ to = nodes, reason = text }), with those keys" },
    { "plan:tally(plan.pods, 'zone', 'cpu'):count(N.n1)", 'no node has the label "zone"' },
    { "plan:tally({}, nil, 'cpus')", 'did you mean "cpu"?' },
    { "plan:veto('no')", "function expected" },
    { "plan:reserve(P.b)", "reserve is for a pod without a node" },
    { "plan:tally(P.b)", "list of pods expected" },
    { "plan:tally({ N.n1 })", "expected a pod, not a node" },
    { "plan:tally({}).count(N.n1)", "call this with a colon" },
    { "plan:tally({}):count('n1')", "expected a node" },
    { "plan:pods_on(P.b)", "expected a node, not a pod" },
    { "plan:refusal(P.b)", "expected a node" },
    { "while true do plan:tally(plan.pods) end", "memory" },
  }) do
    it("after " .. case[1], function()
      local result = run("assert(plan:move(P.a)) " .. case[1], lopsided, { later = "plan:move(P.c)" })
      assert.raised(result, { rule = "mine", message = case[2] })
      assert.raised(result, { message = "mine.lua:2:" })
      assert.evicts_exactly(result, { "c" })
    end)
  end
end)

it("a guard can be limited to rules of one kind", function()
  local function guarded(kind)
    return run("plan:move(P.a)", { lopsided, on("d", "n1", { age = "2d" }) }, {
      rules = {
        { use = "pod-lifetime", with = { max_age = "1d" } },
        { use = "priority-threshold", with = { value = 0 }, match = { rule_kind = kind } },
      },
    })
  end
  assert.evicts_exactly(guarded("balance"), { "d" })
  assert.evicts_exactly(guarded("evict"), { "a" })
end)

it("a rule's check refuses the policy, or lets it be", function()
  local text = [[return {
    params = { low = { type = "integer" }, high = { type = "integer" } },
    check = function(params) return params.low > params.high and "low is above high" or nil end,
    balance = function(_, _, plan) plan:move(plan.pods[1]) end,
  }]]
  local function with(params)
    return plan({ rule = "mine.lua", with = params, files = { ["mine.lua"] = text }, cluster = lopsided })
  end
  assert.moved(with({ low = 1, high = 2 }), "a")
  assert.refused(function()
    with({ low = 2, high = 1 })
  end, "mine: low is above high")
end)
