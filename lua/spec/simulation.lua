-- A spec's `simulate{}`: many runs on the model of the cluster, as assertions question them.
local Outcome = require("spec.outcome")
local planning = require("spec.planning")
local shape = require("shape")
local tables = require("tables")
local wording = require("wording")

---@class ebbtide.Simulation
---@field is_simulation true
---@field plan table as `simulate -o json` has it, but with every workload
---@field place ebbtide.Place
---@field result table what the spec holds
local Simulation = { is_simulation = true }
Simulation.__index = Simulation

local most_told = 8

local own_fields = {
  period = { type = "duration", default = "1d" },
  interval = { type = "duration", default = "1h" },
  seed = { type = "integer", min = 0, default = 1 },
  what_if = { type = "list", of = "string", default = {} },
}

---@type ebbtide.Shape
Simulation.arguments =
  tables.merged(planning.arguments, { fields = tables.merged(planning.arguments.fields, own_fields) })

---@param given any what the spec passed to `simulate`
---@param place ebbtide.Place
---@return ebbtide.Simulation
function Simulation.new(given, place)
  local checked, wanted, for_plan = shape.check(given, Simulation.arguments, place), {}, tables.merged(given)
  for key in pairs(own_fields) do
    wanted[key], for_plan[key] = checked[key], nil
  end
  if checked.state and checked.state.origins then
    place:refuse("state.origins is for one plan; a simulation's runs find their own")
  end
  local plan = planning.run(tables.merged(planning.request(for_plan, place), { simulation = wanted }))
  local simulation =
    setmetatable({ plan = plan, place = place, result = Outcome.public_copy(plan) }, Simulation)
  simulation.result.settled, simulation.result.workloads = simulation.result.settled or false, {}
  for _, workload in ipairs(plan.workloads) do
    if workload.evictions > 0 then
      table.insert(simulation.result.workloads, tables.merged(workload))
    end
  end
  Outcome.attach(simulation.result, simulation)
  return simulation
end

---@param name any "NAMESPACE/NAME", or a name that only one workload has
---@param place ebbtide.Place
---@return table
function Simulation:find_workload(name, place)
  local found, names = {}, {}
  for index, workload in ipairs(self.plan.workloads) do
    names[index] = tostring(name):find("/", 1, true) and Outcome.pod_of(workload) or workload.name
    found[#found + 1] = names[index] == name and workload or nil
  end
  if #found == 0 then
    place:refuse("the cluster has no workload %s; %s", wording.show(name), wording.mend(name, names))
  elseif #found > 1 then
    place:refuse('several workloads are named %s; write "NAMESPACE/NAME"', wording.show(name))
  end
  return found[1]
end

---@param test fun(eviction: table): boolean
---@return string # the first few evictions that pass it, each on a new line
function Simulation:tell(test)
  local lines = {}
  for _, row in ipairs(self.plan.evictions) do
    if test(row) and #lines < most_told then
      table.insert(
        lines,
        ("\n  run %d: %s, by %s: %s"):format(row.run, Outcome.pod_of(row), row.rule, row.reason)
      )
    end
  end
  return table.concat(lines)
end

---@param label string? of nodes
---@return table<string, integer> # how many pods each node, or each zone, has at the end
function Simulation:layout_by(label)
  local counts = {}
  if label and label ~= "topology.kubernetes.io/zone" then
    self.place:refuse("a simulation's layout is by node or by zone")
  end
  for _, node in ipairs(self.result.nodes) do
    local domain = not label and node.name or node.zone
    if domain then
      counts[domain] = (counts[domain] or 0) + (node.after and node.after.pods or 0)
    end
  end
  return counts
end

Simulation.layout = Simulation.layout_by

return Simulation
