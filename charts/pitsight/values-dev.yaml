# For a cluster on a laptop: one of everything, small volumes, and little reserved.
console: {replicas: 1}
services:
  inference: {replicas: 1}
workers:
  capture: &small {resources: {requests: {cpu: 100m, memory: 256Mi}}}
  annotation: *small
  training: {replicas: 1, <<: *small}
  inference: *small
triton: {instances: 1, replaceInPlace: true, resources: {requests: {cpu: 250m, memory: 2Gi}}}
minio: {storage: {size: 10Gi}}
redis: {storage: {size: 1Gi}}
