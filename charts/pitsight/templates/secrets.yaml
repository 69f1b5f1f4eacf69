{{- include "pitsight.makeSecrets" . }}
{{- range $component, $data := .Values.made }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "pitsight.metadata" (list $ $component) | nindent 2 }}
  annotations:
    # With the data, so that vehicles still trust a system that is installed again.
    helm.sh/resource-policy: keep
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}
