# The webhook and the rights for a policy with `steer: exact`. It goes with ../deployment and ../evict.
# Add ../cert-manager after it, or bring the Secret ebbtide-tls and the caBundle, as docs/operations.md shows.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [../confinement, webhook.yaml]
patches:
  - path: serving.yaml
  - target: {kind: Deployment, name: ebbtide}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --tls-cert-file=/etc/ebbtide-tls/tls.crt}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --tls-private-key-file=/etc/ebbtide-tls/tls.key}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: tls, mountPath: /etc/ebbtide-tls, readOnly: true}
      - {op: add, path: /spec/template/spec/volumes/-, value: {name: tls, secret: {secretName: ebbtide-tls}}}
  - target: {kind: ClusterRole, name: ebbtide}
    patch: |
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [pods, pods/status], verbs: [patch]}}
  - target: {kind: Role, name: ebbtide-state}
    patch: |
      - {op: add, path: /rules/0/verbs/-, value: watch}
  - target: {kind: ValidatingAdmissionPolicy, name: ebbtide, annotationSelector: "!ebbtide/component"}
    patch: |
      - {op: add, path: /metadata/annotations/ebbtide~1component, value: webhook}
      - {op: replace, path: /metadata/name, value: "ebbtide-webhook.$(WEBHOOK_NAMESPACE)"}
      - op: replace
        path: /spec/matchConditions/0/expression
        value: request.userInfo.username == 'system:serviceaccount:$(WEBHOOK_NAMESPACE):$(WEBHOOK_ACCOUNT)'
  - target: {kind: ValidatingAdmissionPolicyBinding, name: ebbtide, annotationSelector: "!ebbtide/component"}
    patch: |
      - {op: add, path: /metadata/annotations/ebbtide~1component, value: webhook}
      - {op: replace, path: /metadata/name, value: "ebbtide-webhook.$(WEBHOOK_NAMESPACE)"}
      - {op: replace, path: /spec/policyName, value: "ebbtide-webhook.$(WEBHOOK_NAMESPACE)"}
vars:
  - name: WEBHOOK_SERVICE
    objref: {apiVersion: v1, kind: Service, name: ebbtide}
  - name: WEBHOOK_ACCOUNT
    objref: {apiVersion: v1, kind: ServiceAccount, name: ebbtide}
  - name: WEBHOOK_NAMESPACE
    objref: {apiVersion: v1, kind: ServiceAccount, name: ebbtide}
    fieldref: {fieldPath: metadata.namespace}
