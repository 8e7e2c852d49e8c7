# A real S3 server for the replica, on a network that leads nowhere else.
services:
  s3:
    image: cairn-test-programs
    pull_policy: never
    init: true
    command: >-
      weed -logtostderr server -dir=/tmp -ip=127.0.0.1 -master.peers=none -master.telemetry=false
      -master.volumeSizeLimitMB=512 -volume.max=16 -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: test-key
      AWS_SECRET_ACCESS_KEY: test-secret
    networks: [storage]

  replica:
    networks: [storage]

networks:
  storage:
    internal: true
