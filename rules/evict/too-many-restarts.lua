local containers = require("ebbtide.containers")

---@type ebbtide.Rule
return {
  name = "too-many-restarts",
  summary = "Evicts pods whose containers keep restarting, the worst first.",
  params = {
    threshold = {
      type = "integer",
      min = 1,
      doc = "How many restarts, of all containers together, are too many.",
    },
    states = {
      type = "list",
      of = { type = "enum", values = { "Running", "CrashLoopBackOff" } },
      not_empty = true,
      optional = true,
      doc = "Its phase, or why a container waits.",
    },
    init_containers = {
      type = "boolean",
      default = false,
      doc = "Whether init containers and sidecars count too.",
    },
  },
  evict = function(pod, params)
    if pod.restarts < params.threshold then
      return nil
    end
    local restarts, states, also = 0, params.states, { init = params.init_containers }
    for _, container in ipairs(containers.statuses(pod, also)) do
      restarts = restarts + (container.restartCount or 0)
    end
    local in_state = not states or ebbtide.contains(states, pod.phase) or containers.reason(pod, states, also)
    if restarts >= params.threshold and in_state then
      return ("restarted %d times, the threshold is %d"):format(restarts, params.threshold), restarts
    end
  end,
}
