"""Commands that run or stop a server."""

from typing import Annotated, Literal

import typer

from cairn.cli.output import say, warn
from cairn.client.target import Remote, find_target, is_loopback, local_store
from cairn.contract.errors import CairnError

Port = Annotated[int | None, typer.Option(min=0, max=65535, help="Default: CAIRN_PORT, else 4721. 0 picks a free one.")]


def dev(port: Port = None) -> None:
    """Serve everything from one process, with no Docker. It listens on CAIRN_BIND, else 127.0.0.1."""
    from cairn.host.foreground import serve_foreground
    from cairn.service.logs import log_to_stderr
    from cairn.service.settings import load_settings

    paths, settings, target = local_store(), load_settings(), find_target()

    def started(url: str) -> None:
        say(f"Cairn is serving {paths.main} at {url}")
        say(f"  Desk: {url}/")
        say(f"  MCP:  {url}/mcp")
        say("  Try:  ", "cairn token create NAME" if settings.tokens_required else f"curl {url}/api/cairn")
        if isinstance(target, Remote) and target.url.rstrip("/") != url:
            warn(f"Clients here are set to use {target.url}, not this server.")

    log_to_stderr(settings)
    serve_foreground(paths, settings, settings.port if port is None else port, started)


def mcp(
    tools: Annotated[str, typer.Option(help="The tool set: cairn, knowmind or knowledgine.")] = "cairn",
) -> None:
    """Serve MCP on standard input and output. The local server is started when it is needed.

    Example: cairn mcp --tools knowmind
    """
    from cairn.cli.bridging import serve_mcp
    from cairn.contract.toolsets import chosen

    serve_mcp(chosen(tools, "--tools"))


def serve(
    role: Literal["writer", "indexer", "api", "bridge", "canvas"],
    host: Annotated[str, typer.Option(help="Where to listen. Beyond loopback, it needs tokens.")] = "127.0.0.1",
    port: Port = None,
    behind_gateway: Annotated[
        bool, typer.Option("--behind-gateway", help="Only a gateway reaches --host, and it listens on CAIRN_BIND.")
    ] = False,
) -> None:
    """Run one role, as its container does. The api, bridge and canvas run under gunicorn.

    Example: cairn serve writer & cairn serve indexer & cairn serve api
    """
    from cairn.service.logs import log_to_stderr
    from cairn.service.settings import load_settings

    paths, settings = local_store(), load_settings()
    if role not in ("writer", "indexer") and not (is_loopback(host) or settings.tokens_required or behind_gateway):
        raise CairnError(
            f"--host {host} would let anybody in. Set CAIRN_TOKENS=required, or pass --behind-gateway if only a "
            "gateway that listens on loopback can reach it."
        )
    log_to_stderr(settings)
    if role == "writer":
        from cairn.writer.main import serve_writer

        serve_writer(paths, settings)
    elif role == "indexer":
        from cairn.indexer.main import serve_indexer

        serve_indexer(paths, settings)
    else:
        from cairn.host.roles import serve_role

        serve_role(role, paths, settings, f"{host}:{settings.port if port is None else port}")


def stop() -> None:
    """Stop the local store's server, once it has answered what is in flight."""
    from cairn.client import launcher

    paths = local_store()
    holder = launcher.stop(paths)
    say(f"Stopped {holder}." if holder else f"No server is running for {paths.main}.")
    if not holder and isinstance(target := find_target(), Remote):
        warn(f"Clients here use {target.url}; stop that server where it runs.")
