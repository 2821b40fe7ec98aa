# Targets: api (also migrations and Flower; no ML framework), worker and cuda-worker.
FROM python:3.11-slim-bookworm AS base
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
    && apt-get install -y --no-install-recommends ffmpeg fonts-dejavu-core \
    && rm -rf /var/lib/apt/lists/*

FROM media AS worker
RUN --mount=target=/source cd /source && uv pip install --torch-backend=cpu -c constraints.txt ".[worker]"
USER matchreel

FROM media AS cuda-worker
# CTranslate2 needs CUDA 12's cuBLAS, whichever CUDA torch brings.
RUN --mount=target=/source cd /source && uv pip install -c constraints.txt ".[worker]" nvidia-cublas-cu12
ENV LD_LIBRARY_PATH=/usr/local/lib/python3.11/site-packages/nvidia/cublas/lib
USER matchreel
