apiVersion: ebbtide/v1
kind: Policy
steer: true
rules:
  - {use: pod-lifetime, with: {max_age: 1d}, mode: observe}
  - {name: other, use: pod-lifetime, with: {max_age: 30d}, fit: other, mode: observe}
  - {use: stateful-spread, mode: observe}
  - {use: unblock-pending, mode: observe}
  - {use: node-affinity, with: {preferred: true}, mode: observe}
  - {use: pod-anti-affinity, mode: observe}
  - {use: pod-affinity, mode: observe}
  - {use: topology-spread, with: {soft: true}, mode: observe}
  - {use: duplicates, mode: observe}
  - {use: even-spread, mode: observe}
  - {name: zones, use: even-spread, with: {topology_key: topology.kubernetes.io/zone, apart: app}, mode: observe}
  - {use: high-node-utilization, with: {thresholds: {cpu: 40, memory: 40}}, mode: observe}
  - use: low-node-utilization
    with: {thresholds: {cpu: 20, memory: 20, pods: 20}, target_thresholds: {cpu: 50, memory: 50, pods: 50}}
    mode: observe
