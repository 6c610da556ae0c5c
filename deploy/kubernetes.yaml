# Set the image and the brokers, and first:
#   kubectl create secret generic settlebatch --from-file=database-url --from-file=redis-url
# Once the pods run, make the topics:
#   kubectl exec deploy/settlebatch-serve -- /settlebatch migrate
# With api.tls, give the probes of serve scheme: HTTPS.
apiVersion: v1
kind: ConfigMap
metadata: {name: settlebatch-env}
data:
  SETTLEBATCH_CONFIG: /etc/settlebatch/settings.yaml
  SETTLEBATCH_DATABASE_URL_FILE: /etc/settlebatch/database-url
  SETTLEBATCH_REDIS_URL_FILE: /etc/settlebatch/redis-url
  SETTLEBATCH_KAFKA_BROKERS: kafka:9092
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settlebatch}
data:
  settings.yaml: |
    schedules:
      - {name: default, timezone: UTC, cutoffs: ["0 * * * *"]}
---
apiVersion: v1
kind: Service
metadata: {name: settlebatch}
spec:
  selector: {app: settlebatch-serve}
  ports: [{name: http, port: 80, targetPort: http}]
---
# A group's consumers share one folder.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: settlebatch-out}
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 20Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: settlebatch-serve}
spec:
  replicas: 3
  selector: {matchLabels: {app: settlebatch-serve}}
  template:
    metadata:
      labels: {app: settlebatch-serve}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      terminationGracePeriodSeconds: 35 # above shutdown_timeout and the pause before it
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: settlebatch-serve}}
      initContainers:
        - name: migrate
          image: settlebatch
          # Only the tables, so that a pod can start while Kafka is down, and puts no old settings file back.
          args: [migrate, --tables-only]
          envFrom: [{configMapRef: {name: settlebatch-env}}]
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/settlebatch, readOnly: true}
      containers:
        - name: serve
          image: settlebatch
          args: [serve, --json]
          envFrom: [{configMapRef: {name: settlebatch-env}}]
          ports: [{name: http, containerPort: 8080}]
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle: {preStop: {sleep: {seconds: 5}}}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/settlebatch, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: settings
          projected:
            sources:
              - {configMap: {name: settlebatch}}
              - {secret: {name: settlebatch}}
        # An export is written here before it is sent.
        - name: tmp
          emptyDir: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: settlebatch-serve}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: settlebatch-serve}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: settlebatch-consume}
spec:
  replicas: 2
  selector: {matchLabels: {app: settlebatch-consume}}
  template:
    metadata:
      labels: {app: settlebatch-consume}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      terminationGracePeriodSeconds: 35 # above shutdown_timeout and the pause before it
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: settlebatch-consume}}
      containers:
        - name: consume
          image: settlebatch
          args: [consume, --out, /out, --metrics-listen, ":9090", --json]
          envFrom: [{configMapRef: {name: settlebatch-env}}]
          ports: [{name: http, containerPort: 9090}]
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/settlebatch, readOnly: true}
            - {name: out, mountPath: /out}
      volumes:
        - name: settings
          projected:
            sources:
              - {configMap: {name: settlebatch}}
              - {secret: {name: settlebatch}}
        - name: out
          persistentVolumeClaim: {claimName: settlebatch-out}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: settlebatch-consume}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: settlebatch-consume}}
