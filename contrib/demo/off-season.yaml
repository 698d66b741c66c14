# A made-up shop after its busy season: nine nodes in three zones, with under half of their CPU requested.
apiVersion: v1
kind: List
ebbtide:
  format: 1
  taken: "2026-01-15T12:00:00Z"
  kinds: [v1/Pod, v1/Node, v1/Namespace, v1/Service, v1/PersistentVolume, v1/PersistentVolumeClaim,
    apps/v1/Deployment, apps/v1/ReplicaSet, apps/v1/StatefulSet, apps/v1/DaemonSet, batch/v1/Job,
    v1/ReplicationController, policy/v1/PodDisruptionBudget, scheduling.k8s.io/v1/PriorityClass,
    storage.k8s.io/v1/StorageClass, storage.k8s.io/v1/CSINode, v1/ResourceQuota]
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: kube-system}}
- {apiVersion: v1, kind: Namespace, metadata: {name: shop}}

- &node
  apiVersion: v1
  kind: Node
  metadata: {name: a1, creationTimestamp: &born "2025-11-20T08:00:00Z",
    labels: {kubernetes.io/hostname: a1, topology.kubernetes.io/zone: a, node.kubernetes.io/instance-type: m5.2xlarge}}
  status: &large {allocatable: {cpu: "8", memory: 30Gi, pods: "58"}, conditions: &ready [{type: Ready, status: "True"}]}
- <<: *node
  metadata: {name: a2, creationTimestamp: *born,
    labels: {kubernetes.io/hostname: a2, topology.kubernetes.io/zone: a, node.kubernetes.io/instance-type: m5.2xlarge}}
  status: *large
- <<: *node
  metadata: {name: a3, creationTimestamp: *born,
    labels: {kubernetes.io/hostname: a3, topology.kubernetes.io/zone: a, node.kubernetes.io/instance-type: m5.xlarge}}
  status: &small {allocatable: {cpu: "4", memory: 15Gi, pods: "58"}, conditions: *ready}
- <<: *node
  metadata: {name: b1, creationTimestamp: *born,
    labels: {kubernetes.io/hostname: b1, topology.kubernetes.io/zone: b, node.kubernetes.io/instance-type: m5.2xlarge}}
  status: *large
- <<: *node
  metadata: {name: b2, creationTimestamp: *born,
    labels: {kubernetes.io/hostname: b2, topology.kubernetes.io/zone: b, node.kubernetes.io/instance-type: m5.xlarge}}
  status: *small
- <<: *node
  metadata: {name: b3, creationTimestamp: *born,
    labels: {kubernetes.io/hostname: b3, topology.kubernetes.io/zone: b, node.kubernetes.io/instance-type: m5.xlarge}}
  status: *small
- <<: *node
  metadata: {name: c1, creationTimestamp: *born,
    labels: {kubernetes.io/hostname: c1, topology.kubernetes.io/zone: c, node.kubernetes.io/instance-type: m5.2xlarge}}
  status: *large
- <<: *node
  metadata: {name: c2, creationTimestamp: *born,
    labels: {kubernetes.io/hostname: c2, topology.kubernetes.io/zone: c, node.kubernetes.io/instance-type: m5.2xlarge}}
  status: *large
- <<: *node
  metadata: {name: c3, creationTimestamp: *born,
    labels: {kubernetes.io/hostname: c3, topology.kubernetes.io/zone: c, node.kubernetes.io/instance-type: m5.xlarge}}
  status: *small

- {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: kube-proxy, namespace: kube-system, uid: kube-proxy},
  spec: {selector: {matchLabels: {app: kube-proxy}}}}
- &pod
  apiVersion: v1
  kind: Pod
  status: {phase: Running, conditions: *ready}
  metadata: &kube-proxy {name: kube-proxy-a1, namespace: kube-system, creationTimestamp: *born, labels: {app: kube-proxy},
    ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: kube-proxy, uid: kube-proxy, controller: true}]}
  spec: &kube-proxy-spec
    nodeName: a1
    containers: [{name: main, image: kube-proxy, resources: {requests: {cpu: 100m, memory: 128Mi}}}]
    priorityClassName: system-node-critical
