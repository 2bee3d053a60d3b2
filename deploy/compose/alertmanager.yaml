# Alerts show on Alertmanager's own page. Give the receiver a Slack, PagerDuty or webhook config to be told of them.
route:
  receiver: on-call
  group_by: [alertname, pipeline, incident]
receivers:
  - name: on-call
