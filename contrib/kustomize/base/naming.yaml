# Gives the ClusterRole and its binding a name for each namespace; see kustomization.yaml.
namespace:
  - {group: ebbtide, version: naming, kind: Secret, path: data/namespace}
nameReference:
  - group: ebbtide
    version: naming
    kind: Secret
    fieldSpecs:
      - {kind: ClusterRole, path: metadata/name}
      - {kind: ClusterRoleBinding, path: metadata/name}
      # Spelt roleRef/name, the path could refer only to a role, which may not have its new name yet.
      - {kind: ClusterRoleBinding, path: "roleRef[]/name"}
