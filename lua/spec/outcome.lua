-- One plan of a spec, as assertions question it and failures describe it.
local Place = require("place")
local host = require("host")
local planning = require("spec.planning")
local tables = require("tables")
local wording = require("wording")

---@class ebbtide.Outcome
---@field request host.PlanRequest
---@field plan table as `host.plan` returns it
---@field place ebbtide.Place
---@field is_simulation nil
---@field result table what the spec holds
local Outcome = {}
Outcome.__index = Outcome

local public_lists = {
  "evictions",
  "held",
  "observed",
  "idle",
  "errors",
  "prints",
  "cordons",
  "uncordons",
  "savings",
  "staying",
}

---@param result table
---@param key any
local function refuse_field(result, key)
  local mend = wording.mend(key, tables.keys(result))
  Place.of_caller(""):refuse("a plan has no field %s; %s", wording.show(key), mend)
end

---@param value any
---@return any # a copy that the spec may change, with nil for null
local function public_copy(value)
  if value == host.null then
    return nil
  elseif type(value) ~= "table" then
    return value
  end
  local copy = {}
  for key, member in next, value do
    copy[key] = public_copy(member)
  end
  return copy
end

---@param rows { node: string }[]
---@return string[] sorted
local function nodes_of(rows)
  local names = {}
  for index, row in ipairs(rows) do
    names[index] = row.node
  end
  table.sort(names)
  return names
end

---@param given any what the spec passed to `plan`
---@param place ebbtide.Place
---@return ebbtide.Outcome
function Outcome.new(given, place)
  local request = planning.request(given, place)
  local outcome = { request = request, plan = planning.run(request), place = place, result = {} }
  for _, list in ipairs(public_lists) do
    outcome.result[list] = public_copy(outcome.plan[list] or {})
  end
  outcome.result.cordoned = nodes_of(outcome.result.cordons)
  outcome.result.uncordoned = nodes_of(outcome.result.uncordons)
  for _, printed in ipairs(outcome.result.prints) do
    print(("%s: %s%s"):format(printed.rule, printed.pod and printed.pod .. ": " or "", printed.text))
  end
  Outcome.attach(outcome.result, outcome)
  return setmetatable(outcome, Outcome)
end

Outcome.public_copy = public_copy

---Lets assertions find the outcome from what the spec holds.
---@param result table
---@param outcome ebbtide.Outcome|ebbtide.Simulation
function Outcome.attach(result, outcome)
  setmetatable(result, { __index = refuse_field, outcome = outcome })
end

---@param result any
---@return ebbtide.Outcome?
function Outcome.of(result)
  return type(result) == "table" and (getmetatable(result) or {}).outcome or nil
end

---@param item { namespace: string, name: string }
---@return string
function Outcome.pod_of(item)
  return item.namespace .. "/" .. item.name
end

---@param name any "NAMESPACE/POD", or a name that only one pod has
---@param place ebbtide.Place
---@return string # "NAMESPACE/POD"
function Outcome:find_pod(name, place)
  if type(name) ~= "string" then
    place:refuse('%s takes a pod as "NAME" or "NAMESPACE/NAME", not %s', place.label, wording.show(name))
  end
  local found, names, is_full = {}, {}, name:find("/", 1, true)
  for index, pod in ipairs(self.plan.pods) do
    names[index] = is_full and pod or pod:match("[^/]*$")
    found[#found + 1] = names[index] == name and pod or nil
  end
  if #found == 0 then
    place:refuse("the cluster has no pod %s; %s", wording.show(name), wording.mend(name, names))
  elseif #found > 1 then
    place:refuse("several pods are named %s; write %s", wording.show(name), wording.series(found, "or"))
  end
  return found[1]
end

---@param list "evictions"|"held"|"observed"
---@param pod string
---@return table[]
function Outcome:items(list, pod)
  local items = {}
  for _, item in ipairs(self.plan[list]) do
    items[#items + 1] = Outcome.pod_of(item) == pod and item or nil
  end
  return items
end

---A pod that is evicted without a destination counts where it stands.
---@return table<string, integer> # how many unfinished pods each node has after the moves
function Outcome:layout()
  local counts, destinations = {}, {}
  for _, node in ipairs(self.plan.nodes) do
    counts[node] = 0
  end
  for _, eviction in ipairs(self.plan.evictions) do
    destinations[Outcome.pod_of(eviction)] = eviction.destination
  end
  for index, pod in ipairs(self.plan.pods) do
    local node = destinations[pod] or self.plan.homes[index]
    counts[node] = counts[node] and counts[node] + 1
  end
  return counts
end

---Nodes without the label are left out.
---@param label string
---@return table<string, integer> # the layout, summed by the values of a label of nodes
function Outcome:layout_by(label)
  local by_node, counts = self:layout(), {}
  for index, node in ipairs(self.plan.nodes) do
    local domain = self.plan.node_labels[index][label]
    if domain then
      counts[domain] = (counts[domain] or 0) + by_node[node]
    end
  end
  return counts
end

---@param pod string
---@return string
function Outcome:fate(pod)
  local fates = {}
  for _, item in ipairs(self:items("evictions", pod)) do
    local deed = item.destination
      and ("%s to %s"):format(item.steered and "steered" or "moved", item.destination)
    fates[#fates + 1] = ("%s by %s in wave %d: %s"):format(
      deed or "evicted",
      item.rule,
      item.wave,
      item.reason
    )
  end
  for _, item in ipairs(self:items("held", pod)) do
    fates[#fates + 1] = ("proposed by %s and held by %s: %s"):format(item.rule, item.by, item.reason)
  end
  for _, item in ipairs(self:items("observed", pod)) do
    fates[#fates + 1] = ("observed by %s: %s"):format(item.rule, item.reason)
  end
  return #fates > 0 and table.concat(fates, "; ") or "kept, since no rule proposed it"
end

---@param verdicts table[]
---@return string[]
local function verdict_lines(verdicts)
  local lines, width = {}, 0
  for _, verdict in ipairs(verdicts) do
    width = math.max(width, #verdict.rule)
  end
  for index, verdict in ipairs(verdicts) do
    local reason = type(verdict.reason) == "string" and ": " .. verdict.reason or ""
    lines[index] = "  " .. verdict.rule .. (" "):rep(width - #verdict.rule + 2) .. verdict.verdict .. reason
  end
  return lines
end

---The pod's fate, every entry's verdict on it, and what they printed.
---@param pod string
---@return string
function Outcome:explain(pod)
  local explained = planning.run(tables.merged(self.request, { explain = pod }))
  local lines = { ("%s was %s"):format(pod, self:fate(pod)) }
  tables.append(lines, verdict_lines(explained.verdicts))
  for _, printed in ipairs(self.plan.prints) do
    lines[#lines + 1] = printed.pod == pod and ("  %s printed: %s"):format(printed.rule, printed.text) or nil
  end
  return table.concat(lines, "\n")
end

return Outcome
