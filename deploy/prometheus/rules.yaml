# Generated from deploy/generate/alerts.py by `make docs`.
groups:
- name: seamwatch
  rules:
  - alert: SeamwatchHandoffDrift
    expr: max by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_info{dimension!~"assertion|coverage",
      pipeline!="seamwatch-canary"}[10m]))
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: A pipeline's handoffs have become worse, and have stayed so.
      description: '{{ $this := printf `namespace=%q, tenant=%q, pipeline=%q, environment=%q, incident=%q` $labels.namespace
        $labels.tenant $labels.pipeline $labels.environment $labels.incident }}{{ $labels.pipeline }}{{ with $labels.environment
        }} ({{ . }}){{ end }}: {{ range query (printf `topk by (namespace, tenant, pipeline, environment, incident)
        (1, max by (namespace, tenant, pipeline, environment, incident, dimension, sender, receiver, field, severity,
        owner, kind, agent, subject, confidence, problem) (timestamp(seamwatch_incident_cause_info{%[1]s}) or max_over_time(timestamp(seamwatch_incident_cause_info{%[1]s})[10m:10s])))
        * on (namespace) group_left (public_url) (topk by (namespace) (1, max by (namespace, public_url) (last_over_time(seamwatch_server_info{public_url!=""}[10m])))
        or on (namespace) max by (namespace) (last_over_time(seamwatch_incident_cause_info[10m])))` $this) }}{{
        with .Labels.problem }}{{ . }}{{ else }}{{ .Labels.dimension }}{{ with .Labels.field }} `{{ . }}`{{ end
        }} fails at {{ with .Labels.sender }}{{ . }} → {{ end }}{{ or .Labels.receiver "the whole run" }}{{ end
        }}{{ range query (printf `round(max by (namespace, tenant, pipeline, environment, incident) (seamwatch_incident_failure_ratio{%[1]s})
        or max by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_failure_ratio{%[1]s}[10m])),
        0.001)` $this) }} in {{ humanizePercentage .Value }} of sessions{{ end }}{{ range query (printf `round(max
        by (namespace, tenant, pipeline, environment, incident) (seamwatch_incident_baseline_ratio{%[1]s}) or max
        by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_baseline_ratio{%[1]s}[10m])),
        0.001)` $this) }} (was {{ humanizePercentage .Value }}){{ end }}{{ range query (printf `round(max by (namespace,
        tenant, pipeline, environment, incident) (seamwatch_incident_onset_timestamp_seconds{%[1]s}) or max by (namespace,
        tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_onset_timestamp_seconds{%[1]s}[10m])),
        1)` $this) }} since {{ humanizeTimestamp .Value }}{{ end }}.{{ if eq .Labels.kind "unknown" }} Cause unknown:
        no recorded change explains it.{{ else }} Cause ({{ .Labels.confidence }}): {{ .Labels.kind }} change{{
        with .Labels.agent }} in {{ . }}{{ end }}{{ with .Labels.subject }} ({{ . }}){{ end }}.{{ end }}{{ with
        .Labels.public_url }} {{ . }}/incidents/{{ $labels.incident }}{{ end }}{{ end }}'
      runbook_url: docs/alerts.md#seamwatchhandoffdrift
  - alert: SeamwatchAssertionViolated
    expr: max by (namespace, tenant, pipeline, environment, incident, field, severity, owner) (last_over_time(seamwatch_incident_info{dimension="assertion",
      pipeline!="seamwatch-canary"}[10m])) and on (namespace, tenant, pipeline, environment, field) label_replace(max
      by (namespace, tenant, pipeline, environment, assertion) (last_over_time(seamwatch_assertion_target_ratio[10m]))
      == 1, "field", "$1", "assertion", "(.*)")
    for: 0s
    labels:
      severity: '{{ $labels.severity }}'
    annotations:
      summary: An assertion with no tolerance was violated.
      description: '{{ $this := printf `namespace=%q, tenant=%q, pipeline=%q, environment=%q, incident=%q` $labels.namespace
        $labels.tenant $labels.pipeline $labels.environment $labels.incident }}{{ $labels.pipeline }}{{ with $labels.environment
        }} ({{ . }}){{ end }}: {{ range query (printf `topk by (namespace, tenant, pipeline, environment, incident)
        (1, max by (namespace, tenant, pipeline, environment, incident, dimension, sender, receiver, field, severity,
        owner, kind, agent, subject, confidence, problem) (timestamp(seamwatch_incident_cause_info{%[1]s}) or max_over_time(timestamp(seamwatch_incident_cause_info{%[1]s})[10m:10s])))
        * on (namespace) group_left (public_url) (topk by (namespace) (1, max by (namespace, public_url) (last_over_time(seamwatch_server_info{public_url!=""}[10m])))
        or on (namespace) max by (namespace) (last_over_time(seamwatch_incident_cause_info[10m])))` $this) }}`{{
        .Labels.field }}` was violated at {{ with .Labels.sender }}{{ . }} → {{ end }}{{ or .Labels.receiver "the
        whole run" }},{{ range query (printf `round(max by (namespace, tenant, pipeline, environment, incident)
        (seamwatch_incident_failure_ratio{%[1]s}) or max by (namespace, tenant, pipeline, environment, incident)
        (last_over_time(seamwatch_incident_failure_ratio{%[1]s}[10m])), 0.001)` $this) }} in {{ humanizePercentage
        .Value }} of sessions{{ end }}{{ range query (printf `round(max by (namespace, tenant, pipeline, environment,
        incident) (seamwatch_incident_baseline_ratio{%[1]s}) or max by (namespace, tenant, pipeline, environment,
        incident) (last_over_time(seamwatch_incident_baseline_ratio{%[1]s}[10m])), 0.001)` $this) }} (was {{ humanizePercentage
        .Value }}){{ end }}{{ range query (printf `round(max by (namespace, tenant, pipeline, environment, incident)
        (seamwatch_incident_onset_timestamp_seconds{%[1]s}) or max by (namespace, tenant, pipeline, environment,
        incident) (last_over_time(seamwatch_incident_onset_timestamp_seconds{%[1]s}[10m])), 1)` $this) }} since
        {{ humanizeTimestamp .Value }}{{ end }}.{{ if eq .Labels.kind "unknown" }} Cause unknown: no recorded change
        explains it.{{ else }} Cause ({{ .Labels.confidence }}): {{ .Labels.kind }} change{{ with .Labels.agent
        }} in {{ . }}{{ end }}{{ with .Labels.subject }} ({{ . }}){{ end }}.{{ end }}{{ with .Labels.public_url
        }} {{ . }}/incidents/{{ $labels.incident }}{{ end }}{{ end }}'
      runbook_url: docs/alerts.md#seamwatchassertionviolated
  - alert: SeamwatchAssertionUnderTarget
    expr: max by (namespace, tenant, pipeline, environment, incident, field, severity, owner) (last_over_time(seamwatch_incident_info{dimension="assertion",
      pipeline!="seamwatch-canary"}[10m])) unless on (namespace, tenant, pipeline, environment, field) label_replace(max
      by (namespace, tenant, pipeline, environment, assertion) (last_over_time(seamwatch_assertion_target_ratio[10m]))
      == 1, "field", "$1", "assertion", "(.*)")
    for: 0s
    labels:
      severity: '{{ $labels.severity }}'
    annotations:
      summary: An assertion passes less often than its target.
      description: '{{ $this := printf `namespace=%q, tenant=%q, pipeline=%q, environment=%q, incident=%q` $labels.namespace
        $labels.tenant $labels.pipeline $labels.environment $labels.incident }}{{ $labels.pipeline }}{{ with $labels.environment
        }} ({{ . }}){{ end }}: {{ range query (printf `topk by (namespace, tenant, pipeline, environment, incident)
        (1, max by (namespace, tenant, pipeline, environment, incident, dimension, sender, receiver, field, severity,
        owner, kind, agent, subject, confidence, problem) (timestamp(seamwatch_incident_cause_info{%[1]s}) or max_over_time(timestamp(seamwatch_incident_cause_info{%[1]s})[10m:10s])))
        * on (namespace) group_left (public_url) (topk by (namespace) (1, max by (namespace, public_url) (last_over_time(seamwatch_server_info{public_url!=""}[10m])))
        or on (namespace) max by (namespace) (last_over_time(seamwatch_incident_cause_info[10m])))` $this) }}`{{
        .Labels.field }}` is under its target, failing{{ range query (printf `round(max by (namespace, tenant, pipeline,
        environment, incident) (seamwatch_incident_failure_ratio{%[1]s}) or max by (namespace, tenant, pipeline,
        environment, incident) (last_over_time(seamwatch_incident_failure_ratio{%[1]s}[10m])), 0.001)` $this) }}
        in {{ humanizePercentage .Value }} of sessions{{ end }}{{ range query (printf `round(max by (namespace,
        tenant, pipeline, environment, incident) (seamwatch_incident_baseline_ratio{%[1]s}) or max by (namespace,
        tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_baseline_ratio{%[1]s}[10m])),
        0.001)` $this) }} (was {{ humanizePercentage .Value }}){{ end }}{{ range query (printf `round(max by (namespace,
        tenant, pipeline, environment, incident) (seamwatch_incident_onset_timestamp_seconds{%[1]s}) or max by (namespace,
        tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_onset_timestamp_seconds{%[1]s}[10m])),
        1)` $this) }} since {{ humanizeTimestamp .Value }}{{ end }}.{{ if eq .Labels.kind "unknown" }} Cause unknown:
        no recorded change explains it.{{ else }} Cause ({{ .Labels.confidence }}): {{ .Labels.kind }} change{{
        with .Labels.agent }} in {{ . }}{{ end }}{{ with .Labels.subject }} ({{ . }}){{ end }}.{{ end }}{{ with
        .Labels.public_url }} {{ . }}/incidents/{{ $labels.incident }}{{ end }}{{ end }}'
      runbook_url: docs/alerts.md#seamwatchassertionundertarget
  - alert: SeamwatchCoverageLost
    expr: max by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_info{dimension="coverage",
      pipeline!="seamwatch-canary"}[10m]))
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: Handoffs that could be graded no longer can.
      description: '{{ $this := printf `namespace=%q, tenant=%q, pipeline=%q, environment=%q, incident=%q` $labels.namespace
        $labels.tenant $labels.pipeline $labels.environment $labels.incident }}{{ $labels.pipeline }}{{ with $labels.environment
        }} ({{ . }}){{ end }}: {{ range query (printf `topk by (namespace, tenant, pipeline, environment, incident)
        (1, max by (namespace, tenant, pipeline, environment, incident, dimension, sender, receiver, field, severity,
        owner, kind, agent, subject, confidence, problem) (timestamp(seamwatch_incident_cause_info{%[1]s}) or max_over_time(timestamp(seamwatch_incident_cause_info{%[1]s})[10m:10s])))
        * on (namespace) group_left (public_url) (topk by (namespace) (1, max by (namespace, public_url) (last_over_time(seamwatch_server_info{public_url!=""}[10m])))
        or on (namespace) max by (namespace) (last_over_time(seamwatch_incident_cause_info[10m])))` $this) }}the
        content at {{ with .Labels.sender }}{{ . }} → {{ end }}{{ or .Labels.receiver "the whole run" }} cannot
        be seen{{ range query (printf `round(max by (namespace, tenant, pipeline, environment, incident) (seamwatch_incident_failure_ratio{%[1]s})
        or max by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_failure_ratio{%[1]s}[10m])),
        0.001)` $this) }} in {{ humanizePercentage .Value }} of sessions{{ end }}{{ range query (printf `round(max
        by (namespace, tenant, pipeline, environment, incident) (seamwatch_incident_baseline_ratio{%[1]s}) or max
        by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_baseline_ratio{%[1]s}[10m])),
        0.001)` $this) }} (was {{ humanizePercentage .Value }}){{ end }}{{ range query (printf `round(max by (namespace,
        tenant, pipeline, environment, incident) (seamwatch_incident_onset_timestamp_seconds{%[1]s}) or max by (namespace,
        tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_onset_timestamp_seconds{%[1]s}[10m])),
        1)` $this) }} since {{ humanizeTimestamp .Value }}{{ end }}.{{ if eq .Labels.kind "unknown" }} Cause unknown:
        no recorded change explains it.{{ else }} Cause ({{ .Labels.confidence }}): {{ .Labels.kind }} change{{
        with .Labels.agent }} in {{ . }}{{ end }}{{ with .Labels.subject }} ({{ . }}){{ end }}.{{ end }}{{ with
        .Labels.public_url }} {{ . }}/incidents/{{ $labels.incident }}{{ end }}{{ end }}'
      runbook_url: docs/alerts.md#seamwatchcoveragelost
  - alert: SeamwatchNoTraffic
    expr: ((max by (namespace, tenant, pipeline, environment) (max_over_time(seamwatch_sessions_total{pipeline!="seamwatch-canary",
      pipeline!="(other)"}[6h])) - min by (namespace, tenant, pipeline, environment) (min_over_time(seamwatch_sessions_total{pipeline!="seamwatch-canary",
      pipeline!="(other)"}[6h]))) >= 200 and (max by (namespace, tenant, pipeline, environment) (max_over_time(seamwatch_sessions_total{pipeline!="seamwatch-canary",
      pipeline!="(other)"}[30m])) - min by (namespace, tenant, pipeline, environment) (min_over_time(seamwatch_sessions_total{pipeline!="seamwatch-canary",
      pipeline!="(other)"}[30m]))) == 0) unless (max by (namespace, tenant, pipeline, environment) (max_over_time(seamwatch_sessions_total{pipeline!="seamwatch-canary",
      pipeline!="(other)"}[30m] offset 1d)) - min by (namespace, tenant, pipeline, environment) (min_over_time(seamwatch_sessions_total{pipeline!="seamwatch-canary",
      pipeline!="(other)"}[30m] offset 1d))) < 5 unless (max by (namespace, tenant, pipeline, environment) (max_over_time(seamwatch_sessions_total{pipeline!="seamwatch-canary",
      pipeline!="(other)"}[30m] offset 7d)) - min by (namespace, tenant, pipeline, environment) (min_over_time(seamwatch_sessions_total{pipeline!="seamwatch-canary",
      pipeline!="(other)"}[30m] offset 7d))) < 5 unless on (namespace) max by (namespace) (time() - max by (namespace,
      step, partition) (seamwatch_processed_timestamp_seconds)) > 600 unless on (namespace) count by (namespace)
      ((max by (namespace, step, partition) (seamwatch_processed_timestamp_seconds) == max by (namespace, step,
      partition) (seamwatch_processed_timestamp_seconds offset 5m)) or (max by (namespace, step, partition) (seamwatch_kafka_lag_records)
      unless max by (namespace, step, partition) (seamwatch_processed_timestamp_seconds))) unless max by (namespace,
      tenant, pipeline, environment) (seamwatch_sessions_total{pipeline!="seamwatch-canary", pipeline!="(other)"})
      < 200
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: A busy pipeline has gone silent.
      description: '{{ $labels.pipeline }}{{ with $labels.environment }} ({{ . }}){{ end }}: no session for 30 minutes,
        after {{ $value }} in six hours.'
      runbook_url: docs/alerts.md#seamwatchnotraffic
  - alert: SeamwatchDown
    expr: absent(up{job="seamwatch"} == 1)
    for: 10m
    labels:
      severity: critical
    annotations:
      summary: No seamwatch process can be scraped.
      description: No target of the job `seamwatch` is up, so no handoff is being watched.
      runbook_url: docs/alerts.md#seamwatchdown
  - alert: SeamwatchStalled
    expr: count by (namespace) ((max by (namespace, step, partition) (seamwatch_processed_timestamp_seconds) ==
      max by (namespace, step, partition) (seamwatch_processed_timestamp_seconds offset 5m)) or (max by (namespace,
      step, partition) (seamwatch_kafka_lag_records) unless max by (namespace, step, partition) (seamwatch_processed_timestamp_seconds)))
    for: 10m
    labels:
      severity: critical
    annotations:
      summary: Grading has stopped.
      description: 'Partitions that make no progress or have no worker: {{ $value }}.'
      runbook_url: docs/alerts.md#seamwatchstalled
  - alert: SeamwatchLagging
    expr: max by (namespace) (time() - max by (namespace, step, partition) (seamwatch_processed_timestamp_seconds))
      > 600 unless on (namespace) count by (namespace) ((max by (namespace, step, partition) (seamwatch_processed_timestamp_seconds)
      == max by (namespace, step, partition) (seamwatch_processed_timestamp_seconds offset 5m)) or (max by (namespace,
      step, partition) (seamwatch_kafka_lag_records) unless max by (namespace, step, partition) (seamwatch_processed_timestamp_seconds)))
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: Grading is falling behind.
      description: Grading is {{ humanizeDuration $value }} behind, and alerts will be as late.
      runbook_url: docs/alerts.md#seamwatchlagging
  - alert: SeamwatchRejectingData
    expr: sum by (namespace, reason) (increase(seamwatch_receiver_refused_requests_total[5m]) or label_replace(increase(seamwatch_receiver_rejected_total[5m]),
      "reason", "unusable", "", "") or label_replace(increase(seamwatch_set_aside_total[5m]), "reason", "set_aside",
      "", "") or label_replace(increase(seamwatch_grader_errors_total[5m]), "reason", "grader_error", "", "")) >
      0
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: Telemetry keeps being turned away.
      description: For 15 minutes, some telemetry has been turned away as `{{ $labels.reason }}`.
      runbook_url: docs/alerts.md#seamwatchrejectingdata
  - alert: SeamwatchGoingUnwatched
    expr: sum by (namespace, limit) (increase(seamwatch_unwatched_total[30m]) or label_replace(increase(seamwatch_wide_joins_total[30m]),
      "limit", "wide_joins", "", "") or label_replace(increase(seamwatch_uncounted_total{reason="late"}[30m]), "limit",
      "late_verdicts", "", "")) >= 5
    for: 1h
    labels:
      severity: warning
    annotations:
      summary: A limit keeps leaving something unwatched.
      description: For an hour, some traffic has gone ungraded or unwatched because of `{{ $labels.limit }}`.
      runbook_url: docs/alerts.md#seamwatchgoingunwatched
  - alert: SeamwatchDataLost
    expr: sum by (namespace) ((max by (namespace, step, partition) (seamwatch_lost_records_total) - max by (namespace,
      step, partition) (last_over_time(seamwatch_lost_records_total[30d] offset 1h)) or max by (namespace, step,
      partition) (seamwatch_lost_records_total)) > 0 or (max by (namespace, instance, signal) (seamwatch_collector_lost_records_total)
      - max by (namespace, instance, signal) (last_over_time(seamwatch_collector_lost_records_total[30d] offset
      1h)) or max by (namespace, instance, signal) (seamwatch_collector_lost_records_total)) > 0)
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: Kafka deleted records before they were graded.
      description: 'Records that were skipped: {{ $value }}.'
      runbook_url: docs/alerts.md#seamwatchdatalost
  - alert: SeamwatchTopicUnusable
    expr: count by (namespace, topic) (seamwatch_kafka_topic_usable == 0)
    for: 5m
    labels:
      severity: critical
    annotations:
      summary: One of seamwatch's Kafka topics is gone.
      description: The topic `{{ $labels.topic }}` is missing, or has come back with the wrong settings.
      runbook_url: docs/alerts.md#seamwatchtopicunusable
  - alert: SeamwatchTopicRecreated
    expr: sum by (namespace, step) ((max by (namespace, step, partition) (seamwatch_recreated_inputs_total) - max
      by (namespace, step, partition) (last_over_time(seamwatch_recreated_inputs_total[30d] offset 1h)) or max by
      (namespace, step, partition) (seamwatch_recreated_inputs_total)) > 0)
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: A Kafka topic was created again, and what was unread in it is lost.
      description: The input of the `{{ $labels.step }}` step began anew. The log says how far it had been read.
      runbook_url: docs/alerts.md#seamwatchtopicrecreated
  - alert: SeamwatchConfigRejected
    expr: count by (namespace) (seamwatch_config_reload_successful == 0)
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: The config file is unusable.
      description: The config from before still holds, and the next restart will fail. The log names the fault.
      runbook_url: docs/alerts.md#seamwatchconfigrejected
