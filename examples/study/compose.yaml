# Valkey and four workers, on a Linux machine with a clone in which `npm install` has run.
services:
  valkey:
    image: valkey/valkey:9
    # Nothing on it needs to outlive it.
    command:
      ["valkey-server", "--save", "", "--requirepass", "${TEAMTUNE_QUEUE_PASSWORD:?set it to a new password}"]
    ports: ["127.0.0.1:6379:6379"]
    restart: unless-stopped

  worker:
    image: node:22
    working_dir: /teamtune
    volumes: ["../..:/teamtune:ro"]
    command: ["node", "dist/cli/main.js", "worker", "--queue", "redis://valkey:6379", "--concurrency", "16"]
    environment: [TEAMTUNE_QUEUE_PASSWORD, OPENAI_API_KEY]
    deploy: { replicas: 4 }
    depends_on: [valkey]
    restart: unless-stopped
    # A worker that is told to stop waits for its calls in flight.
    stop_grace_period: 5m
