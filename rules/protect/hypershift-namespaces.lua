local component_label = "hypershift.openshift.io/component"
local guest_label = "hypershift.openshift.io/hosted-control-plane"

---@type ebbtide.Rule
return {
  name = "hypershift-namespaces",
  summary = "Keeps HyperShift's operator and the control planes of its guests.",
  params = {
    allow_kubevirt_workers = {
      type = "boolean",
      default = false,
      doc = "Lets a guest's KubeVirt worker machines move. Its control plane still stays.",
    },
  },
  unscheduled = true,
  protect = function(pod, params, cluster)
    local namespace = cluster.namespaces[pod.namespace]
    if pod.namespace == "hypershift" then
      return "HyperShift's operator runs here"
    elseif namespace and namespace.labels[component_label] then
      return "a component of HyperShift runs here"
    end

    -- A snapshot of pods alone has no namespaces, but a guest's pods carry the same key.
    local guest = (namespace or pod).labels[guest_label]
    if not guest or guest == "false" then
      return nil
    elseif pod.labels["kubevirt.io"] ~= "virt-launcher" then
      return "the control plane of a HyperShift guest runs here"
    elseif not params.allow_kubevirt_workers then
      return "a worker machine of a HyperShift guest; allow_kubevirt_workers lets it move"
    end
  end,
}
