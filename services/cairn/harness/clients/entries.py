"""Cairn's entry among a client's MCP servers."""

import copy
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path

from cairn.client.target import STORE_VARIABLES as STORE_VARIABLES
from cairn.contract.tools import SERVER_NAME
from cairn.harness.clients.catalog import Client, Data, Machine
from cairn.harness.clients.documents import section

# For clients that expand nothing. Cairn reads it as no token.
PLACEHOLDER = "${CAIRN_TOKEN}"

_STDIO_ONLY = ("command", "args", "env", "environment", "env_vars", "envFile", "cwd")
_URL_KEYS = ("url", "serverUrl", "httpUrl")
_HTTP_ONLY = ("headers", "http_headers", "env_http_headers", "bearer_token_env_var", "requestOptions", "oauth")


@dataclass(frozen=True)
class Wanted:
    root: Path | None = None  # The project, or None for the user's own settings.
    url: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)  # Names the store, if there is no `url`.
    tools: str | None = None  # None keeps what was chosen before, as does `transcripts`.
    transcripts: bool | None = None
    hooks: bool = False
    rule: bool = True


def find(client: Client, config: Data) -> Data | None:
    servers = section(dict(config), client.key, list if client.has_server_list else dict)
    if client.has_server_list:
        return next((item for item in servers if isinstance(item, dict) and item.get("name") == SERVER_NAME), None)
    return section(servers, SERVER_NAME) if SERVER_NAME in servers else None


def url_of(entry: Data) -> str | None:
    return next((str(entry[key]) for key in _URL_KEYS if key in entry), None)


def command_of(entry: Data) -> list[str]:
    parts = (entry.get("command") or [], entry.get("args") or [])
    return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]


def env_of(client: Client, entry: Data) -> Data:
    return dict(section(dict(entry), client.env_key))


def server_of(client: Client, entry: Data) -> str | None:
    url = url_of(entry) or env_of(client, entry).get("CAIRN_URL")
    return str(url).partition("?")[0] if url else None


def _headers(client: Client, entry: Data) -> Data:
    return reduce(section, client.headers, entry)


def _authorization(client: Client, entry: Data) -> str | None:
    headers = _headers(client, copy.deepcopy(entry))
    return next((str(value) for name, value in headers.items() if name.lower() == "authorization"), None)


def _has_own_env(client: Client, entry: Data) -> bool:
    """What the user typed has no place in an HTTP entry."""
    env = {name: value for name, value in env_of(client, entry).items() if name not in STORE_VARIABLES}
    return env not in ({}, {"CAIRN_TOKEN": client.token or PLACEHOLDER}) or "envFile" in entry


def _drop(entry: Data, keys: tuple[str, ...], kept: Data) -> None:
    for key in {*keys, "type", "transport"} - kept.keys():
        entry.pop(key, None)
    entry.update(kept)


def _use_http(client: Client, entry: Data, url: str, tools: str | None, machine: Machine) -> None:
    address = f"{url}/mcp?tools={tools}" if tools else f"{url}/mcp"
    _drop(entry, _STDIO_ONLY + _URL_KEYS, {**(client.http or {}), client.url_key: address})
    if _authorization(client, entry):
        return
    if not client.token_fields:
        _headers(client, entry)["Authorization"] = f"Bearer {client.token or PLACEHOLDER}"
    elif machine.env.get("CAIRN_TOKEN"):
        # Such a client does not start a server whose variable is unset.
        entry.update(client.token_fields["http"] | entry)


def _use_stdio(client: Client, entry: Data, wanted: Wanted, tools: str | None, machine: Machine) -> None:
    env = {"CAIRN_URL": wanted.url} if wanted.url else dict(wanted.env)
    if client.workspace and wanted.root and (home := Path(env.get("CAIRN_HOME", ""))).parent == wanted.root:
        env["CAIRN_HOME"] = f"{client.workspace}/{home.name}"
    reference = client.token or PLACEHOLDER
    token = (_authorization(client, entry) or reference).removeprefix("Bearer ")
    command = [*machine.cairn, "mcp", *(["--tools", tools] if tools else [])]
    launch = {"command": command} if client.has_one_command_list else {"command": command[0], "args": command[1:]}
    _drop(entry, (*_HTTP_ONLY, *_URL_KEYS, "args"), client.stdio | launch)
    needs_token = "CAIRN_URL" in env or machine.env.get("CAIRN_TOKEN")
    if token != reference or (needs_token and not client.token_fields):
        env["CAIRN_TOKEN"] = env_of(client, entry).get("CAIRN_TOKEN", token)
    elif needs_token:
        for key, names in client.token_fields["stdio"].items():
            section(entry, key, list).extend(name for name in names if name not in entry[key])
    if env:
        section(entry, client.env_key).update(env)


def add(client: Client, wanted: Wanted, machine: Machine, config: Data) -> None:
    if not config:
        config.update(client.preamble)
    if (entry := find(client, config)) is None:
        if client.has_server_list:
            section(config, client.key, list).append(entry := {"name": SERVER_NAME})
        else:
            entry = section(section(config, client.key), SERVER_NAME)
    before = re.search(r"(?:--|[?&])tools[ =](\w+)", url_of(entry) or " ".join(command_of(entry)))
    tools = wanted.tools or (before[1] if before else None)
    tools = None if tools == SERVER_NAME else tools
    if wanted.url and client.http is not None and not _has_own_env(client, entry):
        _use_http(client, entry, wanted.url, tools, machine)
    else:
        _use_stdio(client, entry, wanted, tools, machine)
    for key, value in client.defaults.items():
        entry.setdefault(key, value)


def notices(client: Client, entry: Data) -> Iterator[str]:
    env = env_of(client, entry)
    if url := url_of(entry):
        yield f"connects over HTTP to {url}"
    elif url := env.get("CAIRN_URL"):
        yield f"runs a stdio bridge with CAIRN_URL={url}"
    if not url:
        return
    token = _authorization(client, entry) or env.get("CAIRN_TOKEN")
    if not client.token and PLACEHOLDER in str(token):
        yield f"expands no variables: if the server needs a token, type it over {PLACEHOLDER} (not in a project)"
    elif client.token_fields and url_of(entry) and not token and not client.token_fields["http"].keys() & entry.keys():
        yield "sends no token: if the server needs one, set CAIRN_TOKEN and run this again"


def remove(client: Client, config: Data) -> None:
    if (entry := find(client, config)) is None:
        return
    servers = config[client.key]
    del servers[servers.index(entry) if client.has_server_list else SERVER_NAME]
    if not servers:
        del config[client.key]
    if config == client.preamble:
        config.clear()
