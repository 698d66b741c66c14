{{- include "ebbtide.check" . }}
{{- if not .Values.existingConfigMap }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ebbtide.metadata" . | nindent 2 }}
data:
  policy.yaml: {{ .Values.policy | default (include "ebbtide.rehearsal" .) | toJson }}
  {{- range $name, $text := .Values.rules }}
  {{ $name }}.lua: {{ toJson $text }}
  {{- end }}
{{- end }}
