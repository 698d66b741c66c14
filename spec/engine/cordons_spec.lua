local function run(body, cluster, uncordon)
  local text =
    "return { balance = function(_, _, plan) local a, b = plan.nodes[1], plan.nodes[2] %s end, %s }"
  local hook = uncordon == false and "" or ("uncordon = function(_, _, plan) %s end"):format(uncordon or "")
  return plan({ rule = "mine.lua", files = { ["mine.lua"] = text:format(body, hook) }, cluster = cluster })
end

local function pair(fields)
  fields = fields or {}
  fields.name = "a"
  return { node(fields), node({ name = "b" }), pod({ name = "web", node = "b" }) }
end

local function printed(result)
  return result.prints[1].text
end

describe("plan:cordon", function()
  it("closes the node to later moves", function()
    local result =
      run("plan:cordon(a, 'spare') plan:move(plan.pods[1]) print(#plan:usable(plan.pods[1]))", pair())
    assert.equal({ { "a" }, 0, "1" }, { result.cordoned, #result.evictions, printed(result) })
  end)

  it("is taken back with an attempt, or by an uncordon", function()
    for _, body in ipairs({
      "plan:attempt(function() plan:cordon(a, 'spare') end)",
      "plan:cordon(a, 'spare') plan:uncordon(a, 'needed')",
    }) do
      local result = run(body .. " plan:move(plan.pods[1])", pair())
      assert.equal({ {}, {} }, { result.cordoned, result.uncordoned })
      assert.moved(result, "web", { to = "a" })
    end
  end)

  for why, case in pairs({
    ["someone else has cordoned it"] = { { cordoned = true } },
    ["another entry has cordoned it"] = { { cordoned_by = "other" } },
    ["a rule that cordons needs an uncordon function, to give nodes back"] = { {}, false },
  }) do
    it("is refused if " .. why, function()
      local result = run("print((select(2, plan:cordon(a, 'spare'))))", pair(case[1]), case[2])
      assert.equal({ {}, why }, { result.cordoned, printed(result) })
    end)
  end
end)

describe("plan:uncordon", function()
  it("lifts only the entry's own cordon", function()
    assert.equal({ "a" }, run("plan:uncordon(a, 'needed')", pair({ cordoned_by = "mine" })).uncordoned)
    assert.equal({}, run("plan:uncordon(a, 'needed')", pair({ cordoned_by = "other" })).uncordoned)
    assert.equal({}, run("plan:uncordon(a, 'needed')", pair({ cordoned = true })).uncordoned)
  end)

  it("opens the node to moves, despite the taint that goes with a cordon", function()
    local taints = { { key = "node.kubernetes.io/unschedulable", effect = "NoSchedule" } }
    local cluster = pair({ cordoned_by = "mine", taints = taints })
    assert.moved(run("plan:uncordon(a, 'needed') plan:move(plan.pods[1])", cluster), "web", { to = "a" })
  end)
end)

describe("a rule's uncordon function", function()
  it("is called only while the entry holds a node", function()
    assert.equal(0, #run("", pair(), "print('called')").prints)
    assert.equal("called", printed(run("", pair({ cordoned_by = "mine" }), "print('called')")))
  end)

  it("can neither move nor cordon", function()
    local hook =
      "plan:uncordon(plan.nodes[1], 'needed') plan:move(plan.pods[1]) plan:cordon(plan.nodes[2], 'spare')"
    local result = run("", pair({ cordoned_by = "mine" }), hook)
    assert.equal({ { "a" }, {}, 0 }, { result.uncordoned, result.cordoned, #result.evictions })
  end)
end)
