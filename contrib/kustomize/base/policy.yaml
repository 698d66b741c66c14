# No policy was given. To evict, give one of your own.
apiVersion: ebbtide/v1
kind: Policy
dry_run: true
profiles: [default]
