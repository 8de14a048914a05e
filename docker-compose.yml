# The whole system. Copy deploy/env.example to .env and fill it in: see docs/operations.md.
name: onefold

x-settings: &settings
  ONEFOLD_KAFKA_SERVERS: kafka:9092
  ONEFOLD_REDIS_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis:6379
  ONEFOLD_SECRET_KEY: ${ONEFOLD_SECRET_KEY:?Set it in .env}
  ONEFOLD_DATA_DIR: /data
  ONEFOLD_LOCAL_ROOT: /data/sources
  ONEFOLD_HOST: 0.0.0.0
  ONEFOLD_OPERATIONS_PORT: "9000"

x-service: &service
  build:
    context: .
    dockerfile: deploy/Dockerfile
  env_file:
    - path: .env
      required: false
  environment: *settings
  volumes: [data:/data]
  restart: unless-stopped
  stop_grace_period: 45s
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - import urllib.request as web; web.build_opener(web.ProxyHandler({})).open("http://127.0.0.1:9000/readyz")
    interval: 15s
    timeout: 5s
    start_period: 60s

services:
  kafka:
    image: apache/kafka:4.1.1
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: "1" # a lone broker has no replica to recover from
    volumes: [kafka:/var/lib/kafka/data]
    restart: unless-stopped
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, kafka:9092]
      interval: 15s
      timeout: 15s
      start_period: 60s

  redis:
    image: redis:8
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?Set it in .env}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env}
    volumes: [redis:/data]
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      timeout: 3s
      start_period: 30s

  analyzer:
    <<: *service
    command: [onefold, serve, analyzer]
    environment:
      <<: *settings
      ONEFOLD_JOB_SLOTS: "2"

  wizard-state:
    <<: *service
    command: [onefold, serve, wizard-state]

  schema-registry:
    <<: *service
    command: [onefold, serve, schema-registry]

  identity-resolution:
    <<: *service
    command: [onefold, serve, identity-resolution]

  export-gate:
    <<: *service
    command: [onefold, serve, export-gate]

  gateway:
    <<: *service
    command: [onefold, serve, gateway]
    ports: ["127.0.0.1:8000:8000"]

volumes:
  kafka:
  redis:
  data:
