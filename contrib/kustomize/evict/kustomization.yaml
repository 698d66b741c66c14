# Ends the dry run, and grants what evicting needs. The overlay must bring a policy: the base's never evicts.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: ebbtide}
    patch: |
      - {op: test, path: /spec/template/spec/containers/0/args/1, value: --dry-run}
      - {op: remove, path: /spec/template/spec/containers/0/args/1}
  - target: {kind: CronJob, name: ebbtide}
    patch: |
      - {op: test, path: /spec/jobTemplate/spec/template/spec/containers/0/args/1, value: --dry-run}
      - {op: remove, path: /spec/jobTemplate/spec/template/spec/containers/0/args/1}
  - target: {kind: ClusterRole, name: ebbtide}
    patch: |
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [pods/eviction], verbs: [create]}}
      - {op: add, path: /rules/-, value: {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}}
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [events], verbs: [get, patch]}}
  - target: {kind: Role, name: ebbtide-state}
    patch: |
      - {op: add, path: /rules/0/verbs/-, value: update}
      - op: add
        path: /rules/-
        value: {apiGroups: [""], resources: [configmaps], resourceNames: [ebbtide-history], verbs: [get, update]}
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [configmaps], verbs: [create]}}
  - target: {kind: Role, name: ebbtide-lease}
    patch: |
      - op: add
        path: /rules
        value:
          - apiGroups: [coordination.k8s.io]
            resources: [leases]
            resourceNames: [ebbtide-leader]
            verbs: [get, update]
          - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
