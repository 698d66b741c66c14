local machine_kind = "kubevirt.io/v1/VirtualMachineInstance"
local migration_kind = "kubevirt.io/v1/VirtualMachineInstanceMigration"

local function state_of(object)
  return object and object.status and object.status.migrationState or {}
end

---@type ebbtide.Rule
return {
  name = "kubevirt-migration",
  summary = "Keeps a KubeVirt virtual machine while it migrates, and for a while after.",
  params = {
    cooldown = {
      type = "duration",
      default = "15m",
      doc = "The shortest rest; a longer migration earns its own length.",
    },
    max_cooldown = { type = "duration", default = "6h", doc = "The longest rest." },
    window = {
      type = "duration",
      default = "48h",
      doc = "Each further migration within this time doubles the rest.",
    },
  },
  needs = { { kind = machine_kind, optional = true }, { kind = migration_kind, optional = true } },
  prepare = function(cluster, params)
    local recent = {}
    for _, migration in ipairs(cluster:list(migration_kind)) do
      local ended, machine = state_of(migration).endTimestamp, migration.spec and migration.spec.vmiName
      -- A tenant's unreadable time counts as recent, since to raise here would keep every pod.
      local readable, time = pcall(ebbtide.time, ended)
      if ended and machine and (not readable or cluster.now - time <= params.window) then
        local key = migration.namespace .. "/" .. machine
        recent[key] = (recent[key] or 0) + 1
      end
    end
    return recent
  end,
  unscheduled = true,
  protect = function(pod, params, cluster, recent)
    local name = pod.annotations["kubevirt.io/domain"]
    if name and not cluster:has(machine_kind) then
      return "its virtual machine may be migrating; VirtualMachineInstances could not be read"
    end
    local state = state_of(name and cluster:get(machine_kind, name, pod.namespace))
    if not state.endTimestamp then
      return state.startTimestamp and ("the virtual machine %s is migrating"):format(name)
    end
    local ended, count = ebbtide.time(state.endTimestamp), recent[pod.namespace .. "/" .. name] or 1
    local length = ended - ebbtide.time(state.startTimestamp or state.endTimestamp)
    local rest = math.min(math.max(params.cooldown, length) * 2 ^ (count - 1), params.max_cooldown)
    if cluster.now < ended + rest then
      local form = "the virtual machine %s migrated %s ago, and rests for %s"
      return form:format(
        name,
        ebbtide.format_duration(math.max(cluster.now - ended, 0)),
        ebbtide.format_duration(rest)
      )
    end
  end,
}
