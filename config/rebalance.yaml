# Repairs placement that has drifted, as after an upgrade or the return of a zone.
#
# It is cautious: the default guards all apply, a pod moves only if its replacement is expected to land where
# that helps, and no node is tainted. Where `plan` holds a move for want of steering, say `steer: true` in
# your own policy.
apiVersion: ebbtide/v1
kind: Policy

# Each entry sees the moves of those above it, so the most pressing comes first.
rules:
  # A Pending pod gets room.
  - use: unblock-pending

  # What pods require of their place holds again. Preferences are left alone.
  - use: node-affinity
  - use: pod-anti-affinity
  - use: pod-affinity
  - use: topology-spread

  # The members of a database, and the shards of one instance, are level over the nodes.
  - use: stateful-spread

  # A node with over 80% of a resource requested sheds pods to those with under 30% of each. The wide gap
  # keeps pods from going to and fro.
  - use: low-node-utilization
    with:
      thresholds: {cpu: 30, memory: 30, pods: 30}
      target_thresholds: {cpu: 80, memory: 80, pods: 80}

  # Left out: even-spread, which needs a `match` that only you can write, and high-node-utilization, which
  # packs what low-node-utilization spreads.

# For one run. What is left over waits for the next.
limits:
  total: 10
  per_node: 3
