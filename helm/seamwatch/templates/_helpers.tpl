{{/* Short enough to take the longest suffix, "-dashboards". */}}
{{- define "seamwatch.name" -}}
{{- $name := contains "seamwatch" .Release.Name | ternary .Release.Name (print .Release.Name "-seamwatch") -}}
{{- .Values.fullnameOverride | default $name | replace "." "-" | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "seamwatch.host" -}}
{{ include "seamwatch.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "seamwatch.selector" -}}
app.kubernetes.io/name: seamwatch
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "seamwatch.labels" -}}
{{ include "seamwatch.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Takes `root`, and any of `suffix`, `namespace`, `labels` and `annotations`. */}}
{{- define "seamwatch.metadata" -}}
metadata:
  name: {{ list (include "seamwatch.name" .root) .suffix | compact | join "-" }}
  namespace: {{ .namespace | default .root.Release.Namespace | quote }}
  labels: {{- merge (include "seamwatch.labels" .root | fromYaml) (.labels | default dict) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- define "seamwatch.config" -}}
{{- $config := .Values.config | default dict -}}
{{- kindIs "string" $config | ternary $config (toYaml $config) -}}
{{- end }}

{{/* What every pod has, the test's too. */}}
{{- define "seamwatch.pod" -}}
automountServiceAccountToken: false
{{- /* A Service's variables would begin with SEAMWATCH_, as the settings do. */}}
enableServiceLinks: false
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" }}
{{- with get $.Values $key }}
{{ dict $key . | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{- define "seamwatch.container" -}}
image: {{ print .Values.image.repository ":" (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes a list: the variable, the Secret and its key. */}}
{{- define "seamwatch.secretEnv" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 }}}
{{- end }}

{{/*
These two take, by folder, the `name` of a Secret and a map of its `keys`. No other key is mounted.
With an `audience`, the folder holds a token of the service account instead.
*/}}
{{- define "seamwatch.secretMounts" -}}
{{- range $folder, $_ := . }}
- {name: {{ $folder }}, mountPath: /etc/seamwatch-secrets/{{ $folder }}, readOnly: true}
{{- end }}
{{- end }}

{{- define "seamwatch.secretVolumes" -}}
{{- range $folder, $secret := . }}
- name: {{ $folder }}
  {{- if $secret.audience }}
  projected:
    sources:
      - serviceAccountToken: {audience: {{ quote $secret.audience }}, path: token}
  {{- else }}
  secret:
    secretName: {{ quote $secret.name }}
    items:
      {{- range $key, $_ := $secret.keys }}
      - {key: {{ $key }}, path: {{ $key }}}
      {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{/* A generated file of alerts. It is read, never rendered, since it has templates of its own. */}}
{{- define "seamwatch.alerts" -}}
{{ .root.Files.Get .file | replace "docs/alerts.md" .root.Values.runbookUrl }}
{{- end }}
