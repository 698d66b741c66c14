# What `ebbtide snapshot` saves. Whatever planning reads must be here.
#
# A key without a value is saved whole. Under `plain`, text is saved if it is a plain word, a number, a time
# or the name of a pod or node. A mapping goes on into an object, or into each item of a list, and its keys
# may be patterns. Of a field that is not listed, only numbers, booleans and the objects around them are saved.

# A field that is not listed by name keeps no text and no number if its name holds one of these.
private: [auth, cert, cred, error, key, login, message, pass, private, pwd, secret, token]

parts:
  - &metadata
    <<: {name, generateName, namespace, uid, resourceVersion, labels, ownerReferences, finalizers,
         creationTimestamp, deletionTimestamp}
    annotations:
      "*": plain
      batch.kubernetes.io/*:
      cluster-autoscaler.kubernetes.io/*:
      controller.kubernetes.io/pod-deletion-cost:
      deprecated.daemonset.template.generation:
      descheduler.alpha.kubernetes.io/*:
      ebbtide/*cordoned-*:
      karpenter.sh/*:
      kubernetes.io/config.*:
      kubevirt.io/domain:
      machineconfiguration.openshift.io/desiredDrain:
      pv.kubernetes.io/*:
      scheduler.alpha.kubernetes.io/*:
      storage.alpha.kubernetes.io/migrated-plugins:
      volume.beta.kubernetes.io/storage-class:
      volume.kubernetes.io/selected-node:
      weave.works/kured-reboot-in-progress:

  - &conditions {"*": plain, type, status, reason, "*Time"}
  - &status
    <<: {phase, reason, selector, "*Revision", "*Hash", "*Time"}
    "*": plain
    conditions: *conditions

  - &container
    <<: {name, image, imagePullPolicy, resources, resizePolicy, restartPolicy, restartPolicyRules, ports,
         securityContext: &security {capabilities, seLinuxOptions, seccompProfile, appArmorProfile, sysctls},
         volumeMounts, volumeDevices, envFrom}
    env: {name, valueFrom}
  - &container_state {"*": {reason, startedAt, finishedAt}}
  - &container_status
    <<: {name, image, imageID, resources, allocatedResources}
    state: *container_state
    lastState: *container_state

  - &volume_source
    <<: {awsElasticBlockStore, azureDisk, azureFile, cinder, gcePersistentDisk, portworxVolume, vsphereVolume,
         iscsi, rbd, nfs, hostPath, local}
    csi: {driver, volumeHandle, fsType}
    flexVolume: {driver, fsType}
  - &claim {metadata: *metadata, spec}
  - &pod_spec
    <<: {nodeName, nodeSelector, affinity, tolerations, topologySpreadConstraints, schedulerName, schedulingGates,
         priorityClassName, preemptionPolicy, runtimeClassName, os, overhead, resources, resourceClaims,
         restartPolicy, readinessGates, serviceAccountName, securityContext: *security,
         hostname, subdomain, dnsPolicy}
    containers: *container
    initContainers: *container
    ephemeralContainers: *container
    volumes:
      <<: [*volume_source, {name, emptyDir, persistentVolumeClaim, configMap, secret, projected, downwardAPI, image}]
      ephemeral: {volumeClaimTemplate: *claim}

  - &strategy {type, rollingUpdate: plain}
  - &workload_spec
    <<: {selector, serviceName, podManagementPolicy, persistentVolumeClaimRetentionPolicy, podFailurePolicy,
         podReplacementPolicy, successPolicy, completionMode, managedBy}
    template: {metadata: *metadata, spec: *pod_spec}
    strategy: *strategy
    updateStrategy: *strategy
    volumeClaimTemplates: *claim

  - &object {apiVersion, kind, metadata: *metadata, status: *status}
  - &with_spec {<<: *object, spec}

# A kind that is not listed may be a controller of pods.
other: {<<: *object, spec: *workload_spec}

kinds:
  v1/Pod:
    <<: *object
    spec: *pod_spec
    status:
      <<: [*status, {qosClass, nominatedNodeName, resize, resources, allocatedResources, resourceClaimStatuses,
                     extendedResourceClaimStatus}]
      containerStatuses: *container_status
      initContainerStatuses: *container_status
      ephemeralContainerStatuses: *container_status
  v1/Node:
    <<: *with_spec
    status:
      <<: [*status, {capacity, allocatable, images, nodeInfo, volumesAttached, volumesInUse, declaredFeatures}]
  v1/Namespace: *with_spec
  v1/LimitRange: *with_spec
  v1/ResourceQuota: {<<: *with_spec, status}
  v1/Service: {<<: *object, spec: {selector, type, ports, clusterIP}}
  v1/Event: {<<: *object, type, reason, involvedObject, firstTimestamp, lastTimestamp, eventTime}
  v1/Secret: {<<: *object, type}
  v1/PersistentVolumeClaim: *with_spec
  v1/PersistentVolume:
    <<: *object
    spec:
      <<: [*volume_source, {accessModes, capacity, claimRef, nodeAffinity, persistentVolumeReclaimPolicy,
                            storageClassName, volumeAttributesClassName, volumeMode}]
  batch/v1/CronJob:
    <<: *object
    spec: {schedule, timeZone, concurrencyPolicy, jobTemplate: {metadata: *metadata, spec: *workload_spec}}
  policy/v1/PodDisruptionBudget: {<<: *with_spec, status: {<<: *status, disruptedPods}}
  scheduling.k8s.io/v1/PriorityClass: {<<: *object, preemptionPolicy}
  node.k8s.io/v1/RuntimeClass: {<<: *object, handler, overhead, scheduling}
  storage.k8s.io/v1/CSIDriver: *with_spec
  storage.k8s.io/v1/CSINode: *with_spec
  storage.k8s.io/v1/CSIStorageCapacity: {<<: *object, storageClassName, nodeTopology, capacity, maximumVolumeSize}
  storage.k8s.io/v1/StorageClass: {<<: *object, provisioner, volumeBindingMode, allowedTopologies, reclaimPolicy}
  storage.k8s.io/v1/VolumeAttachment:
    <<: *object
    spec: {attacher, nodeName, source: {persistentVolumeName, inlineVolumeSpec: *volume_source}}
    status: {}
  resource.k8s.io/v1/DeviceClass: {<<: *object, spec: {extendedResourceName}}
  resource.k8s.io/v1/ResourceClaim: {<<: *object, status: {reservedFor, allocation: {nodeSelector}}}
  metrics.k8s.io/v1beta1/NodeMetrics: {<<: *object, timestamp, window, usage}
  metrics.k8s.io/v1beta1/PodMetrics: {<<: *object, timestamp, window, containers: {name, usage}}
  kubevirt.io/v1/KubeVirt: {<<: *object, spec: {configuration: {evictionStrategy}}}
  kubevirt.io/v1/VirtualMachineInstance:
    <<: *object
    spec: {evictionStrategy, nodeSelector, affinity, tolerations}
    status: &machine_status {<<: *status, migrationState: {"*": plain, "*Timestamp", "*Node"}}
  kubevirt.io/v1/VirtualMachineInstanceMigration: {<<: *object, spec: {vmiName}, status: *machine_status}
  ebbtide/v1/BackOff:
  ebbtide/v1/Samples:
