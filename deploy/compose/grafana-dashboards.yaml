apiVersion: 1
providers:
  - name: seamwatch
    folder: seamwatch
    type: file
    options:
      path: /etc/grafana/dashboards
