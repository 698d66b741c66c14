-- What rules can ask about tolerations, samples, the run's evictions and guards.
local function run(text, cluster, policy)
  policy = policy or { rules = { { use = "r.lua", fit = "none" } } }
  return plan({ policy = policy, files = { ["r.lua"] = text }, cluster = cluster })
end

local function evicting(expression, needs)
  return ("return { needs = { %s }, evict = function(pod, _, cluster) return %s end }"):format(
    needs or "",
    expression
  )
end

describe("pod:tolerates", function()
  local tainted = node({ name = "node-1", taints = { { key = "tier", value = "5", effect = "NoSchedule" } } })

  for _, case in ipairs({
    { "the same key, value and effect", { key = "tier", value = "5", effect = "NoSchedule" }, true },
    { "no effect", { key = "tier", operator = "Equal", value = "5" }, true },
    { "any value", { key = "tier", operator = "Exists" }, true },
    { "any key", { operator = "Exists" }, true },
    { "values below 6", { key = "tier", operator = "Lt", value = "6" }, true },
    { "values above 4", { key = "tier", operator = "Gt", value = "4" }, true },
    { "values above 5", { key = "tier", operator = "Gt", value = "5" }, false },
    { "another value", { key = "tier", value = "6" }, false },
    { "no value", { key = "tier" }, false },
    { "another key", { key = "team", operator = "Exists" }, false },
    { "another effect", { operator = "Exists", effect = "NoExecute" }, false },
  }) do
    it(("is %s for a toleration of %s"):format(case[3], case[1]), function()
      local app = pod({ name = "app", spec = { tolerations = { case[2] } } })
      local result = run(evicting("tostring(pod:tolerates(pod.node.taints[1]))"), { tainted, app })
      assert.evicted(result, "app", { reason = tostring(case[3]) })
    end)
  end

  it("takes a rule's own table, in which a missing value is an empty one", function()
    local cluster = { pod({ name = "a", spec = { tolerations = { { key = "k" } } } }), pod({ name = "b" }) }
    assert.evicts_exactly(
      run(evicting('pod:tolerates({ key = "k", effect = "NoSchedule" })'), cluster),
      { "a" }
    )
  end)

  for _, call in ipairs({ "pod.tolerates({})", 'pod:tolerates("tier")', "pod:tolerates(pod.node.taints[1])" }) do
    it("says how to mend " .. call, function()
      assert.raised(
        run(evicting(call), { pod({ name = "app" }) }),
        { message = "write pod:tolerates(taint)" }
      )
    end)
  end
end)

describe("cluster:samples", function()
  local listing = [[return {
    needs = { { query = "load" }, { query = "other" } },
    evict = function(_, _, cluster)
      local parts = {}
      for index, sample in ipairs(cluster:samples("load")) do
        parts[index] = ("%s=%g"):format(sample.labels.instance or sample.labels.job, sample.value)
      end
      return "[" .. table.concat(parts, " ") .. "]"
    end,
  }]]

  local function ask(...)
    return run(listing, { pod({ name = "app" }), ... })
  end

  it("gives the answer to that query, whatever became of another", function()
    local result =
      ask(samples({ query = "load", nodes = { b = 2, a = 0.5 } }), samples({ query = "other", error = "no" }))
    assert.evicted(result, "app", { reason = "[a=0.5 b=2]" })
  end)

  it("gives series with any labels, in their order", function()
    local series = { { labels = { job = "z" }, value = -1 }, { labels = { job = "y" }, value = 0 } }
    assert.evicted(ask(samples({ query = "load", series = series })), "app", { reason = "[z=-1 y=0]" })
  end)

  it("is empty for an empty answer, and for a query that the snapshot lacks", function()
    assert.evicted(ask(samples({ query = "load", series = {} })), "app", { reason = "[]" })
    assert.evicted(ask(), "app", { reason = "[]" })
  end)

  it("raises the error of a failed query as it stands", function()
    local result = ask(samples({ query = "load", error = "100%s busy" }))
    assert.raised(result, { message = "100%s busy" })
    assert.kept(result, "app")
  end)

  it("raises for a query that needs does not list", function()
    local cluster = { pod({ name = "app" }), samples({ query = "load", nodes = { a = 1 } }) }
    assert.raised(
      run(evicting('cluster:samples("load")', '{ query = "other" }'), cluster),
      { message = "do not list this query" }
    )
  end)

  it("reads a query that is no valid name", function()
    local query = 'sum(up{job="a/b"}) / 2'
    local text =
      evicting(("cluster:samples(%q)[1].value == 3"):format(query), ("{ query = %q }"):format(query))
    assert.evicted(run(text, { pod({ name = "app" }), samples({ query = query, nodes = { a = 3 } }) }), "app")
  end)

  for _, case in ipairs({
    { "no query", { nodes = {} }, "query" },
    { "no answer", { query = "load" }, "nodes" },
    { "two answers", { query = "load", nodes = { a = 1 }, error = "no" }, "error" },
    { "a value that is no number", { query = "load", nodes = { a = "high" } }, "number" },
  }) do
    it("has a builder that refuses " .. case[1], function()
      assert.refused(function()
        samples(case[2])
      end, case[3])
    end)
  end

  it("has a builder that can stand beside a budget", function()
    local loose = budget({ name = "web", selector = "app=web", max_unavailable = 1 })
    local result = ask(samples({ query = "load", nodes = { a = 1 } }), workload({ name = "web" }), loose)
    assert.evicted(result, "web-1", { reason = "[a=1]" })
  end)

  it("has a builder that refuses a query twice", function()
    assert.refused(function()
      ask(samples({ query = "load", error = "no" }), samples({ query = "load", error = "no" }))
    end, "already has")
  end)
end)

