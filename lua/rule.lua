-- Finds rules, loads each file once, and binds a rule to the parameters that a policy gives it.
local declaration = require("rule.declaration")
local host = require("host")
local schema = require("rule.schema")
local shape = require("shape")
local tables = require("tables")
local wording = require("wording")

local rule = {}

---@type table<string, string> by rule name
local builtin_files = {}
for _, path in ipairs(host.embedded_paths("rules/")) do
  local name = path:match("([^/]+)%.lua$")
  if name then
    builtin_files[name] = path
  end
end

---@type table<string, ebbtide.Declaration>, table<string, ebbtide.Declaration>
local builtin_by_name, loaded_by_file = {}, {}

---@param source ebbtide.Source
---@param asked ("check"|"needs")?
---@param params table?
---@return { declaration: any, source: ebbtide.Source }
local function run(source, asked, params)
  local loaded, problem = host.load_rule(source, asked, params)
  return loaded or error({ input = problem })
end

---@param source ebbtide.Source
---@return ebbtide.Declaration
local function declared_by(source)
  local loaded = run(source)
  return declaration.check(loaded.declaration, loaded.source)
end

---@return string[] sorted
function rule.builtin_names()
  return tables.keys(builtin_files)
end

---@param name string one of `rule.builtin_names()`
---@return ebbtide.Declaration
function rule.builtin(name)
  builtin_by_name[name] = builtin_by_name[name] or declared_by({ file = builtin_files[name], builtin = true })
  return builtin_by_name[name]
end

---@param use string a built-in rule's name, or a path from the file of `place`
---@param place ebbtide.Place
---@param texts table<string, string>? by path: texts that stand in for files
---@return ebbtide.Declaration
function rule.find(use, place, texts)
  if builtin_files[use] then
    return rule.builtin(use)
  elseif not ebbtide.ends_with(use, ".lua") then
    local meant = host.beside(place.file, use .. ".lua")
    if texts and texts[meant] or host.read_file(meant) then
      local path = (use:find("^%.*/") and "" or "./") .. use .. ".lua"
      place:refuse(
        "there is no built-in rule %s; for the file, write %s",
        wording.show(use),
        wording.show(path)
      )
    end
    local mend = use:find("/") and 'the name of a rule\'s file ends in ".lua"'
      or wording.mend(use, rule.builtin_names())
    place:refuse("there is no built-in rule %s; %s", wording.show(use), mend)
  end
  local file = host.beside(place.file, use)
  if texts and texts[file] then
    return declared_by({ file = file, texts = texts })
  end
  if not loaded_by_file[file] then
    local text, problem = host.read_file(file)
    if not text then
      place:refuse("%s", problem)
    end
    loaded_by_file[file] = declared_by({ file = file })
  end
  return loaded_by_file[file]
end

---@param declared ebbtide.Declaration
---@param params table<string, any>
---@return ebbtide.Need[] kinds, string[] queries
function rule.needs(declared, params)
  local listed = declared.needs
  if listed["function"] then
    listed = run(declared.source, "needs", params).declaration.needs
    local place = declared.place:at("needs", "the result of needs")
    listed = shape.check((listed == nil or listed == host.null) and {} or listed, schema.needs, place)
  end
  local needs, queries = tables.list(), tables.list()
  for _, need in ipairs(listed) do
    need = type(need) == "string" and { kind = need, optional = false } or need
    table.insert(need.query and queries or needs, need.query or need)
  end
  return needs, queries
end

---@param declared ebbtide.Declaration
---@param given table<string, any>
---@param place ebbtide.Place of `given`, labelled with the rule's name
---@return ebbtide.Use
function rule.bind(declared, given, place)
  local record = { type = "record", noun = "parameter", fields = declared.params, one_of = declared.one_of }
  local params = shape.check(given, record, place)
  for name in pairs(declared.params) do
    if params[name] == nil then
      params[name] = host.null
    end
  end
  local problem = declared.check and run(declared.source, "check", params).declaration.check
  if problem and problem ~= host.null then
    place:refuse("%s: %s", declared.name, type(problem) == "string" and problem or "its check refuses these")
  end
  local needs, queries = rule.needs(declared, params)
  return {
    use = declared.name,
    summary = declared.summary,
    source = declared.source,
    unscheduled = declared.unscheduled,
    params = params,
    needs = needs,
    queries = queries,
  }
end

return rule
