{{- range $role := empty .Values.kafka.brokers | ternary (list "embedded") (list "receiver" "worker") }}
{{- $values := $.Values }}
{{- $own := get $values $role }}
{{- $component := dict "app.kubernetes.io/component" $role }}
{{- $selector := merge (include "seamwatch.selector" $ | fromYaml) $component }}
{{- $secrets := include "seamwatch.secrets" (dict "root" $ "role" $role) | fromYaml }}
{{- $scheme := $values.tls.web | ternary "HTTPS" "HTTP" }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "seamwatch.metadata" (dict "root" $ "suffix" (eq $role "embedded" | ternary "" $role) "labels" $component) }}
spec:
  {{- if eq $role "embedded" }}
  # One process owns the volume.
  replicas: 1
  strategy: {type: Recreate}
  {{- else }}
  {{- if not (dig "autoscaling" "enabled" false $own) }}
  replicas: {{ $own.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  {{- end }}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "seamwatch.labels" $ | fromYaml) $component $values.podLabels | toYaml | nindent 8 }}
      annotations:
        checksum/config: {{ include "seamwatch.config" $ | sha256sum }}
        {{- with $values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- include "seamwatch.pod" $ | nindent 6 }}
      {{- with $values.serviceAccountName }}
      serviceAccountName: {{ quote . }}
      {{- end }}
      # Time to finish the requests in flight, and then to save.
      terminationGracePeriodSeconds: 60
      {{- with $values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- if ne $role "embedded" }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- toYaml $selector | nindent 14 }}
      {{- end }}
      containers:
        - name: seamwatch
          {{- include "seamwatch.container" $ | nindent 10 }}
          command: [seamwatch, serve]
          args:
            - --config=/etc/seamwatch/seamwatch.yaml
            - --web=0.0.0.0:9464
            {{- if ne $role "worker" }}
            - --otlp-grpc=0.0.0.0:4317
            - --otlp-http=0.0.0.0:4318
            {{- end }}
            {{- if eq $role "embedded" }}
            - --data-dir=/var/lib/seamwatch
            {{- else }}
            - {{ print "--kafka=" $values.kafka.brokers | quote }}
            - --role={{ $role }}
            {{- end }}
          {{- with include "seamwatch.env" (dict "root" $ "role" $role) | trim }}
          env: {{- nindent 12 . }}
          {{- end }}
          ports:
            - {name: web, containerPort: 9464}
            {{- if ne $role "worker" }}
            - {name: otlp-grpc, containerPort: 4317}
            - {name: otlp-http, containerPort: 4318}
            {{- end }}
          # /healthz says that the stages turn, whatever Kafka does, so an outage there restarts nothing.
          startupProbe:
            httpGet: {path: /healthz, port: web, scheme: {{ $scheme }}}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: web, scheme: {{ $scheme }}}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: web, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{- toYaml $own.resources | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /etc/seamwatch, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if eq $role "embedded" }}
            - {name: data, mountPath: /var/lib/seamwatch}
            {{- end }}
            {{- with $secrets }}{{ include "seamwatch.secretMounts" . | trim | nindent 12 }}{{ end }}
      volumes:
        - name: config
          configMap: {name: {{ include "seamwatch.name" $ }}}
        - name: tmp
          emptyDir: {}
        {{- with $own.persistence }}
        - name: data
          {{- if .enabled }}
          persistentVolumeClaim: {claimName: {{ .existingClaim | default (include "seamwatch.name" $) | quote }}}
          {{- else }}
          emptyDir: {sizeLimit: {{ .size }}}
          {{- end }}
        {{- end }}
        {{- with $secrets }}{{ include "seamwatch.secretVolumes" . | trim | nindent 8 }}{{ end }}
{{- end }}
