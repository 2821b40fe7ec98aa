# The whole service on one host. Run infra/make-env.sh first: it writes the passwords to .env.
name: matchreel

x-service-environment: &service-environment
  MATCHREEL_DATABASE_URL: postgresql://matchreel:${POSTGRES_PASSWORD:?run infra/make-env.sh}@postgres/matchreel
  MATCHREEL_REDIS_URL: redis://:${REDIS_PASSWORD:?run infra/make-env.sh}@redis/0
  MATCHREEL_S3_BUCKET: matchreel
  MATCHREEL_S3_ENDPOINT: http://s3:8333
  # Presigned URLs are made for this address, so it must be the one that users reach.
  MATCHREEL_S3_PUBLIC_ENDPOINT: ${S3_PUBLIC_ENDPOINT:-http://localhost:8333}
  MATCHREEL_METRICS_TOKEN: ${METRICS_TOKEN:?run infra/make-env.sh}
  MATCHREEL_RETENTION_DAYS: ${RETENTION_DAYS:-}
  MATCHREEL_WEBHOOK_NETWORKS: ${WEBHOOK_NETWORKS:-}
  MATCHREEL_WHISPER_SIZES: ${WHISPER_SIZES:-}
  MATCHREEL_EVENTS_QUEUE_URL: ${EVENTS_QUEUE_URL:-}
  MATCHREEL_MAX_UPLOAD_BYTES: ${MAX_UPLOAD_BYTES:-}
  MATCHREEL_MAX_QUEUED_JOBS: ${MAX_QUEUED_JOBS:-}
  MATCHREEL_MAX_LIVE_STREAMS: ${MAX_LIVE_STREAMS:-}
  MATCHREEL_REQUESTS_PER_MINUTE: ${REQUESTS_PER_MINUTE:-}
  MATCHREEL_MAX_DURATION_S: ${MAX_DURATION_S:-}
  MATCHREEL_STREAM_SILENCE_S: ${STREAM_SILENCE_S:-}
  MATCHREEL_LEASE_S: ${LEASE_S:-}
  AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:?run infra/make-env.sh}
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run infra/make-env.sh}
  AWS_DEFAULT_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"

x-light: &light
  build: {context: ., dockerfile: infra/Dockerfile, target: api}
  environment: *service-environment
  init: true
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-worker: &worker
  <<: *light
  build: {context: ., dockerfile: infra/Dockerfile, target: worker}
  volumes: ["models:/models"]
  stop_grace_period: 40s

x-patience: &patience {interval: 15s, timeout: 10s, retries: 4, start_period: 60s}

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: matchreel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run infra/make-env.sh}
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      <<: *patience
      test: [CMD, pg_isready, --host=127.0.0.1, --username=matchreel]

  redis:
    image: redis:7
    # It saves nothing: whatever it loses is sent again from Postgres.
    command: [sh, -c, 'echo "requirepass $$REDISCLI_AUTH" | exec redis-server --save "" -']
    user: redis
    init: true
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run infra/make-env.sh}
    restart: unless-stopped
    healthcheck:
      <<: *patience
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

  s3:
    image: chrislusf/seaweedfs:4.18
    # Only the S3 port asks for keys, so the rest of SeaweedFS stays on the container's loopback.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
    environment:
      AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:?run infra/make-env.sh}
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run infra/make-env.sh}
    volumes: ["s3:/data"]
    ports: ["8333:8333"]
    restart: unless-stopped
    healthcheck:
      <<: *patience
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  migrate:
    <<: *light
    command: [migrate]
    restart: on-failure
    depends_on:
      postgres: {condition: service_healthy}
      s3: {condition: service_healthy}

  api:
    <<: *light
    command: [api, --host=0.0.0.0, --port=8000]
    ports: ["8000:8000"]
    stop_grace_period: 15s
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/readyz').raise_for_status()"]

  cpu-worker:
    <<: *worker
    command: [worker, --queue=cpu]
    healthcheck:
      <<: *patience
      test: [CMD, matchreel, worker, --queue=cpu, --check]

  gpu-worker:
    <<: *worker
    command: [worker, --queue=gpu]
    healthcheck:
      <<: *patience
      test: [CMD, matchreel, worker, --queue=gpu, --check]

  live-worker:
    <<: *worker
    command: [worker, --queue=live]
    healthcheck:
      <<: *patience
      test: [CMD, matchreel, worker, --queue=live, --check]

  flower:
    <<: *light
    command: [flower, --host=0.0.0.0, --port=5555]
    environment:
      MATCHREEL_REDIS_URL: redis://:${REDIS_PASSWORD:?run infra/make-env.sh}@redis/0
      MATCHREEL_FLOWER_PASSWORD: ${FLOWER_PASSWORD:?run infra/make-env.sh}
    ports: ["127.0.0.1:5555:5555"]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:5555/healthcheck').raise_for_status()"]

volumes:
  postgres:
  s3:
  models:
