# An OpenTelemetry Collector that writes to Kafka. Give seamwatch's receivers these settings:
#
#   kafka:
#     collector_traces_topic: otlp_spans
#     collector_logs_topic: otlp_logs

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:OTLP_GRPC:-127.0.0.1:14317}
        max_recv_msg_size_mib: 64
      http:
        endpoint: ${env:OTLP_HTTP:-127.0.0.1:14318}

exporters:
  kafka:
    brokers: ["${env:KAFKA_BROKER:-127.0.0.1:9092}"]
    traces:
      topic: otlp_spans
      encoding: otlp_proto
    logs:
      topic: otlp_logs
      encoding: otlp_proto
    producer:
      required_acks: -1 # all replicas; the default is the leader alone
      compression: zstd
      max_message_bytes: 1000000
    retry_on_failure:
      max_elapsed_time: 0s
    sending_queue:
      sizer: bytes
      queue_size: 268435456
      block_on_overflow: true
      # Do not use the `batch` processor here. It counts spans, its batches of agent spans exceed Kafka's record limit,
      # and the exporter drops them. A single span over `max_size` is dropped too: to keep larger ones, raise it
      # together with `max_message_bytes` and the topics' max.message.bytes.
      batch:
        sizer: bytes
        flush_timeout: 200ms
        min_size: 500000
        max_size: 900000

service:
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [kafka]
    logs:
      receivers: [otlp]
      exporters: [kafka]
