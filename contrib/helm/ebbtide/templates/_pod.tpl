{{- define "ebbtide.pod" -}}
{{- $daemon := eq .Values.kind "Deployment" -}}
{{- $tls := (.Values.webhook).enabled -}}
{{- /* Each new pod starts with fresh limits, so no other run should evict it either. */ -}}
{{- $stay := dict "descheduler.alpha.kubernetes.io/prefer-no-eviction" "true" -}}
metadata:
  labels:
    {{- merge (include "ebbtide.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 4 }}
  annotations:
    {{- merge $stay .Values.podAnnotations | toYaml | nindent 4 }}
spec:
  serviceAccountName: {{ include "ebbtide.account" . | quote }}
  automountServiceAccountToken: true
  restartPolicy: {{ ternary "Always" "Never" $daemon }}
  {{- /* Time to end an eviction, remove steering taints and release the Lease. */}}
  terminationGracePeriodSeconds: 60
  {{- include "ebbtide.podSettings" . | nindent 2 }}
  containers:
    - name: ebbtide
      {{- include "ebbtide.container" . | nindent 6 }}
      args:
        - run
        {{- if .Values.dryRun }}
        - --dry-run
        {{- end }}
        - --policy=/etc/ebbtide/policy.yaml
        {{- if $daemon }}
        - --interval={{ .Values.interval }}
        - --listen=:8080
        {{- /* Even one replica has a rival during a rollout. */}}
        - --leader-elect
        - --leader-elect-resource-namespace={{ .Release.Namespace }}
        - --leader-elect-resource-name={{ include "ebbtide.lease" . }}
        {{- end }}
        {{- if $tls }}
        - --tls-cert-file=/etc/ebbtide-tls/tls.crt
        - --tls-private-key-file=/etc/ebbtide-tls/tls.key
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ toJson . }}
        {{- end }}
      {{- if $daemon }}
      ports:
        - {name: http, containerPort: 8080}
      livenessProbe:
        httpGet: {path: /healthz, port: http{{ if $tls }}, scheme: HTTPS{{ end }}}
        periodSeconds: 20
        timeoutSeconds: 10
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: /readyz, port: http{{ if $tls }}, scheme: HTTPS{{ end }}}
        timeoutSeconds: 10
      {{- end }}
      {{- /* Mounted whole, since the kubelet never updates a subPath. */}}
      volumeMounts:
        - {name: policy, mountPath: /etc/ebbtide, readOnly: true}
        {{- if $tls }}
        - {name: tls, mountPath: /etc/ebbtide-tls, readOnly: true}
        {{- end }}
        {{- range .Values.extraVolumeMounts }}
        - {{ toJson . }}
        {{- end }}
  volumes:
    - name: policy
      configMap:
        name: {{ .Values.existingConfigMap | default (include "ebbtide.name" .) | quote }}
    {{- if $tls }}
    - name: tls
      secret: {secretName: {{ include "ebbtide.secret" . | quote }}}
    {{- end }}
    {{- range .Values.extraVolumes }}
    - {{ toJson . }}
    {{- end }}
{{- end }}

{{/* This and the next are what the pod shares with that of the check. */}}
{{- define "ebbtide.podSettings" -}}
{{- /* No user is named: the image has one, and OpenShift assigns its own. */ -}}
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
{{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $.Values $key }}
{{- dict $key . | toYaml | nindent 0 }}
{{- end }}
{{- end }}
{{- end }}

{{- define "ebbtide.container" -}}
image: {{ required "set image to the one that you built; none is published" .Values.image | quote }}
imagePullPolicy: {{ .Values.imagePullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{- with .Values.extraEnv }}
env:
  {{- range . }}
  {{- /* Kubernetes takes only text as a value, and --set makes numbers. */}}
  {{- $value := ternary .value (toJson .value) (kindIs "string" .value) }}
  - {{ ternary . (set (omit . "value") "value" $value) (kindIs "invalid" .value) | toJson }}
  {{- end }}
{{- end }}
resources:
  {{- .Values.resources | default dict | toYaml | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}
