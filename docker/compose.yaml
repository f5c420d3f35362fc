# From the checkout's root: docker compose -f docker/compose.yaml up --build
name: cohelm

x-cohelm: &cohelm
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Time to close a recording.
  stop_grace_period: 30s

services:
  daemon:
    <<: *cohelm
    command: [serve, --data=/data, --listen=0.0.0.0, --bundle=demo]
    # The same numbers inside and out, since the printed addresses must work on the host.
    ports:
      - "127.0.0.1:8577:8577"
      - "127.0.0.1:8578:8578"
    volumes:
      - data:/data
      - home:/home/cohelm

  game:
    <<: *cohelm
    # Leave out --simulated to play it yourself.
    command: [game, --port=8578, --listen=0.0.0.0, --simulated]
    # With one loopback between them, LSL needs no multicast and the link needs no keys.
    network_mode: service:daemon
    depends_on:
      daemon:
        condition: service_healthy
        restart: true
    volumes:
      - home:/home/cohelm
    healthcheck:
      test: [CMD, python, /opt/healthcheck.py, "http://127.0.0.1:8578/"]

volumes:
  data:
  # Compiled kernels.
  home:
