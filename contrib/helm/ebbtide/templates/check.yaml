{{- /* A hook ends before Helm changes anything, so a running pod never sees a policy that does not load. */}}
{{- $stopped := and (eq .Values.kind "Deployment") (eq (toString .Values.replicas) "0") }}
{{- /* With --reuse-values, a release of an older chart has no checkPolicy. */}}
{{- if and (ne (toString .Values.checkPolicy) "false") (not $stopped) }}
{{- /* Under the release's own name, the Service would select the pod. */}}
{{- $labels := set (include "ebbtide.labels" . | fromYaml) "app.kubernetes.io/name" "ebbtide-check" }}
{{- $files := ternary dict (include "ebbtide.files" . | fromJson) (not (empty .Values.existingConfigMap)) }}
{{- $names := keys $files | sortAlpha }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ print (include "ebbtide.name" .) "-check" | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- toYaml $labels | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 600
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      {{- /* A mesh's sidecar would keep the Job from ending. */}}
      labels:
        {{- merge (dict "sidecar.istio.io/inject" "false") $labels .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        linkerd.io/inject: disabled
        {{- /* The files travel in the pod, so that the manifests hold one ConfigMap with a policy, and not two. */}}
        {{- range $index, $name := $names }}
        ebbtide/file-{{ $index }}: {{ get $files $name | toJson }}
        {{- end }}
    spec:
      {{- /* The chart's account does not exist yet. One of the user's may hold the pull secrets. */}}
      {{- if not .Values.serviceAccount.create }}
      serviceAccountName: {{ include "ebbtide.account" . | quote }}
      {{- end }}
      automountServiceAccountToken: false
      restartPolicy: Never
      {{- include "ebbtide.podSettings" . | nindent 6 }}
      containers:
        - name: check
          {{- include "ebbtide.container" . | nindent 10 }}
          args:
            - check
            - --policy=/etc/ebbtide/policy.yaml
            {{- $previous := "" }}
            {{- range .Values.extraArgs }}
            {{- if or (regexMatch "^--(profile|disable)(=|$)" .) (has $previous (list "--profile" "--disable")) }}
            - {{ toJson . }}
            {{- end }}
            {{- $previous = . }}
            {{- end }}
          volumeMounts:
            - {name: policy, mountPath: /etc/ebbtide, readOnly: true}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: policy
          {{- if .Values.existingConfigMap }}
          configMap:
            name: {{ quote .Values.existingConfigMap }}
          {{- else }}
          downwardAPI:
            items:
              {{- range $index, $name := $names }}
              - path: {{ quote $name }}
                fieldRef: {fieldPath: "metadata.annotations['ebbtide/file-{{ $index }}']"}
              {{- end }}
          {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
