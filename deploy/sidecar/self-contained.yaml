# All of seamwatch beside an agent that has a single replica, with no Kafka. With more replicas, each would learn from
# its own slice and page by itself: use receiver.yaml. Needs Kubernetes 1.29 or later.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: agent-seamwatch
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent
spec:
  # One process owns the volume.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: seamwatch
          image: seamwatch:0.2.0
          # This makes it a sidecar: it starts before the agent and stops after it, so the last spans are not lost.
          restartPolicy: Always
          command: [seamwatch, serve]
          # Not the usual ports, which a Collector or the agent's own Prometheus exporter may hold in this pod.
          args:
            - --otlp-grpc=127.0.0.1:14317
            - --otlp-http=127.0.0.1:14318
            - --web=0.0.0.0:19464
            - --data-dir=/var/lib/seamwatch
          ports:
            - {name: seamwatch-web, containerPort: 19464}
          # No probe asks /readyz: a backlog must neither hold the agent back nor take it out of service.
          startupProbe:
            httpGet: {path: /healthz, port: 19464}
            periodSeconds: 1
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: 19464}
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests: {cpu: 100m, memory: 384Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: seamwatch-data, mountPath: /var/lib/seamwatch}
            - {name: seamwatch-tmp, mountPath: /tmp}
      containers:
        - name: agent
          image: your-agent:1.0.0
          # With a Collector in the pod, leave these pointing at it, and give it an otlp_http exporter to this address.
          env:
            - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://127.0.0.1:14318"}
            - {name: OTEL_EXPORTER_OTLP_PROTOCOL, value: http/protobuf}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      volumes:
        - name: seamwatch-data
          persistentVolumeClaim: {claimName: agent-seamwatch}
        - name: seamwatch-tmp
          emptyDir: {}
