-- The `state` of a spec's plan: what ebbtide remembers from earlier runs, as the planner reads it.
local tables = require("tables")
local wording = require("wording")

local state = {}

local a_workload = 'a workload such as "Deployment/web"'

---@type ebbtide.Shape
state.shape = {
  type = "record",
  optional = true,
  fields = {
    origins = { type = "list", of = "string", optional = true },
    back_offs = {
      type = "list",
      optional = true,
      of = {
        type = "record",
        fields = {
          workload = { type = "string", pattern = "^%u%w*/[^/]+$", expected = a_workload },
          namespace = { type = "string", default = "default" },
          remaining = { type = "duration", default = "10m" },
          node = { type = "string", optional = true },
        },
      },
    },
  },
}

---@param given table checked against `state.shape`
---@param now integer
---@return table[] objects
function state.objects(given, now)
  local objects = {}
  for _, back_off in ipairs(given.back_offs or {}) do
    local kind, name = back_off.workload:match("^(.+)/(.+)$")
    table.insert(objects, {
      apiVersion = "ebbtide/v1",
      kind = "BackOff",
      metadata = { namespace = back_off.namespace, name = kind .. "." .. name },
      workload = { kind = kind, name = name },
      node = back_off.node,
      misses = 1,
      ["until"] = ebbtide.format_time(now + math.ceil(back_off.remaining)),
    })
  end
  return objects
end

---A back-off of a misspelt workload would hold nothing, and a case could pass for the wrong reason.
---@param given table checked against `state.shape`
---@param objects table[] the whole cluster
---@param place ebbtide.Place
function state.check_workloads(given, objects, place)
  local known = {}
  for _, object in ipairs(objects) do
    for _, owner in ipairs(object.metadata.ownerReferences or {}) do
      known[("%s/%s"):format(owner.kind, owner.name)] = true
    end
  end
  for _, back_off in ipairs(given.back_offs or {}) do
    if not known[back_off.workload] then
      local mend = next(known) and wording.mend(back_off.workload, tables.keys(known))
        or "no pod has an owner"
      place:refuse("the cluster has no workload %s; %s", wording.show(back_off.workload), mend)
    end
  end
end

return state
