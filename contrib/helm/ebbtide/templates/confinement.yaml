{{- /* Also with rbac.create=false, since `ebbtide rbac` grants the same rights. */}}
{{- $wanted := dict "confinement.yaml" (or .Values.surge (.Values.webhook).enabled) "node-confinement.yaml" .Values.cordon }}
{{- $account := printf "serviceaccount:%s:%s" .Release.Namespace (include "ebbtide.account" .) }}
{{- range $file, $needed := $wanted }}
{{- if and $needed (not $.Values.dryRun) }}
{{- range $.Files.Get $file | replace "serviceaccount:NAMESPACE:NAME" $account | splitList "\n---\n" }}
{{- $object := fromYaml . }}
{{- $name := print (include "ebbtide.clusterName" $) (trimPrefix "ebbtide" $object.metadata.name) }}
{{- $_ := set $object "metadata" (dict "name" $name "labels" (include "ebbtide.labels" $ | fromYaml)) }}
{{- if $object.spec.policyName }}
{{- $_ := set $object.spec "policyName" $name }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
{{- end }}
