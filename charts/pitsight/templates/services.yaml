{{- define "pitsight.service" -}}
{{- $root := first . }}
{{- $name := last . -}}
name: {{ $name }}
values: {{ get $root.Values.services $name | toJson }}
image: {{ include "pitsight.image" . }}
command: [python, -m, pitsight_{{ $name }}, serve]
ports: {grpc: 8470, metrics: 9100}
needs: [probes, storage, identity, calling, tokens]
drain: true
# Cluster DNS may hide a new pod for 30 s, and its predecessor must serve until then.
minReadySeconds: 35
env:
  PITSIGHT_HOST: 0.0.0.0
  PITSIGHT_PORT: "8470"
  PITSIGHT_TLS_CERT: /tls/services/tls.crt
  PITSIGHT_TLS_KEY: /tls/services/tls.key
  PITSIGHT_CLIENT_CA: /tls/services/ca.crt
  PITSIGHT_CONNECTION_AGE_S: "60"
  {{- if and (eq $name "inference") $root.Values.triton.enabled }}
  PITSIGHT_TRITON: {{ include "pitsight.host" (list $root "triton") }}:8001
  PITSIGHT_TRITON_SECRET: [{{ include "pitsight.passwordsSecret" $root | quote }}, triton-secret]
  PITSIGHT_INSTANCES: {{ quote $root.Values.triton.instances }}
  {{- end }}
{{- end }}

{{- range keys .Values.services | sortAlpha }}
{{- $it := include "pitsight.service" (list $ .) | fromYaml }}
{{- include "pitsight.deployment" (list $ $it) }}
{{- include "pitsight.headless" (list $ $it "grpc") }}
{{- end }}
