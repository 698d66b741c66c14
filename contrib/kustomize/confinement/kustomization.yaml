# What ../surge and ../webhook share. Each renames its copy, and puts in the account.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [confinement.yaml]
configurations: [variables.yaml]
