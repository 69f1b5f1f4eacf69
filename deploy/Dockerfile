# From the repository's root: docker build --file deploy/Dockerfile --target capture --tag pitsight-capture:0.1.0 .
ARG PYTHON_IMAGE=python:3.14-slim
ARG TRITON_IMAGE=nvcr.io/nvidia/tritonserver:26.07-py3

FROM ${PYTHON_IMAGE} AS wheel
WORKDIR /source
COPY pyproject.toml README.md ./
COPY shared shared
COPY services services
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /build .
COPY constraints.txt /build/

FROM ${PYTHON_IMAGE} AS base
# The root file system may be read-only, so caches such as Numba's go under /tmp.
ENV HOME=/tmp PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1
RUN useradd --uid 10001 --no-create-home --home-dir /tmp pitsight && install -d -o pitsight /data /tls
WORKDIR /tmp

FROM base AS capture
RUN --mount=from=wheel,source=/build,target=/build \
    pip install --constraint /build/constraints.txt "$(echo /build/*.whl)[capture]"
USER 10001
CMD ["python", "-m", "pitsight_capture", "serve"]

FROM base AS annotation
RUN --mount=from=wheel,source=/build,target=/build \
    pip install --constraint /build/constraints.txt "$(echo /build/*.whl)[annotation]"
USER 10001
CMD ["python", "-m", "pitsight_annotation", "serve"]

FROM base AS training
RUN --mount=from=wheel,source=/build,target=/build \
    pip install --constraint /build/constraints.txt "$(echo /build/*.whl)[training]"
USER 10001
CMD ["python", "-m", "pitsight_training", "serve"]

FROM base AS inference
RUN --mount=from=wheel,source=/build,target=/build \
    pip install --constraint /build/constraints.txt "$(echo /build/*.whl)[inference]"
USER 10001
CMD ["python", "-m", "pitsight_inference", "serve"]

FROM base AS console
RUN --mount=from=wheel,source=/build,target=/build \
    pip install --constraint /build/constraints.txt "$(echo /build/*.whl)[console]"
USER 10001
CMD ["python", "-m", "pitsight_console.service", "serve"]

FROM ${TRITON_IMAGE} AS triton
ARG ONNXRUNTIME=onnxruntime
ENV HOME=/tmp PIP_NO_CACHE_DIR=1 PIP_BREAK_SYSTEM_PACKAGES=1
# What the predictors need, on NumPy 1: under NumPy 2 some builds of the Python back end return empty tensors.
# OpenCV's wheel asks for NumPy 2, and runs on both.
RUN --mount=from=wheel,source=/build,target=/build \
    grep -v '^numpy==' /build/constraints.txt | sed '/^onnxruntime==/{p;s/==/-gpu==/}' > /tmp/pins \
    && pip uninstall --yes numpy \
    && pip install --ignore-installed --constraint /tmp/pins numpy==1.26.4 "${ONNXRUNTIME}" \
        filelock grpcio numba pillow protobuf pydantic pyyaml zstandard \
    && pip install --no-deps --ignore-requires-python --constraint /tmp/pins opencv-python-headless /build/*.whl \
    && rm /tmp/pins \
    && python3 -c "import cv2, numba, onnxruntime, pitsight.serving"
WORKDIR /tmp
USER 10001
