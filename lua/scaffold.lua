-- The files that `ebbtide new` writes, made from those in templates/.
local Place = require("place")
local host = require("host")
local parameters = require("scaffold.parameters")
local planning = require("spec.planning")
local rule = require("rule")
local schema = require("policy.schema")
local wording = require("wording")

local scaffold = {}

---@param name string
local function check_name(name)
  local place = Place.new("new", "NAME")
  if name:find("/", 1, true) then
    place:refuse("%s has a folder; go to that folder, and give the name alone", wording.show(name))
  elseif not name:find("^%w[%w._-]*$") then
    local mend = 'start with a letter or digit, and go on with those, ".", "_" or "-"'
    place:refuse("%s cannot name a rule; %s", wording.show(name), mend)
  elseif ebbtide.ends_with(name, "_spec") then
    place:refuse('%s would be taken for a spec; leave out "_spec"', wording.show(name))
  elseif
    ebbtide.contains(schema.reserved_names, name)
    or ebbtide.contains(schema.shared_names, name)
    or name == planning.every_pod
  then
    place:refuse("reports use the name %s already; choose another", wording.show(name))
  end
end

local spec_outline = [[
describe("RULE_NAME", function()
  local with = RULE_PARAMETERS
  local cluster = {
    node({ name = "n1", zone = "a" }),
    node({ name = "n2", zone = "b" }),
    workload({ name = "web", nodes = { "n1", "n1" } }),
  }

  it("runs without an error", function()
    local result = plan({ rule = "RULE_FILE", with = with, cluster = cluster })
    assert.equal({}, result.errors)
  end)

  -- Give the cluster pods that the rule acts on and pods that it leaves, then change `pending` to `it`.
  pending("RULE_DEED", function()
    local result = plan({ rule = "RULE_FILE", with = with, cluster = cluster })
    RULE_ASSERTION
  end)
end)
]]

---What the case that is left to write will say, by the rule's kind.
local first_cases = {
  evict = { deed = "evicts the right pods", assertion = 'assert.evicts_exactly(result, { "web-1" })' },
  protect = { deed = "keeps the right pods", assertion = 'assert.held(result, "web-1", { by = "%s" })' },
  balance = { deed = "moves the right pods", assertion = "assert.layout(result, { n1 = 1, n2 = 1 })" },
}

---@param name string of a file in this folder, or else of a built-in rule
---@return string
local function spec_for(name)
  local file = name .. ".lua"
  if not host.read_file(file) and ebbtide.contains(rule.builtin_names(), name) then
    file = name
  end
  local declared = rule.find(file, Place.new("new", "NAME"))
  local case, with, accepted = first_cases[declared.kind], parameters.write(declared)
  local text = spec_outline
  if not accepted then
    with = with .. " -- The rule refuses these. Mend them, then change the next `pending` to `it`."
    text = text:gsub("  it%(", "  pending(")
  end
  return (
    text:gsub("RULE_(%u+)", {
      NAME = declared.name,
      FILE = file,
      PARAMETERS = with,
      DEED = case.deed,
      ASSERTION = case.assertion:format(declared.name),
    })
  )
end

---@param request { name: string, guard: boolean, balance: boolean, spec: boolean }
---@return { path: string, text: string }[] # the rule unless it exists, then its spec
function scaffold.files(request)
  local name, files = request.name:gsub("^%./", ""):gsub("%.lua$", ""), {}
  check_name(name)
  if request.spec then
    return { { path = name .. "_spec.lua", text = spec_for(name) } }
  end
  local template = request.guard and "new-guard" or request.balance and "new-balance" or "new-rule"
  for index, ending in ipairs({ ".lua", "_spec.lua" }) do
    local text = assert(host.embedded("lua/templates/" .. template .. ending))
    files[index] = { path = name .. ending, text = (text:gsub(template:gsub("%-", "%%-"), name)) }
  end
  return files
end

return scaffold
