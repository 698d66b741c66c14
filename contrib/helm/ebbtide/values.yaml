# Required: the image that you built from the Containerfile, with its tag or digest.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# While true, ebbtide only logs what it would evict, and its account may write nothing.
dryRun: true
# Lets the account patch nodes once dryRun is false. A policy with `steer: true` needs it.
steering: false
# Lets the account cordon nodes once dryRun is false. A policy with `consolidate` needs it.
cordon: false
# Lets the account hold pods once dryRun is false. A policy with `method: surge` needs it.
# This, cordon and the webhook come with an admission policy that confines the account, and need Kubernetes 1.30.
surge: false
# Serves and registers the webhook, and grants its rights. A policy with `steer: exact` needs it.
webhook:
  enabled: false
  # Has cert-manager issue the certificate. Otherwise the chart generates one, which lasts ten years.
  certManager: false

# The policy, as a map or as the text of a file in any format that ebbtide reads: --set-file policy=policy.yaml
# A map needs no apiVersion and kind: {profiles: [default], limits: {total: 5}}
# Required to evict. Without one, a dry run shows what the `default` profile would do.
policy:
# The text of each rule file, by its name without ".lua": --set-file rules.stale-debug=stale-debug.lua
rules: {}
# In place of `policy` and `rules`: a ConfigMap of your own, with the key policy.yaml and the rule files.
existingConfigMap: ""
# Runs `ebbtide check` in a Job before each install and upgrade, which fails if the policy does not load.
checkPolicy: true

# Deployment or CronJob. Only a Deployment has metrics.
kind: Deployment
# Of a Deployment. One replica evicts, and the others stand by. In a dry run, each one plans.
interval: 5m
replicas: 1
# Of a CronJob.
schedule: "*/15 * * * *"

# Further flags of `ebbtide run`, such as --log-format=json.
extraArgs: []
# Further `env`, `volumes` and `volumeMounts`, written as in a pod.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

serviceAccount:
  create: true
  # By default the name of the other objects.
  name: ""
  annotations: {}

rbac:
  # The chart's roles read every kind that a built-in rule can. For less, say false and apply `ebbtide rbac`.
  create: true
  # Further rules of the ClusterRole, for the kinds that your own rules need.
  extraRules: []
  # Further rules by namespace, as for the Secret or the Route that leads to Prometheus.
  extraRoles: {}

# These two need the Prometheus Operator's kinds. `labels` are those by which your Prometheus selects them.
serviceMonitor:
  enabled: false
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# Memory grows with the number of pods, so no limit suits every cluster.
resources:
  requests: {cpu: 100m, memory: 256Mi}
priorityClassName: ""
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
