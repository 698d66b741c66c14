# A made-up management cluster: HyperShift's operator, one guest's control plane, and two teams' applications.
apiVersion: v1
kind: List
ebbtide:
  format: 1
  taken: "2026-01-15T12:00:00Z"
  kinds: [v1/Pod, v1/Node, v1/Namespace, v1/PersistentVolume, v1/PersistentVolumeClaim, apps/v1/Deployment,
    apps/v1/ReplicaSet, apps/v1/StatefulSet, apps/v1/DaemonSet, batch/v1/Job, v1/ReplicationController,
    policy/v1/PodDisruptionBudget, scheduling.k8s.io/v1/PriorityClass, storage.k8s.io/v1/StorageClass,
    v1/Service]
items:

# Nodes
- apiVersion: v1
  kind: Node
  metadata: {name: worker-a, uid: uid-1, creationTimestamp: "2026-01-05T09:00:00Z",
    labels: {kubernetes.io/hostname: worker-a, topology.kubernetes.io/zone: zone-a}}
  status: {allocatable: {cpu: "16", memory: 64Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Node
  metadata: {name: worker-b, uid: uid-2, creationTimestamp: "2026-01-05T09:00:00Z",
    labels: {kubernetes.io/hostname: worker-b, topology.kubernetes.io/zone: zone-b}}
  status: {allocatable: {cpu: "16", memory: 64Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Node
  metadata: {name: worker-c, uid: uid-3, creationTimestamp: "2026-01-05T09:00:00Z",
    labels: {kubernetes.io/hostname: worker-c, topology.kubernetes.io/zone: zone-c}}
  status: {allocatable: {cpu: "16", memory: 64Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}

# Namespaces. cluster-tools only sounds like a guest's.
- apiVersion: v1
  kind: Namespace
  metadata: {name: shop, uid: uid-4, creationTimestamp: "2026-01-05T09:00:00Z"}
- apiVersion: v1
  kind: Namespace
  metadata: {name: cluster-tools, uid: uid-5, creationTimestamp: "2026-01-05T09:00:00Z"}
- apiVersion: v1
  kind: Namespace
  metadata: {name: hypershift, uid: uid-6, creationTimestamp: "2026-01-05T09:00:00Z"}
- apiVersion: v1
  kind: Namespace
  metadata: {name: clusters-acme, uid: uid-7, creationTimestamp: "2026-01-05T09:00:00Z",
    labels: {hypershift.openshift.io/hosted-control-plane: "true"}}

# Priority classes
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: hypershift-control-plane, uid: uid-8, creationTimestamp: "2026-01-05T09:00:00Z"}
  value: 100000000
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: hypershift-api-critical, uid: uid-9, creationTimestamp: "2026-01-05T09:00:00Z"}
  value: 100001000
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: hypershift-etcd, uid: uid-10, creationTimestamp: "2026-01-05T09:00:00Z"}
  value: 100002000
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: hypershift-operator, uid: uid-11, creationTimestamp: "2026-01-05T09:00:00Z"}
  value: 100003000

# shop/web
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: shop, uid: uid-12, creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 3, selector: {matchLabels: {app: web}}}
  status: {replicas: 3, readyReplicas: 3}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: web-4rjfz, namespace: shop, uid: uid-13, creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web,
      uid: uid-12, controller: true}]}
  spec: {replicas: 3, selector: {matchLabels: {app: web}}}
  status: {replicas: 3, readyReplicas: 3}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: web, namespace: shop, uid: uid-14, creationTimestamp: "2026-01-05T09:00:00Z",
    generation: 1}
  spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
  status: {observedGeneration: 1, expectedPods: 3, currentHealthy: 3, desiredHealthy: 2, disruptionsAllowed: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: web-4rjfz-s9bkx, namespace: shop, uid: uid-15, creationTimestamp: "2026-01-12T08:00:00Z",
    labels: {app: web},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-4rjfz,
      uid: uid-13, controller: true}]}
  spec: {nodeName: worker-b,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/web,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: web-4rjfz-2zzvr, namespace: shop, uid: uid-16, creationTimestamp: "2026-01-12T08:00:00Z",
    labels: {app: web},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-4rjfz,
      uid: uid-13, controller: true}]}
  spec: {nodeName: worker-c,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/web,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: web-4rjfz-2c5v4, namespace: shop, uid: uid-17, creationTimestamp: "2026-01-12T08:00:00Z",
    labels: {app: web},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-4rjfz,
      uid: uid-13, controller: true}]}
  spec: {nodeName: worker-a,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/web,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# shop/checkout
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: checkout, namespace: shop, uid: uid-18, creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 2, selector: {matchLabels: {app: checkout}}}
  status: {replicas: 2, readyReplicas: 2}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: checkout-nnfkt, namespace: shop, uid: uid-19, creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: checkout,
      uid: uid-18, controller: true}]}
  spec: {replicas: 2, selector: {matchLabels: {app: checkout}}}
  status: {replicas: 2, readyReplicas: 2}