- {<<: *pod, metadata: {<<: *kube-proxy, name: kube-proxy-a2}, spec: {<<: *kube-proxy-spec, nodeName: a2}}
- {<<: *pod, metadata: {<<: *kube-proxy, name: kube-proxy-a3}, spec: {<<: *kube-proxy-spec, nodeName: a3}}
- {<<: *pod, metadata: {<<: *kube-proxy, name: kube-proxy-b1}, spec: {<<: *kube-proxy-spec, nodeName: b1}}
- {<<: *pod, metadata: {<<: *kube-proxy, name: kube-proxy-b2}, spec: {<<: *kube-proxy-spec, nodeName: b2}}
- {<<: *pod, metadata: {<<: *kube-proxy, name: kube-proxy-b3}, spec: {<<: *kube-proxy-spec, nodeName: b3}}
- {<<: *pod, metadata: {<<: *kube-proxy, name: kube-proxy-c1}, spec: {<<: *kube-proxy-spec, nodeName: c1}}
- {<<: *pod, metadata: {<<: *kube-proxy, name: kube-proxy-c2}, spec: {<<: *kube-proxy-spec, nodeName: c2}}
- {<<: *pod, metadata: {<<: *kube-proxy, name: kube-proxy-c3}, spec: {<<: *kube-proxy-spec, nodeName: c3}}

- {apiVersion: apps/v1, kind: Deployment, metadata: {name: coredns, namespace: kube-system, uid: coredns},
  spec: &coredns-set {replicas: 3, selector: {matchLabels: {app: coredns}}}}
- {apiVersion: apps/v1, kind: ReplicaSet, spec: *coredns-set, metadata: {name: coredns-7d4b9, namespace: kube-system, uid: coredns-7d4b9,
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: coredns, uid: coredns, controller: true}]}}
- <<: *pod
  metadata: &coredns {name: coredns-7d4b9-0, namespace: kube-system, creationTimestamp: *born, labels: {app: coredns},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: coredns-7d4b9, uid: coredns-7d4b9, controller: true}]}
  spec: &coredns-spec
    nodeName: a2
    containers: [{name: main, image: coredns, resources: {requests: {cpu: 100m, memory: 128Mi}}}]
    priorityClassName: system-cluster-critical
- {<<: *pod, metadata: {<<: *coredns, name: coredns-7d4b9-1}, spec: {<<: *coredns-spec, nodeName: b2}}
- {<<: *pod, metadata: {<<: *coredns, name: coredns-7d4b9-2}, spec: {<<: *coredns-spec, nodeName: c2}}

- {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop, uid: web},
  spec: &web-set {replicas: 6, selector: {matchLabels: {app: web}}}}
- {apiVersion: apps/v1, kind: ReplicaSet, spec: *web-set, metadata: {name: web-7d4b9, namespace: shop, uid: web-7d4b9,
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: web, controller: true}]}}
- <<: *pod
  metadata: &web {name: web-7d4b9-0, namespace: shop, creationTimestamp: *born, labels: {app: web},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9, uid: web-7d4b9, controller: true}]}
  spec: &web-spec
    nodeName: a1
    containers: [{name: main, image: web, resources: {requests: {cpu: 1500m, memory: 3Gi}}}]
- {<<: *pod, metadata: {<<: *web, name: web-7d4b9-1}, spec: {<<: *web-spec, nodeName: a2}}
- {<<: *pod, metadata: {<<: *web, name: web-7d4b9-2}, spec: {<<: *web-spec, nodeName: b1}}
- {<<: *pod, metadata: {<<: *web, name: web-7d4b9-3}, spec: {<<: *web-spec, nodeName: b2}}
- {<<: *pod, metadata: {<<: *web, name: web-7d4b9-4}, spec: {<<: *web-spec, nodeName: c1}}
- {<<: *pod, metadata: {<<: *web, name: web-7d4b9-5}, spec: {<<: *web-spec, nodeName: c2}}

