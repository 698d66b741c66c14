apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: ebbtide, namespace: ebbtide}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: ebbtide, namespace: ebbtide}
spec:
  secretName: ebbtide-tls
  dnsNames: ["$(WEBHOOK_SERVICE).$(WEBHOOK_NAMESPACE).svc"]
  duration: 87600h
  issuerRef: {kind: Issuer, name: ebbtide}
