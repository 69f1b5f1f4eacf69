{{- define "pitsight.dashboard" -}}
name: dashboard
values: {{ toJson .Values.dashboard }}
image: {{ include "pitsight.image" (list . "console") }}
command: [python, -m, pitsight_console.dashboard]
ports: {https: 8471, metrics: 9100}
needs: [probes, identity, calling, entry]
drain: true
env:
  PITSIGHT_PORT: "8471"
  PITSIGHT_CONSOLE: {{ include "pitsight.host" (list . "console") }}:8472
{{- end }}

{{- include "pitsight.deployment" (list . (include "pitsight.dashboard" . | fromYaml)) }}
{{- include "pitsight.exposed" (list . "dashboard" .Values.dashboard.service "dashboard" "https") }}
