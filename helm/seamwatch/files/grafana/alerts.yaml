# Generated from deploy/generate/alerts.py by `make docs`.
apiVersion: 1
groups:
- orgId: 1
  name: seamwatch
  folder: seamwatch
  interval: 1m
  rules:
  - uid: seamwatch-handoff-drift
    title: SeamwatchHandoffDrift
    condition: fires
    for: 0s
    noDataState: OK
    execErrState: KeepLast
    labels:
      severity: warning
    annotations:
      summary: A pipeline's handoffs have become worse, and have stayed so.
      description: '{{ $labels.pipeline }}{{ with $labels.environment }} ({{ . }}){{ end }}: {{ with $values.cause
        }}{{ with .Labels.problem }}{{ . }}{{ else }}{{ .Labels.dimension }}{{ with .Labels.field }} `{{ . }}`{{
        end }} fails at {{ with .Labels.sender }}{{ . }} → {{ end }}{{ or .Labels.receiver "the whole run" }}{{
        end }}{{ with $values.rate }} in {{ humanizePercentage .Value }} of sessions{{ end }}{{ with $values.baseline
        }} (was {{ humanizePercentage .Value }}){{ end }}{{ with $values.onset }} since {{ humanizeTimestamp .Value
        }}{{ end }}.{{ if eq .Labels.kind "unknown" }} Cause unknown: no recorded change explains it.{{ else }}
        Cause ({{ .Labels.confidence }}): {{ .Labels.kind }} change{{ with .Labels.agent }} in {{ . }}{{ end }}{{
        with .Labels.subject }} ({{ . }}){{ end }}.{{ end }}{{ with .Labels.public_url }} {{ . }}/incidents/{{ $labels.incident
        }}{{ end }}{{ end }}'
      runbook_url: docs/alerts.md#seamwatchhandoffdrift
    data:
    - refId: alert
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: alert
        instant: true
        range: false
        expr: max by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_info{dimension!~"assertion|coverage",
          pipeline!="seamwatch-canary"}[10m]))
    - refId: cause
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: cause
        instant: true
        range: false
        expr: topk by (namespace, tenant, pipeline, environment, incident) (1, max by (namespace, tenant, pipeline,
          environment, incident, dimension, sender, receiver, field, severity, owner, kind, agent, subject, confidence,
          problem) (timestamp(seamwatch_incident_cause_info{}) or max_over_time(timestamp(seamwatch_incident_cause_info{})[10m:10s])))
          * on (namespace) group_left (public_url) (topk by (namespace) (1, max by (namespace, public_url) (last_over_time(seamwatch_server_info{public_url!=""}[10m])))
          or on (namespace) max by (namespace) (last_over_time(seamwatch_incident_cause_info[10m])))
    - refId: rate
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: rate
        instant: true
        range: false
        expr: round(max by (namespace, tenant, pipeline, environment, incident) (seamwatch_incident_failure_ratio{})
          or max by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_failure_ratio{}[10m])),
          0.001)
    - refId: baseline
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: baseline
        instant: true
        range: false
        expr: round(max by (namespace, tenant, pipeline, environment, incident) (seamwatch_incident_baseline_ratio{})
          or max by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_baseline_ratio{}[10m])),
          0.001)
    - refId: onset
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: onset
        instant: true
        range: false
        expr: round(max by (namespace, tenant, pipeline, environment, incident) (seamwatch_incident_onset_timestamp_seconds{})
          or max by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_onset_timestamp_seconds{}[10m])),
          1)
    - refId: fires
      datasourceUid: __expr__
      model:
        refId: fires
        type: threshold
        expression: alert
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
  - uid: seamwatch-assertion-violated
    title: SeamwatchAssertionViolated
    condition: fires
    for: 0s
    noDataState: OK
    execErrState: KeepLast
    labels: {}
    annotations:
      summary: An assertion with no tolerance was violated.
      description: '{{ $labels.pipeline }}{{ with $labels.environment }} ({{ . }}){{ end }}: {{ with $values.cause
        }}`{{ .Labels.field }}` was violated at {{ with .Labels.sender }}{{ . }} → {{ end }}{{ or .Labels.receiver
        "the whole run" }},{{ with $values.rate }} in {{ humanizePercentage .Value }} of sessions{{ end }}{{ with
        $values.baseline }} (was {{ humanizePercentage .Value }}){{ end }}{{ with $values.onset }} since {{ humanizeTimestamp
        .Value }}{{ end }}.{{ if eq .Labels.kind "unknown" }} Cause unknown: no recorded change explains it.{{ else
        }} Cause ({{ .Labels.confidence }}): {{ .Labels.kind }} change{{ with .Labels.agent }} in {{ . }}{{ end
        }}{{ with .Labels.subject }} ({{ . }}){{ end }}.{{ end }}{{ with .Labels.public_url }} {{ . }}/incidents/{{
        $labels.incident }}{{ end }}{{ end }}'
      runbook_url: docs/alerts.md#seamwatchassertionviolated
    data:
    - refId: alert
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: alert
        instant: true
        range: false
        expr: max by (namespace, tenant, pipeline, environment, incident, field, severity, owner) (last_over_time(seamwatch_incident_info{dimension="assertion",
          pipeline!="seamwatch-canary"}[10m])) and on (namespace, tenant, pipeline, environment, field) label_replace(max
          by (namespace, tenant, pipeline, environment, assertion) (last_over_time(seamwatch_assertion_target_ratio[10m]))
          == 1, "field", "$1", "assertion", "(.*)")
    - refId: cause
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: cause
        instant: true
        range: false
        expr: topk by (namespace, tenant, pipeline, environment, incident) (1, max by (namespace, tenant, pipeline,
          environment, incident, dimension, sender, receiver, field, severity, owner, kind, agent, subject, confidence,
          problem) (timestamp(seamwatch_incident_cause_info{}) or max_over_time(timestamp(seamwatch_incident_cause_info{})[10m:10s])))
          * on (namespace) group_left (public_url) (topk by (namespace) (1, max by (namespace, public_url) (last_over_time(seamwatch_server_info{public_url!=""}[10m])))
          or on (namespace) max by (namespace) (last_over_time(seamwatch_incident_cause_info[10m])))
    - refId: rate
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: rate
        instant: true
        range: false
        expr: round(max by (namespace, tenant, pipeline, environment, incident) (seamwatch_incident_failure_ratio{})
          or max by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_failure_ratio{}[10m])),
          0.001)
    - refId: baseline
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: baseline
        instant: true
        range: false
        expr: round(max by (namespace, tenant, pipeline, environment, incident) (seamwatch_incident_baseline_ratio{})
          or max by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_baseline_ratio{}[10m])),
          0.001)
    - refId: onset
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: onset
        instant: true
        range: false
        expr: round(max by (namespace, tenant, pipeline, environment, incident) (seamwatch_incident_onset_timestamp_seconds{})
          or max by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_onset_timestamp_seconds{}[10m])),
          1)
    - refId: fires
      datasourceUid: __expr__
      model:
        refId: fires
        type: threshold
        expression: alert
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
  - uid: seamwatch-assertion-under-target
    title: SeamwatchAssertionUnderTarget
    condition: fires
    for: 0s
    noDataState: OK
    execErrState: KeepLast
    labels: {}
    annotations:
      summary: An assertion passes less often than its target.
      description: '{{ $labels.pipeline }}{{ with $labels.environment }} ({{ . }}){{ end }}: {{ with $values.cause
        }}`{{ .Labels.field }}` is under its target, failing{{ with $values.rate }} in {{ humanizePercentage .Value
        }} of sessions{{ end }}{{ with $values.baseline }} (was {{ humanizePercentage .Value }}){{ end }}{{ with
        $values.onset }} since {{ humanizeTimestamp .Value }}{{ end }}.{{ if eq .Labels.kind "unknown" }} Cause
        unknown: no recorded change explains it.{{ else }} Cause ({{ .Labels.confidence }}): {{ .Labels.kind }}
        change{{ with .Labels.agent }} in {{ . }}{{ end }}{{ with .Labels.subject }} ({{ . }}){{ end }}.{{ end }}{{
        with .Labels.public_url }} {{ . }}/incidents/{{ $labels.incident }}{{ end }}{{ end }}'
      runbook_url: docs/alerts.md#seamwatchassertionundertarget
    data:
    - refId: alert
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: alert
        instant: true
        range: false
        expr: max by (namespace, tenant, pipeline, environment, incident, field, severity, owner) (last_over_time(seamwatch_incident_info{dimension="assertion",
          pipeline!="seamwatch-canary"}[10m])) unless on (namespace, tenant, pipeline, environment, field) label_replace(max
          by (namespace, tenant, pipeline, environment, assertion) (last_over_time(seamwatch_assertion_target_ratio[10m]))
          == 1, "field", "$1", "assertion", "(.*)")
    - refId: cause
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: cause
        instant: true
        range: false
        expr: topk by (namespace, tenant, pipeline, environment, incident) (1, max by (namespace, tenant, pipeline,
          environment, incident, dimension, sender, receiver, field, severity, owner, kind, agent, subject, confidence,
          problem) (timestamp(seamwatch_incident_cause_info{}) or max_over_time(timestamp(seamwatch_incident_cause_info{})[10m:10s])))
          * on (namespace) group_left (public_url) (topk by (namespace) (1, max by (namespace, public_url) (last_over_time(seamwatch_server_info{public_url!=""}[10m])))
          or on (namespace) max by (namespace) (last_over_time(seamwatch_incident_cause_info[10m])))
    - refId: rate
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: rate
        instant: true
        range: false
        expr: round(max by (namespace, tenant, pipeline, environment, incident) (seamwatch_incident_failure_ratio{})
          or max by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_failure_ratio{}[10m])),
          0.001)
    - refId: baseline
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: baseline
        instant: true
        range: false
        expr: round(max by (namespace, tenant, pipeline, environment, incident) (seamwatch_incident_baseline_ratio{})
          or max by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_baseline_ratio{}[10m])),
          0.001)
    - refId: onset
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: onset
        instant: true
        range: false
        expr: round(max by (namespace, tenant, pipeline, environment, incident) (seamwatch_incident_onset_timestamp_seconds{})
          or max by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_onset_timestamp_seconds{}[10m])),
          1)
    - refId: fires
      datasourceUid: __expr__
      model:
        refId: fires
        type: threshold
        expression: alert
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
  - uid: seamwatch-coverage-lost
    title: SeamwatchCoverageLost
    condition: fires
    for: 0s
    noDataState: OK
    execErrState: KeepLast
    labels:
      severity: warning
    annotations:
      summary: Handoffs that could be graded no longer can.
      description: '{{ $labels.pipeline }}{{ with $labels.environment }} ({{ . }}){{ end }}: {{ with $values.cause
        }}the content at {{ with .Labels.sender }}{{ . }} → {{ end }}{{ or .Labels.receiver "the whole run" }} cannot
        be seen{{ with $values.rate }} in {{ humanizePercentage .Value }} of sessions{{ end }}{{ with $values.baseline
        }} (was {{ humanizePercentage .Value }}){{ end }}{{ with $values.onset }} since {{ humanizeTimestamp .Value
        }}{{ end }}.{{ if eq .Labels.kind "unknown" }} Cause unknown: no recorded change explains it.{{ else }}
        Cause ({{ .Labels.confidence }}): {{ .Labels.kind }} change{{ with .Labels.agent }} in {{ . }}{{ end }}{{
        with .Labels.subject }} ({{ . }}){{ end }}.{{ end }}{{ with .Labels.public_url }} {{ . }}/incidents/{{ $labels.incident
        }}{{ end }}{{ end }}'
      runbook_url: docs/alerts.md#seamwatchcoveragelost
    data:
    - refId: alert
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: alert
        instant: true
        range: false
        expr: max by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_info{dimension="coverage",
          pipeline!="seamwatch-canary"}[10m]))
    - refId: cause
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: cause
        instant: true
        range: false
        expr: topk by (namespace, tenant, pipeline, environment, incident) (1, max by (namespace, tenant, pipeline,
          environment, incident, dimension, sender, receiver, field, severity, owner, kind, agent, subject, confidence,
          problem) (timestamp(seamwatch_incident_cause_info{}) or max_over_time(timestamp(seamwatch_incident_cause_info{})[10m:10s])))
          * on (namespace) group_left (public_url) (topk by (namespace) (1, max by (namespace, public_url) (last_over_time(seamwatch_server_info{public_url!=""}[10m])))
          or on (namespace) max by (namespace) (last_over_time(seamwatch_incident_cause_info[10m])))
    - refId: rate
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: rate
        instant: true
        range: false
        expr: round(max by (namespace, tenant, pipeline, environment, incident) (seamwatch_incident_failure_ratio{})
          or max by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_failure_ratio{}[10m])),
          0.001)
    - refId: baseline
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: baseline
        instant: true
        range: false
        expr: round(max by (namespace, tenant, pipeline, environment, incident) (seamwatch_incident_baseline_ratio{})
          or max by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_baseline_ratio{}[10m])),
          0.001)
    - refId: onset
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: onset
        instant: true
        range: false
        expr: round(max by (namespace, tenant, pipeline, environment, incident) (seamwatch_incident_onset_timestamp_seconds{})
          or max by (namespace, tenant, pipeline, environment, incident) (last_over_time(seamwatch_incident_onset_timestamp_seconds{}[10m])),
          1)
    - refId: fires
      datasourceUid: __expr__
      model:
        refId: fires
        type: threshold
        expression: alert
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
  - uid: seamwatch-no-traffic
    title: SeamwatchNoTraffic
    condition: fires
    for: 5m
    noDataState: OK
    execErrState: KeepLast
    labels:
      severity: warning
    annotations:
      summary: A busy pipeline has gone silent.
      description: '{{ $labels.pipeline }}{{ with $labels.environment }} ({{ . }}){{ end }}: no session for 30 minutes,
        after {{ $values.alert.Value }} in six hours.'
      runbook_url: docs/alerts.md#seamwatchnotraffic
    data:
    - refId: alert
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: alert
        instant: true
        range: false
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
          partition) (seamwatch_processed_timestamp_seconds offset 5m)) or (max by (namespace, step, partition)
          (seamwatch_kafka_lag_records) unless max by (namespace, step, partition) (seamwatch_processed_timestamp_seconds)))
          unless max by (namespace, tenant, pipeline, environment) (seamwatch_sessions_total{pipeline!="seamwatch-canary",
          pipeline!="(other)"}) < 200
    - refId: fires
      datasourceUid: __expr__
      model:
        refId: fires
        type: threshold
        expression: alert
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
  - uid: seamwatch-down
    title: SeamwatchDown
    condition: fires
    for: 10m
    noDataState: Alerting
    execErrState: Alerting
    labels:
      severity: critical
    annotations:
      summary: No seamwatch process can be scraped.
      description: No target of the job `seamwatch` is up, so no handoff is being watched. Or Grafana cannot query
        its data source, and then no other seamwatch alert can fire.
      runbook_url: docs/alerts.md#seamwatchdown
    data:
    - refId: alert
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: alert
        instant: true
        range: false
        expr: absent(up{job="seamwatch"} == 1) or vector(0)
    - refId: fires
      datasourceUid: __expr__
      model:
        refId: fires
        type: threshold
        expression: alert
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
  - uid: seamwatch-stalled
    title: SeamwatchStalled
    condition: fires
    for: 10m
    noDataState: OK
    execErrState: KeepLast
    labels:
      severity: critical
    annotations:
      summary: Grading has stopped.
      description: 'Partitions that make no progress or have no worker: {{ $values.alert.Value }}.'
      runbook_url: docs/alerts.md#seamwatchstalled
    data:
    - refId: alert
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: alert
        instant: true
        range: false
        expr: count by (namespace) ((max by (namespace, step, partition) (seamwatch_processed_timestamp_seconds)
          == max by (namespace, step, partition) (seamwatch_processed_timestamp_seconds offset 5m)) or (max by (namespace,
          step, partition) (seamwatch_kafka_lag_records) unless max by (namespace, step, partition) (seamwatch_processed_timestamp_seconds)))
    - refId: fires
      datasourceUid: __expr__
      model:
        refId: fires
        type: threshold
        expression: alert
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
  - uid: seamwatch-lagging
    title: SeamwatchLagging
    condition: fires
    for: 10m
    noDataState: OK
    execErrState: KeepLast
    labels:
      severity: warning
    annotations:
      summary: Grading is falling behind.
      description: Grading is {{ humanizeDuration $values.alert.Value }} behind, and alerts will be as late.
      runbook_url: docs/alerts.md#seamwatchlagging
    data:
    - refId: alert
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: alert
        instant: true
        range: false
        expr: max by (namespace) (time() - max by (namespace, step, partition) (seamwatch_processed_timestamp_seconds))
          > 600 unless on (namespace) count by (namespace) ((max by (namespace, step, partition) (seamwatch_processed_timestamp_seconds)
          == max by (namespace, step, partition) (seamwatch_processed_timestamp_seconds offset 5m)) or (max by (namespace,
          step, partition) (seamwatch_kafka_lag_records) unless max by (namespace, step, partition) (seamwatch_processed_timestamp_seconds)))
    - refId: fires
      datasourceUid: __expr__
      model:
        refId: fires
        type: threshold
        expression: alert
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
  - uid: seamwatch-rejecting-data
    title: SeamwatchRejectingData
    condition: fires
    for: 15m
    noDataState: OK
    execErrState: KeepLast
    labels:
      severity: warning
    annotations:
      summary: Telemetry keeps being turned away.
      description: For 15 minutes, some telemetry has been turned away as `{{ $labels.reason }}`.
      runbook_url: docs/alerts.md#seamwatchrejectingdata
    data:
    - refId: alert
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: alert
        instant: true
        range: false
        expr: sum by (namespace, reason) (increase(seamwatch_receiver_refused_requests_total[5m]) or label_replace(increase(seamwatch_receiver_rejected_total[5m]),
          "reason", "unusable", "", "") or label_replace(increase(seamwatch_set_aside_total[5m]), "reason", "set_aside",
          "", "") or label_replace(increase(seamwatch_grader_errors_total[5m]), "reason", "grader_error", "", ""))
          > 0
    - refId: fires
      datasourceUid: __expr__
      model:
        refId: fires
        type: threshold
        expression: alert
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
  - uid: seamwatch-going-unwatched
    title: SeamwatchGoingUnwatched
    condition: fires
    for: 1h
    noDataState: OK
    execErrState: KeepLast
    labels:
      severity: warning
    annotations:
      summary: A limit keeps leaving something unwatched.
      description: For an hour, some traffic has gone ungraded or unwatched because of `{{ $labels.limit }}`.
      runbook_url: docs/alerts.md#seamwatchgoingunwatched
    data:
    - refId: alert
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: alert
        instant: true
        range: false
        expr: sum by (namespace, limit) (increase(seamwatch_unwatched_total[30m]) or label_replace(increase(seamwatch_wide_joins_total[30m]),
          "limit", "wide_joins", "", "") or label_replace(increase(seamwatch_uncounted_total{reason="late"}[30m]),
          "limit", "late_verdicts", "", "")) >= 5
    - refId: fires
      datasourceUid: __expr__
      model:
        refId: fires
        type: threshold
        expression: alert
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
  - uid: seamwatch-data-lost
    title: SeamwatchDataLost
    condition: fires
    for: 0s
    noDataState: OK
    execErrState: KeepLast
    labels:
      severity: warning
    annotations:
      summary: Kafka deleted records before they were graded.
      description: 'Records that were skipped: {{ $values.alert.Value }}.'
      runbook_url: docs/alerts.md#seamwatchdatalost
    data:
    - refId: alert
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: alert
        instant: true
        range: false
        expr: sum by (namespace) ((max by (namespace, step, partition) (seamwatch_lost_records_total) - max by (namespace,
          step, partition) (last_over_time(seamwatch_lost_records_total[30d] offset 1h)) or max by (namespace, step,
          partition) (seamwatch_lost_records_total)) > 0 or (max by (namespace, instance, signal) (seamwatch_collector_lost_records_total)
          - max by (namespace, instance, signal) (last_over_time(seamwatch_collector_lost_records_total[30d] offset
          1h)) or max by (namespace, instance, signal) (seamwatch_collector_lost_records_total)) > 0)
    - refId: fires
      datasourceUid: __expr__
      model:
        refId: fires
        type: threshold
        expression: alert
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
  - uid: seamwatch-topic-unusable
    title: SeamwatchTopicUnusable
    condition: fires
    for: 5m
    noDataState: OK
    execErrState: KeepLast
    labels:
      severity: critical
    annotations:
      summary: One of seamwatch's Kafka topics is gone.
      description: The topic `{{ $labels.topic }}` is missing, or has come back with the wrong settings.
      runbook_url: docs/alerts.md#seamwatchtopicunusable
    data:
    - refId: alert
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: alert
        instant: true
        range: false
        expr: count by (namespace, topic) (seamwatch_kafka_topic_usable == 0)
    - refId: fires
      datasourceUid: __expr__
      model:
        refId: fires
        type: threshold
        expression: alert
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
  - uid: seamwatch-topic-recreated
    title: SeamwatchTopicRecreated
    condition: fires
    for: 0s
    noDataState: OK
    execErrState: KeepLast
    labels:
      severity: warning
    annotations:
      summary: A Kafka topic was created again, and what was unread in it is lost.
      description: The input of the `{{ $labels.step }}` step began anew. The log says how far it had been read.
      runbook_url: docs/alerts.md#seamwatchtopicrecreated
    data:
    - refId: alert
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: alert
        instant: true
        range: false
        expr: sum by (namespace, step) ((max by (namespace, step, partition) (seamwatch_recreated_inputs_total)
          - max by (namespace, step, partition) (last_over_time(seamwatch_recreated_inputs_total[30d] offset 1h))
          or max by (namespace, step, partition) (seamwatch_recreated_inputs_total)) > 0)
    - refId: fires
      datasourceUid: __expr__
      model:
        refId: fires
        type: threshold
        expression: alert
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
  - uid: seamwatch-config-rejected
    title: SeamwatchConfigRejected
    condition: fires
    for: 10m
    noDataState: OK
    execErrState: KeepLast
    labels:
      severity: warning
    annotations:
      summary: The config file is unusable.
      description: The config from before still holds, and the next restart will fail. The log names the fault.
      runbook_url: docs/alerts.md#seamwatchconfigrejected
    data:
    - refId: alert
      datasourceUid: prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: alert
        instant: true
        range: false
        expr: count by (namespace) (seamwatch_config_reload_successful == 0)
    - refId: fires
      datasourceUid: __expr__
      model:
        refId: fires
        type: threshold
        expression: alert
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
