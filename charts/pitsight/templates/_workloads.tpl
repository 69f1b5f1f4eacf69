{{/* Each takes the root and a component, as _pods.tpl describes it. */}}

{{- define "pitsight.deployment" }}
{{- $it := last . }}
{{- $named := list (first .) $it.name }}
{{- with $it.Error }}{{ fail . }}{{ end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "pitsight.metadata" $named | nindent 2 }}
spec:
  {{- if not $it.isScaled }}
  replicas: {{ $it.values.replicas }}
  {{- end }}
  minReadySeconds: {{ $it.minReadySeconds | default 0 }}
  strategy:
    rollingUpdate: {{ $it.values.replaceInPlace | default false | ternary "{maxSurge: 0, maxUnavailable: 1}" "{maxSurge: 1, maxUnavailable: 0}" }}
  selector:
    matchLabels:
      {{- include "pitsight.selector" $named | nindent 6 }}
  template:
    {{- include "pitsight.pod" . | nindent 4 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "pitsight.metadata" $named | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "pitsight.selector" $named | nindent 6 }}
{{- end }}

{{- define "pitsight.statefulSet" }}
{{- $it := last . }}
{{- $named := list (first .) $it.name }}
{{- with $it.Error }}{{ fail . }}{{ end }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "pitsight.metadata" $named | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ include "pitsight.name" $named }}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
  selector:
    matchLabels:
      {{- include "pitsight.selector" $named | nindent 6 }}
  template:
    {{- include "pitsight.pod" . | nindent 4 }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ $it.values.storage.size }}}}
        {{- with $it.values.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
{{- end }}

{{/* Takes the root, a component and the name of one of its ports. A cluster address would pin gRPC to one pod. */}}
{{- define "pitsight.headless" }}
{{- $it := index . 1 }}
{{- $named := list (first .) $it.name }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "pitsight.metadata" $named | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "pitsight.selector" $named | nindent 4 }}
  ports:
    - {name: {{ last . }}, port: {{ get $it.ports (last .) }}, targetPort: {{ last . }}}
{{- end }}

{{/* Takes the root, the Service's name, its values, and a component with the name of its port. */}}
{{- define "pitsight.exposed" }}
{{- $values := index . 2 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "pitsight.metadata" . | nindent 2 }}
  annotations: {{ toJson $values.annotations }}
spec:
  type: {{ $values.type }}
  selector:
    {{- include "pitsight.selector" (list (first .) (index . 3)) | nindent 4 }}
  ports:
    - {name: {{ last . }}, port: {{ $values.port }}, targetPort: {{ last . }}}
{{- end }}
