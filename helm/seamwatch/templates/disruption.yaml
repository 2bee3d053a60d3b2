{{- if and .Values.kafka.brokers .Values.podDisruptionBudget.enabled }}
{{- range $role := list "receiver" "worker" }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "seamwatch.metadata" (dict "root" $ "suffix" $role) }}
spec:
  maxUnavailable: {{ $.Values.podDisruptionBudget.maxUnavailable }}
  selector:
    matchLabels:
      {{- include "seamwatch.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
{{- end }}
{{- end }}
