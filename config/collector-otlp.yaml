# An OpenTelemetry Collector that sends spans and log records to seamwatch's receiver.

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:OTLP_GRPC:-127.0.0.1:14317}
        max_recv_msg_size_mib: 64
      http:
        endpoint: ${env:OTLP_HTTP:-127.0.0.1:14318}

exporters:
  otlp_grpc/seamwatch:
    endpoint: ${env:RECEIVER_GRPC:-127.0.0.1:4317}
    tls:
      insecure: true
    timeout: 30s
    retry_on_failure:
      max_elapsed_time: 0s # never give up while seamwatch asks for a retry
    sending_queue:
      sizer: bytes
      queue_size: 268435456
      block_on_overflow: true
      # Agent spans carry whole prompts, so batches are bounded in bytes. The `batch` processor only counts spans.
      batch:
        sizer: bytes
        flush_timeout: 200ms
        min_size: 1048576
        max_size: 16777216

service:
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [otlp_grpc/seamwatch]
    logs:
      receivers: [otlp]
      exporters: [otlp_grpc/seamwatch]
