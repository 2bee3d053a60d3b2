# The usual sidecar. One pod sees only a slice of the traffic, so it just writes its spans to the shared Kafka, where
# the workers of a chart release grade them. The brokers, prefix and partitions must be that release's.
# Needs Kubernetes 1.29 or later.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent
spec:
  replicas: 3
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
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
            # A receiver's web port shows the whole fleet's examples. Open it to the cluster only with read tokens.
            - --web=127.0.0.1:19464
            - --kafka=kafka:9092
            - --role=receiver
          env:
            - {name: SEAMWATCH_KAFKA__PREFIX, value: seamwatch}
            - {name: SEAMWATCH_KAFKA__PARTITIONS, value: "4"}
            # 8 MiB, which is plenty for one pod and keeps a burst from swelling the sidecar.
            - {name: SEAMWATCH_RECEIVER__MAX_PENDING_BYTES, value: "8388608"}
          # No probe asks /readyz: an outage of Kafka must neither hold the agent back nor take it out of service.
          startupProbe:
            exec: &healthz
              command: [python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:19464/healthz')"]
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            exec: *healthz
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 3
          resources:
            requests: {cpu: 50m, memory: 192Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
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
