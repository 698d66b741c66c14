---@meta
-- The compiled policy: what the library hands to the planner. It is plain data and private to one build.

---@class ebbtide.Source
---@field file string
---@field builtin boolean?
---@field texts table<string, string>? by path: the rule's file and those that it requires

---@class ebbtide.Need
---@field kind string such as "apps/v1/Deployment"
---@field optional boolean
---@field dispensable boolean? not even an outage of it is a failure
---@field rule string? in a policy's needs: the first rule that cannot do without it, if the planner can

---A rule with its parameters.
---@class ebbtide.Use
---@field use string the rule's own name
---@field summary string
---@field source ebbtide.Source
---@field unscheduled boolean? it is asked about pods without a node too
---@field params table<string, any> every declared parameter, `host.null` where it has no value
---@field needs ebbtide.Need[]
---@field queries string[]

---@class ebbtide.Match
---@field namespaces string[]? globs
---@field exclude_namespaces string[]? globs
---@field namespace_selector table?
---@field selector table?
---@field node_selector table?

---@class ebbtide.Window
---@field max integer
---@field within number seconds
---@field per ("workload"|"namespace"|"node")?

---@class ebbtide.Limits
---@field total integer?
---@field per_node integer?
---@field per_namespace integer?
---@field windows ebbtide.Window[]?

---@class ebbtide.Entry : ebbtide.Use
---@field name string
---@field kind "protect"|"evict"|"balance"
---@field with_text string? the parameters that the policy sets, as reports show them
---@field match ebbtide.Match
---@field when ebbtide.Use[]?
---@field limits ebbtide.Limits?
---@field observe boolean?
---@field cordons boolean? its rule may cordon nodes
---@field method ("evict"|"surge")?
---@field lifted_by_surge boolean? of a guard: it does not keep a pod that surges
---@field fit ("any"|"other"|"unmatched"|"none")?
---@field destinations table? a selector
---@field predict boolean?
---@field moves boolean? its evictions are meant to end on another node, and are followed there
---@field guards string[]? the names of the guards that judge this entry's proposals, in order
---@field waived_by string? of a guard: the annotation that lifts it, unless its value is "false"

---@class ebbtide.Pacing
---@field max_unavailable integer?
---@field max_unavailable_percent number?
---@field group_by string?
---@field last table? a selector
---@field timeout number seconds

---@class ebbtide.Breaker
---@field max_waiting integer

---@class ebbtide.CompiledPolicy
---@field entries ebbtide.Entry[] the default guards, the profiles' entries, then the file's
---@field limits ebbtide.Limits
---@field pacing ebbtide.Pacing? absent for `pacing: false`
---@field breaker ebbtide.Breaker? absent for `breaker: false`
---@field foreign boolean? it was read in upstream's or OpenShift's format, whose roles grant no ConfigMap
---@field dry_run boolean
---@field steer boolean|"exact"
---@field surges boolean? whether any entry's method is "surge"
---@field scheduler { scoring: string?, percentage_of_nodes_to_score: integer? }
---@field moves boolean whether any entry's replacements are followed, so that back-off applies
---@field needs ebbtide.Need[] of the planner and of all rules
---@field queries string[] of all rules, each once
---@field prometheus table? as the policy has it
---@field grace_period integer? seconds
---@field failure_events boolean?
---@field warnings string[]
