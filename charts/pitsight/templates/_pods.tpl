{{/*
A component is a dictionary, written as YAML in its own file:
  name, values     its name, and its section of the values
  image, command
  ports            by name
  needs            those of _environment.tpl, to which its own env and files are added
  container        further keys of its container
  before           another image and command, with needs of its own, that must succeed first
  data             where its volume goes
  drain            whether callers need time to learn that it is going
Each helper here takes the root and a component.
*/}}

{{- define "pitsight.pod" -}}
{{- $spec := include "pitsight.podSpec" . -}}
metadata:
  labels:
    {{- include "pitsight.selector" (list (first .) (last .).name) | nindent 4 }}
  annotations:
    pitsight/secrets: {{ include "pitsight.secretsDigest" (list (first .) $spec) | quote }}
spec:
  {{- $spec | nindent 2 }}
{{- end }}

{{- define "pitsight.podSpec" -}}
{{- $root := first . }}
{{- $it := last . }}
{{- $volumes := dict "tmp" (dict "emptyDir" dict) -}}
automountServiceAccountToken: false
# Or a Service named pitsight-entry would set PITSIGHT_ENTRY_PORT, and so on.
enableServiceLinks: false
terminationGracePeriodSeconds: 40
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
  fsGroupChangePolicy: OnRootMismatch
  {{- range $key, $id := $root.Values.podSecurityContext }}{{ if $id }}
  {{ $key }}: {{ int64 $id }}
  {{- end }}{{ end }}
{{- with $root.Values.images.pullSecrets }}
imagePullSecrets: {{ range . }}
  - name: {{ quote . }}
{{- end }}
{{- end }}
{{- with pick $it.values "nodeSelector" "tolerations" "affinity" "runtimeClassName" }}
{{ toYaml . }}
{{- end }}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels:
        {{- include "pitsight.selector" (list $root $it.name) | nindent 8 }}
{{- with $it.before }}
initContainers:
  - {{ include "pitsight.container" (list $root . $volumes) | indent 4 | trim }}
{{- end }}
containers:
  - {{ include "pitsight.container" (list $root $it $volumes) | indent 4 | trim }}
volumes:
  {{- range $name, $source := $volumes }}
  - {{ merge (dict "name" $name) $source | toJson }}
  {{- end }}
{{- end }}

{{/* It adds what it mounts to the dictionary of volumes that it is given third. */}}
{{- define "pitsight.container" -}}
{{- $root := first . }}
{{- $it := index . 1 }}
{{- $volumes := last . }}
{{- $own := merge (dict "env" (deepCopy ($it.values.env | default dict))) (pick $it "env" "files") }}
{{- range $it.needs }}{{ $own = merge $own (include (print "pitsight.needs." .) $root | fromYaml) }}{{ end -}}
name: {{ $it.name }}
image: {{ quote $it.image }}
imagePullPolicy: {{ $root.Values.images.pullPolicy }}
command: {{ toJson $it.command }}
env:
  {{- range $name, $value := $own.env }}
  {{- if kindIs "slice" $value }}
  - {name: {{ $name }}, valueFrom: {secretKeyRef: {name: {{ first $value | quote }}, key: {{ last $value }}}}}
  {{- else }}
  - {name: {{ $name }}, value: {{ quote $value }}}
  {{- end }}
  {{- end }}
{{- with $it.ports }}
ports:
  {{- range $name, $port := . }}
  - {name: {{ $name }}, containerPort: {{ $port }}}
  {{- end }}
{{- end }}
resources: {{ toJson $it.values.resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- if has "probes" ($it.needs | default list) }}
startupProbe: {httpGet: {path: /live, port: metrics}, periodSeconds: 2, failureThreshold: 150}
livenessProbe: {httpGet: {path: /live, port: metrics}, periodSeconds: 10, timeoutSeconds: 10, failureThreshold: 6}
readinessProbe: {httpGet: {path: /ready, port: metrics}, periodSeconds: 3, timeoutSeconds: 3}
{{- end }}
{{- if $it.drain }}
lifecycle: {preStop: {sleep: {seconds: 5}}}
{{- end }}
{{- with $it.container }}
{{ toYaml . }}
{{- end }}
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  {{- with $it.data }}
  - {name: data, mountPath: {{ . }}}
  {{- end }}
  {{- with $it.values.sharedMemory }}
  {{- $_ := set $volumes "shm" (dict "emptyDir" (dict "medium" "Memory" "sizeLimit" .)) }}
  - {name: shm, mountPath: /dev/shm}
  {{- end }}
  {{- range $path, $source := $own.files }}
  {{- $name := regexReplaceAll "[^a-z0-9]+" $path "-" | trimPrefix "-" }}
  {{- $items := list }}
  {{- /* A key may be given another file name, as KEY=NAME. */}}
  {{- range rest $source }}{{ $items = append $items (dict "key" (first (splitList "=" .)) "path" (last (splitList "=" .))) }}{{ end }}
  {{- $_ := set $volumes $name (dict "secret" (dict "secretName" (first $source) "items" $items)) }}
  - {name: {{ $name }}, mountPath: {{ $path }}, readOnly: true}
  {{- end }}
{{- end }}
