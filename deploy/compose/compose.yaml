# One host: the app, its Postgres, and Temporal on a Postgres of its own. See docs/deploying.md.
# Only the web port is published, on loopback, for a proxy on the host that ends TLS.
name: underwriting

x-settings: &settings
  DATABASE_URL: postgresql://app:${APP_PASSWORD:?run ./new-env first}@postgres/underwriting?sslmode=disable
  TEMPORAL_ADDRESS: temporal:7233
  TEMPORAL_NAMESPACE: underwriting
  UNDERWRITING_SECRET_KEY: ${SECRET_KEY:?}
  UNDERWRITING_AUDIT_KEYS: ${AUDIT_KEYS:?}
  UNDERWRITING_PAYLOAD_KEYS: ${PAYLOAD_KEYS:?}
  UNDERWRITING_ALLOWED_HOSTS: ${HOST_NAME:?}
  UNDERWRITING_PROXY_HEADER: X-Forwarded-Proto

x-app: &app
  image: underwriting
  pull_policy: never
  environment: *settings
  env_file:
    - { path: app.env, required: false } # any further settings
  init: true
  read_only: true
  tmpfs: [/tmp]
  volumes: ["lake:/var/lib/underwriting"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 35s
  depends_on:
    migrate: { condition: service_completed_successfully }

x-postgres: &postgres
  image: postgres:17
  restart: unless-stopped
  healthcheck:
    # Over TCP, which the image's first-run server does not listen on.
    test: [CMD-SHELL, "pg_isready --host=127.0.0.1 --username=$$POSTGRES_USER"]
    interval: 2s
    retries: 60

services:
  web:
    <<: *app
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *app
    command: [underwriting, worker]
    cpu_shares: &after_people 256 # of 1,024, so that pages come first when the host is busy

  feed:
    <<: *app
    profiles: [feed]
    command: [underwriting, change_feed]
    cpu_shares: *after_people

  migrate:
    <<: *app
    build: { context: ../.., dockerfile: deploy/Dockerfile }
    pull_policy: build
    command: [underwriting, migrate]
    restart: "no"
    environment:
      <<: *settings
      DATABASE_URL: postgresql://owner:${OWNER_PASSWORD:?}@postgres/underwriting?sslmode=disable
    depends_on:
      postgres: { condition: service_healthy }

  purge:
    <<: *app
    profiles: [purge]
    entrypoint: [underwriting, purge]
    restart: "no"
    environment:
      <<: *settings
      UNDERWRITING_PURGE_DATABASE_URL: postgresql://purger:${PURGER_PASSWORD:?}@postgres/underwriting?sslmode=disable

  postgres:
    <<: *postgres
    # Failed statements and their details can quote an applicant's name.
    command: [postgres, --log_error_verbosity=terse, --log_min_error_statement=panic]
    environment:
      POSTGRES_DB: underwriting
      POSTGRES_USER: postgres
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
      OWNER_PASSWORD: ${OWNER_PASSWORD:?}
      APP_PASSWORD: ${APP_PASSWORD:?}
      PURGER_PASSWORD: ${PURGER_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./logins.sql:/docker-entrypoint-initdb.d/logins.sql:ro
      - ../roles.sql:/roles.sql:ro

  temporal-postgres:
    <<: *postgres
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: ${TEMPORAL_PASSWORD:?}
    volumes: ["temporal-postgres:/var/lib/postgresql/data"]

  temporal-schema:
    image: temporalio/admin-tools:1.31.2
    environment:
      SQL_PASSWORD: ${TEMPORAL_PASSWORD:?}
    entrypoint: [sh, -euc]
    command:
      - |
        for store in temporal:temporal temporal_visibility:visibility; do
          tool="temporal-sql-tool --plugin postgres12 --ep temporal-postgres -p 5432 -u temporal --db $${store%:*}"
          $$tool create
          $$tool setup-schema -v 0.0
          $$tool update-schema -d "/etc/temporal/schema/postgresql/v12/$${store#*:}/versioned"
        done
    depends_on:
      temporal-postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.31.2
    cpu_shares: *after_people
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: temporal-postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${TEMPORAL_PASSWORD:?}
      BIND_ON_IP: 0.0.0.0
      TEMPORAL_VERSION_CHECK_DISABLED: "1" # or it reports to Temporal's makers
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/tuning.yaml
    volumes: ["./temporal-tuning.yaml:/etc/temporal/tuning.yaml:ro"]
    depends_on:
      temporal-schema: { condition: service_completed_successfully }

  temporal-namespace:
    image: temporalio/admin-tools:1.31.2
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: underwriting
    entrypoint: [sh, -c]
    command:
      - |
        # `create` ignores TEMPORAL_NAMESPACE, so the name is given as a flag.
        until temporal operator namespace describe --namespace "$$TEMPORAL_NAMESPACE"; do
          temporal operator namespace create --namespace "$$TEMPORAL_NAMESPACE" --retention 2160h
          sleep 2
        done
    depends_on: [temporal]

volumes:
  postgres:
  temporal-postgres:
  lake:
