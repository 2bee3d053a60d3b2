# seamwatch on Kafka, with Prometheus, Alertmanager, Grafana and scripted traffic in which a prompt edit does harm.
#
#   docker compose -f deploy/compose.yaml up --build
#
# It is for trying things out: nothing asks for a login, so every port is published on loopback only.
name: seamwatch

x-seamwatch: &seamwatch
  build: {context: .., dockerfile: deploy/Dockerfile}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  stop_grace_period: 60s

x-server: &server
  <<: *seamwatch
  restart: unless-stopped
  volumes: [./compose/seamwatch.yaml:/etc/seamwatch/seamwatch.yaml:ro]
  # Each keeps a copy of the sessions in /tmp, which is memory here.
  environment: {SEAMWATCH_RETENTION__SESSION_BYTES: "134217728"}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:9464/readyz')"]
    interval: 5s
    start_period: 2m
  depends_on: [kafka]

services:
  kafka:
    image: apache/kafka:4.1.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"

  receiver:
    <<: *server
    command: [serve, --config=/etc/seamwatch/seamwatch.yaml, "--kafka=kafka:9092", --role=receiver]
    ports: ["127.0.0.1:4317:4317", "127.0.0.1:4318:4318", "127.0.0.1:9464:9464"]

  worker:
    <<: *server
    command: [serve, --config=/etc/seamwatch/seamwatch.yaml, "--kafka=kafka:9092", --role=worker]
    deploy: {replicas: 2}

  traffic:
    <<: *seamwatch
    init: true
    entrypoint: [python, /traffic.py, "http://receiver:4318"]
    volumes: [./compose/traffic.py:/traffic.py:ro]
    depends_on:
      receiver: {condition: service_healthy}
      worker: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --enable-feature=exemplar-storage
    volumes: [./prometheus:/etc/prometheus:ro]
    ports: ["127.0.0.1:9090:9090"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    volumes: [./compose/alertmanager.yaml:/etc/alertmanager/alertmanager.yml:ro]
    ports: ["127.0.0.1:9093:9093"]

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/seamwatch-fleet.json
    volumes:
      - ./compose/grafana-datasources.yaml:/etc/grafana/provisioning/datasources/seamwatch.yaml:ro
      - ./compose/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/seamwatch.yaml:ro
      # Both kinds of alert are loaded here, to be compared. In production choose one.
      - ./grafana/alerts.yaml:/etc/grafana/provisioning/alerting/seamwatch.yaml:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]
