"""`cairn serve`: one web role under gunicorn."""

from importlib import import_module

from cairn.service.app import build_app
from cairn.service.settings import Settings
from cairn.service.workers import run_workers
from cairn.store.filesystem import prepare_home
from cairn.store.paths import StorePaths


def serve_role(role: str, paths: StorePaths, settings: Settings, address: str) -> None:
    prepare_home(paths)
    # By name, so that only the bridge pays for the MCP SDK.
    routes = getattr(import_module(f"cairn.{role}.routes"), f"{role}_routes")
    if role == "bridge":
        # Before the fork, so that workers share it and no call waits for it.
        import_module("cairn.bridge.endpoint")
    # The private socket lets `cairn recall` work wherever the store is mounted.
    bind = [address, f"unix:{paths.api_socket}"] if role == "api" else [address]
    run_workers(lambda: build_app(paths, settings, routes), bind, settings.workers)
