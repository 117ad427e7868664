# `docker compose up` serves Glassbox at http://127.0.0.1:8080 and logs its set-up link. See docs/deploying.md.
name: glassbox

services:
  # Glassbox runs its own Postgres, on a socket in the volume: there is no database port and no password.
  glassbox:
    build:
      context: .
      dockerfile: deploy/Dockerfile
    env_file:
      - path: .env
        required: false
    environment:
      # Printed links need the port on the host, which the container cannot see.
      GLASSBOX_BASE_URL: ${GLASSBOX_BASE_URL:-http://127.0.0.1:${GLASSBOX_PORT:-8080}}
      # In a container, localhost is the container.
      GLASSBOX_LOCAL_HOST: ${GLASSBOX_LOCAL_HOST:-host.docker.internal}
      # These win over a .env that was written for a Glassbox outside a container.
      GLASSBOX_ADDR: 0.0.0.0:8080
      GLASSBOX_DATA_DIR: /var/lib/glassbox
    extra_hosts:
      - host.docker.internal:host-gateway
    ports:
      - ${GLASSBOX_BIND:-127.0.0.1}:${GLASSBOX_PORT:-8080}:8080
    volumes:
      # The database and secret.key.
      - data:/var/lib/glassbox
    healthcheck:
      # /health lies under the base URL's sub-path, if it has one.
      test:
        - CMD-SHELL
        - >-
          curl --fail --silent --show-error --noproxy '*'
          "http://127.0.0.1:8080$$(echo "$$GLASSBOX_BASE_URL" | sed -E 's|^https?://[^/]*||; s|/+$$||')/health"
      interval: 10s
      timeout: 5s
      start_period: 2m
    restart: unless-stopped
    # Running replies get 30 s, and then Postgres gets as long.
    stop_grace_period: 75s
    # Reaps the children of a Postgres that died.
    init: true
    # Parallel queries need more than the default 64 MB.
    shm_size: 256mb
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
