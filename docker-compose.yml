# Airside with each service in a container of its own. See docs/deploying.md.
name: airside

x-hardened: &hardened
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-server: &server
  <<: *hardened
  image: airside-server
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]
  networks: [default, stores]
  env_file: [{path: server.env, required: false}]
  volumes: ["secrets:/secrets:ro"]
  environment: &settings
    AIRSIDE_HOME: /data
    AIRSIDE_HOST: 0.0.0.0
    AIRSIDE_METRICS_PORT: "9464"
    AIRSIDE_SECRETS_DIR: /secrets
    AIRSIDE_DATABASE_URL: postgresql://airside@postgres:5432/airside?sslmode=disable
    PGPASSFILE: /secrets/pgpass
    AIRSIDE_NATS_WEBSOCKET_URL: ws://nats:8080
    AIRSIDE_PUBLIC_URL: ${AIRSIDE_PUBLIC_URL:-http://127.0.0.1:7420}
    OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}

x-service: &service
  <<: *server
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    migrate: {condition: service_completed_successfully}
    nats: {condition: service_started}
    redis: {condition: service_started}
  healthcheck:
    test: [CMD, python3, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:7420/readyz')"]
    interval: 15s
    start_period: 60s

x-store: &store
  restart: unless-stopped
  networks: [stores]
  volumes: ["secrets:/secrets:ro"]

x-observability: &observability
  profiles: [observability]
  restart: unless-stopped

services:
  # Four steps that run at each start, and leave alone what is already there.
  secrets:
    <<: *server
    build: {context: ., target: server}
    command: [airside, bootstrap, secrets, /secrets, --nats, "nats:4222", --redis, "redis:6379"]
    volumes: ["secrets:/secrets"]
  nats-config:
    <<: *server
    command: [airside, bootstrap, nats, /secrets/nats.conf, --listen, "0.0.0.0:4222", --websocket-listen, "0.0.0.0:8080"]
    volumes: ["secrets:/secrets"]
    depends_on: {secrets: {condition: service_completed_successfully}}
  migrate:
    <<: *server
    command: [airside, migrate]
    depends_on: {postgres: {condition: service_healthy}}
  enrolment:
    <<: *server
    command: [airside, bootstrap, enrolment, /enrolment/token, --owner, "${AIRSIDE_OWNER:-Owner}"]
    volumes: ["secrets:/secrets:ro", "enrolment:/enrolment"]
    depends_on: {migrate: {condition: service_completed_successfully}}

  postgres:
    <<: *store
    image: postgres:18
    command: [postgres, -c, max_connections=200, -c, random_page_cost=1.1, -c, log_parameter_max_length=0]
    shm_size: 256m
    environment:
      POSTGRES_USER: airside
      POSTGRES_PASSWORD_FILE: /secrets/postgres_password
      POSTGRES_INITDB_ARGS: --locale=C --lc-ctype=C.UTF-8 --encoding=UTF8 --locale-provider=builtin --builtin-locale=C.UTF-8
    volumes: ["secrets:/secrets:ro", "postgres:/var/lib/postgresql"]
    depends_on: {secrets: {condition: service_completed_successfully}}
    healthcheck: {test: [CMD, pg_isready, --host=127.0.0.1, --username=airside], interval: 3s, retries: 40}
  nats:
    <<: [*store, *hardened]
    image: nats:2.15-alpine
    user: "10001"
    command: [nats-server, --config, /secrets/nats.conf]
    depends_on: {nats-config: {condition: service_completed_successfully}}
  redis:
    <<: [*store, *hardened]
    image: valkey/valkey:9.1
    user: "10001"
    command: [valkey-server, /secrets/redis.conf, --bind, 0.0.0.0, --save, "", --maxmemory, 256mb, --maxmemory-policy, allkeys-lru]
    depends_on: {secrets: {condition: service_completed_successfully}}

  api:
    <<: *service
    command: [airside, serve, api]
    ports: ["${AIRSIDE_LISTEN:-127.0.0.1:7420}:7420"]
    networks: [default, stores, agents]
    volumes: ["secrets:/secrets:ro", "files:/data/files"]
  scheduler:
    <<: *service
    command: [airside, serve, scheduler]
  notifier:
    <<: *service
    command: [airside, serve, notifier]
  connectors:
    <<: *service
    command: [airside, serve, connectors]
  backups:
    <<: *service
    command: [airside, serve, backups]
    volumes: ["secrets:/secrets:ro", "backups:/data", "files:/data/files"]

  # `--scale daemon=N`. Each container is a machine. Docker refuses it namespaces, so Landlock confines its agents.
  daemon:
    <<: *hardened
    image: airside-daemon
    pull_policy: never
    build: {context: ., target: daemon}
    command: [sh, -c, 'AIRSIDE_DAEMON_TOKEN=$$(cat /enrolment/token) exec airside daemon run']
    restart: unless-stopped
    stop_grace_period: 1h
    networks: [agents]
    env_file: [{path: daemon.env, required: false}]
    volumes: ["enrolment:/enrolment:ro"]
    environment:
      AIRSIDE_HOME: /data
      AIRSIDE_DAEMON_URL: http://api:7420
      OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}
    depends_on:
      enrolment: {condition: service_completed_successfully}
      api: {condition: service_started}

  collector:
    <<: *observability
    image: otel/opentelemetry-collector:0.135.0
    command: [--config=/etc/collector.yml]
    networks: [default, agents]
    volumes: ["./infra/observability/collector.yml:/etc/collector.yml:ro"]
  jaeger:
    <<: *observability
    image: jaegertracing/jaeger:2.10.0
    ports: ["127.0.0.1:16686:16686"]
  prometheus:
    <<: *observability
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./infra/observability:/etc/prometheus:ro", "prometheus:/prometheus"]
  grafana:
    <<: *observability
    image: grafana/grafana:12.1.1
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
    volumes:
      - ./infra/observability/grafana/datasources.yml:/etc/grafana/provisioning/datasources/airside.yml:ro
      - ./infra/observability/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/airside.yml:ro
      - ./infra/observability/dashboards:/etc/grafana/airside:ro

networks:
  default:
  agents:
  stores: {internal: true}

volumes:
  secrets:
  enrolment:
  postgres:
  files:
  backups:
  prometheus:
