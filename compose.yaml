# docs/compose.md is the manual.
name: cairn

x-container: &container
  # Tagged by project, so that building one stack never changes another.
  image: cairn-ledger:${COMPOSE_PROJECT_NAME:-cairn}
  pull_policy: never
  restart: unless-stopped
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

x-web-role: &web-role
  <<: *container
  volumes: ["store:/data"]
  environment:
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
    pull_policy: build
    command: [cairn, serve, writer]
    volumes: ["store:/data"]
    network_mode: none
    healthcheck:
      <<: *healthcheck
      test: [CMD, cairn-healthcheck, writer]

  indexer:
    <<: *container
    command: [cairn, serve, indexer]
    # It listens on no port, and uses its network only to fetch a model that this volume lacks.
    volumes: ["store:/data", "models:/models"]
    environment:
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
    command: [cairn, serve, api, --host, 0.0.0.0, --port, "4721"]

  bridge:
    <<: *web-role
    command: [cairn, serve, bridge, --host, 0.0.0.0, --port, "4721"]

  canvas:
    <<: *web-role
    command: [cairn, serve, canvas, --host, 0.0.0.0, --port, "4721"]

  gateway:
    <<: *container
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    # Loopback only: no request needs a token.
    ports: ["127.0.0.1:${CAIRN_PORT:-4721}:4721"]
    depends_on: [api, bridge, canvas]
    healthcheck:
      <<: *healthcheck
      test: [CMD, cairn-healthcheck, "4722"]

volumes:
  store:
  models:
