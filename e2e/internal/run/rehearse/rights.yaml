# What a load job may do in the cluster of an offline rehearsal. Its script can use these rights too, so none may lead to the host.
apiVersion: v1
kind: ServiceAccount
metadata: {name: prowgrid-rehearsal, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: prowgrid-rehearsal}
rules:
  - apiGroups: [""]
    resources: [namespaces, pods, services, endpoints, configmaps, secrets, serviceaccounts, events,
                limitranges, resourcequotas, replicationcontrollers, podtemplates]
    verbs: &all [create, get, list, watch, update, patch, delete, deletecollection]
  - apiGroups: [apps, batch, autoscaling, policy, coordination.k8s.io, discovery.k8s.io, events.k8s.io]
    resources: ["*"]
    verbs: *all
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: *all
  # For --grant and --workers. Without the verbs escalate and bind, a role can only pass on these same rights.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings, clusterroles, clusterrolebindings]
    verbs: [create, get, list, watch, delete]
  - apiGroups: [""]
    resources: [users]
    resourceNames: [prowgrid-rehearsal-load]
    verbs: [impersonate]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  # For the kubelet's statistics. It also leads into the node's pods, none of which holds more than the job does.
  - apiGroups: [""]
    resources: [nodes/proxy, pods/log]
    verbs: [get]
  - nonResourceURLs: ["*"]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: prowgrid-rehearsal}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: prowgrid-rehearsal}
subjects: [{kind: ServiceAccount, name: prowgrid-rehearsal, namespace: kube-system}]
---
# Pod Security's baseline level keeps pods from the host. This closes the ways around it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: prowgrid-rehearsal}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE]}]
  matchConditions:
    - {name: not-the-rehearsal-itself, expression: request.userInfo.username != 'admin'}
  validations:
    - message: a rehearsed job may not write in kube-system, whose service accounts hold the cluster
      expression: request.?namespace.orValue('') != 'kube-system' || 'system:masters' in request.userInfo.groups
    - message: a rehearsed job may not make a privileged namespace
      expression: >-
        request.resource.resource != 'namespaces' ||
        object.metadata.?labels[?'pod-security.kubernetes.io/enforce'].orValue('') != 'privileged'
    - message: a rehearsed job's pods may have only emptyDir, configMap, secret, downwardAPI and projected volumes
      expression: >-
        request.resource.resource != 'pods' || request.operation != 'CREATE' ||
        object.spec.?volumes.orValue([]).all(v,
          has(v.emptyDir) || has(v.configMap) || has(v.secret) || has(v.downwardAPI) || has(v.projected))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: prowgrid-rehearsal}
spec: {policyName: prowgrid-rehearsal, validationActions: [Deny]}
