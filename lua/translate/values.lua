-- Helm values as a tree in which each value remembers where it was written, whatever it is merged with.
local Place = require("place")
local host = require("host")
local tables = require("tables")
local wording = require("wording")

---@class ebbtide.Values
---@field place ebbtide.Place
---@field scalar any unless it has members
---@field members table<any, ebbtide.Values>? by key, or by index
---@field is_list boolean?

local values = {}

---@param data any
---@param place ebbtide.Place
---@return ebbtide.Values
function values.new(data, place)
  if type(data) ~= "table" or data == host.null then
    return { place = place, scalar = data }
  end
  local members = {}
  for key, member in pairs(data) do
    members[key] = values.new(member, place:at(key))
  end
  return { place = place, members = members, is_list = not tables.is_map(data) }
end

---@param tree ebbtide.Values?
---@return table<any, ebbtide.Values> # empty unless it is a map
function values.fields(tree)
  return tree and not tree.is_list and tree.members or {}
end

---@param tree ebbtide.Values?
---@return any
function values.data(tree)
  if not (tree and tree.members) then
    return tree and tree.scalar
  end
  local data = tree.is_list and tables.list() or {}
  for key, member in pairs(tree.members) do
    data[key] = values.data(member)
  end
  return data
end

---The place of `values.data(tree)`, which leads to the file and line of each part.
---@param tree ebbtide.Values
---@param root ebbtide.Place that collects the warnings
---@param label string
---@return ebbtide.Place
function values.place(tree, root, label)
  return root:derived(label, function(path)
    local reached = tree
    for _, key in ipairs(path) do
      local member = (reached.members or {})[key]
      if not member then
        break
      end
      reached = member
    end
    local line, file = reached.place:line()
    return line, file or reached.place.file
  end)
end

---Maps are merged, and anything else is replaced.
---@param under ebbtide.Values?
---@param over ebbtide.Values
---@param null_deletes boolean? as it does only against a chart's own values
---@return ebbtide.Values
function values.merge(under, over, null_deletes)
  if not (under and under.members and over.members) or under.is_list or over.is_list then
    return over
  end
  local members = tables.merged(under.members)
  for key, member in pairs(over.members) do
    local deleted = null_deletes and members[key] and member.scalar == host.null
    members[key] = not deleted and values.merge(members[key], member, null_deletes) or nil
  end
  return { place = over.place, members = members }
end

---@param file string
---@param text string
---@param root ebbtide.Place that collects the warnings
---@return ebbtide.Values
function values.parse(file, text, root)
  local documents, problem = host.parse_yaml(file, text)
  local tree = values.new({}, root)
  for _, document in ipairs(documents or error({ input = problem })) do
    local place = Place.in_yaml(file, "the values", document.lines)
    place.warnings = root.warnings
    if not tables.is_map(document.data) then
      place:refuse("Helm values are a map, not %s", wording.show(document.data))
    end
    tree = values.merge(tree, values.new(document.data, place))
  end
  return tree
end

---@param text string
---@return any # typed as by `helm --set`
local function typed(text)
  local words = { ["true"] = true, ["false"] = false, null = host.null, ["0"] = 0 }
  if text:find("^{.*}$") and not text:find("^{{") then
    local items = tables.list()
    for item in text:sub(2, -2):gmatch("[^,]+") do
      items[#items + 1] = typed(item)
    end
    return items
  elseif words[text:lower()] ~= nil then
    return words[text:lower()]
  end
  return text:find("^%-?[1-9]%d*$") and math.tointeger(tonumber(text)) or text
end

---@param name string such as `a.b[0].c\.d`
---@return (string|number)[]
local function path_of(name)
  local path = {}
  for part in name:gsub("\\%.", "\0"):gmatch("[^.]+") do
    path[#path + 1] = part:match("^[^[]*"):gsub("\0", ".")
    for index in part:gmatch("%[(%d+)%]") do
      path[#path + 1] = tonumber(index) + 1
    end
  end
  return path
end

---As `helm --set NAME=TEXT` does, or `--set-string`.
---@param tree ebbtide.Values
---@param name string
---@param text string
---@param as_string boolean
---@param place ebbtide.Place
function values.set(tree, name, text, as_string, place)
  local path = path_of(name)
  for depth, key in ipairs(path) do
    local is_list = type(key) == "number"
    if not tree.members or (tree.is_list or false) ~= is_list then
      tree.members, tree.is_list, tree.scalar = {}, is_list, nil
    end
    if is_list and key > #tree.members + 1 then
      local problem = "%s skips an item of a list that is not given here; write the list out in the values"
      place:refuse(problem, wording.show(name))
    end
    if depth == #path then
      tree.members[key] = values.new(as_string and text or typed(text), place)
    end
    tree.members[key] = tree.members[key] or { place = place }
    tree = tree.members[key]
  end
end

-- Of Go's templates, of Flux and envsubst, of Argo CD's environment and its vault plugin, and of SOPS.
local placeholders = { "{{", "%${[%a_]", "^%$%u[%u_]+$", "%$ARGOCD_", "<path:", "^ENC%[" }

---A placeholder would pass for a name, such as that of a namespace to exclude, and match nothing.
---@param tree ebbtide.Values?
function values.check_filled_in(tree)
  local function check(text, place)
    for _, pattern in ipairs(type(text) == "string" and placeholders or {}) do
      if text:find(pattern) then
        local problem = "%s is filled in when the chart is installed; write the value itself in a copy"
        place:refuse(problem, wording.show(text))
      end
    end
  end
  check(tree and tree.scalar, tree and tree.place)
  for key, member in pairs(tree and tree.members or {}) do
    check(key, member.place)
    values.check_filled_in(member)
  end
end

return values
