apiVersion: batch/v1
kind: CronJob
metadata: {name: ebbtide}
spec:
  schedule: "*/15 * * * *"
  startingDeadlineSeconds: 300
  # A second run, beside the first or as its retry, would spend the limits again.
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        metadata:
          annotations:
            # Each new pod starts with fresh limits, so no other run should evict it either.
            descheduler.alpha.kubernetes.io/prefer-no-eviction: "true"
        spec:
          serviceAccountName: ebbtide
          automountServiceAccountToken: true
          restartPolicy: Never
          terminationGracePeriodSeconds: 60
          # No user is named: the image has one, and OpenShift assigns its own.
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: ebbtide
              # No valid name, so that nothing is pulled until an overlay replaces it.
              image: EBBTIDE_IMAGE
              imagePullPolicy: IfNotPresent
              terminationMessagePolicy: FallbackToLogsOnError
              args:
                - run
                - --dry-run
                - --policy=/etc/ebbtide/policy.yaml
              resources:
                requests: {cpu: 100m, memory: 256Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              # Mounted whole, since the kubelet never updates a subPath.
              volumeMounts:
                - {name: policy, mountPath: /etc/ebbtide, readOnly: true}
          volumes:
            - name: policy
              configMap: {name: ebbtide}
