{{- define "pitsight.monitored" -}}
{{- $metadata := include "pitsight.metadata" . | fromYaml }}
{{- $_ := mergeOverwrite $metadata.labels (last .) }}
{{- toYaml $metadata }}
{{- end }}

{{- if .Values.monitoring.prometheusOperator }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "pitsight.monitored" (list . "metrics" .Values.monitoring.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "pitsight.release" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
      relabelings: &relabelings
        - {targetLabel: job, replacement: pitsight}
        - {targetLabel: component, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]}
    {{- if .Values.minio.enabled }}
    - port: s3
      interval: 30s
      path: /minio/v2/metrics/cluster
      scheme: https
      tlsConfig:
        serverName: {{ include "pitsight.host" (list . "minio") }}
        ca: {secret: {name: {{ include "pitsight.servicesSecret" . | quote }}, key: ca.crt}}
      relabelings: *relabelings
    {{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "pitsight.monitored" (list . "rules" .Values.monitoring.labels) | nindent 2 }}
spec:
  {{- .Files.Get "monitoring/rules.yaml" | nindent 2 }}
{{- end }}

{{- if .Values.monitoring.grafanaDashboards }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "pitsight.monitored" (list . "grafana" (dict "grafana_dashboard" "1")) | nindent 2 }}
data:
  {{- range $path, $_ := .Files.Glob "monitoring/dashboards/*.json" }}
  pitsight-{{ base $path }}: {{ $.Files.Get $path | quote }}
  {{- end }}
{{- end }}
