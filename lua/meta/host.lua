---@meta host
-- What the engine gives to the Lua library as `require("host")`. Rules never see it.
--
-- Values cross as plain tables. A list has the metatable `host.list_mark`, which tells an empty list
-- from an empty map, and a null is `host.null`. On the way back, a table is a list if it has that mark
-- or an item at 1. A library function refuses bad input with `error({ input = "MESSAGE" })`.

---@class host
---@field null userdata
---@field list_mark table
local host = {}

---@param path string
---@return string? text, string? problem
function host.read_file(path) end

---For `parse_yaml`, which also reads UTF-16.
---@param path string
---@return string? bytes, string? problem
function host.read_bytes(path) end

---`path` as seen from the folder that holds `file`.
---@param file string
---@param path string
---@return string
function host.beside(file, path) end

---A file of `lua/`, `rules/` or `config/`.
---@param path string
---@return string?
function host.embedded(path) end

---@param prefix string
---@return string[] paths sorted
function host.embedded_paths(prefix) end

---@class host.Document
---@field data any
---@field lines table<string, integer> by path: "" for the document, "/rules/0/use" for a key

---@param name string for messages
---@param text string
---@return host.Document[]? documents, string? problem
function host.parse_yaml(name, text) end

---@param value any
---@return string
function host.to_json(value) end

---Parses the string form, or checks the structured one.
---@param selector string|table
---@return table? structured, string? problem
function host.selector(selector) end

---@param misspelt string
---@param names string[]
---@return string? nearest
function host.suggest(misspelt, names) end

---Runs a rule's file in a sandbox. `source` is `{ file = PATH }`, with `builtin = true` for an embedded
---path, or with `texts = { [PATH] = TEXT }` for text that is in no file.
---
---The declaration is the table that the file returned, with each function replaced by
---`{ ["function"] = LINE }`. The function that is `asked` is replaced by its result for `params`. The
---returned source has in `texts` every file that was read.
---@param source ebbtide.Source
---@param asked ("check"|"needs")?
---@param params table?
---@return { declaration: any, source: ebbtide.Source }? loaded, string? problem
function host.load_rule(source, asked, params) end

---Runs a spec file's text. Its globals are `globals`, which it reads through.
---@param name string
---@param text string
---@param globals table
---@return function? chunk, string? problem
function host.load_chunk(name, text, globals) end

---The bytecode of a text, with its lines. It raises if the text does not compile.
---@param name string
---@param text string
---@return string
function host.dump(name, text) end

---From now on, counts the lines that rules run, while they load and while they plan.
function host.count_lines() end

---@return table<string, integer[]> # by file, how often each line ran
function host.counted_lines() end

---The file and line of the innermost caller that is outside the Lua library.
---@param only string? a file, outside which callers do not count
---@return string? file, integer? line
function host.caller(only) end

---@class host.Field
---@field name string
---@field type string in LuaCATS
---@field doc string

---The tables that drive the views and the helpers, by the name of their class.
---@return table<string, host.Field[]>
function host.api() end

---@class host.PlanRequest
---@field policy ebbtide.CompiledPolicy
---@field objects table[]? Kubernetes objects
---@field budgets table[]? those of `objects` that get the rest of their status from the pods that they select
---@field files string[]? snapshot files, read before `objects`
---@field now integer? by default the time of a saved snapshot, else `default_now`
---@field default_now integer
---@field origins string[]? the nodes that rules get as `plan.origins`
---@field live boolean? as if the objects came from an API server
---@field explain string? "NAMESPACE/POD"
---@field simulation { period: number, interval: number, seed: integer, what_if: string[] }?

---The real planner. The result has the lists of `struct plan`, `now`, `pods` (every "NAMESPACE/POD"),
---`homes` (the node on which each of those takes room, or ""), the names of the `nodes` and `namespaces`,
---and `node_labels` in the order of `nodes`. With `simulation`, it is the result of that.
---@param request host.PlanRequest
---@return table? plan, string? problem
function host.plan(request) end

return host
