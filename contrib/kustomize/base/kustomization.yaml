# What ../deployment and ../cronjob share. Build on one of those.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [rbac.yaml]
configMapGenerator:
  # With a fixed name, a new policy is reloaded, and a broken one leaves the last good one in force.
  - name: ebbtide
    files: [policy.yaml]
    options: {disableNameSuffixHash: true}

# Overlays in two namespaces must not share a ClusterRole or its binding, and a base cannot read an overlay's
# namespace. But a generated object is hashed last of all. This one is never printed: it takes in the namespace,
# and lends its hashed name to the two. Its own apiVersion keeps that away from every real Secret.
secretGenerator:
  - name: ebbtide
    literals: [namespace=none]
    options:
      annotations: {config.kubernetes.io/local-config: "true"}
patches:
  - target: {kind: Secret}
    patch: |
      - {op: replace, path: /apiVersion, value: ebbtide/naming}
configurations: [naming.yaml]
