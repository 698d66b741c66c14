# Cordons and empties every node that the cluster can spare, so that an autoscaler or you can remove it.
#
# A Deployment's new pod starts before the old one goes. The emptied nodes stay cordoned until pods need the
# room. Set `headroom` and `prices` under `override` in your own policy.
apiVersion: ebbtide/v1
kind: Policy

# The scheduler does not keep a workload in its zones by itself, so some moves taint nodes for a moment.
steer: true

rules:
  - use: consolidate
    method: surge
    # These would let CoreDNS pin every node that it runs on. The three guards below stand in for them. If
    # your policy overrides one of the two, it judges this entry again.
    disable: [system-namespaces, system-critical]

  # A pod of kube-system moves only if its replacement can start first.
  - name: kube-system
    use: system-namespaces
    with: {namespaces: [kube-system]}
    match: {rules: [consolidate]}
    lifted_by_surge: true

  # These stay, even if they could surge.
  - name: openshift-namespaces
    use: system-namespaces
    with: {namespaces: [openshift, "openshift-*"]}
    match: {rules: [consolidate]}
  - name: critical-elsewhere
    use: system-critical
    match: {rules: [consolidate], exclude_namespaces: [kube-system]}

# There are no limits, since a node with more pods than a limit could never be emptied. Pacing, disruption
# budgets and the breaker set the pace. Another profile beside this one brings its own limits; raise them in
# your policy then.
