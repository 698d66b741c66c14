{{- if .Values.rbac.create }}
{{- /* Releases of one name in two namespaces must not share a role. */}}
{{- $name := printf "%s:%s" .Release.Namespace (include "ebbtide.name" .) }}
{{- $roles := list (dict "name" $name "rules" (include "ebbtide.clusterRules" .)) }}
{{- $own := include "ebbtide.leaseRules" . }}
{{- $state := dict "namespace" (include "ebbtide.stateNamespace" .) "rules" (include "ebbtide.stateRules" .) }}
{{- if eq $state.namespace .Release.Namespace }}
{{- $own = print $state.rules $own }}
{{- else }}
{{- $roles = append $roles (set $state "name" (print $name ":state")) }}
{{- end }}
{{- if $own }}
{{- $roles = append $roles (dict "name" $name "namespace" .Release.Namespace "rules" $own) }}
{{- end }}
{{- range $namespace, $rules := .Values.rbac.extraRoles }}
{{- $extra := dict "name" (print $name ":extra") "namespace" $namespace "rules" (toYaml $rules) }}
{{- $roles = append $roles $extra }}
{{- end }}
{{- range $role := $roles }}
{{- $kind := ternary "Role" "ClusterRole" (hasKey $role "namespace") }}
{{- $metadata := set (omit $role "rules") "labels" (include "ebbtide.labels" $ | fromYaml) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- $role.rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote $role.name }}}
subjects:
  - kind: ServiceAccount
    name: {{ include "ebbtide.account" $ | quote }}
    namespace: {{ quote $.Release.Namespace }}
{{- end }}
{{- end }}
