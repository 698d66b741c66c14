---@type ebbtide.Rule
return {
  name = "system-namespaces",
  summary = "Keeps the pods of Kubernetes' and OpenShift's own namespaces.",
  params = {
    namespaces = {
      type = "list",
      of = "namespace",
      default = { "kube-system", "openshift", "openshift-*" },
      doc = "The namespaces to leave alone.",
    },
  },
  unscheduled = true,
  protect = function(pod, params)
    if ebbtide.glob(params.namespaces, pod.namespace) then
      return pod.namespace .. " is a system namespace"
    end
  end,
}
