{{/* Most helpers take a list: the root, and then a component's name. */}}

{{- define "pitsight.prefix" -}}
{{- ternary .Release.Name (printf "%s-pitsight" .Release.Name) (contains "pitsight" .Release.Name) | trunc 40 | trimSuffix "-" -}}
{{- end }}

{{- define "pitsight.name" -}}
{{ include "pitsight.prefix" (first .) }}-{{ index . 1 }}
{{- end }}

{{- define "pitsight.host" -}}
{{ include "pitsight.name" . }}.{{ (first .).Release.Namespace }}.svc
{{- end }}

{{- define "pitsight.release" -}}
app.kubernetes.io/name: pitsight
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "pitsight.selector" -}}
{{ include "pitsight.release" (first .) }}
app.kubernetes.io/component: {{ index . 1 }}
{{- end }}

{{- define "pitsight.metadata" -}}
{{- $root := first . -}}
name: {{ include "pitsight.name" . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "pitsight.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{- define "pitsight.image" -}}
{{- $images := (first .).Values.images -}}
{{ list ($images.registry | trimSuffix "/") (index $images (index . 1)) | compact | join "/" | quote }}
{{- end }}

{{- define "pitsight.passwordsSecret" -}}
{{ .Values.existingSecret | default (include "pitsight.name" (list . "passwords")) }}
{{- end }}

{{- define "pitsight.servicesSecret" -}}
{{ .Values.tls.existingSecret | default (include "pitsight.name" (list . "services-tls")) }}
{{- end }}

{{- define "pitsight.entrySecret" -}}
{{ .Values.entry.existingSecret | default (include "pitsight.name" (list . "entry-tls")) }}
{{- end }}

{{- define "pitsight.s3Url" -}}
{{- if .Values.minio.enabled -}}
https://{{ include "pitsight.host" (list . "minio") }}:9000
{{- else -}}
{{ required "Without MinIO, set externalS3.url." .Values.externalS3.url }}
{{- end }}
{{- end }}

{{/* Empty if a public authority signed the store's certificate. */}}
{{- define "pitsight.s3CaSecret" -}}
{{ ternary (include "pitsight.servicesSecret" .) .Values.externalS3.caSecret .Values.minio.enabled }}
{{- end }}

{{- define "pitsight.redisCaSecret" -}}
{{ ternary (include "pitsight.servicesSecret" .) .Values.externalRedis.caSecret .Values.redis.enabled }}
{{- end }}
