# docs/operations.md says what to do for each alert. Every series is grouped by its namespace, which is
# empty outside Kubernetes, and replicas report the same state, so it is taken once with max.
groups:
  - name: pitsight
    rules:
      # Queued jobs alone would scale away the workers that are busy.
      - record: pitsight_open_jobs
        expr: sum by (namespace, queue) (max by (namespace, queue, state) (pitsight_jobs{state=~"queued|running"}))
      - record: pitsight:store_free:ratio
        expr: >-
          max by (namespace) (minio_cluster_capacity_usable_free_bytes{job="pitsight"})
          / max by (namespace) (minio_cluster_capacity_usable_total_bytes{job="pitsight"})

      - alert: PitsightVehicleSilent
        expr: max by (namespace, vehicle, task) (pitsight_vehicle_silence_seconds{task!="shape"}) > 60
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.vehicle }} has sent no {{ $labels.task }} frame for {{ $value | humanizeDuration }}."
      - alert: PitsightVehicleUnanswered
        expr: max by (namespace, vehicle, task) (pitsight_vehicle_failed_ratio) > 0.5
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Most {{ $labels.task }} frames of {{ $labels.vehicle }} get no answer."
      - alert: PitsightDrift
        expr: max by (namespace, vehicle, task, measure) (avg_over_time(pitsight_vehicle_drifted[5m])) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.task }} frames of {{ $labels.vehicle }} have drifted in their {{ $labels.measure }}."
      - alert: PitsightLatency
        expr: >-
          histogram_quantile(0.99, sum by (namespace, model, le) (rate(pitsight_detect_seconds_bucket{task!="shape"}[2m])))
          > 0.15
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "One answer in a hundred of {{ $labels.model }} takes {{ $value | humanizeDuration }} or more."
      - alert: PitsightErrors
        expr: >-
          sum by (namespace) (rate(pitsight_frames_total{outcome=~"internal|unavailable|resource_exhausted|deadline_exceeded"}[2m]))
          / sum by (namespace) (rate(pitsight_frames_total[2m])) > 0.02
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The server fails {{ $value | humanizePercentage }} of all frames."
      # Frames that reach no gateway are counted nowhere else, and their vehicles only seem silent.
      - alert: PitsightNotServing
        expr: >-
          sum by (namespace) (rate(pitsight_rpc_calls_total{component="console", method=~"Detect.*", code="UNAVAILABLE"}[1m]))
          > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Vehicles call, and no gateway or Triton is ready for them."
      - alert: PitsightQueueStuck
        expr: >-
          max by (namespace, queue) (pitsight_jobs{state="queued"}) > 0
          and max by (namespace, queue) (pitsight_jobs{state="running"}) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Jobs wait in the {{ $labels.queue }} queue, and none runs."
      - alert: PitsightJobFailed
        expr: sum by (namespace, step) (increase(pitsight_job_starts_total{state="failed"}[15m])) > 0
        labels: {severity: info}
        annotations:
          summary: "A job of the step {{ $labels.step }} has failed."
      - alert: PitsightStorageLow
        expr: pitsight:store_free:ratio < 0.15
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the store is free."
      - alert: PitsightDependencyDown
        expr: min by (namespace, dependency) (pitsight_dependency_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.dependency }} does not answer."
      # With the console gone, so are the vehicles' series, and no other alert would say so.
      - alert: PitsightDown
        expr: >-
          max by (namespace, component) (up{job="pitsight"}) == 0
          or absent(up{job="pitsight", component="console"}) or absent(up{job="pitsight", component="inference"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No replica of {{ $labels.component }} answers."
