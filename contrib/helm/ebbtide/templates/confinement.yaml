{{- /* Also with rbac.create=false, since `ebbtide rbac` grants the same rights. */}}
{{- if and (not .Values.dryRun) (or .Values.surge (.Values.webhook).enabled) }}
{{- $name := include "ebbtide.clusterName" . }}
{{- $account := printf "serviceaccount:%s:%s" .Release.Namespace (include "ebbtide.account" .) }}
{{- range .Files.Get "confinement.yaml" | replace "serviceaccount:NAMESPACE:NAME" $account | splitList "\n---\n" }}
{{- $object := fromYaml . }}
{{- $_ := set $object "metadata" (dict "name" $name "labels" (include "ebbtide.labels" $ | fromYaml)) }}
{{- if $object.spec.policyName }}
{{- $_ := set $object.spec "policyName" $name }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
