"""Each check takes what was seen, and yields what is wrong with it."""

import json
import re
from collections import Counter, defaultdict
from itertools import pairwise, takewhile
from operator import eq
from statistics import median

from cairn.contract.citing import without_captures
from cairn.contract.limits import MIB
from cairn.contract.team import access
from cairn.contract.times import format_time
from cairn.store.database import WAL_BYTES_KEPT

# With less, caches are still filling when it ends.
CALM_SECONDS_MIN = 240
GROWTH_MIB_MAX = 10
WAL_MIB_USUAL = WAL_BYTES_KEPT / MIB
WAL_MIB_MAX = 2 * WAL_MIB_USUAL
_SAMPLES_MIN = 5


def effects(log):
    """The events of each key, by the attempt and the commit that wrote them."""
    found = defaultdict(lambda: defaultdict(list))
    for event in log.events:
        key, is_marked, attempt = event.body.get("agent", "").partition("#")
        if is_marked:
            found[key][int(attempt), event.at].append(event)
    return found


def _of_write(write, log, commits, is_purged):
    if len(commits) > 1:
        return f"was doubled: it took effect {len(commits)} times"
    if write.key not in log.receipts:
        return "was lost: it has no receipt"
    position, response = log.receipts[write.key]
    if not commits:
        return "was lost: it has no event"
    if max(event.position for events in commits.values() for event in events) != position:
        return "has other events than its receipt says"
    if is_purged and response["kind"] == "rejected" and response["error"]["code"] == "purged":
        return None
    # What a purge has yet to overwrite is no part of its receipt, and MCP leaves captured evidence out.
    kept, given = (without_captures(each) | {"pending": None} for each in (response, write.answer))
    return None if kept == given else "was answered otherwise than its receipt says"


def of_writes(writes, logs):
    commits = {workspace: effects(log) for workspace, log in logs.items()}
    purged = {write.workspace for write in writes if write.kind == "purge"}
    for write in writes:
        if write.kind in access.KINDS:
            continue
        if write.workspace not in logs:
            yield f"the log of {write.workspace} was never read"
        elif wrong := _of_write(
            write, logs[write.workspace], commits[write.workspace][write.key], write.workspace in purged
        ):
            yield f"an answered {write.kind} {wrong} (key {write.key})"


def of_access(writes, tokens, workspaces):
    """These are in no log. Each round makes a token and a link, revokes the first, and offboards their owner."""
    made = Counter(write.answer["token"]["id"] for write in writes if write.kind == "create-token")
    if made != Counter(token["id"] for token in tokens):
        yield f"{made.total()} tokens were answered for, and they are not the {len(tokens)} that exist"
    for write in writes:
        if write.kind == "offboard" and (write.answer["tokens"], write.answer["signIns"]) != ([], 1):
            yield f"a revocation or a sign-in link was lost or doubled before {write.key}"
        if write.kind == "delete-workspace" and write.answer["workspace"] in workspaces:
            yield f"the deleted workspace {write.answer['workspace']} exists"


def of_kinds(carried_out, kinds):
    if missing := set(kinds) - {kind for kind, _ in carried_out}:
        yield f"never carried out: {', '.join(sorted(missing))}"


def of_ingest(editions, log, project):
    versions = defaultdict(list)
    for event in log.events:
        if event.body["project"] == project and event.type in ("remembered", "revised"):
            edition = int(re.search(r"Edition (\d+)", event.body["text"])[1])
            versions[re.search(r"page-\d+\.md", event.body["source"])[0]].append((event.refs["note"], edition))
    for name, last in editions.items():
        found = versions[name]
        if not found or found[-1][1] != last:
            yield f"the ingest is incomplete: edition {last} of {name} is missing"
        elif any(note != other or earlier >= later for (note, earlier), (other, later) in pairwise(found)):
            yield f"the ingest doubled {name}"


def of_stream(streamed, log):
    """It may have gone on past the export."""
    logged = [(event.type, format_time(event.at)) for event in log.events]
    if streamed[: len(logged)] != logged:
        same = sum(takewhile(bool, map(eq, streamed, logged)))
        yield f"the event stream differs from the log after {same:,} of its {len(logged):,} events"


def of_breaks(breaks, outages):
    """Only a dead gateway, or a role's death in mid-answer, may cut a connection. Otherwise the gateway must answer."""

    def explains(outage, cut):
        until = outage.back if outage.role == "gateway" else outage.dead
        return outage.role in ("gateway", cut.role) and cut.began <= until and cut.ended >= outage.began

    for cut in breaks:
        if not any(explains(outage, cut) for outage in outages):
            yield f"a request to {cut.role} got no answer, and no kill explains it: {cut.cause}"


def of_output(role, text):
    """Cairn logs a bug, and gunicorn a worker's death, as an error. The gateway so logs each dead service."""
    for line in text.splitlines():
        if re.search(r'"level": ?"(error|critical)"', line) and role != "gateway":
            yield f"{role} logged an error: {json.loads(line)['message'][:200]}"
        elif line.startswith(("Traceback", "panic:", "Fatal Python error")):
            yield f"{role} printed: {line}"


def thirds(samples, name, began, ended):
    """One gauge's readings in each third of that time."""
    parts = [[], [], []]
    for at, mib in samples:
        if began <= at < ended and name in mib:
            parts[int(3 * (at - began) / (ended - began))].append(mib[name])
    return parts


def of_memory(samples, roles, calm_from, calm_to):
    """A kill would hide a leak, so only the calm counts. In its first third, new processes fill their caches."""
    for role in roles:
        _, before, after = thirds(samples, role, calm_from, calm_to)
        if min(len(before), len(after)) < _SAMPLES_MIN or not min(*before, *after):
            yield f"the memory of {role} could not be measured"
        elif median(after) - median(before) > GROWTH_MIB_MAX:
            yield f"the memory of {role} is not level: {median(before):.0f} MiB, then {median(after):.0f} MiB"


def of_wal(samples):
    """SQLite cuts the file back whenever the log starts over, so one that stays large is not starting over."""
    if not any("cairn.db-wal" in mib for _, mib in samples):
        yield "the write-ahead log could not be measured"
    for name in sorted({name for _, mib in samples for name in mib}):
        sizes = [mib[name] for _, mib in samples if name in mib]
        if max(sizes) > WAL_MIB_MAX:
            yield f"{name} is not level: it reached {max(sizes):.0f} MiB"
        elif (usual := median(sizes[len(sizes) * 2 // 3 :])) > WAL_MIB_USUAL:
            yield f"{name} is not level: it stayed at {usual:.0f} MiB"
