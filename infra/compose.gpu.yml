# docker compose -f docker-compose.yml -f infra/compose.gpu.yml up
services:
  gpu-worker:
    build: {target: cuda-worker}
    environment:
      # Fails loudly, where `auto` would fall back to the CPU.
      MATCHREEL_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
