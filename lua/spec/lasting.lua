-- The assertions about a simulation. Each returns nothing if it holds, and else what to tell the author.
local shape = require("shape")

---@type table<string, ebbtide.Assertion>
local lasting = {}

local count = { type = "integer", min = 0 }

---@param simulation ebbtide.Simulation
---@return string?
local function first_loop(simulation)
  local loop = simulation.plan.loops[1]
  if not loop then
    return nil
  end
  local workload = loop.workload
  return ("%s %s/%s is moved again and again, by %s"):format(
    workload.kind,
    loop.namespace,
    workload.name,
    table.concat(loop.rules, " and ")
  ) .. simulation:tell(function(row)
    return row.namespace == loop.namespace and row.workload.name == workload.name
  end)
end

lasting.settles = {
  usage = "simulation, runs",
  least = 2,
  most = 2,
  of_plan = true,
  of_simulation = "only",
  check = function(call, simulation, runs)
    shape.check(runs, count, call.place:at(2, "the runs of assert.settles"))
    local settled, total = simulation.result.settled, simulation.plan.runs
    if total <= runs then
      call.place:refuse(
        "it takes more than %d runs to see that, and there are %d; make the period longer",
        runs,
        total
      )
    elseif not settled or settled.run > runs then
      local later = simulation:tell(function(row)
        return row.run > runs
      end)
      local why = first_loop(simulation)
        or later ~= "" and "pods still go" .. later
        or "work is left, or a node changes"
      return ("expected it to settle within %d runs, but %s"):format(runs, why)
    end
  end,
}

lasting.never_loops = {
  usage = "simulation",
  least = 1,
  most = 1,
  of_plan = true,
  of_simulation = "only",
  check = function(_, simulation)
    local loop = first_loop(simulation)
    return loop and "expected no loop, but " .. loop
  end,
}

lasting.stays_ready = {
  usage = "simulation, workload, pods",
  least = 3,
  most = 3,
  of_plan = true,
  of_simulation = "only",
  check = function(call, simulation, name, least)
    shape.check(least, count, call.place:at(3, "the pods of assert.stays_ready"))
    local workload = simulation:find_workload(name, call.place)
    if workload.fewest_ready < least then
      return ("expected %s never to fall below %d Ready, but it fell to %d"):format(
        name,
        least,
        workload.fewest_ready
      ) .. simulation:tell(function(row)
        return row.namespace == workload.namespace and row.workload.name == workload.name
      end)
    end
  end,
}

return lasting
