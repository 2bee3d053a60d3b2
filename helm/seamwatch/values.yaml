# With no values: one pod that keeps its state on a volume.
# With kafka.brokers: receivers and workers that scale apart.

fullnameOverride: ""

image:
  # Build deploy/Dockerfile, and push it where the cluster can pull it.
  repository: seamwatch
  # The chart's appVersion, unless given.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# seamwatch's own settings, such as contracts and assertions. A change rolls the pods.
# Give a map, or a whole file with --set-file config=seamwatch.yaml. Only a file keeps the order of keys.
config:

# Where a browser reaches the web port. Alerts link to it.
publicUrl: ""

# Without Kafka.
embedded:
  persistence:
    # Without a volume, everything learned ends with the pod.
    enabled: true
    # Kept sessions take up to retention.session_bytes of it, which is 2 GiB.
    size: 5Gi
    storageClass: ""
    existingClaim: ""
  # Starting points for all three roles. See Sizing in docs/performance.md.
  resources:
    requests: {cpu: 250m, memory: 384Mi}
    limits: {memory: 2Gi}

kafka:
  # HOST:PORT, or several with commas between them.
  brokers: ""
  prefix: seamwatch
  # Of each stage. It cannot change under one prefix.
  partitions: 4
  tls:
    enabled: false
    # Holds ca.crt, to trust in place of the system's authorities. Naming it switches TLS on.
    existingSecret: ""
    # Show the client certificate in that Secret's tls.crt and tls.key.
    mutual: false
  sasl:
    # PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER.
    mechanism: ""
    # Holds username and password. With oauth.tokenUrl they are the client's id and secret.
    existingSecret: ""
    # For OAUTHBEARER. Set one of tokenUrl, tokenSecret, serviceAccountAudience and awsRegion.
    oauth:
      # An endpoint that gives tokens for client credentials, and what to ask it for.
      tokenUrl: ""
      scope: ""
      audience: ""
      # Holds ca.crt, to trust for that endpoint in place of the public authorities.
      caSecret: ""
      # Holds token, which something else renews.
      tokenSecret: ""
      # Log in with a token of serviceAccountName that is made out to this audience.
      serviceAccountAudience: ""
      # Amazon MSK with IAM. It needs an image built with EXTRAS=msk, and a role for serviceAccountName.
      awsRegion: ""
      # Sent with each token, such as logicalCluster and identityPoolId.
      extensions: {}

# With Kafka: takes OTLP, and serves the pages and the API.
receiver:
  replicas: 2
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 8
    targetCPUUtilizationPercentage: 70
  resources:
    requests: {cpu: 250m, memory: 192Mi}
    limits: {memory: 1Gi}

# With Kafka: grades.
worker:
  replicas: 2
  resources:
    requests: {cpu: 250m, memory: 576Mi}
    limits: {memory: 2Gi}

service:
  type: ClusterIP
  annotations: {}

# TLS on the OTLP ports.
tls:
  # Holds tls.crt, tls.key and ca.crt. The certificate must name SERVICE.NAMESPACE.svc.
  existingSecret: ""
  # Take spans only from clients with a certificate that ca.crt has signed.
  mutual: false
  # Speak TLS on the web port too.
  web: false

access:
  # Holds the token files ingest-tokens and read-tokens. For the ServiceMonitor and `helm test` it also holds
  # metrics-token, a read token of the tenant *, and canary-token, an ingest token.
  existingSecret: ""

privacy:
  # Holds hash-key, which config.privacy.hash needs.
  existingSecret: ""

judge:
  # Holds api-key, for config.judge.endpoint.
  existingSecret: ""

# For receivers and workers. A single embedded pod has none, since it could only block a drain.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

networkPolicy:
  enabled: false
  # Who may send spans, as NetworkPolicy peers. The pods of this namespace always may.
  otlpFrom: []
  # Who may reach the web port, such as Prometheus. The pods of this namespace always may.
  webFrom: []
  # DNS and the ports in kafka.brokers and kafka.sasl.oauth.tokenUrl are open, and with awsRegion 443, for STS.
  # Add rules for other ports that brokers advertise, for another source of AWS credentials, and for the judge.
  extraEgress: []

# These two need the Prometheus Operator. kube-prometheus-stack selects only what bears its own `release` label.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# Where your copy of docs/alerts.md is read. Each alert links to its section.
runbookUrl: docs/alerts.md

# ConfigMaps for the sidecars of Grafana's chart.
grafana:
  dashboards:
    enabled: false
    labels: {grafana_dashboard: "1"}
    annotations: {grafana_folder: seamwatch}
  # The same alerts as prometheusRule, managed by Grafana. Choose one of the two.
  alerts:
    enabled: false
    # Grafana's alert sidecar is off by default, and watches only its own namespace.
    namespace: ""
    labels: {grafana_alert: "1"}
    datasourceUid: prometheus

# Set runAsUser, runAsGroup and fsGroup to null where the platform assigns them, as OpenShift does.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

# A ServiceAccount of yours, such as one that is bound to an IAM role.
serviceAccountName: ""

extraEnv: []
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
