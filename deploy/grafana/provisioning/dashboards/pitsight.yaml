apiVersion: 1
providers:
  - {name: Pitsight, folder: Pitsight, type: file, options: {path: /etc/grafana/pitsight}}
