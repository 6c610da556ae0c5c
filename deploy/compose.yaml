# One host, for trying things out: POSTGRES_PASSWORD='…' docker compose -f deploy/compose.yaml up --build
name: settlebatch

x-settlebatch: &settlebatch
  build: ..
  restart: unless-stopped
  stop_grace_period: 30s # above shutdown_timeout
  read_only: true
  tmpfs: [/tmp] # for exports
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    # The password is kept out of the address, where characters such as @ and / would need escaping.
    SETTLEBATCH_DATABASE_URL: postgres://settlebatch@postgres/settlebatch
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    SETTLEBATCH_KAFKA_BROKERS: kafka:9092
    SETTLEBATCH_REDIS_URL: redis://redis:6379
  depends_on:
    migrate: {condition: service_completed_successfully}

services:
  serve:
    <<: *settlebatch
    ports: ["127.0.0.1:8080:8080"]
  consume:
    <<: *settlebatch
    command: [consume, --out, /out]
    volumes: ["out:/out"]
  migrate:
    <<: *settlebatch
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
      kafka: {condition: service_healthy}
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: settlebatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, settlebatch]
      interval: 2s
      retries: 60
  redis:
    image: redis:7
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 60
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "localhost:9092", --list]
      interval: 5s
      retries: 30

volumes:
  out:
  postgres:
  kafka:
