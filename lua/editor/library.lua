-- LuaCATS definitions of the modules that rules require, cut from their sources.
local host = require("host")

local library = {}

---A run of `---` lines at the margin, and the line of code below it.
---@class ebbtide.Annotated
---@field comment string
---@field code string

---@param source string
---@return ebbtide.Annotated[] # without what is marked as private or package
local function annotated_parts(source)
  local parts, comment = {}, ""
  for line in source:gmatch("(.-)\n") do
    if not ebbtide.starts_with(line, "---") then
      if comment ~= "" and not (comment:find("@private") or comment:find("@package")) then
        table.insert(parts, { comment = comment, code = line })
      end
      comment = ""
    elseif not (line:find("^%-%-%-@field private ") or line:find("^%-%-%-@field package ")) then
      comment = comment .. line .. "\n"
    end
  end
  return parts
end

---@param parts ebbtide.Annotated[]
---@param holder string the name of a module's or a class's table
---@return string # its functions without their bodies, and its values
local function members_of(parts, holder)
  local members = {}
  for _, part in ipairs(parts) do
    local signature = part.code:match("^function " .. holder .. "[.:][%w_]+%b()")
    local value = part.code:match("^(" .. holder .. "%.[%w_]+) =")
    if signature or value then
      table.insert(members, part.comment .. (signature and signature .. " end\n" or value .. " = nil\n"))
    end
  end
  return table.concat(members)
end

---@param parts ebbtide.Annotated[]
---@param into table<string, string> gains the definition of each class and alias, by its name
local function gather_types(parts, into)
  for _, part in ipairs(parts) do
    local name = part.comment:match("@class ([%w_.]+)") or part.comment:match("@alias ([%w_.]+)")
    local holder = part.code:match("^local (%u[%w_]*) = {}$")
    if name then
      into[name] = part.comment .. (holder and part.code .. "\n" .. members_of(parts, holder) or "")
    end
  end
end

---A type of the library is written only if a public function leads to it.
---@return string[] # a definition for each module, as the class `ebbtide.NAME`, and for each such type
function library.definitions()
  local definitions, types = {}, {}
  for _, path in ipairs(host.embedded_paths("lua/ebbtide/")) do
    local parts, name =
      annotated_parts(assert(host.embedded(path))), path:match("^lua/ebbtide/([%w_]+)%.lua$")
    gather_types(parts, types)
    if name then
      local form = '---What `require("ebbtide.%s")` returns.\n---@class ebbtide.%s\nlocal %s = {}\n%s'
      table.insert(definitions, form:format(name, name, name, members_of(parts, name)))
    end
  end
  for _, definition in ipairs(definitions) do
    for name in definition:gmatch("ebbtide%.%u%w*") do
      if types[name] then
        table.insert(definitions, types[name])
        types[name] = nil
      end
    end
  end
  return definitions
end

return library
