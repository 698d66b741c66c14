local owners = require("ebbtide.owners")

local machine_kind, installation_kind = "kubevirt.io/v1/VirtualMachineInstance", "kubevirt.io/v1/KubeVirt"

-- With `None` an eviction shuts the machine down, and with `External` another controller may.
local migrates = { LiveMigrate = true, LiveMigrateIfPossible = true }

local function strategy_of(machine, cluster)
  local installation = cluster:list(installation_kind)[1]
  local configuration = installation and installation.spec and installation.spec.configuration or {}
  return (machine.spec or {}).evictionStrategy or configuration.evictionStrategy or installation and "None"
end

local function is_migratable(status)
  for _, condition in ipairs(status.conditions or {}) do
    if condition.type == "LiveMigratable" then
      return condition.status == "True"
    end
  end
end

local function obstacle(pod, machine, cluster)
  local strategy, status = strategy_of(machine, cluster), machine.status or {}
  if not strategy then
    return "it has no evictionStrategy, and the cluster's default could not be read"
  elseif not migrates[strategy] then
    return "its evictionStrategy is " .. strategy
  elseif not is_migratable(status) then
    return "it is not LiveMigratable"
  elseif status.nodeName and status.nodeName ~= pod.spec.nodeName then
    return ("it runs on %s, not in this pod"):format(status.nodeName)
  end
end

---@type ebbtide.Rule
return {
  name = "virtual-machines",
  summary = "Keeps a KubeVirt virtual machine unless an eviction makes it migrate live.",
  needs = { { kind = machine_kind, optional = true }, { kind = installation_kind, optional = true } },
  unscheduled = true,
  protect = function(pod, _, cluster)
    local name = owners.virtual_machine(pod)
    if pod.finished then
      return nil
    elseif not name then
      return pod.labels["kubevirt.io"] == "hotplug-disk" and "it attaches a disk to a virtual machine"
    end
    local machine = cluster:get(machine_kind, name, pod.namespace)
    if not machine then
      return ("the VirtualMachineInstance %s could not be read, and may be unable to migrate"):format(name)
    end
    local why = obstacle(pod, machine, cluster)
    return why and ("the virtual machine %s would not migrate: %s"):format(name, why)
  end,
}
