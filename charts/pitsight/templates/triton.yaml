{{- define "pitsight.triton" -}}
name: triton
values: {{ toJson .Values.triton }}
image: {{ include "pitsight.image" (list . "triton") }}
command:
  - tritonserver
  - --model-repository=s3://{{ include "pitsight.s3Url" . }}/{{ .Values.externalS3.bucket }}/triton
  - --model-control-mode=explicit
  - --disable-auto-complete-config
  - --allow-http=false
  - --grpc-address=0.0.0.0
  - --grpc-port=8001
  - --grpc-use-ssl=true
  - --grpc-use-ssl-mutual=true
  - --grpc-server-cert=/tls/services/tls.crt
  - --grpc-server-key=/tls/services/tls.key
  - --grpc-root-cert=/tls/services/ca.crt
  - --grpc-restricted-protocol=health,metadata,inference,shared-memory,model-config,model-repository,statistics,trace,logging:secret=$(TRITON_SECRET)
  - --metrics-address=0.0.0.0
  - --metrics-port=8002
  - --exit-timeout-secs=15
ports: {grpc: 8001, metrics: 8002}
needs: [identity]
drain: true
# It is ready while empty. The gateways then load the models, which first compile, and only after that may its predecessor go.
minReadySeconds: 180
env:
  TRITON_SECRET: [{{ include "pitsight.passwordsSecret" . | quote }}, triton-secret]
  {{- include "pitsight.s3Account" (list . "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY") | nindent 2 }}
  AWS_DEFAULT_REGION: {{ .Values.externalS3.region | quote }}
  AWS_EC2_METADATA_DISABLED: "true"
  # Or glibc gives each frame's buffers back to the kernel, and faulting them in again costs 10 ms.
  MALLOC_MMAP_THRESHOLD_: "33554432"
  MALLOC_TRIM_THRESHOLD_: "67108864"
{{- with include "pitsight.s3CaSecret" . }}
files:
  # Its S3 client looks nowhere else.
  /etc/ssl/certs: [{{ quote . }}, ca.crt=ca-certificates.crt]
{{- end }}
container:
  startupProbe: {httpGet: {path: /metrics, port: metrics}, periodSeconds: 2, failureThreshold: 150}
  livenessProbe: {httpGet: {path: /metrics, port: metrics}, periodSeconds: 10, timeoutSeconds: 10, failureThreshold: 6}
  readinessProbe: {httpGet: {path: /metrics, port: metrics}, periodSeconds: 3, timeoutSeconds: 3}
before:
  name: repository
  values: {resources: {{ toJson .Values.services.inference.resources }}}
  image: {{ include "pitsight.image" (list . "inference") }}
  command: [python, -m, pitsight_inference.repository]
  needs: [storage]
{{- end }}

{{- if .Values.triton.enabled }}
{{- $it := include "pitsight.triton" . | fromYaml }}
{{- include "pitsight.deployment" (list . $it) }}
{{- include "pitsight.headless" (list . $it "grpc") }}
{{- end }}
