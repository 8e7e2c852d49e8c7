"""The server that local clients start: `python -m cairn.host DATABASE`. It binds no TCP port."""

import sys

from cairn.api.routes import api_routes
from cairn.client.launcher import EXIT_HELD
from cairn.contract.errors import CairnError, StoreHeld
from cairn.host.combined import serve
from cairn.service.app import build_app
from cairn.service.logs import log_to_stderr
from cairn.service.settings import load_settings
from cairn.store.lock import Role, writer_lock
from cairn.store.paths import StorePaths


def main(database: str) -> int:
    try:
        paths, settings = StorePaths.at(database), load_settings()
        log_to_stderr(settings)
        with writer_lock(paths, Role.ON_DEMAND):
            serve(paths, settings, build_app(paths, settings, api_routes), idle_seconds=settings.idle_seconds)
    except CairnError as error:
        print(error, file=sys.stderr)
        return EXIT_HELD if isinstance(error, StoreHeld) else 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
