{{- define "pitsight.worker" -}}
{{- $root := first . }}
{{- $queue := last . -}}
name: {{ $queue }}-worker
values: {{ get $root.Values.workers $queue | toJson }}
image: {{ include "pitsight.image" . }}
command: [python, -m, pitsight_{{ $queue }}, work]
ports: {metrics: 9100}
needs: [probes, storage]
isScaled: {{ $root.Values.autoscaling.enabled }}
{{- end }}

{{- range $queue, $pool := .Values.workers }}
{{- $it := include "pitsight.worker" (list $ $queue) | fromYaml }}
{{- include "pitsight.deployment" (list $ $it) }}
{{- if $it.isScaled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "pitsight.metadata" (list $ $it.name) | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "pitsight.name" (list $ $it.name) }}}
  minReplicas: {{ max $pool.replicas 1 }}
  maxReplicas: {{ max $pool.maxReplicas $pool.replicas }}
  metrics:
    - type: External
      external:
        metric:
          name: pitsight_open_jobs
          selector: {matchLabels: {queue: {{ $queue }}}}
        target: {type: AverageValue, averageValue: "1"}
  behavior:
    # The worker that goes may be a busy one. Its job resumes from the checkpoint.
    scaleDown: {stabilizationWindowSeconds: 600}
{{- end }}
{{- end }}
