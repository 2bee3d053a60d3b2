{{- $volume := .Values.embedded.persistence }}
{{- if and $volume.enabled (not $volume.existingClaim) (not .Values.kafka.brokers) }}
# It outlives `helm uninstall`, since it holds everything that was learned.
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "seamwatch.metadata" (dict "root" . "annotations" (dict "helm.sh/resource-policy" "keep")) }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with $volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ $volume.size }}}
{{- end }}
