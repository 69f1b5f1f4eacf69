{{- define "pitsight.redis" -}}
name: redis
values: {{ toJson .Values.redis }}
image: {{ quote .Values.redis.image }}
command: [
  redis-server, --bind, 0.0.0.0, --port, "0", --tls-port, "6379", --tls-auth-clients, "no",
  --tls-cert-file, /tls/services/tls.crt, --tls-key-file, /tls/services/tls.key,
  --requirepass, $(REDISCLI_AUTH), --dir, /data, --appendonly, "yes", --save, "",
  # Only what expires anyway can be evicted, which is vehicles' kept frames and never a queue.
  --maxmemory, {{ quote .Values.redis.maxMemory }}, --maxmemory-policy, volatile-lru
]
ports: {redis: 6379}
needs: [identity]
data: /data
env:
  REDISCLI_AUTH: [{{ include "pitsight.passwordsSecret" . | quote }}, redis-password]
container:
  startupProbe:
    exec: &ping
      command: [redis-cli, -e, --tls, --cacert, /tls/services/ca.crt, -p, "6379", ping]
    periodSeconds: 2
    timeoutSeconds: 3
    failureThreshold: 150
  livenessProbe: {exec: *ping, periodSeconds: 10, timeoutSeconds: 10, failureThreshold: 6}
  readinessProbe: {exec: *ping, periodSeconds: 5, timeoutSeconds: 3}
{{- end }}

{{- if .Values.redis.enabled }}
{{- $it := include "pitsight.redis" . | fromYaml }}
{{- include "pitsight.statefulSet" (list . $it) }}
{{- include "pitsight.headless" (list . $it "redis") }}
{{- end }}
