{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "seamwatch.metadata" (dict "root" . "labels" .Values.serviceMonitor.labels) }}
spec:
  # The rules expect the job `seamwatch`.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "seamwatch.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: web
      interval: {{ .Values.serviceMonitor.interval }}
      {{- if .Values.tls.web }}
      scheme: https
      tlsConfig:
        serverName: {{ include "seamwatch.host" . }}
        ca:
          secret: {name: {{ quote .Values.tls.existingSecret }}, key: ca.crt}
      {{- end }}
      {{- with .Values.access.existingSecret }}
      authorization:
        credentials: {name: {{ quote . }}, key: metrics-token}
      {{- end }}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "seamwatch.metadata" (dict "root" . "labels" .Values.prometheusRule.labels) }}
spec:
  {{- include "seamwatch.alerts" (dict "root" . "file" "files/prometheus/rules.yaml") | trim | nindent 2 }}
{{- end }}
