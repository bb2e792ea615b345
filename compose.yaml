# Hashee on PostgreSQL. Put POSTGRES_PASSWORD (from `openssl rand -hex 24`) in .env, then:
#   docker compose up --detach && docker compose logs hashee
# Every other setting in .env reaches Hashee too. docs/operating.md lists them.
services:
  hashee:
    build: .
    restart: unless-stopped
    init: true
    read_only: true
    tmpfs: ["/tmp:size=512m"] # Large uploads wait here.
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    env_file: .env
    environment:
      DATABASE_URL: postgres://hashee:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/hashee
    # Loopback only: other machines come through a proxy that has TLS. See deploy/nginx.conf.
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["keys:/data"]
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: hashee
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=hashee"]
      interval: 2s
      retries: 30

volumes:
  keys:
  database:
