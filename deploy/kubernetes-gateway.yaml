# One bank's gateway, beside kubernetes.yaml. Add the bank to settings.yaml there, with keep_dir: /keep and
# key_file: /etc/settlebatch/acme-key, and first:
#   kubectl create secret generic settlebatch-gateway --from-file=gateway/database-url --from-file=gateway/redis-url
#   kubectl create secret generic settlebatch-acme --from-file=acme-key
# The volume must outlast a restore of the database. Several replicas would share it, as ReadWriteMany.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: settlebatch-keep}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
---
# It has no disruption budget, since one for a single replica would either do nothing or block every drain.
apiVersion: apps/v1
kind: Deployment
metadata: {name: settlebatch-gateway}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {app: settlebatch-gateway}}
  template:
    metadata:
      labels: {app: settlebatch-gateway}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      terminationGracePeriodSeconds: 35 # above shutdown_timeout
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gateway
          image: settlebatch
          args: [gateway, --bank, acme, --metrics-listen, ":9090", --json]
          envFrom: [{configMapRef: {name: settlebatch-env}}]
          env: [{name: SETTLEBATCH_REDIS_URL_FILE, value: /etc/settlebatch/redis-url}]
          ports: [{name: metrics, containerPort: 9090}]
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          resources:
            requests: {cpu: "1", memory: 512Mi, ephemeral-storage: 1Gi}
            limits: {memory: 2Gi, ephemeral-storage: 3Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/settlebatch, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            - {name: keep, mountPath: /keep}
      volumes:
        - name: settings
          projected:
            defaultMode: 0440
            sources:
              - {configMap: {name: settlebatch}}
              - {secret: {name: settlebatch-gateway}}
              - {secret: {name: settlebatch-acme}}
        - name: tmp
          emptyDir: {sizeLimit: 2Gi}
        - name: keep
          persistentVolumeClaim: {claimName: settlebatch-keep}
