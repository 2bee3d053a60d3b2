{{- with .Values.grafana.dashboards }}
{{- if .enabled }}
apiVersion: v1
kind: ConfigMap
{{ include "seamwatch.metadata" (dict "root" $ "suffix" "dashboards" "labels" .labels "annotations" .annotations) }}
data: {{- ($.Files.Glob "files/grafana/dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.grafana.alerts }}
{{- if .enabled }}
{{- $rules := include "seamwatch.alerts" (dict "root" $ "file" "files/grafana/alerts.yaml") }}
---
apiVersion: v1
kind: ConfigMap
{{ include "seamwatch.metadata" (dict "root" $ "suffix" "alerts" "namespace" .namespace "labels" .labels) }}
data:
  seamwatch-alerts.yaml: |
    {{- $rules | replace "datasourceUid: prometheus" (print "datasourceUid: " (quote .datasourceUid)) | trim | nindent 4 }}
{{- end }}
{{- end }}
