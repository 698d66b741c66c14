# Moves pods whose node no longer meets their affinities, or has a taint that they do not tolerate.
#
# A cordon, and other taints that a controller is handling, do not count.
# A pod goes only if another node would take it.
apiVersion: ebbtide/v1
kind: Policy

rules:
  - use: node-taints
  - use: pod-anti-affinity
  - use: node-affinity

  # Pods with a volume claim stay. `disable: [volume-claims]` in your own policy lets them go.
  - use: volume-claims

# For one run. What is left over waits for the next.
limits:
  total: 10
  per_node: 2
  per_namespace: 5
