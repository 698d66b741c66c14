# Has cert-manager issue the webhook's certificate. It comes after ../webhook.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [certificate.yaml]
configurations: [naming.yaml]
patches:
  - target: {kind: MutatingWebhookConfiguration, name: ebbtide\..*}
    patch: |
      apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata:
        name: any
        annotations: {cert-manager.io/inject-ca-from: "$(WEBHOOK_NAMESPACE)/$(WEBHOOK_CERTIFICATE)"}
vars:
  - name: WEBHOOK_CERTIFICATE
    objref: {apiVersion: cert-manager.io/v1, kind: Certificate, name: ebbtide}
