-- The kinds of object that must be read before planning.
local Place = require("place")
local schema = require("rule.schema")
local shape = require("shape")
local tables = require("tables")

local needs = {}

local planner_kinds = { "v1/Pod", "v1/Node", "v1/Namespace", "policy/v1/PodDisruptionBudget" }

local workload_kinds = {
  "apps/v1/ReplicaSet",
  "apps/v1/Deployment",
  "apps/v1/StatefulSet",
  "batch/v1/Job",
  "v1/ReplicationController",
}

-- The scheduler's model can do without these: a pod whose volumes it cannot see is one that it cannot judge.
local model_kinds = {
  "v1/PersistentVolumeClaim",
  "v1/PersistentVolume",
  "storage.k8s.io/v1/StorageClass",
  "storage.k8s.io/v1/CSINode",
  "storage.k8s.io/v1/CSIDriver",
  "storage.k8s.io/v1/CSIStorageCapacity",
  "storage.k8s.io/v1/VolumeAttachment",
  "resource.k8s.io/v1/DeviceClass",
}

---Services decide the default spread, so a prediction needs them.
---@param entry { fit: string?, predict: boolean?, kind: string?, use: string? }
---@return ebbtide.Need[]
function needs.of_placement(entry)
  local listed = {}
  for index, kind in ipairs((entry.fit or "none") ~= "none" and model_kinds or {}) do
    listed[index] = { kind = kind, optional = true }
  end
  if entry.predict and entry.fit ~= "none" then
    listed[#listed + 1] = { kind = "v1/Service", optional = entry.kind ~= "balance", rule = entry.use }
  end
  return listed
end

---Each kind once, whatever its version. A kind is optional only if all say so.
---@param listed ebbtide.Need[]
---@return ebbtide.Need[]
local function merge(listed)
  local gathered, by_identity = tables.list(), {}
  for _, need in ipairs(listed) do
    local identity = need.kind:gsub("[^/]+/([^/]+)$", "%1")
    if not by_identity[identity] then
      by_identity[identity] = { kind = need.kind, optional = true, dispensable = need.dispensable }
      table.insert(gathered, by_identity[identity])
    end
    local merged = by_identity[identity]
    if merged.optional and not need.optional then
      merged.optional, merged.rule, merged.dispensable = false, need.rule, nil
    end
  end
  return gathered
end

---The planner's kinds, and then the others.
---@param with_workloads boolean
---@param of_rules ebbtide.Need[]
---@return ebbtide.Need[]
function needs.gather(with_workloads, of_rules)
  local listed = {}
  for _, kinds in ipairs({ planner_kinds, with_workloads and workload_kinds or {} }) do
    for _, kind in ipairs(kinds) do
      table.insert(listed, { kind = kind, optional = false })
    end
  end
  tables.append(listed, of_rules)
  return merge(listed)
end

---For a command that serves several policies.
---@param lists ebbtide.Need[][]
---@return ebbtide.Need[]
function needs.join(lists)
  local all = {}
  for _, list in ipairs(lists) do
    tables.append(all, list)
  end
  return merge(all)
end

---@param entries ebbtide.Entry[]
---@return ebbtide.Use[]
local function uses_of(entries)
  local uses = {}
  for _, entry in ipairs(entries) do
    uses[#uses + 1] = entry
    tables.append(uses, entry.when or {})
  end
  return uses
end

---@param entries ebbtide.Entry[]
---@return string[]
function needs.queries(entries)
  local queries = {}
  for _, use in ipairs(uses_of(entries)) do
    for _, query in ipairs(use.queries) do
      queries[query] = true
    end
  end
  return tables.keys(queries)
end

---A rule from a file may read `pod.workload`, so it gets the workloads as pacing does. The breaker judges
---a replacement by its controller where it can, but upstream's roles grant no workloads.
---@param entries ebbtide.Entry[]
---@param paced boolean
---@param with_breaker boolean
---@return ebbtide.Need[]
function needs.of_policy(entries, paced, with_breaker)
  local of_rules, with_workloads, evicts = {}, paced, false
  for _, entry in ipairs(entries) do
    tables.append(of_rules, needs.of_placement(entry))
    with_workloads = with_workloads or entry.moves == true or entry.method == "surge"
    if entry.method == "surge" then
      -- Both pods stand at once, so volumes and quotas matter whatever the entry's fit.
      tables.append(of_rules, needs.of_placement({ fit = "any" }))
      table.insert(of_rules, { kind = "v1/ResourceQuota", optional = true })
    end
    evicts = evicts or entry.kind ~= "protect"
  end
  for _, use in ipairs(uses_of(entries)) do
    with_workloads = with_workloads or not use.source.builtin
    for _, need in ipairs(use.needs) do
      of_rules[#of_rules + 1] = tables.merged(need, { rule = use.use })
    end
  end
  for _, kind in ipairs(with_breaker and evicts and workload_kinds or {}) do
    table.insert(of_rules, { kind = kind, optional = true })
  end
  return needs.gather(with_workloads, of_rules)
end

---A kind is optional unless the text names it or its field, so a list of pods alone raises no warning.
---@param request { text: string, kinds: string[] } as `eval` and `--needs` give them
---@return ebbtide.Need[]
function needs.of_expression(request)
  local listed = tables.list()
  local function add(kinds, field)
    for _, kind in ipairs(kinds) do
      local named = not field or request.text:find(field) or request.text:find(kind:match("/%a+$"))
      listed[#listed + 1] = { kind = kind, optional = not named }
    end
  end
  for _, kind in ipairs(request.kinds) do
    add({ shape.check(kind, schema.needs.of, Place.new("--needs", "the value")) })
  end
  add({ "v1/Pod" })
  add({ "v1/Node" }, "node")
  add({ "v1/Namespace" }, "namespaces")
  add(workload_kinds, "workload")
  return merge(listed)
end

return needs
