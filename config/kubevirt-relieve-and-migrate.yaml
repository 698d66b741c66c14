# Migrates KubeVirt virtual machines away from nodes that are busier than the rest, as Prometheus sees them.
#
# KubeVirt answers the eviction of a machine with `evictionStrategy: LiveMigrate` by moving it while it runs.
# The default guard virtual-machines keeps those that would not migrate. A migration counts against the limits
# until it ends.
apiVersion: ebbtide/v1
kind: Policy

rules:
  # A node that is ten points above the mean sheds two machines to nodes at or below it.
  - use: low-node-utilization
    match:
      node_selector: kubevirt.io/schedulable=true
      selector: kubevirt.io=virt-launcher
    with:
      source: prometheus
      # How busy the processors are, by node_exporter. `instance` must be the node's name.
      query: 1 - avg by (instance) (rate(node_cpu_seconds_total{mode="idle"}[5m]))
      deviation: true
      thresholds: {metric: 0}
      target_thresholds: {metric: 10}
      pods_per_node: 2

  # A machine rests after a migration, and longer after each further one.
  - use: kubevirt-migration

# A machine's pod has scratch volumes and claims, and is its only replica. A live migration loses none of them.
disable: [local-storage, volume-claims, lone-replica]

# OpenShift's own. Elsewhere, set `prometheus` in your own policy, or pass --prometheus-url.
prometheus:
  route: {namespace: openshift-monitoring, name: prometheus-k8s}
  service_account: true

limits:
  total: 5
  per_node: 2
