-- Runs one case, and keeps the account that stops it from passing falsely.
local Outcome = require("spec.outcome")
local Place = require("place")
local assertions = require("spec.assertions")
local host = require("host")
local tables = require("tables")
local wording = require("wording")

---@class ebbtide.CaseResult
---@field status "passed"|"failed"|"pending"
---@field name string?
---@field message string?
---@field file string?
---@field line integer?

---@class ebbtide.Case
---@field asserted boolean
---@field outcomes ebbtide.Outcome[] its own plans, and those of the groups around it
---@field expected_errors table<table, boolean>
---@field ending ebbtide.CaseResult? recorded before it is raised, so that a `pcall` cannot hide it
local Case = {}
Case.__index = Case

---@param outcomes ebbtide.Outcome[]
---@return ebbtide.Case
function Case.new(outcomes)
  return setmetatable({ asserted = false, outcomes = outcomes, expected_errors = {} }, Case)
end

---@param status "failed"|"pending"
---@param message string?
---@return ebbtide.CaseResult
local function result_here(status, message)
  local file, line = host.caller()
  return { status = status, message = message, file = file, line = line }
end

---@param action function
---@return ebbtide.CaseResult? failure
function Case.attempt(action)
  local finished, problem = pcall(action)
  if finished then
    return nil
  end
  local message = type(problem) == "table" and problem.input or tostring(problem)
  local file, line, rest = message:match("^([^\n]-_spec%.lua):(%d+): (.*)$")
  return { status = "failed", message = rest or message, file = file, line = tonumber(line) }
end

---@param status "failed"|"pending"
---@param message string?
function Case:stop(status, message)
  self.ending = self.ending or result_here(status, message)
  error(message or status, 0)
end

---@param name string a key of `assertions`
---@param ... any
function Case:check(name, ...)
  local assertion, arguments = assertions[name], table.pack(...)
  local call = { place = Place.of_caller("assert." .. name), expected_errors = self.expected_errors }
  local outcome = assertion.of_plan and Outcome.of(arguments[1])
  if arguments.n < assertion.least or arguments.n > assertion.most or assertion.of_plan and not outcome then
    call.place:refuse("the arguments do not fit assert.%s(%s)", name, assertion.usage)
  elseif outcome and outcome.is_simulation and not assertion.of_simulation then
    call.place:refuse("assert.%s is for a plan; read a simulation's evictions, or use assert.settles", name)
  elseif outcome and not outcome.is_simulation and assertion.of_simulation == "only" then
    call.place:refuse("assert.%s takes what simulate returns, not a plan", name)
  elseif outcome then
    arguments[1] = outcome
    table.insert(self.outcomes, outcome)
  end
  local problem = assertion.check(call, table.unpack(arguments, 1, arguments.n))
  if problem then
    self:stop("failed", problem)
  end
  self.asserted = true
end

---Lua's own `assert`. A plan is always true, so asserting one would check nothing.
---@param value any
---@param message any
---@return any value
function Case:check_true(value, message)
  if Outcome.of(value) then
    self:stop("failed", "a plan is always true; say what it must hold, as with assert.evicted(plan, pod)")
  elseif not value then
    self:stop("failed", message and tostring(message) or "expected a true value, but got " .. tostring(value))
  end
  self.asserted = true
  return value
end

---@return ebbtide.CaseResult?
function Case:unexpected_error()
  for _, outcome in ipairs(self.outcomes) do
    for _, raised in ipairs(outcome.plan.errors) do
      if not self.expected_errors[raised] then
        local message = "%s raised: %s\nif it should, say so with assert.raised"
        local line = outcome.place.locate({})
        return { status = "failed", message = message:format(raised.rule, raised.message), line = line }
      end
    end
  end
end

---@param hooks function[]
---@param body function
---@return ebbtide.CaseResult
function Case:run(hooks, body)
  local failure = Case.attempt(function()
    for _, hook in ipairs(hooks) do
      hook()
    end
    self.asserted = false
    body()
  end)
  local result = self.ending or failure or self:unexpected_error()
  if not result and not self.asserted then
    return { status = "failed", message = "the case asserts nothing; add an assertion, or make it pending" }
  end
  return result or { status = "passed" }
end

---The `assert` of specs.
---@param running fun(name: string): ebbtide.Case
---@return table
function Case.assert_table(running)
  local functions = {}
  for name in pairs(assertions) do
    functions[name] = function(...)
      running("assert." .. name):check(name, ...)
    end
  end
  return setmetatable(functions, {
    __call = function(_, value, message)
      return running("assert"):check_true(value, message)
    end,
    __index = function(_, name)
      local mend = wording.mend(name, tables.keys(assertions))
      Place.of_caller(""):refuse("there is no assertion %s; %s", wording.show(name), mend)
    end,
  })
end

return Case
