{{- define "ebbtide.clusterRules" -}}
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
{{- if not .Values.dryRun }}
- {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
- {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
- {apiGroups: [""], resources: [events], verbs: [get, patch]}
{{- if or .Values.steering .Values.cordon }}
- {apiGroups: [""], resources: [nodes], verbs: [patch]}
{{- end }}
{{- if .Values.surge }}
{{- /* All but patch is for OwnerReferencesPermissionEnforcement. The admission policy refuses a real delete. */}}
- {apiGroups: [""], resources: [pods], verbs: [patch, delete]}
- {apiGroups: [apps], resources: [replicasets/finalizers], verbs: [update]}
{{- end }}
{{- if (.Values.webhook).enabled }}
- {apiGroups: [""], resources: [pods, pods/status], verbs: [patch]}
{{- end }}
{{- end }}
{{- with .Values.rbac.extraRules }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* Kubernetes cannot limit create to a name. */}}
{{- define "ebbtide.stateRules" -}}
- {apiGroups: [""], resources: [configmaps], resourceNames: [ebbtide-state], verbs: [get]}
{{- if not .Values.dryRun }}
- {apiGroups: [""], resources: [configmaps], resourceNames: [ebbtide-state], verbs: [update]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [ebbtide-history], verbs: [get, update]}
- {apiGroups: [""], resources: [configmaps], verbs: [create]}
{{- if (.Values.webhook).enabled }}
- {apiGroups: [""], resources: [configmaps], resourceNames: [ebbtide-state], verbs: [watch]}
{{- end }}
{{- end }}
{{- end }}

{{- define "ebbtide.leaseRules" -}}
{{- if and (not .Values.dryRun) (eq .Values.kind "Deployment") }}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "ebbtide.lease" . | quote }}]
  verbs: [get, update]
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
{{- end }}
{{- end }}
