{{/*
A container's needs, each as YAML with the keys "env" (by name; a list is a Secret's name and key) and
"files" (by mount path; a Secret's name, and then the keys to show). pitsight.pod merges those that it is given.
*/}}

{{- define "pitsight.needs.probes" -}}
env:
  PITSIGHT_METRICS_HOST: 0.0.0.0
  PITSIGHT_METRICS_PORT: "9100"
{{- end }}

{{- define "pitsight.needs.storage" -}}
{{- $s3Ca := include "pitsight.s3CaSecret" . }}
{{- $redisCa := include "pitsight.redisCaSecret" . }}
{{- $trust := empty $redisCa | ternary "" "?ssl_ca_certs=/tls/redis/ca.crt" -}}
env:
  PITSIGHT_S3_URL: {{ include "pitsight.s3Url" . | quote }}
  PITSIGHT_S3_BUCKET: {{ .Values.externalS3.bucket | quote }}
  PITSIGHT_S3_REGION: {{ .Values.externalS3.region | quote }}
  {{- include "pitsight.s3Account" (list . "PITSIGHT_S3_USER" "PITSIGHT_S3_PASSWORD") | nindent 2 }}
  {{- if $s3Ca }}
  PITSIGHT_S3_CA: /tls/s3/ca.crt
  {{- end }}
  {{- if .Values.redis.enabled }}
  PITSIGHT_REDIS_URL: rediss://{{ include "pitsight.host" (list . "redis") }}:6379/0{{ $trust }}
  PITSIGHT_REDIS_PASSWORD: [{{ include "pitsight.passwordsSecret" . | quote }}, redis-password]
  {{- else }}
  PITSIGHT_REDIS_URL: {{ print (required "Without Redis, set externalRedis.url." .Values.externalRedis.url) $trust | quote }}
  {{- with .Values.externalRedis.existingSecret }}
  PITSIGHT_REDIS_PASSWORD: [{{ quote . }}, password]
  {{- end }}
  {{- end }}
files:
  {{- with $s3Ca }}
  /tls/s3: [{{ quote . }}, ca.crt]
  {{- end }}
  {{- with $redisCa }}
  /tls/redis: [{{ quote . }}, ca.crt]
  {{- end }}
{{- end }}

{{/* Takes the root, and the names of the two variables. */}}
{{- define "pitsight.s3Account" -}}
{{- $root := first . }}
{{- if $root.Values.minio.enabled -}}
{{ index . 1 }}: pitsight
{{ index . 2 }}: [{{ include "pitsight.passwordsSecret" $root | quote }}, minio-password]
{{- else }}
{{- $secret := required "Without MinIO, set externalS3.existingSecret." $root.Values.externalS3.existingSecret | quote -}}
{{ index . 1 }}: [{{ $secret }}, user]
{{ index . 2 }}: [{{ $secret }}, password]
{{- end }}
{{- end }}

{{- define "pitsight.needs.identity" -}}
files:
  /tls/services: [{{ include "pitsight.servicesSecret" . | quote }}, tls.crt, tls.key, ca.crt]
{{- end }}

{{- define "pitsight.needs.calling" -}}
env:
  PITSIGHT_SERVICES_CA: /tls/services/ca.crt
  PITSIGHT_SERVICES_CERT: /tls/services/tls.crt
  PITSIGHT_SERVICES_KEY: /tls/services/tls.key
{{- end }}

{{- define "pitsight.needs.tokens" -}}
env:
  PITSIGHT_OPERATOR_TOKEN: [{{ include "pitsight.passwordsSecret" . | quote }}, operator-token]
{{- end }}

{{- define "pitsight.needs.entry" -}}
env:
  PITSIGHT_HOST: 0.0.0.0
  PITSIGHT_TLS_CERT: /tls/entry/tls.crt
  PITSIGHT_TLS_KEY: /tls/entry/tls.key
  {{- if .Values.entry.clientCaSecret }}
  PITSIGHT_CLIENT_CA: /tls/clients/ca.crt
  {{- end }}
files:
  /tls/entry: [{{ include "pitsight.entrySecret" . | quote }}, tls.crt, tls.key]
  {{- with .Values.entry.clientCaSecret }}
  /tls/clients: [{{ quote . }}, ca.crt]
  {{- end }}
{{- end }}
