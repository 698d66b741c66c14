# The right to patch a node is also the right to relabel it, or to lift any cordon. This confines one account to its
# own cordons and taints. To apply it by hand, put the account in place of NAMESPACE:NAME.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: ebbtide-nodes}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes]}
  matchConditions:
    - name: account
      expression: request.userInfo.username == 'system:serviceaccount:NAMESPACE:NAME'
  variables:
    # Each of these is a pair: before and after.
    - {name: nodes, expression: "[dyn(oldObject), dyn(object)]"}
    - {name: specs, expression: "variables.nodes.map(n, n.?spec.orValue({}))"}
    - {name: metadata, expression: "variables.nodes.map(n, n.metadata)"}
    - {name: annotations, expression: "variables.metadata.map(m, m.?annotations.orValue({}))"}
    - {name: cordoned, expression: "variables.specs.map(s, s.?unschedulable.orValue(false))"}
    - {name: marked, expression: "variables.annotations.map(a, 'ebbtide/cordoned-by' in a)"}
    - name: taints
      expression: variables.specs.map(s, s.?taints.orValue([]).filter(t, t.key != 'ebbtide/steering'))
  validations:
    - message: ebbtide may change nothing in a node's spec but the cordon and its own taint
      expression: |-
        variables.taints[0] == variables.taints[1] &&
        variables.specs.all(a, a.all(key, key in ['unschedulable', 'taints'] ||
          variables.specs.all(b, key in b && a[key] == b[key])))
    - message: ebbtide may not change a node's labels, finalizers or owners
      expression: |-
        variables.metadata.all(a, ['labels', 'finalizers', 'ownerReferences'].all(key,
          !(key in a) || variables.metadata.all(b, key in b && a[key] == b[key])))
    - message: ebbtide may change no annotation of a node but its own
      expression: |-
        variables.annotations.all(a, a.all(key, key in ['ebbtide/cordoned-by', 'ebbtide/uncordoned-at'] ||
          variables.annotations.all(b, key in b && a[key] == b[key])))
    - message: ebbtide may neither lift another's cordon nor mark it as its own
      expression: "!variables.cordoned[0] || variables.marked[0] || variables.cordoned[1] && !variables.marked[1]"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: ebbtide-nodes}
spec:
  policyName: ebbtide-nodes
  validationActions: [Deny]
