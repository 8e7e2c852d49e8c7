"""What `cairn mcp` runs. It imports no typer, since a client waits for the list of tools."""

from pathlib import Path
from typing import TYPE_CHECKING

from cairn.bridge.stdio import serve_stdio
from cairn.checkout.project import repository_root
from cairn.client.target import HOME_NAME, follow_join, variable
from cairn.contract.caller import DOOR_HEADER
from cairn.contract.errors import CairnError

if TYPE_CHECKING:
    from cairn.client.client import Client


def _agent_folder() -> Path:
    """Some clients start their servers far from the project, and name it in a variable."""
    home = Path(variable("CAIRN_HOME") or "")
    is_project_home = home.name == HOME_NAME and home.parent != Path.home()
    if is_project_home and not home.parent.is_dir():
        raise CairnError(
            f"CAIRN_HOME is in {home.parent}, which is gone. If the project moved, run `cairn init --project` there."
        )
    if named := variable("CLAUDE_PROJECT_DIR"):
        return Path(named)
    return home.parent if is_project_home and not repository_root(Path.cwd()) else Path.cwd()


def _client() -> "Client":
    from cairn.checkout.connection import connect
    from cairn.client.client import random_name

    session = variable("CAIRN_SESSION") or random_name("mcp", 4)
    follow_join(folder := _agent_folder())
    return connect(folder, session=session, headers={DOOR_HEADER: "mcp"})


def serve_mcp(tool_set: str) -> None:
    serve_stdio(_client, tool_set)
