"""Cairn's hooks and status line in a client's settings."""

import re
import shlex
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Any

from cairn.harness.clients.catalog import Client, Data, Machine
from cairn.harness.clients.documents import section
from cairn.harness.clients.entries import Wanted
from cairn.harness.hooks.place import STORE_OPTIONS

STATUS_LINE = "statusLine"


def _shell(client: Client, machine: Machine, arguments: Sequence[str]) -> str:
    if not machine.is_windows:
        return shlex.join([*machine.cairn, *arguments])
    # Forward slashes and double quotes mean the same to cmd and to Git Bash.
    words = [machine.cairn[0].replace("\\", "/"), *machine.cairn[1:], *arguments]
    quote = (lambda word: "'" + word.replace("'", "''") + "'") if client.uses_powershell else '"{}"'.format
    line = " ".join(word if re.fullmatch(r"[\w:/.~-]+", word) else quote(word) for word in words)
    return f"& {line}" if line.startswith("'") else line


def words_of(hook: Any, subcommand: str = "hook") -> list[str]:
    """Empty unless it runs Cairn and nothing else: a pipeline of the user's is theirs."""
    try:
        words = shlex.split(command := hook["command"].removeprefix("& "))
        program = PureWindowsPath(words[0]).stem
    except (ValueError, LookupError, TypeError, AttributeError):
        return []
    rest = words[1:] if program == "cairn" else words[4:] if words[1:4] == ["-P", "-m", "cairn"] else []
    unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "", command)
    return words if rest[:1] == [subcommand] and not re.search(r"[|&;<>]", unquoted) else []


def _lists(client: Client, config: Data, event: str) -> list[list[Any]]:
    """Those that hold the event's hooks."""
    groups = section(dict(section(dict(config), "hooks")), event, list)
    if client.has_flat_hooks:
        return [groups]
    return [group["hooks"] for group in groups if isinstance(group, dict) and isinstance(group.get("hooks"), list)]


def installed(client: Client, config: Data, event: str) -> list[Data]:
    return [hook for hooks in _lists(client, config, event) for hook in hooks if words_of(hook)]


def add(client: Client, wanted: Wanted, machine: Machine, may_add_status: bool, config: Data) -> None:
    """Those that are there already follow the entry, whether or not hooks were asked for."""
    # A project's store is found from the conversation's folder.
    named = [(option, wanted.env[name]) for option, name in STORE_OPTIONS.items() if name in wanted.env]
    reach = ["--url", wanted.url] if wanted.url else [word for pair in named if not wanted.root for word in pair]
    if wanted.hooks:
        config.update(client.hooks_preamble | config)
    for event, name in client.events.items():
        ours = installed(client, config, event)
        ingests = any("--ingest" in words_of(hook) for hook in ours)
        ingests = name == "stop" and (ingests if wanted.transcripts is None else wanted.transcripts)
        command = _shell(client, machine, ["hook", name, "--client", client.name, *["--ingest"] * ingests, *reach])
        for hook in ours:
            hook["command"] = command
        if wanted.hooks and not ours:
            new: Data = {"command": command, "timeout": client.hook_timeout}
            group = new if client.has_flat_hooks else {"hooks": [{"type": "command", **new}]}
            section(section(config, "hooks"), event, list).append(group)
    line = config.get(STATUS_LINE)
    if client.has_status_line and (words_of(line, "status") or (wanted.hooks and may_add_status and not line)):
        command = _shell(client, machine, ["status", "--line", *reach])
        section(config, STATUS_LINE).update(type="command", command=command)


def remove(client: Client, config: Data) -> None:
    if words_of(config.get(STATUS_LINE), "status"):
        del config[STATUS_LINE]
    events = [event for event in client.events if installed(client, config, event)]
    for event in events:
        groups = config["hooks"][event]
        for hooks in _lists(client, config, event):
            if all(map(words_of, hooks)) and hooks and hooks is not groups:
                groups[:] = [group for group in groups if not (isinstance(group, dict) and group.get("hooks") is hooks)]
            hooks[:] = [hook for hook in hooks if not words_of(hook)]
        if not groups:
            del config["hooks"][event]
    if events and not config["hooks"]:
        del config["hooks"]
        if config == client.hooks_preamble:
            config.clear()
