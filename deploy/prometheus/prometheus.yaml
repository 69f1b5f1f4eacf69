# For `pitsight up`, which writes its targets to PITSIGHT_HOME/server/targets.json: link that file here.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [rules.yaml]
scrape_configs:
  - job_name: pitsight
    file_sd_configs:
      - files: [targets.json]
