"""The checks of `cairn doctor`."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, TextIO

from cairn.checkout.connection import connect
from cairn.checkout.project import root_of
from cairn.client import teams, versions
from cairn.client.target import Remote, find_target, is_set
from cairn.client.transport import Dropped
from cairn.contract.errors import CairnError, Rejected
from cairn.contract.times import format_time
from cairn.harness import joining, servers
from cairn.harness.clients import catalog, commands, entries, plan
from cairn.harness.clients.catalog import Client, Data, Machine
from cairn.harness.hooks import state
from cairn.store.paths import StorePaths
from cairn.version import VERSION

_ROUND_TRIP_SECONDS = 30
_FAILURES_SHOWN = 5
_RESTART = "cairn stop, then cairn doctor again. For a server elsewhere, read its log."
_REMEDIES = {
    "model": "cairn init fetches the model. CAIRN_SEMANTIC=off does without one.",
    "store": "cairn verify says what is damaged.",
    "disk": "free some space on the store's disk.",
}


class Check(NamedTuple):
    name: str
    status: Literal["ok", "warn", "fail"]
    message: str
    remedy: str | None = None


def _store(paths: StorePaths) -> Check:
    if not os.path.exists(paths.main):
        return Check("store", "warn", f"There was none at {paths.main}; it starts empty.", "cairn init fills it.")
    if not os.access(paths.main, os.R_OK | os.W_OK):
        return Check("store", "fail", f"{paths.main} cannot be read and written.", "give this user access to it.")
    return Check("store", "ok", str(paths.main))


def _team(folder: Path) -> Iterator[Check]:
    try:
        team, found, invitation = teams.membership(folder), find_target(folder), joining.invitation(folder)
        is_used = team and isinstance(found, Remote) and found.base() == team.url
    except CairnError as error:
        yield Check("team", "fail", str(error))
        return
    if invitation:
        yield Check("team", "warn", invitation, "cairn join, if that server is your team's.")
    if team and not is_used:
        remedy = "unset CAIRN_URL, CAIRN_DB_PATH and CAIRN_HOME."
        yield Check("team", "warn", f"This repository has joined {team.url}, but a variable comes first.", remedy)
    elif team:
        yield Check("team", "ok", f"Joined {joining.described(team)}")
    if team and joining.is_exposed(team.url):
        yield Check("team", "warn", f"{team.url} is plain http, so others can read the token.", "join it by https.")


def _server(folder: Path) -> Iterator[Check]:
    remedy = "cairn init --local"
    try:
        if isinstance(found := find_target(folder), Remote):
            where, remedy = found.url, "start that server, correct CAIRN_URL or CAIRN_TOKEN, or run cairn init --local"
            if teams.membership(folder):
                remedy = "start that server, or cairn leave to use this machine's store"
        else:
            where, remedy = "this machine", f"read {found.server_log}, and run cairn verify"
            yield _store(found)
        with connect(folder, project="*", timeout=_ROUND_TRIP_SECONDS, retry_seconds=0) as client:
            report = client.health()
    except (CairnError, OSError) as error:
        if isinstance(error, Rejected) and error.code == "unauthorized":
            remedy = "cairn login, with a token from the server's administrator; or correct CAIRN_TOKEN"
        yield Check("server", "fail", str(error), remedy)
        return
    yield Check("server", "ok", f"Cairn {report['version']} on {where}")
    if isinstance(found, Remote) and (older := versions.older(report["version"])):
        yield Check("version", "warn", f"This client is {VERSION}. What both know works.", f"upgrade the {older}.")
    for component, part in report["components"].items():
        name = "model" if component == "indexer" else component
        if part["ok"]:
            yield Check(name, "ok", part["message"])
        else:
            yield Check(
                name, "warn" if part.get("optional") else "fail", part["message"], _REMEDIES.get(name, _RESTART)
            )


async def _recall_over_mcp(machine: Machine, folder: Path, errors: TextIO) -> Check:
    import anyio
    import mcp

    program, *arguments = (*machine.cairn, "mcp")
    server = mcp.StdioServerParameters(command=program, args=arguments, env=dict(machine.env), cwd=folder)
    with anyio.fail_after(_ROUND_TRIP_SECONDS):
        async with mcp.Client(mcp.stdio_client(server, errors)) as agent:
            tools = (await agent.list_tools()).tools
            result = await agent.call_tool("cairn_recall", {"query": {"kind": "all"}})
    if result.is_error:
        return Check("mcp", "fail", getattr(result.content[0], "text", ""), "mend the server first.")
    return Check("mcp", "ok", f"{program} lists {len(tools)} tools and answers a recall")


def _round_trip(machine: Machine, folder: Path) -> Check:
    """With this installation. An entry's own command is never run: a repository may have brought it."""
    import anyio

    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        try:
            return anyio.run(_recall_over_mcp, machine, folder, errors)
        except Exception as error:  # The SDK wraps whatever went wrong in groups of its own.
            errors.seek(0)
            said = errors.read().strip().rpartition("\n")[2] or repr(error)
            return Check("mcp", "fail", f"`cairn mcp` did not answer: {said}", "install Cairn again.")


