# The guards that every ebbtide/v1 policy starts with. When several would keep a pod, reports name the first.
# A policy edits one under `override`, and switches one off with `disable`.
apiVersion: ebbtide/v1
kind: Policy
rules:
  - use: system-namespaces
  - use: hypershift-namespaces
  - use: cluster-priority
  - use: system-critical
  - use: static-pods
  - use: terminating
  - use: daemon-sets
  - use: ownerless
  - use: local-storage
  - use: opt-out
  - use: virtual-machines
  - use: run-once
  - use: unhealthy-cluster
  # The replacement would not come, or would be something else.
  - use: no-replacement
  - use: resource-quota
  - use: ordered-start
  - use: staged-update
  # A better balance is not worth an outage, or a start that is cut short.
  - use: lone-replica
    match: {rule_kind: balance}
    lifted_by_surge: true
  - use: unready
    match: {rule_kind: balance}
