# No image of Pitsight is published. Build them from deploy/Dockerfile, as `skaffold run` does.
images:
  # Put before the names of the next six, as in registry.example/perception.
  registry: ""
  capture: pitsight-capture:0.1.0
  annotation: pitsight-annotation:0.1.0
  training: pitsight-training:0.1.0
  inference: pitsight-inference:0.1.0
  console: pitsight-console:0.1.0
  triton: pitsight-triton:0.1.0
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret with the keys operator-token, triton-secret, minio-password and redis-password.
# Without it they are generated once, and kept. Under `helm template` or Argo CD that cannot work, so
# there give this, tls.existingSecret and entry.existingSecret.
existingSecret: ""

tls:
  # A kubernetes.io/tls Secret with your own authority, which then signs in place of a generated one.
  authoritySecret: ""
  # Or the services' certificate ready made, with the keys tls.crt, tls.key and ca.crt. It must suit both
  # servers and clients, and name *.NAMESPACE.svc.
  existingSecret: ""

# The one address for vehicles and the command line.
entry:
  type: ClusterIP
  port: 8470
  annotations: {}
  # The names and addresses under which vehicles and browsers reach it.
  hosts: []
  # Or its certificate ready made, with the keys tls.crt and tls.key. The dashboard shows it too.
  existingSecret: ""
  # A Secret with the key ca.crt. Vehicles and browsers then need a certificate that it signed.
  clientCaSecret: ""

# Each component also takes env, nodeSelector, tolerations, affinity and runtimeClassName.
# docs/operations.md says how the requests were measured.
console:
  replicas: 2
  resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 3Gi}}
dashboard:
  replicas: 1
  service: {type: ClusterIP, port: 8471, annotations: {}}
  resources: {requests: {cpu: 100m, memory: 320Mi}, limits: {memory: 3Gi}}
services:
  capture:
    replicas: 1
    resources: {requests: {cpu: 20m, memory: 256Mi}, limits: {memory: 2Gi}}
  annotation:
    replicas: 1
    resources: {requests: {cpu: 20m, memory: 192Mi}, limits: {memory: 1Gi}}
  training:
    replicas: 1
    resources: {requests: {cpu: 20m, memory: 768Mi}, limits: {memory: 2Gi}}
  inference:
    replicas: 2
    resources: {requests: {cpu: 100m, memory: 320Mi}, limits: {memory: 4Gi}}

# A pool for each queue. A worker runs one job at a time.
workers:
  capture:
    replicas: 1
    maxReplicas: 4
    resources: {requests: {cpu: "1", memory: 1280Mi}, limits: {memory: 6Gi}}
  annotation:
    replicas: 1
    maxReplicas: 4
    resources: {requests: {cpu: 500m, memory: 512Mi}, limits: {memory: 4Gi}}
  training:
    # Two, so that one long run holds up no promotion.
    replicas: 2
    maxReplicas: 4
    resources: {requests: {cpu: "1", memory: 2Gi}, limits: {memory: 12Gi}}
  inference:
    replicas: 1
    maxReplicas: 2
    resources: {requests: {cpu: 250m, memory: 1Gi}, limits: {memory: 4Gi}}

# Scales each pool from replicas to maxReplicas, to one worker for each queued or running job.
# It needs Prometheus, and an adapter that offers pitsight_open_jobs as an external metric.
autoscaling:
  enabled: false

triton:
  # Without it the inference service predicts by itself, and needs Triton's resources.
  enabled: true
  replicas: 1
  # How many frames of one model a replica works on at once.
  instances: 2
  sharedMemory: 1Gi
  # Stop a pod before its successor starts, as a node with one GPU needs.
  replaceInPlace: false
  resources: {requests: {cpu: "1", memory: 3Gi}, limits: {memory: 8Gi}}

redis:
  enabled: true
  image: redis:8.8
  # Keep it at half the limit below, as rewriting its log may double what it holds.
  maxMemory: 1gb
  storage: {size: 4Gi, className: ""}
  resources: {requests: {cpu: 20m, memory: 64Mi}, limits: {memory: 2Gi}}
externalRedis:
  # As rediss://redis.example:6379/0, with no password.
  url: ""
  # With the key password, if it needs one.
  existingSecret: ""
  # With the key ca.crt, if a private authority signed its certificate.
  caSecret: ""

minio:
  enabled: true
  # The release that the tests run. Its makers have archived it; any image of the same server will do.
  image: quay.io/minio/minio:RELEASE.2025-01-20T14-49-07Z
  storage: {size: 100Gi, className: ""}
  resources: {requests: {cpu: 100m, memory: 512Mi}, limits: {memory: 4Gi}}
externalS3:
  # As https://s3.example:443, with the port.
  url: ""
  bucket: pitsight
  region: us-east-1
  # With the keys user and password.
  existingSecret: ""
  # With the key ca.crt, if a private authority signed its certificate.
  caSecret: ""

networkPolicy:
  enabled: true
  # Who may read the metrics.
  monitoring:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}

monitoring:
  # PodMonitors and a PrometheusRule. They need the Prometheus operator.
  prometheusOperator: false
  # A ConfigMap of dashboards, for Grafana's sidecar.
  grafanaDashboards: false
  # Those by which your Prometheus selects them.
  labels: {}

# OpenShift assigns its own: set these three to null there.
podSecurityContext:
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
