apiVersion: v1
kind: Service
{{ include "seamwatch.metadata" (dict "root" . "annotations" .Values.service.annotations) }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "seamwatch.selector" . | nindent 4 }}
    app.kubernetes.io/component: {{ empty .Values.kafka.brokers | ternary "embedded" "receiver" }}
  ports:
    {{- $plain := empty .Values.tls.existingSecret }}
    - {name: otlp-grpc, port: 4317, targetPort: otlp-grpc, appProtocol: {{ ternary "grpc" "tls" $plain }}}
    - {name: otlp-http, port: 4318, targetPort: otlp-http, appProtocol: {{ ternary "http" "https" $plain }}}
    - {name: web, port: 9464, targetPort: web, appProtocol: {{ ternary "https" "http" .Values.tls.web }}}
---
# Each process exports only its own partitions, so all must be scraped, and most of all one that is not ready.
apiVersion: v1
kind: Service
{{ include "seamwatch.metadata" (dict "root" . "suffix" "metrics" "labels" (dict "app.kubernetes.io/component" "metrics")) }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "seamwatch.selector" . | nindent 4 }}
  ports:
    - {name: web, port: 9464, targetPort: web}
