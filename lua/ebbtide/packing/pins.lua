-- The pods that keep a node from being emptied, and what would release each.
local pins = {}

local most_for_a_node = 10

local releases = {
  ["lone-replica"] = "give it a second replica, or let it surge if it is a Deployment's (method: surge)",
  ["local-storage"] = "annotate it descheduler.alpha.kubernetes.io/evict, if its local data may be lost",
  ["ownerless"] = "delete it, or have a controller run it",
  ["opt-out"] = "remove that annotation",
  ["unready"] = "mend it, so that it is Ready",
  ["run-once"] = "wait for it to finish",
  ["rollout-in-progress"] = "wait for the rollout to end",
  ["system-namespaces"] = "run it on a node that stays, or give the guard lifted_by_surge",
  ["system-critical"] = "run it on a node that stays, or give the guard lifted_by_surge",
  ["kube-system"] = "make it a Deployment that can surge, or run it on a node that stays",
  ["openshift-namespaces"] = "run it on a node that stays",
  ["critical-elsewhere"] = "run it on a node that stays",
  ["match"] = "widen the entry's match",
  ["disruption-budget"] = "let its PodDisruptionBudget allow a disruption",
  ["pacing"] = "wait for its workload to be whole",
  ["limits"] = "raise the limit, or wait for a later run",
  ["back-off"] = "wait for the back-off to end",
  ["breaker"] = "see ebbtide status",
  ["fit"] = "make room for it on another node, or loosen what it asks of one",
  ["landing"] = "make room for it on a node where it helps, or steer it there",
}

---@param pin ebbtide.Pin
---@return ebbtide.Pin # the same, with its release
function pins.explain(pin)
  pin.release = releases[pin.by] or ("see ebbtide explain %s/%s"):format(pin.pod.namespace, pin.pod.name)
  return pin
end

---@param plan ebbtide.Plan
---@param pods ebbtide.Pod[]
---@return ebbtide.Pin[] # the first few that may not move
function pins.among(plan, pods)
  local found = {}
  for _, pod in ipairs(pods) do
    local can, reason, by = plan:can_move(pod)
    if not can then
      table.insert(found, pins.explain({ pod = pod, by = by, reason = reason }))
    end
    if #found == most_for_a_node then
      break
    end
  end
  return found
end

return pins
