-- `plan:vacate`, which the engine loads when a rule first calls it.
local lists = require("ebbtide.lists")
local nodes = require("ebbtide.nodes")

local keys = { "reason", "to", "pods", "move" }

---@param value any
---@return boolean
local function is_list(value)
  return type(value) == "userdata" or type(value) == "table" and (value[1] ~= nil or next(value) == nil)
end

---@param how any
---@return string?
local function problem_with(how)
  if type(how) ~= "table" then
    return "write plan:vacate(node, { to = nodes, reason = text }), with a table"
  end
  for key in pairs(how) do
    if not ebbtide.contains(keys, key) then
      return ('vacate takes reason, to, pods and move, not "%s"'):format(tostring(key))
    end
  end
  if how.move ~= nil and type(how.move) ~= "function" then
    return "vacate's move must be a function"
  elseif how.move and (how.to or how.reason) then
    return "vacate's move replaces to and reason; give those to plan:move"
  elseif how.pods ~= nil and not is_list(how.pods) then
    return "vacate's pods must be a list of pods"
  end
end

---Any that cannot move come first, so that no search is wasted. The largest follow, being hardest to place.
---@param plan ebbtide.Plan
---@param node ebbtide.Node
---@param pods ebbtide.Pod[]
---@return ebbtide.Pod[]
local function in_order(plan, node, pods)
  return lists.sorted(pods, function(pod)
    return plan:can_move(pod) and -nodes.share(pod, node) or -math.huge
  end)
end

---@param plan ebbtide.Plan
---@param node ebbtide.Node
---@param how table?
---@return boolean, string?
return function(plan, node, how)
  how = how or {}
  local problem = problem_with(how)
  if problem then
    -- Past this function and the engine's, to the rule's own line.
    error(problem, 3)
  end
  local pods = in_order(plan, node, how.pods or lists.filter(plan:pods_on(node), nodes.is_tenant))
  local move = how.move
    or function(pod)
      return plan:move(pod, { to = how.to, reason = how.reason or ("%s can be emptied"):format(node.name) })
    end
  local stuck, refusal
  local function move_all()
    for _, pod in ipairs(pods) do
      if plan:node_of(pod) == node then
        -- A refusal of the move gives a better reason, and a move that is kept ends the hold.
        plan:hold(pod, "the rule found no place for it")
        local _, why = move(pod)
        if plan:node_of(pod) == node then
          stuck, refusal = pod, why or "the rule found no place for it"
          return false
        end
      end
    end
    return true
  end
  if plan:attempt(move_all, { quiet = true }) then
    if not how.pods then
      plan:veto(function(_, _, to)
        return to == node and node.name .. " is being emptied" or nil
      end)
    end
    return true
  end
  if stuck.node ~= node then
    refusal = "this plan moves it there"
  end
  local why = ("%s cannot be emptied, since %s/%s stays: %s"):format(
    node.name,
    stuck.namespace,
    stuck.name,
    refusal
  )
  for _, pod in ipairs(pods) do
    if pod ~= stuck then
      plan:hold(pod, why)
    end
  end
  return false, why
end
