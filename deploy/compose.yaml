# The whole service on one Docker host, with the sample archives. In this folder:
#
#   sh compose/new-secrets.sh
#   docker compose up -d --build --scale worker=3
name: hydration

x-role: &role
  image: hydration
  # The service `migrate` builds it.
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  # A worker exits within 10 s, and the API within 12 s.
  stop_grace_period: 20s

x-database: &database
  HYDRATION_DATABASE_URL: postgresql://hydration:${POSTGRES_PASSWORD:?run sh compose/new-secrets.sh}@postgres:5432/hydration

x-redis: &redis
  HYDRATION_REDIS_URL: redis://:${REDIS_PASSWORD:?run sh compose/new-secrets.sh}@redis:6379/0

x-minio: &minio
  AWS_ENDPOINT_URL: http://minio:9000
  AWS_DEFAULT_REGION: us-east-1
  AWS_ACCESS_KEY_ID: hydration
  AWS_SECRET_ACCESS_KEY: ${MINIO_PASSWORD:?run sh compose/new-secrets.sh}

x-service: &service
  <<: *role
  # Add here each variable that compose/hydration.toml reads.
  environment:
    <<: [*database, *redis, *minio]
    HYDRATION_CONFIG: /etc/hydration/hydration.toml
    HYDRATION_ADMIN_TOKEN: ${HYDRATION_ADMIN_TOKEN:?run sh compose/new-secrets.sh}
  volumes: ["./compose/hydration.toml:/etc/hydration/hydration.toml:ro"]
  depends_on:
    migrate: { condition: service_completed_successfully }
    sample: { condition: service_completed_successfully }
    redis: { condition: service_started }

services:
  api:
    <<: *service
    command: [api, --host, 0.0.0.0, --port, "8080"]
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/readyz')"]
      interval: 10s
      timeout: 10s

  worker:
    <<: *service
    command: [worker, --concurrency, "2"]
    healthcheck:
      test: [CMD, hydration, doctor, --probe, worker]
      start_period: 60s

  reconciler:
    <<: *service
    command: [reconciler]
    healthcheck:
      test: [CMD, hydration, doctor, --probe, reconciler]
      start_period: 60s

  flower:
    <<: *role
    command: [flower, --host, 0.0.0.0, --port, "5555"]
    environment:
      <<: *redis
      HYDRATION_FLOWER_PASSWORD: ${HYDRATION_FLOWER_PASSWORD:?run sh compose/new-secrets.sh}
    ports: ["127.0.0.1:5555:5555"]
    depends_on: [redis]

  migrate:
    <<: *role
    build: { context: .., dockerfile: deploy/Dockerfile }
    pull_policy: build
    command: [migrate]
    environment: *database
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  sample:
    <<: *role
    entrypoint: [python, /etc/hydration/load_sample.py]
    command: [logs, index]
    environment: *minio
    volumes: ["./compose/load_sample.py:/etc/hydration/load_sample.py:ro"]
    restart: "no"
    depends_on: [minio]

  postgres:
    image: postgres:17
    command:
      - postgres
      - --max_connections=300
      # A failed statement, and the context of a failed COPY, would put log content in the server's log.
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    environment:
      POSTGRES_USER: hydration
      POSTGRES_DB: hydration
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run sh compose/new-secrets.sh}
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      # Over TCP, since the server that first sets the database up listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, hydration]
      interval: 2s
      retries: 60

  redis:
    image: redis:7
    # It keeps nothing on disk: Postgres owns the work.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?run sh compose/new-secrets.sh}"]
    restart: unless-stopped

  minio:
    # MinIO no longer publishes images. This is a maintained fork, with the same command and variables.
    image: ${MINIO_IMAGE:-pgsty/silo:RELEASE.2026-09-03T13-18-01Z}
    command: [server, /data, --address, "0.0.0.0:9000"]
    environment:
      MINIO_ROOT_USER: hydration
      MINIO_ROOT_PASSWORD: ${MINIO_PASSWORD:?run sh compose/new-secrets.sh}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    ports: ["127.0.0.1:9000:9000"]
    volumes: ["minio:/data"]
    restart: unless-stopped

volumes:
  minio:
  postgres:
