describe("ordered-start", function()
  ---`members` are the fields of the pods, by ordinal.
  local function judge(members, spec)
    local pods = {}
    for ordinal, fields in pairs(members) do
      fields.name = "db-" .. ordinal
      table.insert(pods, fields)
    end
    spec = spec or { podManagementPolicy = "OrderedReady", ordinals = { start = 0 } }
    local set = workload({ kind = "StatefulSet", name = "db", spec = spec, pods = pods })
    return plan({ rule = "ordered-start", cluster = { set } })
  end

  it("lets every pod of a sound set go", function()
    assert.evicts_exactly(judge({ [0] = {}, {}, {} }), { "db-0", "db-1", "db-2" })
  end)

  it("keeps the pods above one that is not Ready, whether they are or not", function()
    local result = judge({ [0] = {}, { ready = false }, { ready = false }, {} })
    assert.evicts_exactly(result, { "db-0", "db-1" })
    assert.held(result, "db-3", { reason = "until db-1 is Ready" })
  end)

  it("keeps the pods above one that is missing or terminating", function()
    assert.evicts_exactly(judge({ [1] = {}, [2] = {} }), {})
    assert.held(judge({ [0] = { terminating = true }, {} }), "db-1")
  end)

  it("counts from the set's first ordinal, and by number", function()
    local spec = { podManagementPolicy = "OrderedReady", ordinals = { start = 9 } }
    assert.evicts_exactly(judge({ [9] = {}, [10] = { ready = false }, [11] = {} }, spec), { "db-9", "db-10" })
  end)

  it("takes a set without a policy for ordered, whether a builder numbers it from 0 or from 1", function()
    assert.evicts_exactly(judge({ [0] = { ready = false }, {} }, {}), { "db-0" })
    assert.evicts_exactly(judge({ {}, { ready = false }, {} }, {}), { "db-1", "db-2" })
  end)

  it("has no opinion on a parallel set, or a finished pod", function()
    assert.evicted(judge({ [0] = { ready = false }, {} }, { podManagementPolicy = "Parallel" }), "db-1")
    assert.evicted(judge({ [0] = { ready = false }, { phase = "Failed" } }), "db-1")
  end)
end)
