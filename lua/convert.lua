-- Prints any policy that ebbtide reads in its own format.
local document = require("policy.document")
local policy = require("policy")
local tables = require("tables")
local yaml = require("yaml")

local convert = {}

-- As a person would write them. Other keys follow in the order of the alphabet.
local key_order = {
  "apiVersion",
  "kind",
  "dry_run",
  "namespace",
  "name",
  "use",
  "thresholds",
  "target_thresholds",
  "with",
  "when",
  "match",
  "profiles",
  "rules",
  "override",
  "disable",
  "total",
  "per_node",
  "per_namespace",
  "max",
  "within",
  "limits",
  "fit",
  "destinations",
  "predict",
  "pacing",
  "breaker",
}

local preface = [[
# Converted from %s, and plans as that does.
#
# To gain ebbtide's own cautions, remove what switches them off: the names under `disable`, `pacing: false`,
# and each `fit`, `predict` and `waivable`. `ebbtide diff` shows what that changes.
#
# In this format it evicts only if it may keep the ConfigMap ebbtide-state. `ebbtide rbac` prints that Role.
]]

---@param file string
---@return { text: string, warnings: string[] }
function convert.file(file)
  local own = document.read(file)
  policy.compile(own, {})
  for path in pairs(own.texts or {}) do
    own.place:warn("save the ConfigMap's %s beside the converted policy", path:match("[^/]*$"))
  end
  local heading = own.translated_from and preface:format(own.translated_from) or ""
  return {
    text = own.text or heading .. yaml.write(own.source, key_order),
    warnings = tables.list(own.place.warnings),
  }
end

return convert
