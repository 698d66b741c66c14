{{- if (.Values.webhook).enabled }}
{{- $name := include "ebbtide.name" . }}
{{- $secret := include "ebbtide.secret" . }}
{{- $host := include "ebbtide.host" . }}
{{- $authority := "" }}
{{- if .Values.webhook.certManager }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "ebbtide.metadata" . | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "ebbtide.metadata" . | nindent 2 }}
spec:
  secretName: {{ quote $secret }}
  dnsNames: [{{ quote $host }}]
  duration: 87600h
  issuerRef: {kind: Issuer, name: {{ quote $name }}}
{{- else }}
{{- /* An upgrade keeps the pair, since a pod would serve the old one for a minute or two more. */}}
{{- $pair := (lookup "v1" "Secret" .Release.Namespace $secret).data }}
{{- if not $pair }}
{{- $made := genSelfSignedCert "ebbtide" nil (list $host) 3650 }}
{{- $pair = dict "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key) }}
{{- end }}
{{- $authority = get $pair "tls.crt" }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ quote $secret }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "ebbtide.labels" . | nindent 4 }}
type: kubernetes.io/tls
data:
  {{- pick $pair "tls.crt" "tls.key" | toYaml | nindent 2 }}
{{- end }}
{{- if not .Values.dryRun }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ include "ebbtide.clusterName" . | quote }}
  labels:
    {{- include "ebbtide.labels" . | nindent 4 }}
  {{- if .Values.webhook.certManager }}
  annotations:
    cert-manager.io/inject-ca-from: {{ printf "%s/%s" .Release.Namespace $name | quote }}
  {{- end }}
webhooks:
  - name: steer.ebbtide.internal
    clientConfig:
      service: {namespace: {{ quote .Release.Namespace }}, name: {{ quote $name }}, port: 8080, path: /steer}
      {{- with $authority }}
      caBundle: {{ . }}
      {{- end }}
    admissionReviewVersions: [v1]
    # No pod waits long for ebbtide, and none is refused for want of it.
    failurePolicy: Ignore
    timeoutSeconds: 2
    sideEffects: NoneOnDryRun
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: [kube-system, kube-public, kube-node-lease, openshift]
    objectSelector:
      matchExpressions:
        - {key: app.kubernetes.io/name, operator: NotIn, values: [ebbtide]}
    matchConditions:
      - name: outside-system-namespaces
        expression: "!request.namespace.matches('^(kube|openshift)-')"
      - name: could-be-a-replacement
        expression: has(object.metadata.ownerReferences) && !has(object.spec.nodeName)
{{- end }}
{{- end }}
