{{- define "pitsight.console" -}}
name: console
values: {{ toJson .Values.console }}
image: {{ include "pitsight.image" (list . "console") }}
command: [python, -m, pitsight_console.service, serve]
ports: {entry: 8470, inside: 8472, metrics: 9100}
needs: [probes, storage, identity, calling, tokens, entry]
drain: true
minReadySeconds: 35
env:
  PITSIGHT_PORT: "8470"
  PITSIGHT_INSIDE_HOST: 0.0.0.0
  PITSIGHT_INSIDE_PORT: "8472"
  {{- range keys .Values.services }}
  PITSIGHT_{{ upper . }}: {{ include "pitsight.host" (list $ .) }}:8470
  {{- end }}
{{- end }}

{{- $it := include "pitsight.console" . | fromYaml }}
{{- include "pitsight.deployment" (list . $it) }}
{{- include "pitsight.headless" (list . $it "inside") }}
{{- include "pitsight.exposed" (list . "entry" .Values.entry "console" "entry") }}
