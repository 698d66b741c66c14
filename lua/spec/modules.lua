-- The `require` of specs: helpers beside the spec, which see its globals, and the library of rules.
local Place = require("place")
local host = require("host")
local wording = require("wording")

local modules = {}

local loading = {}

---@param name any
---@return boolean
local function is_module_name(name)
  return type(name) == "string"
    and name:find("^[%w_-][%w_.-]*$") ~= nil
    and not name:find("..", 1, true)
    and not ebbtide.ends_with(name, ".lua")
end

---@param path string
---@param globals table
---@param place ebbtide.Place
---@return any
local function run_file(path, globals, place)
  local text, unread = host.read_file(path)
  local chunk, problem = host.load_chunk(path, text or place:refuse("%s", unread), globals)
  return (chunk or error({ input = problem }))()
end

---@param spec string the spec's file
---@param globals table
---@return fun(name: string): any
function modules.loader(spec, globals)
  local loaded = {}
  return function(name)
    local place = Place.of_caller("require")
    if not is_module_name(name) then
      place:refuse(
        'cannot require %s; for lib/util.lua beside the spec, write "lib.util"',
        wording.show(name)
      )
    end
    local path = name:gsub("%.", "/") .. ".lua"
    if ebbtide.starts_with(name, "ebbtide.") and host.embedded("lua/" .. path) then
      return (require(name))
    elseif loaded[name] == loading then
      place:refuse("%s did not finish loading; do the files require each other?", name)
    elseif loaded[name] == nil then
      loaded[name] = loading
      loaded[name] = run_file(host.beside(spec, path), globals, place) or true
    end
    return loaded[name]
  end
end

return modules
