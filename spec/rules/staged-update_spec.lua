describe("staged-update", function()
  local on_delete = { type = "OnDelete" }

  local function at(revision, generation)
    return { labels = { ["controller-revision-hash"] = revision, ["pod-template-generation"] = generation } }
  end

  local function judge(fields)
    fields.name = "db"
    return plan({ rule = "staged-update", cluster = { workload(fields) } })
  end

  local function stateful(strategy, pods, generation)
    return judge({
      kind = "StatefulSet",
      metadata = { generation = generation or 1 },
      spec = { updateStrategy = strategy },
      status = { currentRevision = "old", updateRevision = "new", observedGeneration = 1 },
      pods = pods,
    })
  end

  it("keeps under OnDelete only the pods that are known to be of an older revision", function()
    local result = stateful(on_delete, { at("old"), at("new"), {} })
    assert.evicts_exactly(result, { "db-2", "db-3" })
    assert.held(result, "db-1", { reason = "StatefulSet db would replace it with another revision" })
  end)

  it("keeps them all until the controller has seen a change", function()
    assert.held(stateful(on_delete, { at("new") }, 2), "db-1", { reason = "has not seen yet" })
  end)

  it("keeps below a partition the pods that would go back to the current revision", function()
    local strategy = { type = "RollingUpdate", rollingUpdate = { partition = 2 } }
    assert.evicts_exactly(stateful(strategy, { at("old"), at("new"), at("new") }), { "db-1", "db-3" })
  end)

  it("keeps a working pod that a rollout has not reached, and lets a broken one go", function()
    local strategy, broken = { type = "RollingUpdate", rollingUpdate = { partition = 0 } }, at("old")
    broken.ready = false
    assert.evicts_exactly(stateful(strategy, { at("old"), broken, at("new") }), { "db-2", "db-3" })
  end)

  it("lets an old pod go where no rollingUpdate is set, since it keeps its revision", function()
    assert.evicted(stateful({ type = "RollingUpdate" }, { at("old") }), "db-1")
  end)

  local function daemons(strategy, updated)
    return judge({
      kind = "DaemonSet",
      annotations = { ["deprecated.daemonset.template.generation"] = "3" },
      spec = { updateStrategy = strategy },
      status = { currentNumberScheduled = 2, updatedNumberScheduled = updated },
      pods = { at("a", "1"), at("b", "3") },
    })
  end

  it("keeps a DaemonSet's older pods under OnDelete", function()
    assert.evicts_exactly(daemons(on_delete, 1), { "db-2" })
    assert.evicts_exactly(daemons({ type = "RollingUpdate" }, 1), { "db-1", "db-2" })
  end)

  it("lets them go once the template has been rolled back to theirs", function()
    assert.evicts_exactly(daemons(on_delete, 2), { "db-1", "db-2" })
  end)
end)
