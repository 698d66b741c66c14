-- Where a value was written, so that a refusal can name the file and the line.
local host = require("host")

---Gives the line, and the file if the value came from another.
---@alias ebbtide.Locator fun(path: (string|integer)[]): integer?, string?

---@class ebbtide.Place
---@field file string
---@field label string what a message calls the value
---@field warnings string[] shared by all places of one file
---@field locate ebbtide.Locator?
---@field parent ebbtide.Place?
---@field key (string|integer)?
local Place = {}
Place.__index = Place

---@param file string
---@param label string
---@param locate ebbtide.Locator?
---@return ebbtide.Place
function Place.new(file, label, locate)
  return setmetatable({ file = file, label = label, locate = locate, warnings = {} }, Place)
end

---@param file string
---@param label string
---@param lines table<string, integer> as `host.parse_yaml` gives them
---@return ebbtide.Place
function Place.in_yaml(file, label, lines)
  return Place.new(file, label, function(path)
    local pointer, line = "", lines[""]
    for _, key in ipairs(path) do
      pointer = pointer .. "/" .. (math.type(key) == "integer" and key - 1 or tostring(key))
      line = lines[pointer] or line
    end
    return line
  end)
end

---The line of a spec that called into the library.
---@param label string
---@param spec string? its file, where the line of a helper will not do
---@return ebbtide.Place
function Place.of_caller(label, spec)
  local file, line = host.caller(spec)
  return Place.new(spec or file or "the spec", label, function()
    return line
  end)
end

---A Lua table does not remember its lines, so this looks in the text for each key after the one before.
---@param file string
---@param label string
---@param text string
---@return ebbtide.Place
function Place.in_lua(file, label, text)
  return Place.new(file, label, function(path)
    local code = "\n" .. text:gsub("%-%-[^\n]*", "")
    local position = code:match("^.*\n()return%f[%W]") or 2
    for depth, key in ipairs(path) do
      if type(key) == "string" then
        local pattern = "%f[%w_]" .. key:gsub("%p", "%%%0") .. "[\"']?%]?%s*[=(]"
        position = code:find(pattern, position) or depth == 1 and code:find(pattern) or position
      end
    end
    return select(2, code:sub(1, position):gsub("\n", ""))
  end)
end

---@param key string|integer
---@param label string?
---@return ebbtide.Place
function Place:at(key, label)
  label = label or type(key) == "number" and ("item %s of %s"):format(key, self.label) or tostring(key)
  local place = self:derived(label, self.locate)
  place.parent, place.key = self, key
  return place
end

---The place of data that was made from this one's, and whose warnings go where these do.
---@param label string
---@param locate ebbtide.Locator?
---@return ebbtide.Place
function Place:derived(label, locate)
  return setmetatable({ file = self.file, label = label, locate = locate, warnings = self.warnings }, Place)
end

---@return integer? line, string? file # if the value came from another
function Place:line()
  ---@type any[], ebbtide.Place
  local path, place = {}, self
  while place and place.parent do
    table.insert(path, 1, place.key)
    place = place.parent
  end
  if not self.locate then
    return nil
  end
  return self.locate(path)
end

---@return string # "FILE:LINE", or "FILE" where no line is known
function Place:where()
  local line, file = self:line()
  return line and ("%s:%d"):format(file or self.file, line) or self.file
end

---Raises an input error.
---@param format string
---@param ... any
---@return any # never
function Place:refuse(format, ...)
  error({ input = self:where() .. ": " .. format:format(...) })
end

---@param format string
---@param ... any
function Place:warn(format, ...)
  table.insert(self.warnings, self:where() .. ": " .. format:format(...))
end

return Place
