---@type ebbtide.Rule
return {
  name = "static-pods",
  summary = "Keeps static pods and their mirrors, which only their kubelet can stop.",
  unscheduled = true,
  protect = function(pod)
    local source = pod.annotations["kubernetes.io/config.source"]
    if pod.annotations["kubernetes.io/config.mirror"] then
      return "the mirror of a static pod, which only its kubelet can stop"
    elseif source and source ~= "api" then
      return "a static pod, which only its kubelet can stop"
    end
  end,
}
