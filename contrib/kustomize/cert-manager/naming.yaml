# Lets the Certificate find its Issuer under an overlay's namePrefix or nameSuffix.
nameReference:
  - kind: Issuer
    fieldSpecs:
      - {kind: Certificate, path: spec/issuerRef/name}
