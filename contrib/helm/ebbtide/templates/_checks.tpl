{{/* Mistakes that Helm would otherwise report as a success, and that only the pod's log would show. */}}
{{- define "ebbtide.check" -}}
{{- include "ebbtide.checkArgs" . }}
{{- range .Values.extraVolumes }}
{{- if has .name (list "policy" "tls") }}
{{- fail (printf "extraVolumes has %s, which is the name of one of the chart's own; choose another" .name) }}
{{- end }}
{{- end }}
{{- range list "state" "history" }}
{{- if eq ($.Values.existingConfigMap | default (include "ebbtide.name" $)) (print "ebbtide-" .) }}
{{- fail (printf "ebbtide keeps its %s in the ConfigMap ebbtide-%s; give the release or existingConfigMap another name" . .) }}
{{- end }}
{{- end }}
{{- $text := include "ebbtide.policy" . }}
{{- $policy := fromYaml $text }}
{{- if .Values.existingConfigMap }}
{{- $default := dict "apiVersion" "ebbtide/v1" "kind" "Policy" "profiles" (list "default") }}
{{- if or .Values.rules (and .Values.policy (not (deepEqual $policy $default))) }}
{{- fail "existingConfigMap takes the place of policy and rules; set one or the other" }}
{{- end }}
{{- else if not (or .Values.policy .Values.dryRun) }}
{{- fail "dryRun=false needs a policy; add --reuse-values to keep the release's own, or --set-file policy=policy.yaml" }}
{{- else }}
{{- include "ebbtide.checkText" (list "policy" $text) }}
{{- range $name, $text := .Values.rules }}
{{- include "ebbtide.checkText" (list (print "rules." $name) $text) }}
{{- end }}
{{- include "ebbtide.checkEntries" (list $policy.rules .Values.rules) }}
{{- if not .Values.dryRun }}
{{- include "ebbtide.checkRights" (list $policy .Values) }}
{{- end }}
{{- end }}
{{- if and (.Values.webhook).enabled (ne .Values.kind "Deployment") }}
{{- fail "a CronJob is not there when the API server calls; webhook.enabled needs kind=Deployment" }}
{{- end }}
{{- end }}

{{- define "ebbtide.checkRights" -}}
{{- $policy := first . }}
{{- $values := last . }}
{{- if eq (toString $policy.steer) "exact" }}
{{- if not ($values.webhook).enabled }}
{{- fail "the policy has steer: exact, which needs the webhook; set webhook.enabled=true" }}
{{- end }}
{{- else if and $policy.steer (not $values.steering) }}
{{- fail "the policy has steer: true, which patches nodes; set steering=true to allow that" }}
{{- end }}
{{- if has "consolidate" (ternary $policy.profiles list (kindIs "slice" $policy.profiles)) }}
{{- if not (and $values.cordon $values.surge) }}
{{- fail "the profile consolidate patches nodes and pods; set cordon=true and surge=true to allow that" }}
{{- end }}
{{- end }}
{{- $overrides := ternary $policy.override dict (kindIs "map" $policy.override) | values }}
{{- range concat (ternary $policy.rules list (kindIs "slice" $policy.rules)) $overrides (list $policy) }}
{{- if and (kindIs "map" .) (eq (toString .method) "surge") (not $values.surge) }}
{{- fail "the policy has method: surge, which patches pods; set surge=true to allow that" }}
{{- else if and (kindIs "map" .) (eq (toString .use) "consolidate") (not $values.cordon) }}
{{- fail "the policy uses consolidate, which patches nodes; set cordon=true to allow that" }}
{{- end }}
{{- end }}
{{- end }}

{{- define "ebbtide.checkText" -}}
{{- $key := first . }}
{{- $text := last . }}
{{- if regexMatch `^[^\n]+\.(ya?ml|json|lua)$` $text }}
{{- fail (printf "%s takes a file's text, not its name; write --set-file %s=%s" $key $key $text) }}
{{- end }}
{{- if contains "\x00" $text }}
{{- fail (printf "%s is UTF-16 or binary; save it as UTF-8 text" $key) }}
{{- end }}
{{- end }}

{{/* Takes a list of entries and the rule files. What has another shape is left for ebbtide to refuse. */}}
{{- define "ebbtide.checkEntries" -}}
{{- $files := last . }}
{{- range $entry := ternary (first .) list (kindIs "slice" (first .)) }}
{{- if kindIs "map" $entry }}
{{- $path := toString $entry.use | clean }}
{{- $name := base $path | trimSuffix ".lua" }}
{{- if and (hasSuffix ".lua" $path) (not (isAbs $path)) }}
{{- if contains "/" $path }}
{{- fail (printf "the policy uses %s, but a ConfigMap has no folders; write ./%s.lua" $entry.use $name) }}
{{- else if not (hasKey (default dict $files) $name) }}
{{- fail (printf "the policy uses %s; add --set-file rules.%s=%s" $entry.use ($name | replace "." `\.`) $path) }}
{{- end }}
{{- end }}
{{- include "ebbtide.checkEntries" (list $entry.when $files) }}
{{- end }}
{{- end }}
{{- end }}

{{/* ebbtide refuses a flag that is given twice. */}}
{{- define "ebbtide.checkArgs" -}}
{{- $values := dict "--policy" "policy" "--dry-run" "dryRun" "--interval" "interval" }}
{{- range .Values.extraArgs }}
{{- $flag := splitList "=" . | first }}
{{- if hasKey $values $flag }}
{{- fail (printf "extraArgs has %s; set the value %s instead" $flag (get $values $flag)) }}
{{- else if and (eq $.Values.kind "Deployment") (regexMatch "^--(listen|leader-elect(-resource-name(space)?)?)$" $flag) }}
{{- fail (printf "extraArgs has %s, which the chart sets itself" $flag) }}
{{- else if and ($.Values.webhook).enabled (regexMatch "^--tls-(cert|private-key)-file$" $flag) }}
{{- fail (printf "extraArgs has %s, which webhook.enabled sets itself" $flag) }}
{{- end }}
{{- end }}
{{- end }}
