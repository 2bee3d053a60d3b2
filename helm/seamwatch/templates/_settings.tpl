{{/*
The settings that follow from values. They go in the environment, so that the config file is the user's alone.
Both templates take `root` and `role`.
*/}}
{{- define "seamwatch.env" -}}
{{- $values := .root.Values -}}
{{- $env := dict -}}
{{- with $values.publicUrl }}{{ $_ := set $env "WEB__PUBLIC_URL" . }}{{ end }}

{{- if $values.kafka.brokers }}
  {{- $kafka := $values.kafka }}
  {{- $_ := set $env "KAFKA__PREFIX" $kafka.prefix }}
  {{- $_ = set $env "KAFKA__PARTITIONS" $kafka.partitions }}
  {{- if $kafka.tls.enabled }}{{ $_ = set $env "KAFKA__TLS" true }}{{ end }}
  {{- with $kafka.sasl.mechanism }}{{ $_ = set $env "KAFKA__SASL" . }}{{ end }}
  {{- with $kafka.sasl.oauth }}
    {{- with .tokenUrl }}{{ $_ = set $env "KAFKA__TOKEN_URL" . }}{{ end }}
    {{- with .scope }}{{ $_ = set $env "KAFKA__TOKEN_SCOPE" . }}{{ end }}
    {{- with .audience }}{{ $_ = set $env "KAFKA__TOKEN_AUDIENCE" . }}{{ end }}
    {{- with .awsRegion }}{{ $_ = set $env "KAFKA__AWS_REGION" . }}{{ end }}
    {{- with .extensions }}{{ $_ = set $env "KAFKA__SASL_EXTENSIONS" (toJson .) }}{{ end }}
  {{- end }}
{{- end }}

{{- range $folder, $secret := include "seamwatch.secrets" . | fromYaml }}
  {{- range $key, $settings := $secret.keys }}
    {{- range $settings }}{{ $_ := set $env . (print "/etc/seamwatch-secrets/" $folder "/" $key) }}{{ end }}
  {{- end }}
{{- end }}

{{- range $name, $value := $env }}
- {name: SEAMWATCH_{{ $name }}, value: {{ quote $value }}}
{{- end }}
{{- /* A process reads its memory limit from its cgroup. With none, it plans by its request, unless it is told. */}}
{{- $resources := (get $values .role).resources | default dict }}
{{- $isTold := contains "limit_bytes" (print (include "seamwatch.config" .root) (toYaml $values.extraEnv) | lower) }}
{{- if and ($resources.requests).memory (not ($resources.limits).memory) (not $isTold) }}
- {name: SEAMWATCH_MEMORY__LIMIT_BYTES, valueFrom: {resourceFieldRef: {resource: requests.memory}}}
{{- end }}
{{- with $values.kafka.sasl.existingSecret }}
{{ include "seamwatch.secretEnv" (list "SEAMWATCH_KAFKA__USERNAME" . "username") }}
{{- end }}
{{- with $values.judge.existingSecret }}
{{ include "seamwatch.secretEnv" (list "SEAMWATCH_JUDGE__API_KEY" . "api-key") }}
{{- end }}
{{- with $values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* By folder, the Secret that is mounted there: which of its keys, and the settings that name each file. */}}
{{- define "seamwatch.secrets" -}}
{{- $values := .root.Values -}}
{{- $receives := ne .role "worker" -}}
{{- $tls := $values.tls -}}
{{- if and $tls.existingSecret (or $receives $tls.web) }}
tls:
  name: {{ quote $tls.existingSecret }}
  keys:
    tls.crt: [{{ if $receives }}RECEIVER__TLS__CERT_FILE, {{ end }}{{ if $tls.web }}WEB__TLS__CERT_FILE{{ end }}]
    tls.key: [{{ if $receives }}RECEIVER__TLS__KEY_FILE, {{ end }}{{ if $tls.web }}WEB__TLS__KEY_FILE{{ end }}]
    {{- if and $receives $tls.mutual }}
    ca.crt: [RECEIVER__TLS__CLIENT_CA_FILE]
    {{- end }}
{{- end }}
{{- with $values.access.existingSecret }}
access:
  name: {{ quote . }}
  keys:
    read-tokens: [ACCESS__READ_TOKENS_FILE]
    ingest-tokens: [ACCESS__INGEST_TOKENS_FILE]
{{- end }}
{{- with $values.privacy.existingSecret }}
privacy:
  name: {{ quote . }}
  keys:
    hash-key: [PRIVACY__HASH_KEY_FILE]
{{- end }}
{{- with $values.kafka.tls.existingSecret }}
kafka-tls:
  name: {{ quote . }}
  keys:
    ca.crt: [KAFKA__CA_FILE]
    {{- if $values.kafka.tls.mutual }}
    tls.crt: [KAFKA__CERT_FILE]
    tls.key: [KAFKA__KEY_FILE]
    {{- end }}
{{- end }}
{{- with $values.kafka.sasl.existingSecret }}
kafka-sasl:
  name: {{ quote . }}
  keys:
    password: [KAFKA__PASSWORD_FILE]
{{- end }}
{{- with $values.kafka.sasl.oauth }}
{{- with .caSecret }}
kafka-token-ca:
  name: {{ quote . }}
  keys:
    ca.crt: [KAFKA__TOKEN_CA_FILE]
{{- end }}
{{- if or .tokenSecret .serviceAccountAudience }}
kafka-token:
  name: {{ quote .tokenSecret }}
  audience: {{ quote .serviceAccountAudience }}
  keys:
    token: [KAFKA__TOKEN_FILE]
{{- end }}
{{- end }}
{{- end }}