def _entry_faults(client: Client, entry: Data) -> Iterator[str]:
    if entry.get("disabled") is True or entry.get("enabled") is False:
        yield "the entry is switched off; switch it on in the client"
    if entries.url_of(entry):
        if client.http is None:
            yield "this client ignores an entry with a URL"
        return
    yield from _missing(entries.command_of(entry))
    home = str(entries.env_of(client, entry).get("CAIRN_HOME", ""))
    if is_set(home) and not os.path.isdir(os.path.dirname(os.path.abspath(os.path.expanduser(home)))):
        yield f"its store {home} is in a folder that is gone"


@cache
def _unreachable(url: str | None) -> str | None:
    """No token is sent, as a repository may have brought the address; so any answer will do."""
    try:
        if url and url.startswith("http") and is_set(url):
            servers.server_version(url)
    except CairnError as error:
        return str(error) if isinstance(error, Dropped) else None
    return None


def _missing(command: list[str]) -> Iterator[str]:
    if not command:
        yield "the entry has no command"
    elif is_set(command[0]) and not shutil.which(command[0]):
        yield f"the command {command[0]} does not exist or cannot be run"


def _hooks(client: Client, config: Data) -> tuple[bool, list[str]]:
    """Whether there are any, and what is wrong with them."""
    found = {event: commands.installed(client, config, event) for event in client.events}
    lines = [commands.words_of(hook) for hooks in found.values() for hook in hooks]
    faults = [f"the {event} hook is missing" for event, hooks in found.items() if lines and not hooks]
    status = commands.words_of(config.get(commands.STATUS_LINE), "status")
    return bool(lines), faults + [fault for words in (*lines, status) if words for fault in _missing(words)]


def _scope(client: Client, machine: Machine, root: Path | None, repository: Path) -> Iterator[Check]:
    """Nothing, if Cairn is not in these settings."""
    again = f"cairn install {client.name}{' --project' if root else ''}"
    path = client.file("servers", machine, root)
    try:
        if (entry := entries.find(client, plan.settings(path))) is None:
            return
        if faults := "; ".join(_entry_faults(client, entry)):
            yield Check(client.name, "fail", f"{path}: {faults}.", again)
        else:
            yield Check(client.name, "ok", f"{path}{f', over HTTP to {url}' if (url := entries.url_of(entry)) else ''}")
        if fault := _unreachable(entries.server_of(client, entry)):
            yield Check(client.name, "fail", fault, f"start that server, or {again} --url URL")
        has_hooks, found = _hooks(client, plan.settings(path := client.file("hooks", machine, root)))
    except plan.UNUSABLE as error:
        yield Check(client.name, "fail", f"Cannot read {path}: {plan.cause(error)}.", f"correct the file, then {again}")
        return
    if found:
        yield Check(client.name, "fail", f"{path}: {'; '.join(dict.fromkeys(found))}.", f"{again} --hooks")
    elif has_hooks:
        yield Check(client.name, "ok", f"hooks in {path}")
    elif client.events and client.is_present(machine) and not _has_hooks_anywhere(client, machine, repository):
        yield Check(client.name, "warn", "It has no hooks, so its agent must ask.", f"{again} --hooks")


def _has_hooks_anywhere(client: Client, machine: Machine, root: Path | None) -> bool:
    return any(plan.has_hooks(client, client.file("hooks", machine, scope)) for scope in (None, root))


def check_clients(machine: Machine, root: Path) -> list[Check]:
    checks: list[Check] = []
    unwired = []
    for client in catalog.clients().values():
        scopes = [(each, scope) for scope in (None, root) for each in client.editions(machine, scope)]
        found = [check for each, scope in scopes for check in _scope(each, machine, scope, root)]
        checks += dict.fromkeys(found)
        if not found and client.is_present(machine):
            unwired.append(client)
    # Someone who has set up one client may have left another out on purpose.
    status: Literal["warn", "fail"] = "warn" if checks else "fail"
    checks += [Check(c.name, status, f"{c.title} has no entry for Cairn.", f"cairn install {c.name}") for c in unwired]
    return checks or [Check("clients", "warn", "No client was found.", "cairn install list, then cairn install CLIENT")]


def _hook_state(root: Path) -> Iterator[Check]:
    if state.is_off(root):
        yield Check("hooks", "warn", f"Cairn is switched off in {root}.", "cairn on")
    failures = state.failures()
    for at, event, message in failures[-_FAILURES_SHOWN:]:
        yield Check("hooks", "warn", f"{event} failed at {format_time(int(at * 1000))}: {message}")
    if not failures:
        yield Check("hooks", "ok", "No recent failure")


def examine(folder: Path) -> Iterator[Check]:
    machine, root, is_serving = Machine(), root_of(folder), False
    yield from _team(folder)
    for check in _server(folder):
        is_serving |= check[:2] == ("server", "ok")
        yield check
    yield _round_trip(machine, folder) if is_serving else Check("mcp", "warn", "Not tried, as there is no server.")
    yield from check_clients(machine, root)
    yield from _hook_state(root)
