{{- $tls := .Values.tls }}
{{- $host := include "seamwatch.host" . }}
{{- $secrets := dict }}
{{- with .Values.access.existingSecret }}
  {{- $keys := dict "canary-token" "ingest-token-file" "metrics-token" "token-file" }}
  {{- $_ := set $secrets "access" (dict "name" . "keys" $keys) }}
{{- end }}
{{- with $tls.existingSecret }}
  {{- $keys := $tls.mutual | ternary (dict "ca.crt" "ca-file" "tls.crt" "cert-file" "tls.key" "key-file") (dict "ca.crt" "ca-file") }}
  {{- $_ := set $secrets "tls" (dict "name" . "keys" $keys) }}
{{- end }}
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "seamwatch.name" . }}-canary
  namespace: {{ quote .Release.Namespace }}
  # Under a name of its own, so that no Service or NetworkPolicy of the release selects it.
  labels:
    app.kubernetes.io/name: seamwatch-canary
    app.kubernetes.io/instance: {{ quote .Release.Name }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "seamwatch.pod" . | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: canary
      {{- include "seamwatch.container" . | nindent 6 }}
      command: [seamwatch, canary]
      args:
        - --endpoint={{ empty $tls.existingSecret | ternary "http" "https" }}://{{ $host }}:4318
        - --server={{ ternary "https" "http" $tls.web }}://{{ $host }}:9464
        {{- range $folder, $secret := $secrets }}
        {{- range $key, $flag := $secret.keys }}
        - --{{ $flag }}=/etc/seamwatch-secrets/{{ $folder }}/{{ $key }}
        {{- end }}
        {{- end }}
      resources:
        requests: {cpu: 50m, memory: 96Mi}
        limits: {memory: 256Mi}
      {{- with $secrets }}
      volumeMounts: {{- include "seamwatch.secretMounts" . | trim | nindent 8 }}
  volumes: {{- include "seamwatch.secretVolumes" . | trim | nindent 4 }}
      {{- end }}
