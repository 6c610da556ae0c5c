# For Kubernetes 1.30 or later. Set the image and the brokers, and first give each process its own logins:
#   kubectl create secret generic settlebatch-migrate --from-file=migrate/database-url
#   kubectl create secret generic settlebatch-serve --from-file=serve/database-url
#   kubectl create secret generic settlebatch-consume --from-file=consume/database-url --from-file=consume/redis-url
# With api.tls, give the probes of serve scheme: HTTPS. docs/deploy.md has the rest.
apiVersion: v1
kind: ConfigMap
metadata: {name: settlebatch-env}
data:
  SETTLEBATCH_CONFIG: /etc/settlebatch/settings.yaml
  SETTLEBATCH_DATABASE_URL_FILE: /etc/settlebatch/database-url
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
# Only this has the login of the tables' owner. The other pods end and start again until it has made their tables.
# A Job can't be changed or run again, so delete it before each `kubectl apply`.
apiVersion: batch/v1
kind: Job
metadata: {name: settlebatch-migrate}
spec:
  backoffLimit: 6
  podFailurePolicy:
    rules:
      - action: FailJob # Status 3 asks for a person, and the log says why.
        onExitCodes: {operator: In, values: [3]}
  template:
    metadata:
      labels: {app: settlebatch-migrate}
    spec:
      restartPolicy: Never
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
        - name: migrate
          image: settlebatch
          args: [migrate]
          envFrom: [{configMapRef: {name: settlebatch-env}}]
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/settlebatch, readOnly: true}
      volumes:
        - name: settings
          projected:
            defaultMode: 0440
            sources:
              - {configMap: {name: settlebatch}}
              - {secret: {name: settlebatch-migrate}}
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
  strategy: {rollingUpdate: {maxUnavailable: 0}}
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
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: settlebatch-serve}}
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
            requests: {cpu: "1", memory: 512Mi, ephemeral-storage: 1Gi}
            limits: {memory: 2Gi, ephemeral-storage: 9Gi}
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
            defaultMode: 0440
            sources:
              - {configMap: {name: settlebatch}}
              - {secret: {name: settlebatch-serve}}
        # An export is written here before it is sent. Past the limit, the pod is evicted.
        - name: tmp
          emptyDir: {sizeLimit: 8Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: settlebatch-serve}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {matchLabels: {app: settlebatch-serve}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: settlebatch-consume}
spec:
  replicas: 2
  strategy: {rollingUpdate: {maxUnavailable: 0}}
  selector: {matchLabels: {app: settlebatch-consume}}
  template:
    metadata:
      labels: {app: settlebatch-consume}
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
          env: [{name: SETTLEBATCH_REDIS_URL_FILE, value: /etc/settlebatch/redis-url}]
          ports: [{name: metrics, containerPort: 9090}]
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe: # so that a rollout stops at a pod that can't start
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
            - {name: out, mountPath: /out}
      volumes:
        - name: settings
          projected:
            defaultMode: 0440
            sources:
              - {configMap: {name: settlebatch}}
              - {secret: {name: settlebatch-consume}}
        - name: tmp
          emptyDir: {sizeLimit: 2Gi}
        - name: out
          persistentVolumeClaim: {claimName: settlebatch-out}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: settlebatch-consume}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {matchLabels: {app: settlebatch-consume}}
