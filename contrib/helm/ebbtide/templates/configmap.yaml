{{- include "ebbtide.check" . }}
{{- if not .Values.existingConfigMap }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ebbtide.metadata" . | nindent 2 }}
data:
  {{- range $name, $text := include "ebbtide.files" . | fromJson }}
  {{ $name }}: {{ toJson $text }}
  {{- end }}
{{- end }}
