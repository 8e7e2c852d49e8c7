#!/bin/sh
# Start the writer. Where there is a replica, only that container may begin a store: it alone knows if one exists.
set -eu

store=$CAIRN_HOME/cairn.db
if [ -n "${CAIRN_HAS_REPLICA:-}" ] && [ ! -e "$store" ]; then
    echo '{"level":"warning","message":"The volume is empty and CAIRN_REPLICA_URL is set. Waiting for the replica container, which needs COMPOSE_PROFILES=replica."}' >&2
    until [ -e "$store" ]; do sleep 0.2; done
fi

exec cairn serve writer
