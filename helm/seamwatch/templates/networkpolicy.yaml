{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- $neighbours := dict "podSelector" dict }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "seamwatch.metadata" (dict "root" .) }}
spec:
  podSelector:
    matchLabels: {{- include "seamwatch.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 4317}, {port: 4318}]
      from: {{- prepend $policy.otlpFrom $neighbours | toYaml | nindent 8 }}
    - ports: [{port: 9464}]
      from: {{- prepend $policy.webFrom $neighbours | toYaml | nindent 8 }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- with regexFindAll ":\\d+[, ]" (print .Values.kafka.brokers ",") -1 }}
    - ports:
        {{- range uniq . }}
        - port: {{ trimAll ":, " . }}
        {{- end }}
    {{- end }}
    {{- with .Values.kafka.sasl.oauth }}
    {{- with .tokenUrl }}
    - ports: [{port: {{ regexFind ":\\d+$" (urlParse .).host | trimPrefix ":" | default (hasPrefix "https:" . | ternary 443 80) }}}]
    {{- end }}
    {{- if .awsRegion }}
    - ports: [{port: 443}]
    {{- end }}
    {{- end }}
    {{- with $policy.extraEgress }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}
