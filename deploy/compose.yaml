# One machine. As under `pitsight up`, everything shares one loopback, and only the entry and the dashboard
# listen beyond it, with TLS. docs/operations.md has the three commands that start it.
name: pitsight

x-joined: &joined
  network_mode: service:network
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}

x-storage: &storage
  PITSIGHT_S3_URL: http://127.0.0.1:9000
  PITSIGHT_S3_USER: pitsight
  PITSIGHT_S3_PASSWORD: ${PITSIGHT_PASSWORD:?set it to 24 or more random letters and digits}
  PITSIGHT_REDIS_URL: redis://127.0.0.1:6379/0
  PITSIGHT_REDIS_PASSWORD: ${PITSIGHT_PASSWORD}
  PITSIGHT_OPERATOR_TOKEN: ${PITSIGHT_OPERATOR_TOKEN:?set it to 24 or more random characters}

x-entry: &entry
  PITSIGHT_HOST: 0.0.0.0
  PITSIGHT_TLS_CERT: /tls/tls.crt
  PITSIGHT_TLS_KEY: /tls/tls.key

x-build: &build {context: .., dockerfile: deploy/Dockerfile}
x-capture: &capture {<<: *joined, build: {<<: *build, target: capture}}
x-annotation: &annotation {<<: *joined, build: {<<: *build, target: annotation}}
x-training: &training {<<: *joined, build: {<<: *build, target: training}}
x-inference: &inference {<<: *joined, build: {<<: *build, target: inference}}
x-console: &console
  <<: *joined
  build: {<<: *build, target: console}
  volumes: ["tls:/tls:ro"]
  depends_on: {certificate: {condition: service_completed_successfully}}

