-- The format of an `ebbtide/v1` policy. A key without a value is refused wherever a value could have
-- narrowed what is evicted; `if_null` marks the others.
local rule_schema = require("rule.schema")
local tables = require("tables")

local schema = {}

schema.api_version = "ebbtide/v1"

---What else the planner writes in `by` when no guard held the pod.
schema.reserved_names = {
  "pacing",
  "limits",
  "disruption-budget",
  "unseen-namespace",
  "run",
  "fit",
  "landing",
  "back-off",
  "match",
  "background-eviction",
}

---The planner writes these too, but a policy of this format may give them to an entry.
schema.shared_names = { "pause", "breaker", "proposer" }

---@param doc string
---@return ebbtide.Shape
local function names(doc)
  return { type = "list", of = "string", optional = true, if_null = "ignore", doc = doc }
end

---@param doc string
---@return ebbtide.Shape
local function limit(doc)
  return { type = "integer", min = 0, optional = true, doc = doc }
end

---@param doc string
---@return ebbtide.Shape
local function selector(doc)
  return { type = "selector", optional = true, doc = doc }
end

-- The state remembers little more than the largest `max`, and nothing older than the longest `within`.
local window = {
  type = "record",
  expected = 'a map such as "{max: 100, within: 24h}"',
  fields = {
    max = { type = "integer", min = 0, max = 10000, doc = "The most evictions. 0 allows nothing." },
    within = { type = "duration", between = { "1m", "30d" }, doc = "In any span of this length." },
    per = {
      type = "enum",
      values = { "workload", "namespace", "node" },
      optional = true,
      doc = "What has a count of its own. By default, all evictions count together.",
    },
  },
}

local limits = {
  type = "record",
  optional = true,
  if_null = "warn",
  doc = "The most evictions. A limit that is not set does not bind, and 0 allows nothing.",
  fields = {
    total = limit("In one run."),
    per_node = limit("From one node, in one run."),
    per_namespace = limit("From one namespace, in one run."),
    windows = {
      type = "list",
      of = window,
      expected = 'a list such as "[{max: 100, within: 24h}]"',
      optional = true,
      doc = "Over time, across runs and processes. Every window must have room.",
    },
  },
}

local match = {
  type = "record",
  optional = true,
  doc = "Narrows the pods that the entry judges. Every key that is set must hold.",
  fields = {
    namespaces = {
      type = "list",
      of = "namespace",
      not_empty = true,
      optional = true,
      doc = "Only these namespaces.",
    },
    exclude_namespaces = { type = "list", of = "namespace", optional = true, doc = "Not these namespaces." },
    namespace_selector = selector("Only namespaces with these labels."),
    selector = selector("Only pods with these labels."),
    node_selector = selector("Only pods on nodes with these labels."),
    rule_kind = {
      type = "enum",
      values = { "evict", "balance" },
      optional = true,
      doc = "Of a guard: it judges only the proposals of rules of this kind.",
    },
    rules = {
      type = "list",
      of = "string",
      not_empty = true,
      optional = true,
      doc = "Of a guard: the entries whose proposals it judges. By default, all.",
    },
  },
}

local use = { type = "string", doc = "A built-in rule, or the path of a Lua file from this file's folder." }
local with = { type = "map", optional = true, if_null = "ignore", doc = "The rule's parameters." }

---@param doc string
---@return ebbtide.Shape
local function method(doc)
  return {
    type = "enum",
    values = { "evict", "surge" },
    expected = "evict or surge",
    optional = true,
    doc = doc,
  }
end

---@type table<string, ebbtide.Shape>
local settings = {
  with = with,
  match = match,
  limits = limits,
  when = {
    type = "list",
    of = { type = "record", fields = { use = use, with = with } },
    optional = true,
    doc = "Rules that must propose the pod too.",
  },
  disable = names("Guards that do not judge this entry's proposals."),
  mode = {
    type = "enum",
    values = { "evict", "observe" },
    expected = "evict or observe",
    optional = true,
    doc = "With `observe`, proposals are reported, never acted on, and spend nothing.",
  },
  waivable = {
    type = "boolean",
    optional = true,
    doc = "Of a guard: whether a pod's `evict` annotation lifts it. By default, as the rule declares.",
  },
  lifted_by_surge = {
    type = "boolean",
    optional = true,
    doc = "Of a guard: whether it lets a pod go whose replacement is started first.",
  },
  method = method(
    "With `surge`, a replacement is started before its pod is evicted. By default, the policy's."
  ),
  fit = {
    type = "enum",
    values = { "any", "other", "unmatched", "none" },
    optional = true,
    doc = "Where the replacement must be able to land. By default `any`, and `other` for a balance rule.",
  },
  destinations = selector("The only nodes on which a replacement may count."),
  predict = {
    type = "boolean",
    optional = true,
    doc = "With `false`, landings are neither predicted, steered nor followed.",
  },
}

local entry = {
  type = "record",
  expected = 'a map such as "use: pod-lifetime"',
  fields = tables.merged(settings, {
    name = tables.merged(
      rule_schema.name,
      { doc = "What reports call the entry. By default, the rule's name." }
    ),
    use = use,
  }),
}

local count_or_percentage = 'a count, or a percentage from "1%" to "100%"'

