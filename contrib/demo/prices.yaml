# The profile `consolidate`, with steering, and prices for the nodes of off-season.yaml.
apiVersion: ebbtide/v1
kind: Policy
profiles: [consolidate]
override:
  consolidate:
    with:
      prices:
        label: node.kubernetes.io/instance-type
        hourly: {m5.xlarge: 0.20, m5.2xlarge: 0.40}
