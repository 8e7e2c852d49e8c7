# docs/compose.md and docs/operations.md are the manual.
name: cairn

x-container: &container
  # Tagged by project, so that building one stack never changes another.
  image: cairn-ledger:${COMPOSE_PROJECT_NAME:-cairn}
  pull_policy: never
  restart: unless-stopped
  # Longer than any role takes to answer what is in flight. `depends_on` gives the order: gateway first, replica last.
  stop_grace_period: 45s
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "3"}

x-healthcheck: &healthcheck
  interval: 5s
  timeout: 10s
  retries: 3
  # The writer may have a large store to migrate first.
  start_period: 5m

x-settings: &settings
  # The address that the gateway is published on. Every role sees it, and requires tokens unless it is loopback.
  CAIRN_BIND: &bind ${CAIRN_BIND:-127.0.0.1}
  CAIRN_DOMAIN: ${CAIRN_DOMAIN:-}
  CAIRN_PORT: &port ${CAIRN_PORT:-4721}
  CAIRN_TOKENS: ${CAIRN_TOKENS:-}
  CAIRN_RATE_LIMIT: ${CAIRN_RATE_LIMIT:-}
  CAIRN_ACCESS_DAYS: ${CAIRN_ACCESS_DAYS:-}
  CAIRN_REPLICA_HOURS: ${CAIRN_REPLICA_URL:+${CAIRN_REPLICA_HOURS:-24}}
  CAIRN_LOG_FORMAT: ${CAIRN_LOG_FORMAT:-json}

# A file that is not configured is mounted from /dev/null, since Compose has no optional mounts.
x-tsa-cert: &tsa-cert
  type: bind
  source: ${CAIRN_TSA_CERT:-/dev/null}
  target: /etc/cairn/tsa.pem
  read_only: true

x-web-role: &web-role
  <<: *container
  volumes: ["store:/data"]
  environment:
    <<: *settings
    CAIRN_ALLOWED_HOSTS: ${CAIRN_ALLOWED_HOSTS:-}
    CAIRN_ALLOWED_ORIGINS: ${CAIRN_ALLOWED_ORIGINS:-}
    CAIRN_SEMANTIC: ${CAIRN_SEMANTIC:-}
    CAIRN_WORKERS: ${CAIRN_WORKERS:-}
  # For order only: the writer stops last, and reads are served whether or not these are healthy.
  depends_on: [writer, indexer]
  healthcheck:
    <<: *healthcheck
    test: [CMD, cairn-healthcheck, "4721"]

services:
  writer:
    <<: *container
    # Only one service builds: several would race for the tag.
    build:
      context: .
      dockerfile: docker/Dockerfile
      target: cairn
    pull_policy: build
    command: [cairn-writer]
    volumes: ["store:/data", *tsa-cert]
    environment:
      <<: *settings
      CAIRN_HAS_REPLICA: ${CAIRN_REPLICA_URL:+yes}
      CAIRN_TSA_CERT: ${CAIRN_TSA_CERT:+/etc/cairn/tsa.pem}
    network_mode: none
    # For order only. Compose starts a service whose optional dependency failed, so cairn-writer waits for a restore.
    depends_on:
      replica: {condition: service_started, required: false}
    healthcheck:
      <<: *healthcheck
      test: [CMD, cairn-healthcheck, writer]

  indexer:
    <<: *container
    command: [cairn, serve, indexer]
    # It listens on no port, and uses its network only to fetch a model that this volume lacks.
    volumes: ["store:/data", "models:/models"]
    environment:
      <<: *settings
      CAIRN_SEMANTIC: ${CAIRN_SEMANTIC:-}
      CAIRN_MODEL: ${CAIRN_MODEL:-}
      CAIRN_MODEL_POOLING: ${CAIRN_MODEL_POOLING:-}
      CAIRN_QUERY_PREFIX: ${CAIRN_QUERY_PREFIX:-}
      CAIRN_PASSAGE_PREFIX: ${CAIRN_PASSAGE_PREFIX:-}
      CAIRN_RERANKER: ${CAIRN_RERANKER:-}
      HF_HOME: /models
      # Passed on only if set: the hub's client would take a blank one for an address.
      HF_ENDPOINT:
      HF_HUB_OFFLINE:
    depends_on: [writer]
    healthcheck:
      <<: *healthcheck
      test: [CMD, cairn-healthcheck, indexer]

  api:
    <<: *web-role
    command: [cairn, serve, api, --host, 0.0.0.0, --port, "4721", --behind-gateway]

  bridge:
    <<: *web-role
    command: [cairn, serve, bridge, --host, 0.0.0.0, --port, "4721", --behind-gateway]

  canvas:
    <<: *web-role
    command: [cairn, serve, canvas, --host, 0.0.0.0, --port, "4721", --behind-gateway]

  gateway:
    <<: *container
    command: [cairn-gateway]
    # The only published port. It speaks HTTP, or with CAIRN_DOMAIN nothing but HTTPS.
    ports:
      - {host_ip: *bind, published: *port, target: 4721}
    volumes:
      - certificates:/certificates
      - {type: bind, source: "${CAIRN_TLS_CERT:-/dev/null}", target: /etc/cairn/cert.pem, read_only: true}
      - {type: bind, source: "${CAIRN_TLS_KEY:-/dev/null}", target: /etc/cairn/key.pem, read_only: true}
    environment:
      CAIRN_BIND: *bind
      CAIRN_DOMAIN: ${CAIRN_DOMAIN:-}
      CAIRN_PORT: *port
      CAIRN_TLS: ${CAIRN_TLS:-}
      XDG_DATA_HOME: /certificates
    depends_on: [api, bridge, canvas]
    healthcheck:
      <<: *healthcheck
      test: [CMD, cairn-healthcheck, "4722"]

  replica:
    <<: *container
    profiles: [replica]
    image: cairn-replica:${COMPOSE_PROJECT_NAME:-cairn}
    build:
      context: .
      dockerfile: docker/Dockerfile
      target: replica
      args:
        # Earlier versions embed a SQLite that can corrupt a database when it checkpoints.
        LITESTREAM_IMAGE: ${CAIRN_LITESTREAM_IMAGE:-litestream/litestream:0.5.17}
    pull_policy: build
    volumes: ["store:/data", "replica:/replica"]
    environment:
      <<: *settings
      CAIRN_REPLICA_URL: ${CAIRN_REPLICA_URL:-}
      # Not AWS_*, so that a shell's own credentials never reach a container by accident.
      AWS_ACCESS_KEY_ID: ${CAIRN_REPLICA_KEY_ID:-}
      AWS_SECRET_ACCESS_KEY: ${CAIRN_REPLICA_SECRET:-}
      AWS_EC2_METADATA_DISABLED: "true"
    healthcheck:
      <<: *healthcheck
      test: [CMD, test, -e, /tmp/replicated]
      # A large store takes a while to restore.
      start_period: 30m

  anchor:
    <<: *container
    profiles: [anchor]
    command: [cairn, anchor, --every, "${CAIRN_ANCHOR_EVERY:-1h}"]
    volumes: ["store:/data", *tsa-cert]
    environment:
      <<: *settings
      CAIRN_TSA_URL: ${CAIRN_TSA_URL:-}
      CAIRN_TSA_CERT: ${CAIRN_TSA_CERT:+/etc/cairn/tsa.pem}
    depends_on:
      api: {condition: service_healthy}

volumes:
  store:
  models:
  certificates:
  replica:
