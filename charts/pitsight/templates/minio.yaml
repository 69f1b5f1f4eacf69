{{- define "pitsight.minio" -}}
name: minio
values: {{ toJson .Values.minio }}
image: {{ quote .Values.minio.image }}
command: [minio, server, --quiet, --json, --address, "0.0.0.0:9000", --certs-dir, /tls/minio, /data/minio]
ports: {s3: 9000}
data: /data
env:
  {{- include "pitsight.s3Account" (list . "MINIO_ROOT_USER" "MINIO_ROOT_PASSWORD") | nindent 2 }}
  MINIO_UPDATE: "off"
  MINIO_BROWSER: "off"
  MINIO_PROMETHEUS_AUTH_TYPE: public
  HOME: /tmp
files:
  # It would try to make the folder CAs, which it cannot here.
  /tls/minio: [{{ include "pitsight.servicesSecret" . | quote }}, tls.crt=public.crt, tls.key=private.key, ca.crt=CAs/ca.crt]
container:
  startupProbe: {httpGet: {path: /minio/health/live, port: s3, scheme: HTTPS}, periodSeconds: 2, failureThreshold: 150}
  livenessProbe: {httpGet: {path: /minio/health/live, port: s3, scheme: HTTPS}, periodSeconds: 10, timeoutSeconds: 10, failureThreshold: 6}
  readinessProbe: {httpGet: {path: /minio/health/cluster, port: s3, scheme: HTTPS}, periodSeconds: 5, timeoutSeconds: 5}
{{- end }}

{{- if .Values.minio.enabled }}
{{- $it := include "pitsight.minio" . | fromYaml }}
{{- include "pitsight.statefulSet" (list . $it) }}
{{- include "pitsight.headless" (list . $it "s3") }}
{{- end }}
