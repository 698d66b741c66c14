# Lets the account cordon nodes, for a policy with a rule such as `consolidate`. It goes with ../evict.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [confinement.yaml]
configurations: [variables.yaml]
patches:
  - target: {kind: ClusterRole, name: ebbtide}
    patch: |
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [nodes], verbs: [patch]}}
vars:
  - name: CORDON_ACCOUNT
    objref: {apiVersion: v1, kind: ServiceAccount, name: ebbtide}
  - name: CORDON_NAMESPACE
    objref: {apiVersion: v1, kind: ServiceAccount, name: ebbtide}
    fieldref: {fieldPath: metadata.namespace}
