apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: "ebbtide.$(WEBHOOK_NAMESPACE)"}
webhooks:
  - name: steer.ebbtide.internal
    clientConfig:
      service: {namespace: "$(WEBHOOK_NAMESPACE)", name: "$(WEBHOOK_SERVICE)", port: 8080, path: /steer}
    admissionReviewVersions: [v1]
    # No pod waits long for ebbtide, and none is refused for want of it.
    failurePolicy: Ignore
    timeoutSeconds: 2
    sideEffects: NoneOnDryRun
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: [kube-system, kube-public, kube-node-lease, openshift]
    objectSelector:
      matchExpressions:
        - {key: app.kubernetes.io/name, operator: NotIn, values: [ebbtide]}
    matchConditions:
      - name: outside-system-namespaces
        expression: "!request.namespace.matches('^(kube|openshift)-')"
      - name: could-be-a-replacement
        expression: has(object.metadata.ownerReferences) && !has(object.spec.nodeName)