local pacing = {
  type = "record",
  fields = {
    max_unavailable = {
      type = "either",
      choices = {
        { type = "integer", min = 1 },
        { type = "string", pattern = "^%d+%.?%d*%%$", expected = count_or_percentage },
      },
      expected = count_or_percentage,
      optional = true,
      doc = "How many pods of a group may be down. By default a StatefulSet's one, or else a tenth.",
    },
    group_by = {
      type = "string",
      pattern = "^%w[%w._/-]*$",
      expected = "the key of a label",
      optional = true,
      doc = "A label whose value joins the workloads of a namespace into one group.",
    },
    last = selector("The pods of a group to leave until the end."),
    timeout = { type = "duration", default = "5m", doc = "How long a run waits for a replacement." },
  },
}

schema.pacing = pacing

schema.breaker = {
  type = "record",
  fields = {
    max_waiting = {
      type = "integer",
      min = 1,
      default = 50,
      doc = "The most workloads that may await replacements at once.",
    },
  },
}

---@param doc string
---@param more table<string, ebbtide.Shape>?
---@return ebbtide.Shape
local function reference(doc, more)
  local name = { type = "string", pattern = "^%w[%w.-]*$", expected = "a name" }
  local fields = tables.merged({ namespace = name, name = name }, more or {})
  return { type = "record", fields = fields, optional = true, doc = doc }
end

---@param url string
---@return boolean
local function has_sound_authority(url)
  local authority = url:match("^https?://([^/]*)")
  local login, address = authority:match("^([^@]*)@(.*)$")
  address = address or authority
  local port = address:match("^%[[%w:.%%]+%](.*)$") or address:match("^[%w._\128-\255-]+(.*)$")
  return port ~= nil
    and (port == "" or port:find("^:%d*$") ~= nil and (tonumber(port:sub(2)) or 0) <= 65535)
    and not (login or ""):find("%%[01]%x")
end

schema.url = {
  type = "string",
  pattern = "^https?://[^%s/@?#]+[^%s?#]*$",
  accepts = has_sound_authority,
  expected = "an address of the form http[s]://[USER:PASSWORD@]HOST[:PORT][/PATH], "
    .. "with any @, /, ? or # in the password percent-encoded",
  secret = true,
  optional = true,
  doc = "Its address.",
}

local prometheus = {
  type = "record",
  optional = true,
  if_null = "ignore",
  one_of = { "url", "route" },
  doc = "Where rules' queries go.",
  fields = {
    url = schema.url,
    route = reference("The OpenShift Route that leads to it."),
    token_secret = reference(
      "The Secret with a bearer token.",
      { key = { type = "string", default = "token" } }
    ),
    token_file = { type = "string", optional = true, doc = "A file with a bearer token." },
    service_account = {
      type = "boolean",
      optional = true,
      doc = "Whether, without another token, a pod sends its own over https.",
    },
    ca_file = { type = "string", optional = true, doc = "A file with the authority of its certificate." },
  },
}

local how_to_steer = "true, false or exact"

---@type ebbtide.Shape
schema.steer = {
  type = "either",
  choices = { { type = "boolean" }, { type = "string", pattern = "^exact$", expected = how_to_steer } },
  expected = how_to_steer,
}

---@type ebbtide.Shape
schema.policy = {
  type = "record",
  fields = {
    apiVersion = {
      type = "enum",
      values = { schema.api_version },
      expected = schema.api_version,
      doc = "The format.",
    },
    kind = { type = "enum", values = { "Policy" }, expected = "Policy", doc = "What the file holds." },
    profiles = names("Shipped profiles to start from."),
    override = {
      type = "map",
      of = { type = "record", fields = settings },
      optional = true,
      if_null = "ignore",
      doc = "Edits entries of a profile or the default guards: `with` by parameter, other keys as a whole.",
    },
    rules = {
      type = "list",
      of = entry,
      optional = true,
      if_null = "ignore",
      doc = "Entries to add, in order.",
    },
    disable = names("Entries or default guards to switch off."),
    limits = limits,
    pacing = {
      type = "either",
      choices = { { type = "boolean" }, pacing },
      expected = "a map, or false",
      optional = true,
      if_null = "ignore",
      doc = "How fast the pods of one group go. With `false`, all go in one wave.",
    },
    breaker = {
      type = "either",
      choices = { { type = "boolean" }, schema.breaker },
      expected = 'a map such as "{max_waiting: 50}", or false',
      optional = true,
      if_null = "ignore",
      doc = "Starts slowly, and stops evicting when replacements fail. With `false`, it does neither.",
    },
    method = method("With `surge`, a replacement is started before its pod is evicted. By default, `evict`."),
    steer = tables.merged(schema.steer, {
      optional = true,
      if_null = "ignore",
      doc = "Makes a replacement land where it helps: `true` by brief taints, `exact` through the webhook.",
    }),
    scheduler = {
      type = "record",
      optional = true,
      if_null = "ignore",
      doc = "How the cluster's scheduler is configured, where that is not the default.",
      fields = {
        scoring = {
          type = "enum",
          values = { "LeastAllocated", "MostAllocated" },
          optional = true,
          doc = "The scoring strategy of NodeResourcesFit.",
        },
        percentage_of_nodes_to_score = {
          type = "integer",
          min = 0,
          max = 100,
          optional = true,
          doc = "Its percentageOfNodesToScore.",
        },
      },
    },
    prometheus = prometheus,
    grace_period = {
      type = "duration",
      optional = true,
      doc = "How long an evicted pod has to stop, in place of its own grace period.",
    },
    failure_events = {
      type = "boolean",
      optional = true,
      doc = "Whether an eviction that is refused, fails or meets a limit leaves a Warning Event.",
    },
    dry_run = { type = "boolean", default = false, doc = "Makes every run a dry run." },
  },
}

return schema
