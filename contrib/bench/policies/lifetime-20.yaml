apiVersion: ebbtide/v1
kind: Policy
rules:
  - use: pod-lifetime
    with: {max_age: 24h}
limits: {total: 20}
