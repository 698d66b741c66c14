# Empties idle nodes onto fuller ones, so that an autoscaler can remove them.
#
# The profile `consolidate` does this without thresholds, frees more, and keeps the nodes empty.
#
# The default scheduler prefers empty nodes, and would send the pods straight back. So in your own policy, say
# `scheduler: {scoring: MostAllocated}` if yours packs, or else `steer: true`. Until then `plan` holds them.
apiVersion: ebbtide/v1
kind: Policy

rules:
  # A node with at most a fifth of each resource requested is emptied, wholly or not at all.
  - use: high-node-utilization
    with:
      thresholds: {cpu: 20, memory: 20, pods: 20}

  # Pods with a volume claim stay. `disable: [volume-claims]` in your own policy lets them go.
  - use: volume-claims

# For one run. There is no limit for a node, since one with more pods than that could never be emptied.
# Another profile beside this one brings its own; raise `per_node` and `per_namespace` in your policy then.
limits:
  total: 30
