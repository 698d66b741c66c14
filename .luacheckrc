-- What the sandbox offers, so that a use of io or os is caught here.
stds.sandbox = {
  read_globals = {
    "assert", "error", "getmetatable", "ipairs", "next", "pairs", "pcall", "print", "rawequal", "rawget",
    "rawlen", "rawset", "require", "select", "setmetatable", "tonumber", "tostring", "type",
    "math", "string", "table", "utf8", "ebbtide",
  },
}
std = "sandbox"
max_line_length = 110
self = false

local spec = {
  read_globals = {
    "describe", "it", "before_each", "pending", "plan",
    "simulate",
    "pod", "node", "namespace", "workload", "volume", "budget", "samples", "object",
  },
}
files["**/*_spec.lua"] = spec
files["lua/meta"] = { unused = false, allow_defined_top = true, globals = { "ebbtide" }, ignore = { "131", "241" } }
-- StyLua wraps code, but cannot wrap the rules that specs hold in strings.
files["spec"] = { max_line_length = false, read_globals = spec.read_globals }
