apiVersion: apps/v1
kind: Deployment
metadata: {name: sortie-worker}
spec:
  replicas: 2
  selector:
    matchLabels: &labels {app.kubernetes.io/name: sortie, app.kubernetes.io/component: worker}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: sortie
      # A Service's variables would stand among Sortie's and Temporal's own.
      enableServiceLinks: false
      # The pod's first process then reaps the orphans, which Java does not.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: sortie
          command: [sortie, worker, --listen, "0.0.0.0:9464"]
          envFrom:
            - secretRef: {name: sortie}
          ports:
            - {name: metrics, containerPort: 9464}
          readinessProbe:
            httpGet: &health {path: /healthz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          # Patient, since it also fails while Temporal is down.
          livenessProbe: {httpGet: *health, periodSeconds: 30, timeoutSeconds: 10, failureThreshold: 10}
          # No limit, since each of a run's pods takes a few kubectl processes here.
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
        - {name: home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
