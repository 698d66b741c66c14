-- Runs a spec file: first its `describe` blocks, to collect the cases, and then each case.
local Case = require("spec.case")
local Outcome = require("spec.outcome")
local Place = require("place")
local Simulation = require("spec.simulation")
local builders = require("spec.builders")
local coverage = require("spec.coverage")
local host = require("host")
local modules = require("spec.modules")
local tables = require("tables")
local wording = require("wording")

---@class ebbtide.Group
---@field prefix string the names of the groups down to this one
---@field parent ebbtide.Group?
---@field hooks function[]
---@field outcomes ebbtide.Outcome[] plans made outside any case

---@class ebbtide.Listed
---@field name string
---@field line integer?
---@field group ebbtide.Group
---@field body function?
---@field result ebbtide.CaseResult? of one that does not run

---@class ebbtide.Suite
---@field file string
---@field listed ebbtide.Listed[]
---@field group ebbtide.Group the one being collected
---@field case ebbtide.Case? the one that is running
local Suite = {}
Suite.__index = Suite

local runner = {}

---What rules have too, but for `assert` and `require`.
local standard = {
  ebbtide = ebbtide,
  error = error,
  getmetatable = getmetatable,
  ipairs = ipairs,
  math = math,
  next = next,
  pairs = pairs,
  pcall = pcall,
  print = print,
  rawequal = rawequal,
  rawget = rawget,
  rawlen = rawlen,
  rawset = rawset,
  select = select,
  setmetatable = setmetatable,
  string = string,
  table = table,
  tonumber = tonumber,
  tostring = tostring,
  type = type,
  utf8 = utf8,
}

---@param usage string
---@param fits boolean whether the arguments do
function Suite:check_declaration(usage, fits)
  if self.case then
    Place.of_caller(""):refuse("%s cannot stand inside a case; move it out", usage:match("^[%w_]+"))
  elseif not fits then
    Place.of_caller(""):refuse("the arguments do not fit %s", usage)
  end
end

---@param name string
---@param body function?
---@param result ebbtide.CaseResult?
function Suite:list(name, body, result)
  local _, line = host.caller(self.file)
  local group = self.group
  table.insert(
    self.listed,
    { name = group.prefix .. name, line = line, group = group, body = body, result = result }
  )
end

---@param name string
---@param body function
function Suite:describe(name, body)
  self:check_declaration("describe(name, function)", type(name) == "string" and type(body) == "function")
  local outer = self.group
  self.group = { prefix = outer.prefix .. name .. " ", parent = outer, hooks = {}, outcomes = {} }
  local failure = Case.attempt(body)
  self.group = outer
  if failure then
    self:list(name, nil, failure)
  end
end

---@param name string
---@param body function
function Suite:it(name, body)
  self:check_declaration("it(name, function)", type(name) == "string" and type(body) == "function")
  self:list(name, body)
end

---@param name string inside a case, the reason
function Suite:pending(name)
  if self.case then
    self.case:stop("pending", name and tostring(name))
  end
  self:check_declaration("pending(name [, function])", type(name) == "string")
  self:list(name, nil, { status = "pending" })
end

---@param hook function
function Suite:before_each(hook)
  self:check_declaration("before_each(function)", type(hook) == "function")
  table.insert(self.group.hooks, hook)
end

---@param given any
---@return table
function Suite:plan(given)
  local outcome = Outcome.new(given, Place.of_caller("plan", self.file))
  table.insert((self.case or self.group).outcomes, outcome)
  return outcome.result
end

---@param given any
---@return table
function Suite:simulate(given)
  local simulation = Simulation.new(given, Place.of_caller("simulate", self.file))
  table.insert((self.case or self.group).outcomes, simulation)
  return simulation.result
end

---@return table
function Suite:globals()
  local globals = tables.merged(standard, builders.globals)
  for _, name in ipairs({ "describe", "it", "pending", "before_each", "plan", "simulate" }) do
    globals[name] = function(...)
      return self[name](self, ...)
    end
  end
  globals.require = modules.loader(self.file, globals)
  globals.assert = Case.assert_table(function(name)
    return self.case
      or Place.of_caller(""):refuse("%s stands outside any case; move it into an it(...)", name)
  end)
  return setmetatable(globals, {
    __index = function(_, name)
      local nearest = host.suggest(tostring(name), tables.keys(globals))
      local mend = nearest and ("did you mean %s?"):format(wording.show(nearest)) or "declare it with local"
      Place.of_caller(""):refuse("%s is not defined; %s", wording.show(name), mend)
    end,
  })
end

---@param group ebbtide.Group?
---@param key "hooks"|"outcomes"
---@return any[] # those of the outermost group first
local function inherited(group, key)
  if not group then
    return {}
  end
  local items = inherited(group.parent, key)
  tables.append(items, group[key])
  return items
end

---@param listed ebbtide.Listed
---@return ebbtide.CaseResult
function Suite:run(listed)
  self.case = Case.new(inherited(listed.group, "outcomes"))
  return listed.result or self.case:run(inherited(listed.group, "hooks"), listed.body)
end

---The filter never hides a block that failed, since its cases are unknown.
---@param request { file: string, filter: string, coverage: boolean }
---@return { cases: ebbtide.CaseResult[], listed: integer, coverage: table<string, ebbtide.Counted> }
function runner.run_file(request)
  if request.coverage then
    host.count_lines()
  end
  local file, cases = request.file, tables.list()
  local suite =
    setmetatable({ file = file, listed = {}, group = { prefix = "", hooks = {}, outcomes = {} } }, Suite)
  local text, unread = host.read_file(file)
  local chunk, problem = host.load_chunk(file, text or error({ input = unread }), suite:globals())
  local failure = Case.attempt(chunk or error({ input = problem }))
  if failure then
    suite:list("the file runs", nil, failure)
  end
  for _, listed in ipairs(suite.listed) do
    if listed.name:find(request.filter, 1, true) or listed.result and listed.result.status == "failed" then
      table.insert(
        cases,
        tables.merged({ name = listed.name, file = file, line = listed.line }, suite:run(listed))
      )
    end
  end
  return { cases = cases, listed = #suite.listed, coverage = request.coverage and coverage.gather() or {} }
end

return runner
