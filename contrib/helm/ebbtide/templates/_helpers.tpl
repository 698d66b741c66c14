{{/* A CronJob's name has at most 52 characters. The hash keeps long releases apart. */}}
{{- define "ebbtide.name" -}}
{{- $name := ternary .Release.Name (printf "%s-ebbtide" .Release.Name) (contains "ebbtide" .Release.Name) -}}
{{- if gt (len $name) 52 -}}
{{- printf "%s-%s" (trunc 43 $name) (sha256sum $name | trunc 8) -}}
{{- else -}}
{{- $name -}}
{{- end -}}
{{- end }}

{{/* Releases of one name in two namespaces must not share an admission policy or a webhook. */}}
{{- define "ebbtide.clusterName" -}}
{{- include "ebbtide.name" . }}.{{ .Release.Namespace }}
{{- end }}

{{- define "ebbtide.host" -}}
{{- include "ebbtide.clusterName" . }}.svc
{{- end }}

{{/* Each source of the certificate has its own Secret, so that neither finds the other's in its way. */}}
{{- define "ebbtide.secret" -}}
{{- include "ebbtide.name" . }}-{{ if (.Values.webhook).certManager }}issued{{ else }}tls{{ end }}
{{- end }}

{{- define "ebbtide.lease" -}}
{{- include "ebbtide.name" . }}-leader
{{- end }}

{{- define "ebbtide.stateNamespace" -}}
{{- $flag := regexFind `(^| )--state-namespace[= ]\S+` (join " " .Values.extraArgs) -}}
{{- regexFind `[^= ]+$` $flag | default .Release.Namespace -}}
{{- end }}

{{- define "ebbtide.account" -}}
{{- if .Values.serviceAccount.create -}}
{{- .Values.serviceAccount.name | default (include "ebbtide.name" .) -}}
{{- else -}}
{{- required "set serviceAccount.name, since serviceAccount.create is false" .Values.serviceAccount.name -}}
{{- end -}}
{{- end }}

{{- define "ebbtide.selector" -}}
app.kubernetes.io/name: ebbtide
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "ebbtide.labels" -}}
{{ include "ebbtide.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* It ends with the labels, so that a caller can add some. */}}
{{- define "ebbtide.metadata" -}}
name: {{ include "ebbtide.name" . | quote }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "ebbtide.labels" . | nindent 2 }}
{{- end }}

{{/* It is dry by itself, since a pod of the last revision, which may evict, reloads it before it is replaced. */}}
{{- define "ebbtide.rehearsal" -}}
# No policy was given. To evict, give one of your own.
apiVersion: ebbtide/v1
kind: Policy
dry_run: true
profiles: [default]
{{ end }}

{{/* The text of the policy that the values give, or nothing. */}}
{{- define "ebbtide.policy" -}}
{{- $policy := .Values.policy | default "" }}
{{- if kindIs "map" $policy }}
{{- if not (or (hasKey $policy "apiVersion") (hasKey $policy "kind")) }}
{{- if not (or $policy.rules $policy.profiles) }}
{{- fail "policy has neither rules nor profiles; --set cannot edit a policy that was given as text, so give all of it" }}
{{- end }}
{{- print "apiVersion: ebbtide/v1\nkind: Policy\n" }}
{{- end }}
{{- toYaml $policy | println }}
{{- else }}
{{- $policy }}
{{- end }}
{{- end }}

{{/* A JSON object: the text of each file in /etc/ebbtide, by its name. */}}
{{- define "ebbtide.files" -}}
{{- $files := dict "policy.yaml" (include "ebbtide.policy" . | default (include "ebbtide.rehearsal" .)) }}
{{- range $name, $text := .Values.rules }}
{{- $_ := set $files (print $name ".lua") $text }}
{{- end }}
{{- toJson $files }}
{{- end }}
