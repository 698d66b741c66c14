apiVersion: v1
kind: ServiceAccount
metadata: {name: ebbtide}
---
# Every kind that a built-in rule can read. `ebbtide rbac` prints what one policy needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: ebbtide}
rules:
  - apiGroups: [""]
    resources:
      - limitranges
      - namespaces
      - nodes
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - replicationcontrollers
      - resourcequotas
      - services
    verbs: [list, watch]
  - {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [list, watch]}
  - apiGroups: [kubevirt.io]
    resources: [kubevirts, virtualmachineinstancemigrations, virtualmachineinstances]
    verbs: [list, watch]
  - {apiGroups: [metrics.k8s.io], resources: [nodes, pods], verbs: [list]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses], verbs: [list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers, csinodes, csistoragecapacities, storageclasses, volumeattachments]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: ebbtide}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ebbtide}
subjects:
  - {kind: ServiceAccount, name: ebbtide}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: ebbtide-state}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [ebbtide-state], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ebbtide-state}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ebbtide-state}
subjects:
  - {kind: ServiceAccount, name: ebbtide}
