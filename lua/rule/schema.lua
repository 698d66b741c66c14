-- What a rule's file may declare.
local tables = require("tables")

local schema = {}

schema.kinds = { "protect", "evict", "balance" }

---@type ebbtide.Shape
schema.name = {
  type = "string",
  optional = true,
  pattern = "^%w[%w._/-]*$",
  expected = 'made of ASCII letters, digits and ".", "_", "/" or "-"',
}

local kind = {
  type = "string",
  pattern = "^[%l%d./-]*v%d[%l%d]*/%u%w*$",
  expected = 'a kind such as "apps/v1/Deployment" or "v1/ConfigMap"',
}

---@type ebbtide.Shape
schema.needs = {
  type = "list",
  of = {
    type = "either",
    expected = kind.expected,
    choices = {
      kind,
      {
        type = "record",
        one_of = { "kind", "query" },
        fields = {
          kind = tables.merged(kind, { optional = true }),
          optional = { type = "boolean", default = false },
          query = { type = "string", pattern = "%S", expected = "a query in PromQL", optional = true },
        },
      },
    },
  },
}

local bound = { type = "number", optional = true }

---The keys that a parameter takes beside `schema.parameter`, by its type.
---@type table<string, table<string, ebbtide.Shape>>
schema.parameter_types = {
  string = {},
  boolean = {},
  integer = { min = bound, max = bound },
  number = { min = bound, max = bound },
  duration = {},
  quantity = {},
  selector = {},
  glob = {},
  namespace = {},
  version = {},
  weekday = {},
  kind = {},
  time_of_day = {},
  time_zone = {},
  enum = { values = { type = "list", of = "string", not_empty = true } },
  list = {
    of = { type = "any", expected = 'the type of its items, such as "string"' },
    not_empty = { type = "boolean", optional = true },
  },
  map = { of = { type = "any", expected = 'the type of its values, such as "string"' } },
  record = { fields = { type = "map" } },
}

---@type table<string, ebbtide.Shape>
schema.parameter = {
  type = { type = "string", doc = "What kind of value it takes." },
  default = {
    type = "any",
    optional = true,
    doc = "Its value where a policy gives none, as a policy writes it.",
  },
  optional = { type = "boolean", optional = true, doc = "Whether it may stay nil, if it has no default." },
  doc = { type = "string", optional = true, doc = "What it means, in a sentence." },
  imitates = {
    type = "boolean",
    optional = true,
    doc = "Whether it only imitates the descheduler, and so is never listed or suggested.",
  },
}

---@type ebbtide.Shape
schema.rule = {
  type = "record",
  one_of = schema.kinds,
  fields = {
    name = schema.name,
    summary = { type = "string", optional = true, doc = "What the rule does, in a sentence." },
    params = {
      type = "map",
      lua_type = "table<string, ebbtide.Parameter>",
      default = {},
      doc = "The parameters, by name.",
    },
    one_of = {
      type = "list",
      of = "string",
      not_empty = true,
      optional = true,
      doc = "Optional parameters of which a policy must set exactly one.",
    },
    needs = {
      type = "either",
      choices = { { type = "function", lua_type = "fun(params: table): table" }, schema.needs },
      expected = "a list of kinds, or a function that returns one",
      default = {},
      doc = "The kinds that it reads with `cluster:get` and `cluster:list`, and its queries.",
    },
    check = {
      type = "function",
      lua_type = "fun(params: table): string?",
      optional = true,
      doc = "Says what is wrong with the parameters as a whole, when the policy is read.",
    },
    waivable = {
      type = "boolean",
      optional = true,
      doc = "Of a guard: whether the `evict` annotation lifts it.",
    },
    unscheduled = {
      type = "boolean",
      optional = true,
      doc = "Whether `evict` or `protect` is also asked about pods without a node.",
    },
    uncordon = {
      type = "function",
      lua_type = "fun(cluster: ebbtide.Cluster, params: table, plan: ebbtide.Plan, prepared: any)",
      optional = true,
      doc = "Of a balance rule that cordons: gives back the nodes that are needed again.",
    },
    prepare = {
      type = "function",
      optional = true,
      doc = "Runs once per plan; its result is the fourth argument.",
    },
    protect = {
      type = "function",
      lua_type = "fun(pod: ebbtide.Pod, params: table, cluster: ebbtide.Cluster, prepared: any): any",
      optional = true,
      doc = "Says why a pod must stay.",
    },
    evict = {
      type = "function",
      lua_type = "fun(pod: ebbtide.Pod, params: table, cluster: ebbtide.Cluster, prepared: any)"
        .. ": (reason: string|boolean|nil, rank: number?, to: ebbtide.Node[]?)",
      optional = true,
      doc = "Says why a pod should go.",
    },
    balance = {
      type = "function",
      lua_type = "fun(cluster: ebbtide.Cluster, params: table, plan: ebbtide.Plan, prepared: any): string?",
      optional = true,
      doc = "Looks at many pods at once, and moves some. It may return why it found nothing to do.",
    },
  },
}

return schema
