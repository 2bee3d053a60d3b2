# For compose.yaml. Each process exports only its own partitions, so every one of them is scraped.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yaml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: [alertmanager:9093]

scrape_configs:
  - job_name: seamwatch
    dns_sd_configs:
      - names: [receiver, worker]
        type: A
        port: 9464