- apiVersion: v1
  kind: Pod
  metadata: {name: checkout-nnfkt-8hnlx, namespace: shop, uid: uid-20,
    creationTimestamp: "2026-01-15T05:30:00Z", labels: {app: checkout},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: checkout-nnfkt,
      uid: uid-19, controller: true}]}
  spec: {nodeName: worker-b,
    containers: [{name: main, image: example/checkout,
      resources: {requests: {cpu: 250m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: checkout-nnfkt-8hgll, namespace: shop, uid: uid-21,
    creationTimestamp: "2026-01-15T05:30:00Z", labels: {app: checkout},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: checkout-nnfkt,
      uid: uid-19, controller: true}]}
  spec: {nodeName: worker-c,
    containers: [{name: main, image: example/checkout,
      resources: {requests: {cpu: 250m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# shop/debug-shell, which somebody forgot
- apiVersion: batch/v1
  kind: Job
  metadata: {name: debug-shell, namespace: shop, uid: uid-debug-job, creationTimestamp: "2026-01-14T16:00:00Z"}
  spec: {podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}}
- apiVersion: v1
  kind: Pod
  metadata: {name: debug-shell, namespace: shop, uid: uid-debug-pod,
    creationTimestamp: "2026-01-14T16:00:00Z", labels: {purpose: debug},
    ownerReferences: [{apiVersion: batch/v1, kind: Job, name: debug-shell,
      uid: uid-debug-job, controller: true}]}
  spec: {nodeName: worker-c,
    containers: [{name: main, image: example/shell,
      resources: {requests: {cpu: 50m, memory: 64Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# cluster-tools/dashboard
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: dashboard, namespace: cluster-tools, uid: uid-22,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 1, selector: {matchLabels: {app: dashboard}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: dashboard-4vtcb, namespace: cluster-tools, uid: uid-23,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: dashboard,
      uid: uid-22, controller: true}]}
  spec: {replicas: 1, selector: {matchLabels: {app: dashboard}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: dashboard-4vtcb-66njw, namespace: cluster-tools, uid: uid-24,
    creationTimestamp: "2026-01-15T11:15:00Z", labels: {app: dashboard},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: dashboard-4vtcb,
      uid: uid-23, controller: true}]}
  spec: {nodeName: worker-a,
    containers: [{name: main, image: example/dashboard,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# hypershift/operator
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: operator, namespace: hypershift, uid: uid-25, creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 1, selector: {matchLabels: {app: operator}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: operator-jrnx8, namespace: hypershift, uid: uid-26,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: operator,
      uid: uid-25, controller: true}]}
  spec: {replicas: 1, selector: {matchLabels: {app: operator}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: operator-jrnx8-bszdd, namespace: hypershift, uid: uid-27,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: operator},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: operator-jrnx8,
      uid: uid-26, controller: true}]}
  spec: {nodeName: worker-b, priorityClassName: hypershift-operator, priority: 100003000,
    containers: [{name: main, image: example/operator,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/etcd
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: etcd, namespace: clusters-acme, uid: uid-28, creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 3, selector: {matchLabels: {app: etcd}}}
  status: {replicas: 3, readyReplicas: 3}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: etcd, namespace: clusters-acme, uid: uid-29, creationTimestamp: "2026-01-05T09:00:00Z",
    generation: 1}
  spec: {maxUnavailable: 1, selector: {matchLabels: {app: etcd}}}
  status: {observedGeneration: 1, expectedPods: 3, currentHealthy: 3, desiredHealthy: 2, disruptionsAllowed: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: etcd-0, namespace: clusters-acme, uid: uid-30, creationTimestamp: "2026-01-05T09:00:00Z",
    labels: {app: etcd},
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: etcd,
      uid: uid-28, controller: true}]}
  spec: {nodeName: worker-c, priorityClassName: hypershift-etcd, priority: 100002000,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/etcd,
      resources: {requests: {cpu: 300m, memory: 600Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: etcd-1, namespace: clusters-acme, uid: uid-31, creationTimestamp: "2026-01-05T09:00:00Z",
    labels: {app: etcd},
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: etcd,
      uid: uid-28, controller: true}]}
  spec: {nodeName: worker-a, priorityClassName: hypershift-etcd, priority: 100002000,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/etcd,
      resources: {requests: {cpu: 300m, memory: 600Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: etcd-2, namespace: clusters-acme, uid: uid-32, creationTimestamp: "2026-01-05T09:00:00Z",
    labels: {app: etcd},
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: etcd,
      uid: uid-28, controller: true}]}
  spec: {nodeName: worker-b, priorityClassName: hypershift-etcd, priority: 100002000,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/etcd,
      resources: {requests: {cpu: 300m, memory: 600Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/kube-apiserver
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: kube-apiserver, namespace: clusters-acme, uid: uid-33,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 3, selector: {matchLabels: {app: kube-apiserver}}}
  status: {replicas: 3, readyReplicas: 3}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: kube-apiserver-kh7bw, namespace: clusters-acme, uid: uid-34,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: kube-apiserver,
      uid: uid-33, controller: true}]}
  spec: {replicas: 3, selector: {matchLabels: {app: kube-apiserver}}}
  status: {replicas: 3, readyReplicas: 3}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: kube-apiserver, namespace: clusters-acme, uid: uid-35,
    creationTimestamp: "2026-01-05T09:00:00Z", generation: 1}
  spec: {maxUnavailable: 1, selector: {matchLabels: {app: kube-apiserver}}}
  status: {observedGeneration: 1, expectedPods: 3, currentHealthy: 3, desiredHealthy: 2, disruptionsAllowed: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: kube-apiserver-kh7bw-z9gps, namespace: clusters-acme, uid: uid-36,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: kube-apiserver},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: kube-apiserver-kh7bw,
      uid: uid-34, controller: true}]}
  spec: {nodeName: worker-c, priorityClassName: hypershift-api-critical, priority: 100001000,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/kube-apiserver,
      resources: {requests: {cpu: 350m, memory: 2Gi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: kube-apiserver-kh7bw-59fkt, namespace: clusters-acme, uid: uid-37,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: kube-apiserver},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: kube-apiserver-kh7bw,
      uid: uid-34, controller: true}]}
  spec: {nodeName: worker-a, priorityClassName: hypershift-api-critical, priority: 100001000,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/kube-apiserver,
      resources: {requests: {cpu: 350m, memory: 2Gi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: kube-apiserver-kh7bw-pxff4, namespace: clusters-acme, uid: uid-38,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: kube-apiserver},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: kube-apiserver-kh7bw,
      uid: uid-34, controller: true}]}
  spec: {nodeName: worker-b, priorityClassName: hypershift-api-critical, priority: 100001000,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/kube-apiserver,
      resources: {requests: {cpu: 350m, memory: 2Gi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/openshift-apiserver
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: openshift-apiserver, namespace: clusters-acme, uid: uid-39,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 3, selector: {matchLabels: {app: openshift-apiserver}}}
  status: {replicas: 3, readyReplicas: 3}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: openshift-apiserver-467mb, namespace: clusters-acme, uid: uid-40,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: openshift-apiserver,
      uid: uid-39, controller: true}]}
  spec: {replicas: 3, selector: {matchLabels: {app: openshift-apiserver}}}
  status: {replicas: 3, readyReplicas: 3}
