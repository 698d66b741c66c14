local owners = require("ebbtide.owners")

local prefer_no_eviction = "descheduler.alpha.kubernetes.io/prefer-no-eviction"
local machine_kind = "kubevirt.io/v1/VirtualMachineInstance"

local function always()
  return true
end

local function is_false(value)
  return value:lower() == "false"
end

local function unless(allowing)
  return function(value)
    return value ~= allowing
  end
end

---A duration counts from the pod's start. Any other text but "false" asks to stay for good.
local function for_a_while(value, pod, now)
  local is_duration, length = pcall(ebbtide.duration, value)
  if is_duration and length > 0 and pod.status.startTime then
    return now - ebbtide.time(pod.status.startTime) < length
  end
  return value ~= "false"
end

---@type { tool: string, key: string, keeps: fun(value: string, pod: ebbtide.Pod, now: integer): boolean }[]
local annotations = {
  { tool = "descheduler", key = prefer_no_eviction, keeps = always },
  { tool = "descheduler", key = "descheduler.alpha.kubernetes.io/evict", keeps = is_false },
  { tool = "karpenter", key = "karpenter.sh/do-not-disrupt", keeps = for_a_while },
  { tool = "karpenter", key = "karpenter.sh/do-not-evict", keeps = unless("false") },
  {
    tool = "cluster-autoscaler",
    key = "cluster-autoscaler.kubernetes.io/safe-to-evict",
    keeps = unless("true"),
  },
}
local tools = { "descheduler", "karpenter", "cluster-autoscaler" }

---@return string? # the annotation with which the object asks that the pod stay
local function request_of(object, pod, params, now)
  local given = object.annotations
  for _, annotation in ipairs(annotations) do
    local value = given[annotation.key]
    if value and ebbtide.contains(params.tools, annotation.tool) and annotation.keeps(value, pod, now) then
      return annotation.key
    end
  end
end

local function is_annotated(object)
  local given = object.annotations
  for _, annotation in ipairs(annotations) do
    if given[annotation.key] then
      return true
    end
  end
end

---Those of the pod's controllers, machine and namespace that have any of the annotations.
local function annotated_above(pod, machine, cluster)
  local above, annotated = owners.chain(pod, cluster), {}
  if machine then
    above[#above + 1] = cluster:get(machine_kind, machine, pod.namespace)
  end
  -- The top controller may be a custom resource that another rule has had read.
  above[#above + 1] = pod.workload
  above[#above + 1] = cluster.namespaces[pod.namespace]
  for _, object in ipairs(above) do
    if is_annotated(object) then
      table.insert(annotated, object)
    end
  end
  return annotated
end

---Pods with one owner have the same above them, and that seldom has anything to say.
local function request_from_above(pod, params, cluster, silent)
  local machine = owners.virtual_machine(pod)
  local owner, namespace = not machine and pod.owner, pod.namespace
  if owner and silent[owner] == namespace then
    return nil
  end
  local annotated = annotated_above(pod, machine, cluster)
  if owner and #annotated == 0 then
    silent[owner] = namespace
  end
  for _, object in ipairs(annotated) do
    local key = request_of(object, pod, params, cluster.now)
    if key then
      return ("%s %s asks that it stay, with the annotation %s"):format(object.kind, object.name, key)
    end
  end
end

---@type ebbtide.Rule
return {
  name = "opt-out",
  summary = "Keeps pods that ask not to be evicted, or whose controller or namespace does.",
  params = {
    tools = {
      type = "list",
      of = { type = "enum", values = tools },
      not_empty = true,
      default = tools,
      doc = "Whose annotations count.",
    },
    like_descheduler = {
      type = "boolean",
      default = false,
      imitates = true,
      doc = "Counts only the pod's own prefer-no-eviction, whatever the tools.",
    },
  },
  needs = function(params)
    if params.like_descheduler then
      return {}
    end
    return { { kind = machine_kind, optional = true }, table.unpack(owners.needs) }
  end,
  prepare = function()
    return {}
  end,
  unscheduled = true,
  protect = function(pod, params, cluster, silent)
    local own = "asks to stay with the annotation "
    if params.like_descheduler then
      return pod.annotations[prefer_no_eviction] and own .. prefer_no_eviction
    end
    local key = request_of(pod, pod, params, cluster.now)
    if key then
      return own .. key
    end
    return request_from_above(pod, params, cluster, silent)
  end,
}
