# skaffold run --default-repo registry.example/perception [--profile gpu], or skaffold dev on a local cluster.
apiVersion: skaffold/v4beta14
kind: Config
metadata:
  name: pitsight
build:
  local: {useBuildkit: true}
  artifacts:
    - image: pitsight-capture
      docker: {dockerfile: deploy/Dockerfile, target: capture}
    - image: pitsight-annotation
      docker: {dockerfile: deploy/Dockerfile, target: annotation}
    - image: pitsight-training
      docker: {dockerfile: deploy/Dockerfile, target: training}
    - image: pitsight-inference
      docker: {dockerfile: deploy/Dockerfile, target: inference}
    - image: pitsight-console
      docker: {dockerfile: deploy/Dockerfile, target: console}
    - image: pitsight-triton
      docker: {dockerfile: deploy/Dockerfile, target: triton}
deploy:
  statusCheckDeadlineSeconds: 1200
  helm:
    releases:
      - name: pitsight
        chartPath: charts/pitsight
        namespace: pitsight
        createNamespace: true
        setValueTemplates:
          images.capture: "{{.IMAGE_FULLY_QUALIFIED_pitsight_capture}}"
          images.annotation: "{{.IMAGE_FULLY_QUALIFIED_pitsight_annotation}}"
          images.training: "{{.IMAGE_FULLY_QUALIFIED_pitsight_training}}"
          images.inference: "{{.IMAGE_FULLY_QUALIFIED_pitsight_inference}}"
          images.console: "{{.IMAGE_FULLY_QUALIFIED_pitsight_console}}"
          images.triton: "{{.IMAGE_FULLY_QUALIFIED_pitsight_triton}}"
profiles:
  - name: dev
    activation:
      - command: dev
    patches:
      - {op: add, path: /deploy/helm/releases/0/valuesFiles, value: [charts/pitsight/values-dev.yaml]}
    portForward:
      - {resourceType: service, resourceName: pitsight-entry, namespace: pitsight, port: 8470, localPort: 8470}
      - {resourceType: service, resourceName: pitsight-dashboard, namespace: pitsight, port: 8471, localPort: 8471}
  - name: gpu
    patches:
      - {op: add, path: /deploy/helm/releases/0/valuesFiles, value: [charts/pitsight/values-gpu.yaml]}
      - {op: add, path: /build/artifacts/5/docker/buildArgs, value: {ONNXRUNTIME: "onnxruntime-gpu[cuda,cudnn]"}}
