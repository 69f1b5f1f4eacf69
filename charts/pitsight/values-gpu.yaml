# Puts Triton and the training workers on NVIDIA GPUs, one each: three in all. It has never run on one.
# Triton's image must be built with --build-arg ONNXRUNTIME='onnxruntime-gpu[cuda,cudnn]'.
triton:
  replaceInPlace: true
  sharedMemory: 2Gi
  runtimeClassName: nvidia
  tolerations: &gpu
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  resources:
    requests: {cpu: "2", memory: 12Gi}
    limits: {memory: 24Gi, nvidia.com/gpu: 1}
workers:
  training:
    replaceInPlace: true
    sharedMemory: 4Gi
    runtimeClassName: nvidia
    tolerations: *gpu
    resources:
      requests: {cpu: "4", memory: 8Gi}
      limits: {memory: 24Gi, nvidia.com/gpu: 1}
