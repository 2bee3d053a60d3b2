{{- /* What the schema cannot say: values that do not go together. Each message names the value and the fix. */ -}}
{{- $kafka := .Values.kafka }}
{{- $config := include "seamwatch.config" . | fromYaml }}

{{- with $config.Error }}
  {{- fail (print "config must be YAML with sections such as `contracts:`. Give a file with --set-file. " .) }}
{{- end }}
{{- $elsewhere := dict
  "kafka.brokers" "set the value kafka.brokers"
  "kafka.prefix" "set the value kafka.prefix"
  "kafka.partitions" "set the value kafka.partitions"
  "kafka.role" "each Deployment has its own"
  "kafka.password" "a ConfigMap is no place for it, so set kafka.sasl.existingSecret"
  "judge.api_key" "a ConfigMap is no place for it, so set judge.existingSecret"
  "receiver.grpc" "the chart sets the ports"
  "receiver.http" "the chart sets the ports"
  "receiver.tls" "set the value tls.existingSecret"
  "web.address" "the chart sets the ports"
  "web.tls" "set the values tls.existingSecret and tls.web"
  "access.ingest_tokens_file" "set the value access.existingSecret"
  "access.read_tokens_file" "set the value access.existingSecret"
  "embedded.data_dir" "the chart mounts a volume, as embedded.persistence says"
}}
{{- range $setting, $advice := $elsewhere }}
  {{- $section := get $config (splitList "." $setting | first) }}
  {{- if and (kindIs "map" $section) (hasKey $section (splitList "." $setting | last)) }}
    {{- fail (printf "remove config.%s: %s" $setting $advice) }}
  {{- end }}
{{- end }}
{{- if and (kindIs "map" $config.privacy) $config.privacy.hash (not .Values.privacy.existingSecret) }}
  {{- fail "config.privacy.hash needs a key: set privacy.existingSecret to a Secret that holds hash-key" }}
{{- end }}

{{- if $kafka.brokers }}
  {{- range regexSplit "[, ]+" (trimAll ", " $kafka.brokers) -1 }}
    {{- if not (regexMatch "^(\\[[0-9a-fA-F:]+\\]|[\\w.-]+):\\d{1,5}$" .) }}
      {{- fail (printf "kafka.brokers takes HOST:PORT, such as kafka:9092, and not %q" .) }}
    {{- end }}
  {{- end }}
  {{- if gt (int .Values.worker.replicas) (mul 3 $kafka.partitions | int) }}
    {{- fail (printf "lower worker.replicas: 3 stages of %v kafka.partitions keep at most %d workers busy" $kafka.partitions (mul 3 $kafka.partitions)) }}
  {{- end }}
{{- else if .Values.receiver.autoscaling.enabled }}
  {{- fail "receiver.autoscaling needs kafka.brokers: without Kafka there is one pod, which must see all the traffic" }}
{{- else if or $kafka.tls.enabled $kafka.tls.existingSecret $kafka.sasl.mechanism $kafka.sasl.existingSecret }}
  {{- fail "kafka.tls and kafka.sasl need kafka.brokers" }}
{{- end }}
{{- $oauth := $kafka.sasl.oauth | default dict }}
{{- if eq $kafka.sasl.mechanism "OAUTHBEARER" }}
  {{- if ne 1 (list $oauth.tokenUrl $oauth.tokenSecret $oauth.serviceAccountAudience $oauth.awsRegion | compact | len) }}
    {{- fail "OAUTHBEARER takes exactly one of tokenUrl, tokenSecret, serviceAccountAudience and awsRegion under kafka.sasl.oauth" }}
  {{- end }}
  {{- if ne (empty $oauth.tokenUrl) (empty $kafka.sasl.existingSecret) }}
    {{- fail "set both or neither of kafka.sasl.oauth.tokenUrl and kafka.sasl.existingSecret, a Secret that holds the client's id as username and its secret as password" }}
  {{- end }}
  {{- if and (or $oauth.scope $oauth.audience $oauth.caSecret) (not $oauth.tokenUrl) }}
    {{- fail "scope, audience and caSecret under kafka.sasl.oauth need tokenUrl" }}
  {{- end }}
{{- else if values $oauth | compact }}
  {{- fail "kafka.sasl.oauth would go unused: set kafka.sasl.mechanism to OAUTHBEARER" }}
{{- else if ne (empty $kafka.sasl.mechanism) (empty $kafka.sasl.existingSecret) }}
  {{- fail "set both kafka.sasl.mechanism and kafka.sasl.existingSecret, a Secret that holds username and password" }}
{{- end }}
{{- if and $kafka.tls.mutual (not $kafka.tls.existingSecret) }}
  {{- fail "kafka.tls.mutual needs kafka.tls.existingSecret, a Secret that holds ca.crt, tls.crt and tls.key" }}
{{- end }}

{{- with .Values.receiver }}
  {{- if and .autoscaling.enabled (gt (int .autoscaling.minReplicas) (int .autoscaling.maxReplicas)) }}
    {{- fail "receiver.autoscaling.minReplicas is above maxReplicas: raise the latter" }}
  {{- end }}
  {{- if and .autoscaling.enabled (not (dig "resources" "requests" "cpu" "" .)) }}
    {{- fail "receiver.autoscaling goes by the share of requested CPU: set receiver.resources.requests.cpu" }}
  {{- end }}
{{- end }}

{{- with .Values.embedded.persistence }}
  {{- if and .existingClaim (not .enabled) }}
    {{- fail "embedded.persistence.existingClaim would go unused: set embedded.persistence.enabled" }}
  {{- end }}
{{- end }}
{{- if and (or .Values.tls.mutual .Values.tls.web) (not .Values.tls.existingSecret) }}
  {{- fail "tls.mutual and tls.web need tls.existingSecret, a Secret that holds tls.crt, tls.key and ca.crt" }}
{{- end }}
{{- if and (ne .Values.service.type "ClusterIP") (not .Values.access.existingSecret) }}
  {{- fail (printf "service.type %s would open spans and examples to anyone who reaches it: set access.existingSecret" .Values.service.type) }}
{{- end }}
{{- if and .Values.prometheusRule.enabled .Values.grafana.alerts.enabled }}
  {{- fail "prometheusRule.enabled and grafana.alerts.enabled give the same alerts, and would page twice: choose one" }}
{{- end }}
