# Add COMPOSE_FILE=docker-compose.yml:infra/compose.gpu.yml to .env, so that every command uses this file.
services:
  gpu-worker:
    build: {target: cuda-worker}
    # A name of its own, or a CPU build that is already there would be used in its place.
    image: matchreel-cuda-worker
    pull_policy: build
    environment:
      # Fails loudly, where `auto` would fall back to the CPU.
      MATCHREEL_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