services:
  # It holds the network, so that no restart takes it from the others.
  network:
    build: {<<: *build, target: console}
    command: [sleep, infinity]
    init: true
    restart: unless-stopped
    ports:
      - ${PITSIGHT_BIND:-127.0.0.1}:8470:8470
      - ${PITSIGHT_BIND:-127.0.0.1}:8471:8471
      - 127.0.0.1:3000:3000
  certificate:
    build: {<<: *build, target: console}
    network_mode: none
    volumes: ["tls:/tls"]
    command:
      - sh
      - -c
      - >-
        test -f /tls/tls.crt || openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650
        -subj /CN=pitsight -addext "subjectAltName=IP:127.0.0.1,${PITSIGHT_NAMES:-DNS:localhost}"
        -keyout /tls/tls.key -out /tls/tls.crt

  minio:
    <<: *joined
    image: quay.io/minio/minio:RELEASE.2025-01-20T14-49-07Z
    entrypoint: [minio, server, --quiet, --json, --address, "127.0.0.1:9000", /data/minio]
    environment:
      MINIO_ROOT_USER: pitsight
      MINIO_ROOT_PASSWORD: ${PITSIGHT_PASSWORD}
      MINIO_UPDATE: "off"
      MINIO_BROWSER: "off"
      MINIO_PROMETHEUS_AUTH_TYPE: public
    volumes: ["minio:/data"]
  redis:
    <<: *joined
    image: redis:8.8
    user: redis
    entrypoint: [
      redis-server, --bind, 127.0.0.1, --port, "6379", --requirepass, "${PITSIGHT_PASSWORD}",
      --dir, /data, --appendonly, "yes", --save, "", --maxmemory-policy, noeviction
    ]
    volumes: ["redis:/data"]
  repository:
    <<: *inference
    restart: "no"
    command: [python, -m, pitsight_inference.repository]
    environment: *storage
  triton:
    <<: *joined
    build: {<<: *build, target: triton}
    depends_on: {repository: {condition: service_completed_successfully}}
    shm_size: 1g
    entrypoint:
      - tritonserver
      - --model-repository=s3://127.0.0.1:9000/pitsight/triton
      - --model-control-mode=explicit
      - --disable-auto-complete-config
      - --allow-http=false
      - --grpc-address=127.0.0.1
      - --grpc-port=8001
      - --grpc-restricted-protocol=health,metadata,inference,shared-memory,model-config,model-repository,statistics,trace,logging:secret=${PITSIGHT_PASSWORD}
      - --metrics-address=127.0.0.1
      - --metrics-port=8002
    environment:
      AWS_ACCESS_KEY_ID: pitsight
      AWS_SECRET_ACCESS_KEY: ${PITSIGHT_PASSWORD}
      AWS_DEFAULT_REGION: us-east-1
      AWS_EC2_METADATA_DISABLED: "true"
      MALLOC_MMAP_THRESHOLD_: "33554432"
      MALLOC_TRIM_THRESHOLD_: "67108864"

  console:
    <<: *console
    command: [python, -m, pitsight_console.service, serve]
    environment:
      <<: [*storage, *entry]
      PITSIGHT_PORT: 8470
      PITSIGHT_INSIDE_PORT: 8472
      PITSIGHT_METRICS_PORT: 9100
      PITSIGHT_CAPTURE: 127.0.0.1:8481
      PITSIGHT_ANNOTATION: 127.0.0.1:8482
      PITSIGHT_TRAINING: 127.0.0.1:8483
      PITSIGHT_INFERENCE: 127.0.0.1:8484
  dashboard:
    <<: *console
    command: [python, -m, pitsight_console.dashboard]
    environment: {<<: *entry, PITSIGHT_PORT: 8471, PITSIGHT_METRICS_PORT: 9109, PITSIGHT_CONSOLE: "127.0.0.1:8472"}
  capture:
    <<: *capture
    command: [python, -m, pitsight_capture, serve]
    environment: {<<: *storage, PITSIGHT_PORT: 8481, PITSIGHT_METRICS_PORT: 9101}
  annotation:
    <<: *annotation
    command: [python, -m, pitsight_annotation, serve]
    environment: {<<: *storage, PITSIGHT_PORT: 8482, PITSIGHT_METRICS_PORT: 9102}
  training:
    <<: *training
    command: [python, -m, pitsight_training, serve]
    environment: {<<: *storage, PITSIGHT_PORT: 8483, PITSIGHT_METRICS_PORT: 9103}
  inference:
    <<: *inference
    command: [python, -m, pitsight_inference, serve]
    environment:
      <<: *storage
      PITSIGHT_PORT: 8484
      PITSIGHT_METRICS_PORT: 9104
      PITSIGHT_TRITON: 127.0.0.1:8001
      PITSIGHT_TRITON_SECRET: ${PITSIGHT_PASSWORD}

  capture-worker:
    <<: *capture
    command: [python, -m, pitsight_capture, work]
    environment: {<<: *storage, PITSIGHT_METRICS_PORT: 9111}
  annotation-worker:
    <<: *annotation
    command: [python, -m, pitsight_annotation, work]
    environment: {<<: *storage, PITSIGHT_METRICS_PORT: 9112}
  training-worker:
    <<: *training
    command: [python, -m, pitsight_training, work]
    environment: {<<: *storage, PITSIGHT_METRICS_PORT: 9113}
  # So that one long run holds up no promotion.
  training-worker-2:
    <<: *training
    command: [python, -m, pitsight_training, work]
    environment: {<<: *storage, PITSIGHT_METRICS_PORT: 9115}
  inference-worker:
    <<: *inference
    command: [python, -m, pitsight_inference, work]
    environment: {<<: *storage, PITSIGHT_METRICS_PORT: 9114}

  prometheus:
    <<: *joined
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=127.0.0.1:9090
    volumes:
      - ./prometheus/prometheus.yaml:/etc/prometheus/prometheus.yaml:ro
      - ./prometheus/compose-targets.json:/etc/prometheus/targets.json:ro
      - ../charts/pitsight/monitoring/rules.yaml:/etc/prometheus/rules.yaml:ro
      - prometheus:/prometheus
  grafana:
    <<: *joined
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${PITSIGHT_OPERATOR_TOKEN}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ../charts/pitsight/monitoring/dashboards:/etc/grafana/pitsight:ro

volumes: {minio: {}, redis: {}, tls: {}, prometheus: {}}
