describe("an empty plan", function()
  local cluster = { workload({ name = "web", nodes = { "a", "b" }, template = { age = "2h", cpu = 1 } }) }
  local function old(match)
    return { use = "pod-lifetime", with = { max_age = "1h" }, match = match }
  end
  local function relief(low)
    return {
      use = "low-node-utilization",
      with = { thresholds = { cpu = low }, target_thresholds = { cpu = 80 } },
    }
  end

  for _, case in ipairs({
    { old({ selector = "app=wbe" }), "it matches no pod: none has the labels of match.selector" },
    { old({ namespaces = { "shpo" } }), "it matches no pod: none is in the namespaces of its match" },
    {
      old({ node_selector = "pool=x" }),
      "it matches no pod: none runs on a node that match.node_selector selects",
    },
    {
      { use = "pod-lifetime", with = { max_age = "7d" } },
      "it matches 2 pods, and finds nothing to do with max_age: 7d",
    },
    { { use = "duplicates" }, "it matches 2 pods, and finds nothing to do" },
    { relief(30), "it matches 2 pods, but no node is above its target_thresholds" },
    { relief(10), "it matches 2 pods, but 0 nodes are at or below all thresholds, and it needs 1" },
  }) do
    it("says: " .. case[2], function()
      assert.equal(case[2], plan({ policy = { rules = { case[1] } }, cluster = cluster }).idle[1].reason)
    end)
  end

  it("leaves the explaining to the holds of an entry that has some", function()
    local result = plan({ policy = { rules = { old() }, limits = { total = 0 } }, cluster = cluster })
    assert.held(result, "web-1", { by = "limits" })
    assert.equal({}, result.idle)
  end)
end)
