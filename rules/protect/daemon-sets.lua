local owners = require("ebbtide.owners")

local kinds = { "DaemonSet" }

---@type ebbtide.Rule
return {
  name = "daemon-sets",
  summary = "Keeps the pods of DaemonSets and their like, which would only come back to the same node.",
  params = {
    like_descheduler = {
      type = "boolean",
      default = false,
      imitates = true,
      doc = "Counts only the pods of a DaemonSet.",
    },
  },
  unscheduled = true,
  protect = function(pod, params)
    local set = owners.of_kind(pod, kinds)
    if set then
      return ("belongs to the DaemonSet %s"):format(set.name)
    end
    if not params.like_descheduler and owners.is_per_node(pod) then
      return "its controller runs one such pod on each node"
    end
  end,
}
