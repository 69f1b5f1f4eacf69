{{- define "pitsight.test" -}}
name: test
values: {resources: {{ toJson .Values.dashboard.resources }}}
image: {{ include "pitsight.image" (list . "console") }}
command: [python, -m, pitsight_console, check]
needs: [identity]
env:
  PITSIGHT_SERVER: {{ include "pitsight.host" (list . "console") }}:8472
  PITSIGHT_TOKEN: [{{ include "pitsight.passwordsSecret" . | quote }}, operator-token]
  PITSIGHT_CA: /tls/services/ca.crt
  PITSIGHT_CLIENT_CERT: /tls/services/tls.crt
  PITSIGHT_CLIENT_KEY: /tls/services/tls.key
{{- end }}
---
apiVersion: v1
kind: Pod
metadata:
  {{- include "pitsight.metadata" (list . "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  restartPolicy: Never
  {{- include "pitsight.podSpec" (list . (include "pitsight.test" . | fromYaml)) | nindent 2 }}