describe("cluster:evictions", function()
  local function at_most_one(subject, cluster)
    local text = ("return { protect = function(pod, _, cluster) return cluster:evictions(%s) >= 1 end }"):format(
      subject
    )
    local entry = { use = "pod-lifetime", with = { max_age = "1m" }, fit = "none" }
    return run(text, cluster, { rules = { { use = "r.lua" }, entry } })
  end

  local cluster =
    { workload({ name = "a", nodes = { "n1", "n2" } }), workload({ name = "b", nodes = { "n1", "n2" } }) }

  it("counts what is planned from a node", function()
    assert.evicts_exactly(at_most_one("pod.node", cluster), { "a-1", "a-2" })
  end)

  it("counts what is planned of an owner", function()
    assert.evicts_exactly(at_most_one("pod.owner.uid", cluster), { "a-1", "b-1" })
  end)

  it("counts neither finished pods nor held ones", function()
    local result = at_most_one("pod.node", {
      pod({ name = "a", phase = "Failed" }),
      pod({ name = "b", owner = false }),
      pod({ name = "c" }),
      pod({ name = "d" }),
    })
    assert.evicts_exactly(result, { "a", "c" })
  end)

  it("counts for an observing entry what it would evict, and none of that for the next", function()
    local text = "return { protect = function(pod, _, cluster) return cluster:evictions(pod.node) >= 1 end }"
    local with = { max_age = "1m" }
    local watch = { use = "pod-lifetime", name = "watch", with = with, mode = "observe" }
    local result =
      run(text, cluster, { rules = { { use = "r.lua" }, watch, { use = "pod-lifetime", with = with } } })
    assert.equal(2, #result.observed)
    assert.evicts_exactly(result, { "a-1", "a-2" })
  end)

  it("raises for anything but a node or a UID", function()
    assert.raised(at_most_one("pod", cluster), { message = "a node or an owner's UID" })
  end)

  it("follows a move and its taking back, and so does a guard that was asked before", function()
    local text = [[return { balance = function(cluster, _, plan)
      local first, second, seen = plan.pods[1], plan.pods[2], {}
      local function look()
        table.insert(seen, cluster:evictions(first.node) .. (plan:is_guarded(second) and " kept" or " free"))
      end
      look()
      plan:attempt(function() plan:move(first) look() end)
      look()
      plan:move(first, { reason = table.concat(seen, ", ") })
    end }]]
    local rules = { { use = "r.lua" }, { use = "min-replicas", with = { replicas = 2 } } }
    local result = run(
      text,
      { workload({ name = "a", replicas = 2 }), node({ name = "n2" }) },
      { rules = rules, steer = true }
    )
    assert.moved(result, "a-1", { reason = "0 free, 1 kept, 0 free" })
  end)
end)

describe("plan:is_guarded", function()
  local text = [[return { balance = function(_, _, plan)
    local names = {}
    for _, pod in ipairs(plan.pods) do
      names[#names + 1] = plan:is_guarded(pod) and pod.name or nil
    end
    error("guarded: [" .. table.concat(names, " ") .. "]")
  end }]]
  local scratch = { volumes = { { name = "data", emptyDir = {} } } }
  local waived = { spec = scratch, annotations = { ["descheduler.alpha.kubernetes.io/evict"] = "" } }
  local cluster = {
    workload({ name = "web", pods = { {}, { spec = scratch }, waived } }),
    budget({ name = "web", selector = "app=web", max_unavailable = 0 }),
  }

  it("is true for a guard, but not for a waived one, a budget or a limit", function()
    local result = run(text, cluster, { rules = { { use = "r.lua" } }, limits = { total = 0 } })
    assert.raised(result, { message = "guarded: [web-2]" })
  end)

  it("asks only the entry's guards", function()
    local result = run(text, cluster, { rules = { { use = "r.lua", disable = { "local-storage" } } } })
    assert.raised(result, { message = "guarded: []" })
  end)

  it("reports no hold", function()
    local asking =
      "return { balance = function(_, _, plan) return tostring(plan:is_guarded(plan.pods[2])) end }"
    local result = run(asking, cluster, { rules = { { use = "r.lua" } } })
    assert.equal("it matches 3 pods, but true", result.idle[1].reason)
    assert.equal({}, result.held)
  end)
end)