- {apiVersion: apps/v1, kind: Deployment, metadata: {name: api, namespace: shop, uid: api},
  spec: &api-set {replicas: 3, selector: {matchLabels: {app: api}}}}
- {apiVersion: apps/v1, kind: ReplicaSet, spec: *api-set, metadata: {name: api-7d4b9, namespace: shop, uid: api-7d4b9,
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: api, uid: api, controller: true}]}}
- <<: *pod
  metadata: &api {name: api-7d4b9-0, namespace: shop, creationTimestamp: *born, labels: {app: api},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-7d4b9, uid: api-7d4b9, controller: true}]}
  spec: &api-spec
    nodeName: a1
    containers: [{name: main, image: api, resources: {requests: {cpu: "2", memory: 4Gi}}}]
    affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
      {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: api}}}]}}
- {<<: *pod, metadata: {<<: *api, name: api-7d4b9-1}, spec: {<<: *api-spec, nodeName: b1}}
- {<<: *pod, metadata: {<<: *api, name: api-7d4b9-2}, spec: {<<: *api-spec, nodeName: c3}}

- {apiVersion: apps/v1, kind: Deployment, metadata: {name: mailer, namespace: shop, uid: mailer},
  spec: &mailer-set {replicas: 1, selector: {matchLabels: {app: mailer}}}}
- {apiVersion: apps/v1, kind: ReplicaSet, spec: *mailer-set, metadata: {name: mailer-7d4b9, namespace: shop, uid: mailer-7d4b9,
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: mailer, uid: mailer, controller: true}]}}
- <<: *pod
  metadata: {name: mailer-7d4b9-0, namespace: shop, creationTimestamp: *born, labels: {app: mailer},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: mailer-7d4b9, uid: mailer-7d4b9, controller: true}]}
  spec:
    nodeName: c2
    containers: [{name: main, image: mailer, resources: {requests: {cpu: 500m, memory: 1Gi}}}]

- {apiVersion: apps/v1, kind: Deployment, metadata: {name: cache, namespace: shop, uid: cache},
  spec: &cache-set {replicas: 2, selector: {matchLabels: {app: cache}}}}
- {apiVersion: apps/v1, kind: ReplicaSet, spec: *cache-set, metadata: {name: cache-7d4b9, namespace: shop, uid: cache-7d4b9,
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: cache, uid: cache, controller: true}]}}
- <<: *pod
  metadata: &cache {name: cache-7d4b9-0, namespace: shop, creationTimestamp: *born, labels: {app: cache},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cache-7d4b9, uid: cache-7d4b9, controller: true}]}
  spec: &cache-spec
    nodeName: b3
    containers: [{name: main, image: cache, resources: {requests: {cpu: 500m, memory: 4Gi}}}]
    volumes: [{name: data, emptyDir: {}}]
- {<<: *pod, metadata: {<<: *cache, name: cache-7d4b9-1}, spec: {<<: *cache-spec, nodeName: c1}}

- {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: postgres, namespace: shop, uid: postgres},
  spec: {replicas: 1, selector: {matchLabels: {app: postgres}}}}
- <<: *pod
  metadata: {name: postgres-0, namespace: shop, creationTimestamp: *born, labels: {app: postgres},
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: postgres, uid: postgres, controller: true}]}
  spec:
    nodeName: a1
    containers: [{name: main, image: postgres, resources: {requests: {cpu: "1", memory: 8Gi}}}]

- <<: *pod
  metadata: {name: debug, namespace: shop, creationTimestamp: *born, labels: {app: debug}}
  spec:
    nodeName: a3
    containers: [{name: main, image: debug, resources: {requests: {cpu: 100m, memory: 128Mi}}}]
