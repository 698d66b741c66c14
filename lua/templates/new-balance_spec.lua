describe("new-balance", function()
  local cluster = {
    node({ name = "n1" }),
    node({ name = "n2" }),
    workload({ name = "cache", nodes = { "n1", "n1", "n1", "n1" }, template = { cpu = "500m" } }),
  }

  it("moves the pods that a node has too many", function()
    local result = plan({ rule = "new-balance.lua", cluster = cluster })
    assert.layout(result, { n1 = 2, n2 = 2 })
  end)

  it("fills no other node beyond the policy's limit", function()
    local result = plan({ rule = "new-balance.lua", with = { per_node = 1 }, cluster = cluster })
    assert.layout(result, { n1 = 3, n2 = 1 })
  end)
end)
