apiVersion: apps/v1
kind: Deployment
metadata: {name: ebbtide}
spec:
  replicas: 1
  template:
    metadata:
      annotations:
        # Each new pod starts with fresh limits, so no other run should evict it either.
        descheduler.alpha.kubernetes.io/prefer-no-eviction: "true"
    spec:
      serviceAccountName: ebbtide
      automountServiceAccountToken: true
      restartPolicy: Always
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
            - --interval=5m
            - --listen=:8080
            # Even one replica has a rival during a rollout.
            - --leader-elect
            - --leader-elect-resource-namespace=$(POD_NAMESPACE)
            # Were it the ConfigMap's name, a namePrefix would change it in the Role and not here.
            - --leader-elect-resource-name=ebbtide-leader
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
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
---
apiVersion: v1
kind: Service
metadata: {name: ebbtide}
spec:
  ports:
    - {name: http, port: 8080, targetPort: http}
