# The right to patch a pod is also the right to change its image. This confines one account to what a move does.
# To apply it by hand, put the account in place of NAMESPACE:NAME.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: ebbtide}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      # An eviction is a CREATE of pods/eviction, and does not come here as a DELETE.
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE, DELETE], resources: [pods, pods/status]}
  matchConditions:
    - name: account
      expression: request.userInfo.username == 'system:serviceaccount:NAMESPACE:NAME'
  variables:
    - {name: old, expression: dyn(oldObject)}
    - {name: new, expression: "request.operation == 'DELETE' ? dyn(oldObject) : dyn(object)"}
    # Each of these is a pair: before and after.
    - {name: pods, expression: "[variables.old, variables.new]"}
    - {name: specs, expression: "variables.pods.map(p, p.spec)"}
    - {name: statuses, expression: "variables.pods.map(p, p.status)"}
    - {name: gates, expression: "variables.specs.map(s, s.?schedulingGates.orValue([]))"}
    - {name: labels, expression: "variables.pods.map(p, p.metadata.?labels.orValue({}))"}
    - {name: annotations, expression: "variables.pods.map(p, p.metadata.?annotations.orValue({}))"}
    - {name: finalizers, expression: "variables.pods.map(p, p.metadata.?finalizers.orValue([]))"}
    - {name: owners, expression: "variables.pods.map(p, p.metadata.?ownerReferences.orValue([]))"}
    - {name: controllers, expression: "variables.owners.map(all, all.filter(o, o.?controller.orValue(false)))"}
    - {name: others, expression: "variables.owners.map(all, all.filter(o, !o.?controller.orValue(false)))"}
  validations:
    - message: ebbtide may evict a pod, but not delete it
      expression: request.operation != 'DELETE'
    - message: ebbtide may change nothing in a pod's spec but its own scheduling gate
      expression: |-
        variables.specs.all(a, a.all(key, key == 'schedulingGates' ||
          variables.specs.all(b, key in b && a[key] == b[key]))) &&
        (variables.gates[1] == variables.gates[0] ||
          variables.gates[1] == variables.gates[0].filter(g, g.name != 'ebbtide/steering'))
    - message: ebbtide may change nothing in a pod's status but the nominated node of a pod that it has gated
      expression: |-
        variables.statuses.all(a, a.all(key,
          key == 'nominatedNodeName' && variables.gates[0].exists(g, g.name == 'ebbtide/steering') ||
          variables.statuses.all(b, key in b && a[key] == b[key])))
    - message: ebbtide may change no label but ebbtide/held, and the pod-template-hash of a held pod
      expression: |-
        variables.labels.all(a, a.all(key, key == 'ebbtide/held' ||
          key == 'pod-template-hash' && variables.labels.exists(b, 'ebbtide/held' in b) ||
          variables.labels.all(b, key in b && a[key] == b[key])))
    - message: ebbtide may change no annotation but its own and the deletion cost
      expression: |-
        variables.annotations.all(a, a.all(key,
          key in ['ebbtide/undo', 'ebbtide/holder', 'controller.kubernetes.io/pod-deletion-cost'] ||
          variables.annotations.all(b, key in b && a[key] == b[key])))
    - message: ebbtide may not change a pod's finalizers
      expression: variables.finalizers[0] == variables.finalizers[1]
    # A ReplicaSet is named after its Deployment, of whose name it keeps at least 242 characters.
    # A held pod may have lost its Deployment, or the annotation that names its ReplicaSet.
    - message: ebbtide may only pass a pod between a ReplicaSet and the Deployment that it is named after
      expression: |-
        variables.others[0] == variables.others[1] && (
          variables.controllers[0] == variables.controllers[1] ||
          'ebbtide/held' in variables.labels[0] && variables.controllers.exists(side, side == []) &&
            variables.controllers[0].all(o, o.kind == 'Deployment') &&
            variables.controllers[1].all(o, o.kind == 'ReplicaSet') ||
          [variables.controllers[0] + variables.controllers[1]].all(both,
            both.all(o, o.apiVersion == 'apps/v1') &&
            both.exists(set, set.kind == 'ReplicaSet' && both.exists(holder, holder.kind == 'Deployment' &&
              set.name.startsWith(size(holder.name) > 242 ? holder.name.substring(0, 242) : holder.name + '-')))))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: ebbtide}
spec:
  policyName: ebbtide
  validationActions: [Deny]