- apiVersion: v1
  kind: Pod
  metadata: {name: openshift-apiserver-467mb-x2gqn, namespace: clusters-acme, uid: uid-41,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: openshift-apiserver},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: openshift-apiserver-467mb,
      uid: uid-40, controller: true}]}
  spec: {nodeName: worker-c, priorityClassName: hypershift-api-critical, priority: 100001000,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/openshift-apiserver,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: openshift-apiserver-467mb-9l7z9, namespace: clusters-acme, uid: uid-42,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: openshift-apiserver},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: openshift-apiserver-467mb,
      uid: uid-40, controller: true}]}
  spec: {nodeName: worker-a, priorityClassName: hypershift-api-critical, priority: 100001000,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/openshift-apiserver,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: openshift-apiserver-467mb-ncm4k, namespace: clusters-acme, uid: uid-43,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: openshift-apiserver},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: openshift-apiserver-467mb,
      uid: uid-40, controller: true}]}
  spec: {nodeName: worker-b, priorityClassName: hypershift-api-critical, priority: 100001000,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/openshift-apiserver,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/openshift-oauth-apiserver
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: openshift-oauth-apiserver, namespace: clusters-acme, uid: uid-44,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 2, selector: {matchLabels: {app: openshift-oauth-apiserver}}}
  status: {replicas: 2, readyReplicas: 2}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: openshift-oauth-apiserver-w9mp7, namespace: clusters-acme, uid: uid-45,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: openshift-oauth-apiserver,
      uid: uid-44, controller: true}]}
  spec: {replicas: 2, selector: {matchLabels: {app: openshift-oauth-apiserver}}}
  status: {replicas: 2, readyReplicas: 2}
- apiVersion: v1
  kind: Pod
  metadata: {name: openshift-oauth-apiserver-w9mp7-r4m98, namespace: clusters-acme, uid: uid-46,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: openshift-oauth-apiserver},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: openshift-oauth-apiserver-w9mp7,
      uid: uid-45, controller: true}]}
  spec: {nodeName: worker-c, priorityClassName: hypershift-api-critical, priority: 100001000,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/openshift-oauth-apiserver,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: openshift-oauth-apiserver-w9mp7-hc7kf, namespace: clusters-acme, uid: uid-47,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: openshift-oauth-apiserver},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: openshift-oauth-apiserver-w9mp7,
      uid: uid-45, controller: true}]}
  spec: {nodeName: worker-a, priorityClassName: hypershift-api-critical, priority: 100001000,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/openshift-oauth-apiserver,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/oauth-openshift
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: oauth-openshift, namespace: clusters-acme, uid: uid-48,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 2, selector: {matchLabels: {app: oauth-openshift}}}
  status: {replicas: 2, readyReplicas: 2}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: oauth-openshift-txkpw, namespace: clusters-acme, uid: uid-49,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: oauth-openshift,
      uid: uid-48, controller: true}]}
  spec: {replicas: 2, selector: {matchLabels: {app: oauth-openshift}}}
  status: {replicas: 2, readyReplicas: 2}
- apiVersion: v1
  kind: Pod
  metadata: {name: oauth-openshift-txkpw-kwl6x, namespace: clusters-acme, uid: uid-50,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: oauth-openshift},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: oauth-openshift-txkpw,
      uid: uid-49, controller: true}]}
  spec: {nodeName: worker-b, priorityClassName: hypershift-api-critical, priority: 100001000,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/oauth-openshift,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: oauth-openshift-txkpw-gb7dn, namespace: clusters-acme, uid: uid-51,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: oauth-openshift},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: oauth-openshift-txkpw,
      uid: uid-49, controller: true}]}
  spec: {nodeName: worker-c, priorityClassName: hypershift-api-critical, priority: 100001000,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/oauth-openshift,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/kube-controller-manager
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: kube-controller-manager, namespace: clusters-acme, uid: uid-52,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 2, selector: {matchLabels: {app: kube-controller-manager}}}
  status: {replicas: 2, readyReplicas: 2}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: kube-controller-manager-2x625, namespace: clusters-acme, uid: uid-53,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: kube-controller-manager,
      uid: uid-52, controller: true}]}
  spec: {replicas: 2, selector: {matchLabels: {app: kube-controller-manager}}}
  status: {replicas: 2, readyReplicas: 2}
