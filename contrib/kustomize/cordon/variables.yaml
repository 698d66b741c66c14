# Only vars are filled in after an overlay has set its namespace. Replacements would come too early.
varReference:
  - {kind: ValidatingAdmissionPolicy, path: metadata/name}
  - {kind: ValidatingAdmissionPolicy, path: spec/matchConditions/expression}
  - {kind: ValidatingAdmissionPolicyBinding, path: metadata/name}
  - {kind: ValidatingAdmissionPolicyBinding, path: spec/policyName}
