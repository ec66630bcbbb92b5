cluster:
  provider: kubernetes
  image: %s
  pod:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {}}
    volumes: [{name: homes, hostPath: {path: %s, type: DirectoryOrCreate}}]
    containers:
      - env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
        volumeMounts: [{name: homes, mountPath: /root, subPathExpr: $(POD)}]
