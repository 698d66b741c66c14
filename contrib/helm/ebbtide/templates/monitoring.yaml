{{- $watched := or .Values.serviceMonitor.enabled .Values.prometheusRule.enabled }}
{{- if and $watched (ne .Values.kind "Deployment") }}
{{- fail "a CronJob serves no metrics; serviceMonitor and prometheusRule need kind=Deployment" }}
{{- end }}
{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "ebbtide.metadata" . | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "ebbtide.selector" . | nindent 6 }}
  endpoints:
    {{- /* The descheduler's metrics have a namespace of their own: the evicted pod's. */}}
    - port: http
      path: /metrics
      honorLabels: true
      {{- if (.Values.webhook).enabled }}
      scheme: https
      tlsConfig:
        serverName: {{ include "ebbtide.host" . | quote }}
        ca:
          secret: {name: {{ include "ebbtide.secret" . | quote }}, key: tls.crt}
      {{- end }}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
{{- $job := printf "job=%q, namespace=%q" (include "ebbtide.name" .) .Release.Namespace }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "ebbtide.metadata" . | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- .Files.Get "alerts.yaml" | replace "job=\"ebbtide\"" $job | fromYaml | toYaml | nindent 2 }}
{{- end }}
