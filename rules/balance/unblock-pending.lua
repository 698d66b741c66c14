local room = require("ebbtide.room")

---Replicas wait for the same thing, so one search speaks for all. A StatefulSet's differ in their volumes.
---@param pod ebbtide.Pod
---@return string
local function likeness(pod)
  if pod.owner and pod.owner.kind ~= "StatefulSet" then
    return pod.owner.uid
  end
  return pod.namespace .. "/" .. pod.name
end

---@type ebbtide.Rule
return {
  name = "unblock-pending",
  summary = "Moves the fewest pods so that a Pending pod can be scheduled, and they can too.",
  params = {
    max_moves = { type = "integer", default = 3, min = 1, max = 5, doc = "The most moves for one pod." },
  },
  balance = function(_, params, plan)
    local make_room, hopeless = room.maker(plan, params.max_moves), {}
    for _, pod in ipairs(plan.pending) do
      -- A nominated pod is having room made for it by the scheduler.
      if not (hopeless[likeness(pod)] or pod.status.nominatedNodeName or plan:reserve(pod)) then
        local made, why = make_room(pod)
        if not made then
          hopeless[likeness(pod)] = true
          print(("%s/%s stays Pending: %s"):format(pod.namespace, pod.name, why))
        end
      end
    end
  end,
}
