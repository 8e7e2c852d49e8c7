# Once a stack has its images, `docker compose run` and `up` need not build them again.
services:
  writer: {pull_policy: never}
  replica: {pull_policy: never}
