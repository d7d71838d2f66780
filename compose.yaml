# The gateway with a PostgreSQL store. docs/guides/gateway.md says what goes in .env.
services:
  gateway:
    build: .
    command:
      [
        serve,
        --host,
        0.0.0.0,
        --allow-host,
        gateway,
        --context,
        "${REACH_CONTEXT:?Say who calls with the key, as JSON}",
      ]
    # Also for the upstreams' URLs and credentials.
    env_file: .env
    environment:
      REACH_STORE: postgres://reach@postgres/reach
      PGPASSWORD: ${POSTGRES_PASSWORD:?Make one with openssl rand -hex 32}
      REACH_KEY: ${REACH_KEY:?Make one with openssl rand -hex 32}
      REACH_API_KEY: ${REACH_API_KEY:?Make one with openssl rand -hex 32}
    ports: ["127.0.0.1:8787:8787"]
    volumes: ["./generated:/app/generated:ro"]
    read_only: true
    # A write that is killed halfway is left in doubt.
    stop_grace_period: 2m
    restart: unless-stopped
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: reach
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["store:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, reach]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  store:
