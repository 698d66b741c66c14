-- A spec's `plan{}`: compiles the rule or policy, builds the cluster and calls the planner.
local builders = require("spec.builders")
local coverage = require("spec.coverage")
local document = require("policy.document")
local host = require("host")
local policy = require("policy")
local rule = require("rule")
local schema = require("policy.schema")
local shape = require("shape")
local state = require("spec.state")
local tables = require("tables")

local planning = {}

local default_now = ebbtide.time("2026-01-15T12:00:00Z")

---The rule that gives a lone guard something to judge.
planning.every_pod = "every-pod"

local every_pod = {
  file = planning.every_pod .. ".lua",
  text = 'return { evict = function() return "proposed to test the guard" end }',
}

local text = { type = "string", optional = true }

---@type ebbtide.Shape
planning.arguments = {
  type = "record",
  one_of = { "rule", "policy" },
  fields = {
    rule = text,
    with = { type = "map", optional = true },
    match = { type = "map", optional = true },
    steer = tables.merged(schema.steer, { optional = true }),
    policy = {
      type = "either",
      choices = { text, { type = "map" } },
      expected = "a path or a table",
      optional = true,
    },
    files = { type = "map", of = "string", optional = true },
    cluster = { type = "any", optional = true },
    snapshot = text,
    state = state.shape,
    now = text,
    implicit = { type = "boolean", optional = true },
    live = { type = "boolean", optional = true },
  },
}

---@param data table
---@param place ebbtide.Place
---@return ebbtide.Document
local function inline_document(data, place)
  local header = data.apiVersion and {} or { apiVersion = schema.api_version, kind = "Policy" }
  return document.from_data(tables.merged(header, data), place:at("policy", "the policy"))
end

---@param given table
---@param place ebbtide.Place
---@param texts table<string, string>
---@return ebbtide.Document
local function lone_document(given, place, texts)
  local rules = { { use = given.rule, with = given.with, match = given.match } }
  local kind = rule.find(given.rule, place, texts).kind
  if kind == "protect" then
    texts[host.beside(place.file, every_pod.file)] = every_pod.text
    rules[2] = { use = every_pod.file }
  end
  rules[#rules].fit = kind ~= "balance" and "none" or nil
  return inline_document({ rules = rules, pacing = false, steer = given.steer }, place)
end

---@param given table
---@param place ebbtide.Place
---@return table<string, string> # by path
local function stand_ins(given, place)
  local texts = {}
  for path, content in pairs(given.files or {}) do
    texts[host.beside(place.file, path)] = content
  end
  return texts
end

---@param given table
---@param place ebbtide.Place
---@param texts table<string, string>
---@return ebbtide.CompiledPolicy
local function compile(given, place, texts)
  local own = given.rule and lone_document(given, place, texts)
    or type(given.policy) == "table" and inline_document(given.policy, place)
    or document.read(host.beside(place.file, given.policy))
  own.texts = tables.merged(own.texts or {}, texts)
  local compiled = policy.compile(own, { without_default_guards = given.rule ~= nil })
  coverage.follow(compiled, given.rule ~= nil)
  return compiled
end

---@type table<string, ebbtide.CompiledPolicy>
local compiled_by_key = {}

---@param given table
---@param place ebbtide.Place
---@return ebbtide.CompiledPolicy
local function compiled_policy(given, place)
  local parts = { from = place.file }
  for _, key in ipairs({ "rule", "with", "match", "steer", "policy", "files" }) do
    parts[key] = given[key]
  end
  local is_data, key = pcall(host.to_json, parts)
  local texts = stand_ins(given, place)
  coverage.stand_in(texts)
  if not is_data then
    return compile(given, place, texts)
  end
  compiled_by_key[key] = compiled_by_key[key] or compile(given, place, texts)
  return compiled_by_key[key]
end

---@param request host.PlanRequest
---@return table
function planning.run(request)
  local plan, problem = host.plan(request)
  return plan or error({ input = problem })
end

---@param given any what the spec passed to `plan`
---@param place ebbtide.Place
---@return host.PlanRequest
function planning.request(given, place)
  given = shape.check(given, planning.arguments, place)
  if given.with and given.policy then
    place:refuse("with gives a lone rule its parameters; in a policy, put it in the rule's entry")
  elseif given.match and given.policy then
    place:refuse("match narrows a lone rule; in a policy, put it in the rule's entry")
  elseif given.steer ~= nil and given.policy then
    place:refuse("steer goes with a lone rule; a policy has a steer key of its own")
  elseif not given.cluster and not given.snapshot then
    place:refuse("plan needs a cluster, a snapshot or both")
  end
  local request = {
    policy = compiled_policy(given, place),
    files = given.snapshot and { host.beside(place.file, given.snapshot) },
    now = given.now and shape.check(given.now, "time", place:at("now")),
    default_now = default_now,
    live = given.live,
    origins = given.state and given.state.origins,
  }
  if given.cluster or given.state then
    local setting = given.snapshot and planning.run(request)
      or { now = request.now or default_now, nodes = {}, namespaces = {} }
    request.objects, request.budgets =
      builders.make(given.cluster or {}, setting, given.implicit ~= false, place)
    if given.state and not given.snapshot then
      state.check_workloads(given.state, request.objects, place)
    end
    tables.append(request.objects, state.objects(given.state or {}, setting.now))
  end
  return request
end

return planning
