"""`cairn dev`: every route on one port."""

from collections.abc import Callable

from cairn.api.routes import api_routes
from cairn.bridge.routes import bridge_routes
from cairn.canvas.routes import canvas_routes
from cairn.client.launcher import take_over
from cairn.host.combined import serve
from cairn.service.app import build_app
from cairn.service.settings import Settings
from cairn.service.sockets import public_socket
from cairn.store import lock
from cairn.store.lock import Role
from cairn.store.paths import StorePaths


def serve_foreground(paths: StorePaths, settings: Settings, port: int, started: Callable[[str], None]) -> None:
    # Before the port: a second `cairn dev` should hear who has the store, not that a port is taken.
    if (holder := lock.holder(paths)) and holder.role != Role.ON_DEMAND:
        raise lock.held_by(paths, holder)
    with public_socket(settings.bind, port) as public:
        url = settings.direct_url(public.getsockname()[1])
        with take_over(paths, Role.DEV, url):
            app = build_app(paths, settings, api_routes, bridge_routes, canvas_routes)
            serve(paths, settings, app, public=public, started=lambda: started(url))
