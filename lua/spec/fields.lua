-- The fields that each builder takes.
local tables = require("tables")

local fields = {}

local text = { type = "string", optional = true }
local texts = { type = "list", of = "string", optional = true }
local text_map = { type = "map", of = "string", optional = true }
local flag = { type = "boolean", optional = true }
local count = { type = "integer", min = 0, optional = true }
local amount = { type = "quantity", optional = true }
local amounts = { type = "map", of = "quantity", optional = true }
local part = { type = "map", optional = true }
local none = { type = "false" }

---@param ... string
---@return ebbtide.Shape
local function one_of(...)
  return { type = "enum", values = { ... }, optional = true }
end

---@param expected string
---@param ... ebbtide.Shape
---@return ebbtide.Shape
local function either(expected, ...)
  return { type = "either", choices = { ... }, expected = expected, optional = true }
end

local common = {
  name = { type = "string", pattern = "^[^/%s]+$", expected = 'a name without "/" or spaces' },
  uid = text,
  labels = text_map,
  annotations = text_map,
  age = { type = "duration", optional = true },
  metadata = part,
  spec = part,
  status = part,
}

---@param own table<string, ebbtide.Shape>
---@return ebbtide.Shape
local function record(own)
  return { type = "record", noun = "field", fields = tables.merged(common, own) }
end

local an_owner = 'a controller such as "StatefulSet/db", or false'
local owner = either(an_owner, none, { type = "string", pattern = "^%u%w*/[^/]+$", expected = an_owner }, {
  type = "record",
  noun = "field",
  fields = { kind = { type = "string" }, name = { type = "string" }, uid = text, apiVersion = text },
})

fields.pod = record({
  namespace = text,
  node = either("a node's name, or false", none, text),
  owner = owner,
  phase = one_of("Pending", "Running", "Succeeded", "Failed", "Unknown"),
  qos = one_of("BestEffort", "Burstable", "Guaranteed"),
  ready = flag,
  terminating = flag,
  image = text,
  restarts = count,
  priority = { type = "integer", optional = true },
  cpu = amount,
  memory = amount,
  requests = amounts,
  claims = texts,
})

local effect = { type = "enum", values = { "NoSchedule", "PreferNoSchedule", "NoExecute" } }
local taint = { type = "record", fields = { key = { type = "string" }, value = text, effect = effect } }

fields.node = record({
  zone = text,
  ready = flag,
  cordoned = flag,
  cordoned_by = text,
  taints = { type = "list", of = taint, optional = true },
  cpu = amount,
  memory = amount,
  allocatable = amounts,
})

fields.namespace = record({})

fields.workload = record({
  namespace = text,
  kind = one_of("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "DaemonSet", "Job"),
  owner = owner,
  replicas = count,
  nodes = texts,
  template = part,
  pods = { type = "list", of = "map", optional = true },
})

fields.volume = record({ namespace = text, zone = text, node = text })

local a_share = 'a count, or a percentage such as "50%"'
local share = either(a_share, count, { type = "string", pattern = "^%d+%%$", expected = a_share })

fields.budget = record({
  namespace = text,
  selector = { type = "selector" },
  min_available = share,
  max_unavailable = share,
})
fields.budget.one_of = { "min_available", "max_unavailable" }

fields.samples = {
  type = "record",
  noun = "field",
  one_of = { "nodes", "series", "error" },
  fields = {
    query = { type = "string" },
    nodes = { type = "map", of = "number", optional = true },
    series = {
      type = "list",
      of = {
        type = "record",
        fields = { labels = { type = "map", of = "string" }, value = { type = "number" } },
      },
      optional = true,
    },
    error = text,
  },
}

fields.object = record({
  apiVersion = { type = "string" },
  kind = { type = "string" },
  namespace = text,
  owner = owner,
})

return fields
