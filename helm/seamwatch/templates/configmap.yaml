apiVersion: v1
kind: ConfigMap
{{ include "seamwatch.metadata" (dict "root" .) }}
data:
  {{- dict "seamwatch.yaml" (include "seamwatch.config" .) | toYaml | nindent 2 }}