- apiVersion: v1
  kind: Pod
  metadata: {name: kube-controller-manager-2x625-wsvxj, namespace: clusters-acme, uid: uid-54,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: kube-controller-manager},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: kube-controller-manager-2x625,
      uid: uid-53, controller: true}]}
  spec: {nodeName: worker-a, priorityClassName: hypershift-control-plane, priority: 100000000,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/kube-controller-manager,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: kube-controller-manager-2x625-kddwk, namespace: clusters-acme, uid: uid-55,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: kube-controller-manager},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: kube-controller-manager-2x625,
      uid: uid-53, controller: true}]}
  spec: {nodeName: worker-b, priorityClassName: hypershift-control-plane, priority: 100000000,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/kube-controller-manager,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/kube-scheduler
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: kube-scheduler, namespace: clusters-acme, uid: uid-56,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 2, selector: {matchLabels: {app: kube-scheduler}}}
  status: {replicas: 2, readyReplicas: 2}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: kube-scheduler-glckf, namespace: clusters-acme, uid: uid-57,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: kube-scheduler,
      uid: uid-56, controller: true}]}
  spec: {replicas: 2, selector: {matchLabels: {app: kube-scheduler}}}
  status: {replicas: 2, readyReplicas: 2}
- apiVersion: v1
  kind: Pod
  metadata: {name: kube-scheduler-glckf-qhg5b, namespace: clusters-acme, uid: uid-58,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: kube-scheduler},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: kube-scheduler-glckf,
      uid: uid-57, controller: true}]}
  spec: {nodeName: worker-c, priorityClassName: hypershift-control-plane, priority: 100000000,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/kube-scheduler,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: kube-scheduler-glckf-cchtf, namespace: clusters-acme, uid: uid-59,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: kube-scheduler},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: kube-scheduler-glckf,
      uid: uid-57, controller: true}]}
  spec: {nodeName: worker-a, priorityClassName: hypershift-control-plane, priority: 100000000,
    volumes: [{name: scratch, emptyDir: {}}],
    containers: [{name: main, image: example/kube-scheduler,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/control-plane-operator
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: control-plane-operator, namespace: clusters-acme, uid: uid-60,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 1, selector: {matchLabels: {app: control-plane-operator}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: control-plane-operator-b2qv4, namespace: clusters-acme, uid: uid-61,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: control-plane-operator,
      uid: uid-60, controller: true}]}
  spec: {replicas: 1, selector: {matchLabels: {app: control-plane-operator}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: control-plane-operator-b2qv4-r9tkg, namespace: clusters-acme, uid: uid-62,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: control-plane-operator},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: control-plane-operator-b2qv4,
      uid: uid-61, controller: true}]}
  spec: {nodeName: worker-b, priorityClassName: hypershift-control-plane, priority: 100000000,
    containers: [{name: main, image: example/control-plane-operator,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/cluster-version-operator
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: cluster-version-operator, namespace: clusters-acme, uid: uid-63,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 1, selector: {matchLabels: {app: cluster-version-operator}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: cluster-version-operator-nmxc6, namespace: clusters-acme, uid: uid-64,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: cluster-version-operator,
      uid: uid-63, controller: true}]}
  spec: {replicas: 1, selector: {matchLabels: {app: cluster-version-operator}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: cluster-version-operator-nmxc6-spd4c, namespace: clusters-acme, uid: uid-65,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: cluster-version-operator},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cluster-version-operator-nmxc6,
      uid: uid-64, controller: true}]}
  spec: {nodeName: worker-c, priorityClassName: hypershift-control-plane, priority: 100000000,
    containers: [{name: main, image: example/cluster-version-operator,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/cluster-api
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: cluster-api, namespace: clusters-acme, uid: uid-66,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 1, selector: {matchLabels: {app: cluster-api}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: cluster-api-gz8xv, namespace: clusters-acme, uid: uid-67,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: cluster-api,
      uid: uid-66, controller: true}]}
  spec: {replicas: 1, selector: {matchLabels: {app: cluster-api}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: cluster-api-gz8xv-wjvpp, namespace: clusters-acme, uid: uid-68,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: cluster-api},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cluster-api-gz8xv,
      uid: uid-67, controller: true}]}
  spec: {nodeName: worker-a, priorityClassName: hypershift-control-plane, priority: 100000000,
    containers: [{name: main, image: example/cluster-api,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/capi-provider
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: capi-provider, namespace: clusters-acme, uid: uid-69,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 1, selector: {matchLabels: {app: capi-provider}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: capi-provider-gxc2h, namespace: clusters-acme, uid: uid-70,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: capi-provider,
      uid: uid-69, controller: true}]}
  spec: {replicas: 1, selector: {matchLabels: {app: capi-provider}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: capi-provider-gxc2h-bsgdg, namespace: clusters-acme, uid: uid-71,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: capi-provider},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: capi-provider-gxc2h,
      uid: uid-70, controller: true}]}
  spec: {nodeName: worker-b, priorityClassName: hypershift-control-plane, priority: 100000000,
    containers: [{name: main, image: example/capi-provider,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/cluster-autoscaler
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: cluster-autoscaler, namespace: clusters-acme, uid: uid-72,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 1, selector: {matchLabels: {app: cluster-autoscaler}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: cluster-autoscaler-f7d8p, namespace: clusters-acme, uid: uid-73,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: cluster-autoscaler,
      uid: uid-72, controller: true}]}
  spec: {replicas: 1, selector: {matchLabels: {app: cluster-autoscaler}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: cluster-autoscaler-f7d8p-5blv9, namespace: clusters-acme, uid: uid-74,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: cluster-autoscaler},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cluster-autoscaler-f7d8p,
      uid: uid-73, controller: true}]}
  spec: {nodeName: worker-c, priorityClassName: hypershift-control-plane, priority: 100000000,
    containers: [{name: main, image: example/cluster-autoscaler,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/machine-approver
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: machine-approver, namespace: clusters-acme, uid: uid-75,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 1, selector: {matchLabels: {app: machine-approver}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: machine-approver-wx77c, namespace: clusters-acme, uid: uid-76,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: machine-approver,
      uid: uid-75, controller: true}]}
  spec: {replicas: 1, selector: {matchLabels: {app: machine-approver}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: machine-approver-wx77c-ksrqt, namespace: clusters-acme, uid: uid-77,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: machine-approver},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: machine-approver-wx77c,
      uid: uid-76, controller: true}]}
  spec: {nodeName: worker-a, priorityClassName: hypershift-control-plane, priority: 100000000,
    containers: [{name: main, image: example/machine-approver,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/ignition-server
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: ignition-server, namespace: clusters-acme, uid: uid-78,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 1, selector: {matchLabels: {app: ignition-server}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: ignition-server-wdq6f, namespace: clusters-acme, uid: uid-79,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: ignition-server,
      uid: uid-78, controller: true}]}
  spec: {replicas: 1, selector: {matchLabels: {app: ignition-server}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: ignition-server-wdq6f-9tvq8, namespace: clusters-acme, uid: uid-80,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: ignition-server},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: ignition-server-wdq6f,
      uid: uid-79, controller: true}]}
  spec: {nodeName: worker-b, priorityClassName: hypershift-control-plane, priority: 100000000,
    containers: [{name: main, image: example/ignition-server,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/konnectivity-agent
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: konnectivity-agent, namespace: clusters-acme, uid: uid-81,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 1, selector: {matchLabels: {app: konnectivity-agent}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: konnectivity-agent-ndgkz, namespace: clusters-acme, uid: uid-82,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: konnectivity-agent,
      uid: uid-81, controller: true}]}
  spec: {replicas: 1, selector: {matchLabels: {app: konnectivity-agent}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: konnectivity-agent-ndgkz-6cn4f, namespace: clusters-acme, uid: uid-83,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: konnectivity-agent},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: konnectivity-agent-ndgkz,
      uid: uid-82, controller: true}]}
  spec: {nodeName: worker-c, priorityClassName: hypershift-control-plane, priority: 100000000,
    containers: [{name: main, image: example/konnectivity-agent,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/catalog-operator
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: catalog-operator, namespace: clusters-acme, uid: uid-84,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 1, selector: {matchLabels: {app: catalog-operator}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: catalog-operator-9n6j7, namespace: clusters-acme, uid: uid-85,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: catalog-operator,
      uid: uid-84, controller: true}]}
  spec: {replicas: 1, selector: {matchLabels: {app: catalog-operator}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: catalog-operator-9n6j7-t9wgl, namespace: clusters-acme, uid: uid-86,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: catalog-operator},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: catalog-operator-9n6j7,
      uid: uid-85, controller: true}]}
  spec: {nodeName: worker-a, priorityClassName: hypershift-control-plane, priority: 100000000,
    containers: [{name: main, image: example/catalog-operator,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/olm-operator
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: olm-operator, namespace: clusters-acme, uid: uid-87,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 1, selector: {matchLabels: {app: olm-operator}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: olm-operator-98q4w, namespace: clusters-acme, uid: uid-88,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: olm-operator,
      uid: uid-87, controller: true}]}
  spec: {replicas: 1, selector: {matchLabels: {app: olm-operator}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: olm-operator-98q4w-g6pv6, namespace: clusters-acme, uid: uid-89,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: olm-operator},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: olm-operator-98q4w,
      uid: uid-88, controller: true}]}
  spec: {nodeName: worker-b, priorityClassName: hypershift-control-plane, priority: 100000000,
    containers: [{name: main, image: example/olm-operator,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/ingress-operator
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: ingress-operator, namespace: clusters-acme, uid: uid-90,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 1, selector: {matchLabels: {app: ingress-operator}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: ingress-operator-d9xth, namespace: clusters-acme, uid: uid-91,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: ingress-operator,
      uid: uid-90, controller: true}]}
  spec: {replicas: 1, selector: {matchLabels: {app: ingress-operator}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: ingress-operator-d9xth-m2cj9, namespace: clusters-acme, uid: uid-92,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: ingress-operator},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: ingress-operator-d9xth,
      uid: uid-91, controller: true}]}
  spec: {nodeName: worker-c, priorityClassName: hypershift-control-plane, priority: 100000000,
    containers: [{name: main, image: example/ingress-operator,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# clusters-acme/dns-operator
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: dns-operator, namespace: clusters-acme, uid: uid-93,
    creationTimestamp: "2026-01-05T09:00:00Z"}
  spec: {replicas: 1, selector: {matchLabels: {app: dns-operator}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: dns-operator-95xzj, namespace: clusters-acme, uid: uid-94,
    creationTimestamp: "2026-01-05T09:00:00Z",
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: dns-operator,
      uid: uid-93, controller: true}]}
  spec: {replicas: 1, selector: {matchLabels: {app: dns-operator}}}
  status: {replicas: 1, readyReplicas: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: dns-operator-95xzj-ksn75, namespace: clusters-acme, uid: uid-95,
    creationTimestamp: "2026-01-05T09:00:00Z", labels: {app: dns-operator},
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: dns-operator-95xzj,
      uid: uid-94, controller: true}]}
  spec: {nodeName: worker-a, priorityClassName: hypershift-control-plane, priority: 100000000,
    containers: [{name: main, image: example/dns-operator,
      resources: {requests: {cpu: 100m, memory: 256Mi}}}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
