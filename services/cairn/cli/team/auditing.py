"""`cairn audit` and `cairn anchor`."""

import re
import signal
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cairn.cli.maintaining import Certificate, existing_store
from cairn.cli.options import Cursor, InWorkspace, Json, Limit, client_for, show
from cairn.cli.output import counted, say, warn
from cairn.client.target import variable
from cairn.contract.errors import CairnError
from cairn.contract.times import format_time, now_ms
from cairn.store.paths import StorePaths

if TYPE_CHECKING:
    from cairn.contract.team.audit import AccessList
    from cairn.service.anchoring import Authority

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_RETRY_SECONDS = 60


def _render(listed: "AccessList") -> None:
    for entry in listed["entries"]:
        if entry["kind"] == "gap":
            lost = counted(entry["lost"], "request") if entry["lost"] else "an unknown number of requests"
            say(entry["at"], (f"  gap: {lost} went unrecorded", "yellow"))
            continue
        who = f"{entry['actor'] or '(nobody)'} ({', '.join(filter(None, (entry['token'], entry['door'])))})"
        ids = " ".join(entry["ids"]) + (f" and {entry['moreIds']:,} more" if "moreIds" in entry else "")
        colour = "green" if entry["outcome"] in ("ok", "replayed") else "red"
        say(f"{entry['at']}  {who}  {entry['request']}  ", (entry["outcome"], colour), f"  {ids}".rstrip())
    if "nextCursor" in listed:
        warn(f"There is more: add --cursor {listed['nextCursor']}")
    elif not listed["entries"]:
        say("No entries.")
    if "nextCursor" not in listed and listed["prunedThrough"]:
        warn(f"Entries up to {listed['prunedThrough']} have passed their retention.")


def audit(
    actor: Annotated[str | None, typer.Option(help="Only this person or service.")] = None,
    token: Annotated[str | None, typer.Option("--token-id", help="Only the token with this id.")] = None,
    kind: Annotated[str | None, typer.Option(help="Only this kind of request.")] = None,
    id_: Annotated[str | None, typer.Option("--id", help="Only requests that showed or changed this.")] = None,
    since: Annotated[str | None, typer.Option(help="From this date or time.")] = None,
    until: Annotated[str | None, typer.Option(help="Before this date or time.")] = None,
    workspace: InWorkspace = None,
    limit: Limit = None,
    cursor: Cursor = None,
    as_json: Json = False,
) -> None:
    """Who asked what, newest first. For administrators.

    Example: cairn audit --id f-0042 --since 2026-03-01
    """
    wanted = {"actor": actor, "token": token, "kind": kind, "id": id_, "since": since, "until": until}
    given: Any = {name: value for name, value in wanted.items() if value is not None}
    with client_for(as_json, workspace=workspace) as client:
        show(client.accesses(filter=given, limit=limit, cursor=cursor), as_json, _render)


def _seconds(every: str) -> float:
    match = re.fullmatch(r"([0-9]{1,5})([smhd])", every.strip())
    if not match or not int(match[1]):
        raise typer.BadParameter("write a time such as 30m, 1h or 1d.", param_hint="--every")
    return int(match[1]) * _UNIT_SECONDS[match[2]]


def _authority(url: str | None, certificate: str | None) -> "Authority":
    from cairn.memory.audit.stamps import load_certificates
    from cairn.service.anchoring import Authority

    if not (url := url or variable("CAIRN_TSA_URL")):
        raise CairnError("Name an RFC 3161 authority with --tsa-url or CAIRN_TSA_URL. There is no default.")
    if not (certificate := certificate or variable("CAIRN_TSA_CERT")):
        raise CairnError("Give the authority's CA certificate with --tsa-cert or CAIRN_TSA_CERT, to check its replies.")
    return Authority(url.strip(), load_certificates(certificate))


def _stamp(paths: StorePaths, workspace: str, authority: "Authority", only_news: bool) -> None:
    from cairn.memory.audit.statements import present
    from cairn.service.anchoring import keep

    statement, last = present(paths, workspace, now_ms())
    if only_news and last and statement.has_heads_of(last):
        return
    keep(paths, workspace, stamp := authority.stamp(statement))
    events, links = statement.heads()
    heads = f"{counted(events, 'event')} and {counted(links, 'link')} of the access log"
    say(f"{workspace}: {authority.name} stamped {heads} at {format_time(stamp.at)}.")


def _write_out(paths: StorePaths, workspace: str, folder: Path) -> None:
    from cairn.memory.audit.stamps import write_out
    from cairn.store import access_chain

    with access_chain.snapshot(paths.access(workspace)) as log:
        stamps = access_chain.stamps(log)
    if written := write_out(folder, workspace, stamps):
        say(f"{workspace}: wrote {counted(written, 'stamp')} to {folder}.")


def _round(authority: "Authority | None", out: Path | None, only_news: bool) -> bool:
    """Whether all went well. One workspace's failure does not keep the others from their stamps."""
    from cairn.memory.restoring import MARKER

    try:
        paths = existing_store()
        if (paths.home / MARKER).exists():
            raise CairnError("The store is being restored; it can be stamped once its writer has started.")
    except CairnError as error:
        warn(str(error))
        return False
    is_well = True
    for workspace in paths.workspaces():
        try:
            if authority:
                _stamp(paths, workspace, authority, only_news)
            if out:
                _write_out(paths, workspace, out)
        except CairnError as error:
            warn(f"{workspace}: {error}")
            is_well = False
    return is_well


def anchor(
    url: Annotated[str | None, typer.Option("--tsa-url", help="The authority; or set CAIRN_TSA_URL.")] = None,
    certificate: Certificate = None,
    every: Annotated[str | None, typer.Option(help="Keep running, and stamp what is new this often: 1h.")] = None,
    out: Annotated[Path | None, typer.Option(help="Also write every stamp to this folder, to keep elsewhere.")] = None,
    no_new: Annotated[bool, typer.Option("--no-new", help="With --out: ask for no new stamp.")] = False,
) -> None:
    """Have the heads of the log and of the access log stamped, in every workspace.

    Example: cairn anchor --tsa-url https://tsa.example.com --tsa-cert ca.pem --out stamps
    """
    if no_new and not out:
        raise typer.BadParameter("needs --out.", param_hint="--no-new")
    seconds = None if every is None else _seconds(every)
    authority = None if no_new else _authority(url, certificate)
    if seconds is None:
        raise typer.Exit(0 if _round(authority, out, only_news=False) else 2)
    # A container's first process ignores a signal that it has no handler for.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    while True:
        time.sleep(seconds if _round(authority, out, only_news=True) else min(seconds, _RETRY_SECONDS))
