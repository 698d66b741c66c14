# This patch fails without a Deployment, as it should: a CronJob is not there when the API server calls.
apiVersion: apps/v1
kind: Deployment
metadata: {name: ebbtide, namespace: ebbtide}
spec:
  template:
    spec:
      containers:
        - name: ebbtide
          livenessProbe:
            httpGet: {scheme: HTTPS}
          readinessProbe:
            httpGet: {scheme: HTTPS}
