{{/* For each component and port, who may call it. A port with an empty list is open to all. */}}
{{- define "pitsight.callers" -}}
{{- $backEnd := list "console" }}
{{- range keys .Values.services | sortAlpha }}{{ $backEnd = concat $backEnd (list . (print . "-worker")) }}{{ end -}}
console: {entry: [], inside: [dashboard, test]}
dashboard: {https: []}
{{- range keys .Values.services }}
{{ . }}: {grpc: [console]}
{{- end }}
{{- if .Values.triton.enabled }}
triton: {grpc: [inference]}
{{- end }}
{{- if .Values.redis.enabled }}
redis: {redis: {{ toJson $backEnd }}}
{{- end }}
{{- if .Values.minio.enabled }}
minio: {s3: {{ append $backEnd "triton" | toJson }}}
{{- end }}
{{- end }}

{{- if .Values.networkPolicy.enabled }}
---
# It closes every pod of the release but for its metrics. The others open the rest.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "pitsight.metadata" (list . "all") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "pitsight.release" . | nindent 6 }}
  policyTypes: [Ingress]
  {{- with .Values.networkPolicy.monitoring }}
  ingress:
    - from: {{ toJson . }}
      # MinIO has its metrics on the port of its API, which still needs the password.
      ports: [{port: metrics}, {port: s3}]
  {{- end }}
{{- range $component, $ports := include "pitsight.callers" . | fromYaml }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "pitsight.metadata" (list $ $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "pitsight.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- range $port, $callers := $ports }}
    - ports: [{port: {{ $port }}}]
      {{- with $callers }}
      from:
        - podSelector:
            matchLabels:
              {{- include "pitsight.release" $ | nindent 14 }}
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: {{ toJson . }}}
      {{- end }}
    {{- end }}
{{- end }}
{{- end }}
