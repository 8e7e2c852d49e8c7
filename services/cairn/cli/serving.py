"""Commands that run or stop a server."""

from typing import Annotated, Literal

import typer

from cairn.cli.output import say, warn
from cairn.client.target import Remote, find_target, local_store

Port = Annotated[int | None, typer.Option(min=0, max=65535, help="Default: CAIRN_PORT, else 4721. 0 picks a free one.")]


def dev(port: Port = None) -> None:
    """Serve everything from one process on 127.0.0.1, with no Docker."""
    from cairn.host.foreground import serve_foreground
    from cairn.service.logs import log_to_stderr
    from cairn.service.settings import load_settings

    paths, settings, target = local_store(), load_settings(), find_target()

    def started(url: str) -> None:
        say(f"Cairn is serving {paths.main} at {url}")
        say(f"  Desk: {url}/")
        say(f"  MCP:  {url}/mcp")
        say(f"  Try:  curl {url}/api/cairn")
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
    host: Annotated[str, typer.Option(help="The address to listen on. No token is checked.")] = "127.0.0.1",
    port: Port = None,
) -> None:
    """Run one role, as its container does. The api, bridge and canvas run under gunicorn.

    Example: cairn serve writer & cairn serve indexer & cairn serve api
    """
    from cairn.service.logs import log_to_stderr
    from cairn.service.settings import load_settings

    paths, settings = local_store(), load_settings()
    log_to_stderr(settings)
    if role == "writer":
        from cairn.writer.main import serve_writer

        serve_writer(paths)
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
