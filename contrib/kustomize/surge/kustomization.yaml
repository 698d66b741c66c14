# Lets the account hold pods, for a policy with `method: surge`. It goes with ../evict.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [../confinement]
patches:
  # All but patch is for OwnerReferencesPermissionEnforcement. The admission policy refuses a real delete.
  - target: {kind: ClusterRole, name: ebbtide}
    patch: |
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [pods], verbs: [patch, delete]}}
      - {op: add, path: /rules/-, value: {apiGroups: [apps], resources: [replicasets/finalizers], verbs: [update]}}
  - target: {kind: ValidatingAdmissionPolicy, name: ebbtide, annotationSelector: "!ebbtide/component"}
    patch: |
      - {op: add, path: /metadata/annotations/ebbtide~1component, value: surge}
      - {op: replace, path: /metadata/name, value: "ebbtide-surge.$(SURGE_NAMESPACE)"}
      - op: replace
        path: /spec/matchConditions/0/expression
        value: request.userInfo.username == 'system:serviceaccount:$(SURGE_NAMESPACE):$(SURGE_ACCOUNT)'
  - target: {kind: ValidatingAdmissionPolicyBinding, name: ebbtide, annotationSelector: "!ebbtide/component"}
    patch: |
      - {op: add, path: /metadata/annotations/ebbtide~1component, value: surge}
      - {op: replace, path: /metadata/name, value: "ebbtide-surge.$(SURGE_NAMESPACE)"}
      - {op: replace, path: /spec/policyName, value: "ebbtide-surge.$(SURGE_NAMESPACE)"}
vars:
  - name: SURGE_ACCOUNT
    objref: {apiVersion: v1, kind: ServiceAccount, name: ebbtide}
  - name: SURGE_NAMESPACE
    objref: {apiVersion: v1, kind: ServiceAccount, name: ebbtide}
    fieldref: {fieldPath: metadata.namespace}
