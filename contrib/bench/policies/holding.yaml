# Holds the nodes that it has cordoned, and empties no more.
apiVersion: ebbtide/v1
kind: Policy
rules:
  - use: consolidate
limits: {total: 0}
