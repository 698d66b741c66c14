local controllers = require("ebbtide.internal.controllers")

---@type ebbtide.Rule
return {
  name = "daemon-sets",
  summary = "Keeps the pods of DaemonSets and their like, which would only come back to the same node.",
  params = {
    like_descheduler = { type = "boolean", default = false, doc = "Counts only the pods of a DaemonSet." },
  },
  unscheduled = true,
  protect = function(pod, params)
    for _, owner in ipairs(pod.metadata.ownerReferences or {}) do
      if owner.kind == "DaemonSet" then
        return ("belongs to the DaemonSet %s"):format(owner.name)
      end
    end
    if not params.like_descheduler and controllers.is_per_node(pod) then
      return "its controller runs one such pod on each node"
    end
  end,
}
