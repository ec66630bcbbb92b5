apiVersion: apps/v1
kind: Deployment
metadata: {name: sortie-server}
spec:
  # Only one pod at a time can have the volume.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: &labels {app.kubernetes.io/name: sortie, app.kubernetes.io/component: server}
  template:
    metadata: {labels: *labels}
    spec:
      # For `sortie gc`.
      serviceAccountName: sortie
      enableServiceLinks: false
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Or each start would open the private files to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: sortie
          command: [sortie, serve, --listen, "0.0.0.0:8480"]
          envFrom:
            - secretRef: {name: sortie}
          ports:
            - {name: http, containerPort: 8480}
          readinessProbe:
            httpGet: &health {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe: {httpGet: *health, periodSeconds: 30, timeoutSeconds: 10, failureThreshold: 5}
          resources:
            requests: {cpu: 250m, memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: home, mountPath: /var/lib/sortie}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: home, persistentVolumeClaim: {claimName: sortie-server}}
        - {name: tmp, emptyDir: {}}
---
# The tokens, the audit log, and the copies of logs and uploads.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: sortie-server}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
---
# It speaks plain HTTP, so it is not published outside the cluster.
apiVersion: v1
kind: Service
metadata: {name: sortie-server}
spec:
  selector: {app.kubernetes.io/name: sortie, app.kubernetes.io/component: server}
  ports:
    - {name: http, port: 8480, targetPort: http}
