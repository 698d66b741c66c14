-- What `assert.NAME` checks. Each function returns nothing if it holds, and else what to tell the author.
local Outcome = require("spec.outcome")
local shape = require("shape")
local tables = require("tables")
local wording = require("wording")

---@class ebbtide.Assertion
---@field usage string its arguments
---@field details table<string, ebbtide.Shape>? the keys of its last argument
---@field least integer
---@field most integer
---@field of_plan boolean? the first argument is a plan, and `check` gets its outcome
---@field of_simulation ("too"|"only")? it may be, or must be, a simulation instead
---@field check fun(call: ebbtide.Call, ...: any): string?

---@class ebbtide.Call
---@field place ebbtide.Place
---@field expected_errors table<table, boolean> the errors of plans that this case has asserted

---@type table<string, ebbtide.Assertion>
local assertions = {}

local most_explained = 5

local name = { type = "string", optional = true }
local fragment = { type = "string", pattern = ".", expected = "some text", optional = true }
local method = { type = "enum", values = { "evict", "surge" }, optional = true }
local wave = { type = "integer", min = 1, optional = true }
local pod_list = { type = "list", of = "string", expected = "a list of pods" }

---@param value any
---@param depth integer?
---@return string
local function literal(value, depth)
  if type(value) ~= "table" then
    return value == nil and "nil" or wording.show(value)
  elseif depth == 8 then
    return "{...}"
  end
  local parts, is_list = {}, tables.is_list(value)
  for _, key in ipairs(tables.keys(value)) do
    parts[#parts + 1] = (is_list and "" or tostring(key) .. " = ") .. literal(value[key], (depth or 0) + 1)
  end
  return #parts == 0 and "{}" or "{ " .. table.concat(parts, ", ") .. " }"
end

---A reason or a message need only contain the expected text.
---@param item table
---@param details table
---@return boolean
local function agrees(item, details)
  for key, expected in pairs(details) do
    local is_prose = key == "reason" or key == "message"
    if not (item[key] == expected or is_prose and item[key]:find(expected, 1, true)) then
      return false
    end
  end
  return true
end

---@param call ebbtide.Call
---@param details any
---@param fields table<string, ebbtide.Shape>
---@return table details, string described
local function check_details(call, details, fields)
  local expected = "a table with " .. wording.series(tables.keys(fields), "or")
  local declared = { type = "record", fields = fields, expected = expected }
  details = shape.check(details == nil and {} or details, declared, call.place:at(1, "the last argument"))
  return details, next(details) and " with " .. literal(details) or ""
end

---@param list "evictions"|"held"|"observed"
---@param fate string
---@param fields table<string, ebbtide.Shape>
---@return ebbtide.Assertion
local function listed_in(list, fate, fields)
  local function check(call, outcome, pod_name, given)
    local pod = outcome:find_pod(pod_name, call.place)
    local details, described = check_details(call, given, fields)
    local overruled = list == "held" and #outcome:items("evictions", pod) > 0
    for _, item in ipairs(overruled and {} or outcome:items(list, pod)) do
      if agrees(item, details) then
        return nil
      end
    end
    return ("expected %s to be %s%s\n%s"):format(pod, fate, described, outcome:explain(pod))
  end
  return {
    usage = "plan, pod [, details]",
    details = fields,
    least = 2,
    most = 3,
    of_plan = true,
    check = check,
  }
end

assertions.evicted =
  listed_in("evictions", "evicted", { rule = name, reason = fragment, wave = wave, method = method })
assertions.observed = listed_in("observed", "observed", { rule = name, reason = fragment })
assertions.held = listed_in("held", "held", { rule = name, by = name, reason = fragment })

assertions.moved = {
  usage = "plan, pod [, details]",
  details = { to = name, rule = name, reason = fragment, steered = { type = "boolean", optional = true } },
  least = 2,
  most = 3,
  of_plan = true,
  check = function(call, outcome, pod_name, given)
    local pod = outcome:find_pod(pod_name, call.place)
    local details, described = check_details(call, given, assertions.moved.details)
    local item = outcome:items("evictions", pod)[1] or {}
    local move =
      { to = item.destination, rule = item.rule, reason = item.reason, steered = item.steered == true }
    if not (move.to and agrees(move, details)) then
      return ("expected %s to be moved%s\n%s"):format(pod, described, outcome:explain(pod))
    end
  end,
}

assertions.kept = {
  usage = "plan, pod",
  least = 2,
  most = 2,
  of_plan = true,
  check = function(call, outcome, pod_name)
    local pod = outcome:find_pod(pod_name, call.place)
    if #outcome:items("evictions", pod) > 0 then
      return ("expected %s to be kept\n%s"):format(pod, outcome:explain(pod))
    end
  end,
}

---@param outcome ebbtide.Outcome
---@param names any
---@param place ebbtide.Place
---@return string[]
local function find_pods(outcome, names, place)
  local pods = {}
  for index, pod_name in ipairs(shape.check(names, pod_list, place:at(1, "the pods of " .. place.label))) do
    local pod = outcome:find_pod(pod_name, place)
    if ebbtide.contains(pods, pod) then
      place:refuse("%s names %s twice", place.label, pod)
    end
    pods[index] = pod
  end
  return pods
end

---@param outcome ebbtide.Outcome
---@return string[] pods in order, string[][] waves each sorted
local function evicted_pods(outcome)
  local pods, waves = {}, {}
  for index, eviction in ipairs(outcome.plan.evictions) do
    for number = #waves + 1, eviction.wave do
      waves[number] = {}
    end
    pods[index] = Outcome.pod_of(eviction)
    table.insert(waves[eviction.wave], pods[index])
  end
  for _, members in ipairs(waves) do
    table.sort(members)
  end
  return pods, waves
end

---@param left string[]
---@param right string[]
---@return string[] # the pods that are in only one of them
local function difference(left, right)
  local pods = {}
  for _, sides in ipairs({ { left, right }, { right, left } }) do
    for _, pod in ipairs(sides[1]) do
      pods[#pods + 1] = not ebbtide.contains(sides[2], pod) and pod or nil
    end
  end
  return pods
end

---@param outcome ebbtide.Outcome
---@param what string
---@param expected table
---@param actual table
---@param suspects string[] the pods to explain
---@return string?
local function compare(outcome, what, expected, actual, suspects)
  if tables.equal(expected, actual) then
    return nil
  end
  local lines = { ("expected %s %s"):format(what, literal(expected)), "but the plan has " .. literal(actual) }
  for index = 1, math.min(#suspects, most_explained) do
    lines[#lines + 1] = outcome:explain(suspects[index])
  end
  return table.concat(lines, "\n")
end

assertions.evicts_exactly = {
  usage = "plan, pods",
  least = 2,
  most = 2,
  of_plan = true,
  check = function(call, outcome, names)
    local expected, actual = find_pods(outcome, names, call.place), evicted_pods(outcome)
    table.sort(expected)
    table.sort(actual)
    return compare(outcome, "the evictions", expected, actual, difference(expected, actual))
  end,
}

assertions.order = {
  usage = "plan, pods",
  least = 2,
  most = 2,
  of_plan = true,
  check = function(call, outcome, names)
    local expected, actual = find_pods(outcome, names, call.place), {}
    if #expected < 2 then
      call.place:refuse("an order takes two pods or more; for one, use assert.evicted")
    end
    for _, pod in ipairs((evicted_pods(outcome))) do
      actual[#actual + 1] = ebbtide.contains(expected, pod) and pod or nil
    end
    local missing = difference(expected, actual)
    return compare(outcome, "the order", expected, actual, #missing > 0 and missing or expected)
  end,
}

assertions.waves = {
  usage = "plan, waves",
  least = 2,
  most = 2,
  of_plan = true,
  check = function(call, outcome, waves)
    local declared = { type = "list", of = pod_list }
    local expected, suspects, _, actual = {}, {}, evicted_pods(outcome)
    for number, names in ipairs(shape.check(waves, declared, call.place:at(1, "the waves"))) do
      expected[number] = find_pods(outcome, names, call.place)
      table.sort(expected[number])
    end
    for number = 1, math.max(#expected, #actual) do
      for _, pod in ipairs(difference(expected[number] or {}, actual[number] or {})) do
        suspects[#suspects + 1] = not ebbtide.contains(suspects, pod) and pod or nil
      end
    end
    return compare(outcome, "the waves", expected, actual, suspects)
  end,
}

---@param counts table<any, integer>
---@param length integer zeroes fill the list up to this
---@return integer[] # the largest first
local function sorted_counts(counts, length)
  local list = {}
  for _, count in pairs(counts) do
    list[#list + 1] = count
  end
  for index = #list + 1, length do
    list[index] = 0
  end
  table.sort(list, function(left, right)
    return left > right
  end)
  return list
end

---@param outcome ebbtide.Outcome
---@return string[] # the pods that are held, and then those that are evicted
local function proposed_pods(outcome)
  local pods = {}
  for index, hold in ipairs(outcome.plan.held) do
    pods[index] = Outcome.pod_of(hold)
  end
  tables.append(pods, (evicted_pods(outcome)))
  return pods
end

---@param outcome ebbtide.Outcome
---@param by string? "zone", or a label of nodes
---@param place ebbtide.Place
---@return table<string, integer>
local function layout_of(outcome, by, place)
  if not by then
    return outcome:layout()
  end
  local label = by == "zone" and "topology.kubernetes.io/zone" or by
  local counts = outcome:layout_by(label)
  if not next(counts) then
    place:refuse("no node of the cluster has the label %s", wording.show(label))
  end
  return counts
end

assertions.layout = {
  usage = "plan, counts [, details]",
  details = { by = name },
  of_simulation = "too",
  least = 2,
  most = 3,
  of_plan = true,
  check = function(call, outcome, given, details)
    local by = check_details(call, details, assertions.layout.details).by
    local actual, by_name = layout_of(outcome, by, call.place), not tables.is_list(given)
    local domains = tables.keys(actual)
    local declared = {
      type = by_name and "map" or "list",
      of = { type = "integer", min = 0 },
      expected = "counts of pods, such as { n1 = 2, n2 = 1 } or { 2, 1 }",
    }
    local expected = shape.check(given, declared, call.place:at(1, "the layout"))
    if not by_name then
      expected, actual = sorted_counts(expected, #domains), sorted_counts(actual, #domains)
    end
    for _, domain in ipairs(by_name and tables.keys(expected) or {}) do
      if not actual[domain] then
        local mend = wording.mend(domain, domains)
        call.place:refuse("the cluster has no %s %s; %s", by or "node", wording.show(domain), mend)
      end
    end
    for _, domain in ipairs(by_name and domains or {}) do
      expected[domain] = expected[domain] or 0
    end
    return compare(
      outcome,
      "the layout",
      expected,
      actual,
      outcome.is_simulation and {} or proposed_pods(outcome)
    )
  end,
}

assertions.raised = {
  usage = "plan [, details]",
  of_simulation = "too",
  least = 1,
  most = 2,
  of_plan = true,
  check = function(call, outcome, given)
    local details, described = check_details(call, given, { rule = name, message = fragment })
    local lines, found = { "expected a rule to raise" .. described }, false
    for _, raised in ipairs(outcome.plan.errors) do
      lines[#lines + 1] = ("%s raised: %s"):format(raised.rule, raised.message)
      if agrees(raised, details) then
        call.expected_errors[raised], found = true, true
      end
    end
    lines[2] = lines[2] or "but none did"
    return not found and table.concat(lines, "\n") or nil
  end,
}

assertions.refused = {
  usage = "function, text",
  least = 2,
  most = 2,
  check = function(call, action, expected)
    shape.check(expected, fragment, call.place:at(2, "the text of assert.refused"))
    if type(action) ~= "function" then
      call.place:refuse("assert.refused takes a function that calls plan, not %s", wording.show(action))
    end
    local accepted, problem = pcall(action)
    if not accepted and not (type(problem) == "table" and problem.input) then
      error(problem, 0)
    elseif accepted or not problem.input:find(expected, 1, true) then
      local actual = accepted and "but nothing was refused" or "but it was: " .. problem.input
      return ("expected a refusal that says %s\n%s"):format(literal(expected), actual)
    end
  end,
}

assertions.equal = {
  usage = "expected, actual",
  least = 2,
  most = 2,
  check = function(_, expected, actual)
    if not tables.equal(expected, actual) then
      return ("expected %s\nbut got  %s"):format(literal(expected), literal(actual))
    end
  end,
}

return tables.merged(assertions, require("spec.lasting"))
