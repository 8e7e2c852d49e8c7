# Checks every 5 s cost two idle stacks a good part of a core. The test that waits for health leaves this file out.
x-quiet: &quiet
  healthcheck: {interval: 1h}

services:
  writer: *quiet
  indexer: *quiet
  api: *quiet
  bridge: *quiet
  canvas: *quiet
  gateway: *quiet
  replica: *quiet
