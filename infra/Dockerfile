# Targets: api (also migrations and Flower; no ML framework), worker and cuda-worker.
FROM python:3.14-slim-bookworm AS base
RUN pip install --no-cache-dir uv \
    && useradd --create-home matchreel \
    && install -d -o matchreel /models
ENV UV_SYSTEM_PYTHON=1 UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 MATCHREEL_MODEL_DIR=/models
ENTRYPOINT ["matchreel"]

FROM base AS api
RUN --mount=target=/source cd /source && uv pip install -c constraints.txt ".[api]"
USER matchreel

FROM base AS media
RUN apt-get update \
    && apt-get install -y --no-install-recommends ffmpeg fontconfig fonts-dejavu-core fonts-noto-core fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/*

FROM media AS worker
RUN --mount=target=/source cd /source && uv pip install --torch-backend=cpu -c constraints.txt ".[worker]"
USER matchreel

FROM media AS cuda-worker
# torch brings CUDA 13, and CTranslate2 needs CUDA 12's cuBLAS. That stays out of site-packages,
# where torch would preload it and its NVRTC in place of its own.
RUN uv pip install --target /opt/cuda12 "nvidia-cublas-cu12==12.9.*"
ENV LD_LIBRARY_PATH=/opt/cuda12/nvidia/cublas/lib
RUN --mount=target=/source cd /source && uv pip install -c constraints.txt ".[worker]"
# torch would compile some operations through Triton, which needs a C compiler.
ENV TORCH_DISABLE_NATIVE_JIT=1
# Fails the build, and not the first job. Neither needs a GPU or its driver.
RUN python -c "import ctypes; ctypes.CDLL('libcublas.so.12')" \
    && python -c "import torch; assert torch.backends.cuda.is_built()"
USER matchreel
