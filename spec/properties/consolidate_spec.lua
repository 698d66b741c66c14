-- Plans of `consolidate` on small random clusters, held against an oracle and a search of every set of nodes.
local packing = require("packing")

local seeds, headroom = 80, packing.headroom

local function planned(case, steer)
  local rules = { { use = "consolidate", with = { headroom = headroom } } }
  return plan({ policy = { rules = rules, method = "surge", steer = steer }, cluster = packing.cluster(case) })
end

local function check(case, fault)
  assert(not fault, fault and ("%s, in\n%s"):format(fault, packing.describe(case)))
end

-- Makes the plan's moves in the order of their waves, and returns the CPU of the nodes that it empties.
local function carry_out(case, result)
  local freed = 0
  for _, name in ipairs(result.cordoned) do
    case.named[name].cordoned, freed = true, freed + case.named[name].cpu
  end
  for _, move in ipairs(result.evictions) do
    local moved, node = case.named[move.name], case.named[move.destination]
    local objection = not moved.home.cordoned and "its node stays"
      or packing.objection(case, moved, node, move.method == "surge")
    check(case, objection and ("%s cannot %s to %s: %s"):format(move.name, move.method, node.name, objection))
    moved.node = node
  end
  check(case, packing.broken_term(case))
  return freed
end

describe("on small random clusters, consolidate", function()
  it("frees within one node of the most, by moves that the scheduler accepts", function()
    local worthwhile, exact = 0, 0
    for seed = 1, seeds do
      local case = packing.draw(seed)
      local best = packing.optimum(case)
      local freed = carry_out(case, planned(case, true))
      local shortfall = ("it frees %d cores, and %s have %d"):format(freed, table.concat(best, " "), best.cpu)
      check(case, freed + best.largest < best.cpu and shortfall)
      worthwhile = worthwhile + (#best > 1 and 1 or 0)
      exact = exact + (freed >= best.cpu and 1 or 0)
    end
    assert(worthwhile > seeds / 2, "in most cases, a plan that frees nothing would fail")
    assert(exact > seeds * 3 / 4, ("only %d of %d plans free the very most"):format(exact, seeds))
  end)

  it("still finds all its moves in the plan that follows the cordons", function()
    for seed = 1, seeds do
      local case = packing.draw(seed)
      local first = planned(case, seed % 2 == 0)
      for _, name in ipairs(first.cordoned) do
        case.named[name].cordoned = true
      end
      local next = planned(case, seed % 2 == 0)
      check(case, (#next.uncordons > 0 or #next.evictions < #first.evictions) and "the next plan gives up")
    end
  end)

  it("keeps its terms without steering too, and a second plan does nothing", function()
    local moves = 0
    for seed = 1, seeds do
      local case, steer = packing.draw(-seed), seed % 2 == 0
      local first = planned(case, steer)
      carry_out(case, first)
      local second = planned(case, steer)
      check(case, #second.evictions + #second.cordons + #second.uncordons > 0 and "a second plan acts")
      moves = moves + #first.evictions
    end
    assert(moves > seeds, "the cases ask for moves")
  end)
end)
