# All the rights that Sortie needs, in the namespace where its pods run; see docs/kubernetes.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: sortie}
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [create, get, list, patch, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, delete]}
  # A WebSocket asks with `get`.
  - {apiGroups: [""], resources: [pods/exec], verbs: [create, get]}
  # They say why a pod was refused.
  - {apiGroups: [""], resources: [events], verbs: [list]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: sortie}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: sortie}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: sortie}
subjects:
  - {kind: ServiceAccount, name: sortie}
