describe("two shipped profiles", function()
  local names = {
    "default",
    "rebalance",
    "hypershift-management",
    "affinity-and-taints",
    "topology-and-duplicates",
    "soft-topology-and-duplicates",
    "lifecycle-and-utilization",
    "long-lifecycle",
    "compact-and-scale",
    "kubevirt-relieve-and-migrate",
    "consolidate",
  }

  -- A row for each name, and a column for each name before it.
  -- stylua: ignore
  local verdicts = {
    "",
    ".",
    "L .",
    ". . .",
    ". . . .",
    ". T . . S",
    "L F L . . .",
    ". F . . . . F",
    ". F . . P . F F",
    ". F . . . . F F F",
    ". F . . . . F F F F",
  }
  local refusals = {
    F = "each has its own idea of how full a node should be",
    L = "each set up pod-lifetime, differently",
    P = "one packs the pods that the other spreads",
    S = "one repairs the soft constraints that the other leaves alone",
    T = "each set up topology-spread, differently",
  }

  local function together(first, second)
    local cluster = { workload({ name = "web", nodes = { "n1", "n2" }, template = { cpu = 1 } }) }
    return plan({ policy = { profiles = { first, second } }, cluster = cluster })
  end

  it("are drawn from all that there are", function()
    local sorted = table.move(names, 1, #names, 1, {})
    table.sort(sorted)
    assert.refused(function()
      together("default", "zzz")
    end, table.concat(sorted, ", ", 1, #sorted - 1))
  end)

  for row, second in ipairs(names) do
    for column = 1, row - 1 do
      local first, verdict = names[column], verdicts[row]:sub(2 * column - 1, 2 * column - 1)
      it(
        ("%s: %s and %s"):format(verdict == "." and "go together" or "are refused", first, second),
        function()
          for _, order in ipairs({ { first, second }, { second, first } }) do
            local function load()
              return together(order[1], order[2])
            end
            if verdict == "." then
              assert.evicts_exactly(load(), {})
            else
              assert.refused(load, ("the profiles %s and %s "):format(order[1], order[2]))
              assert.refused(load, refusals[verdict])
            end
          end
        end
      )
    end
  end
end)
