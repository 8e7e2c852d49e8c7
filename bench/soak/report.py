"""A soak's journal in a few lines."""

import re
import textwrap
from collections import Counter
from statistics import median

from bench.soak import judging
from bench.soak.agents import KINDS
from cairn.contract.caller import DEFAULT_WORKSPACE
from tests.containers.stack import SERVICES

_FAULTS_SHOWN = 20


def _counts(counter):
    return ", ".join(f"{name} {count:,}" for name, count in counter.items()) or "none"


def _writes(journal):
    commits = {workspace: judging.effects(log) for workspace, log in journal.logs.items()}
    retried = [write for write in journal.writes if write.attempts > 1]
    early = 0
    for write in retried:
        early += any(attempt < write.attempts for attempt, _ in commits.get(write.workspace, {}).get(write.key, ()))
    return f"{len(journal.writes):,} answered; {len(retried):,} were retried, of which {early:,} had taken effect"


def _memory(journal):
    if journal.calm_to - journal.calm_from < judging.CALM_SECONDS_MIN:
        return f"not judged, which takes {judging.CALM_SECONDS_MIN // 30} minutes"
    parts = {role: judging.thirds(journal.memory, role, journal.calm_from, journal.calm_to) for role in SERVICES}
    medians = (f"{role} {' '.join(f'{median(part or [0]):.0f}' for part in each)}" for role, each in parts.items())
    return f"median MiB in each third of the calm: {', '.join(medians)}"


def _wal(journal):
    names = sorted({name for _, mib in journal.wal for name in mib})
    sizes = {name: [mib[name] for _, mib in journal.wal if name in mib] for name in names}
    return "median and peak MiB: " + ", ".join(f"{n} {median(each):.0f} {max(each):.0f}" for n, each in sizes.items())


def _faults(journal):
    """One of each sort, since a fault is apt to happen many times."""
    sorts = {}
    for fault in journal.faults:
        sorts.setdefault(re.sub(r"\d+", "", fault), []).append(fault)
    return [f"FAILED ({len(alike)}x): {alike[0]}" for alike in sorts.values()][:_FAULTS_SHOWN]


def report(journal):
    kinds = Counter(dict.fromkeys(sorted(KINDS), 0)) + Counter(kind for kind, _ in journal.carried_out)
    over_mcp = sum(role == "bridge" for _, role in journal.carried_out)
    in_calm = Counter(cause for at, cause in journal.unavailable if at > journal.calm_from)
    rows = {
        "Kills": _counts(Counter(outage.role for outage in journal.outages)),
        "Carried out": f"{kinds.total():,} of {len(kinds)} kinds, {over_mcp:,} over MCP: {_counts(kinds)}",
        "Writes": _writes(journal),
        "Unavailable": f"{len(journal.unavailable):,}; after the last kill: {_counts(in_calm)}",
        "Cut off": f"{len(journal.breaks):,} connections",
        "Ingest": f"{len(journal.editions):,} files, {sum(journal.editions.values()):,} editions",
        "Log": f"{len(journal.logs[DEFAULT_WORKSPACE].events):,} events, {len(journal.streamed):,} streamed",
        "Canvas": f"{journal.moves:,} moves",
        "Memory": _memory(journal),
        "WAL": _wal(journal),
    }
    lines = [
        textwrap.fill(f"{name:<13}{text}", 120, break_on_hyphens=False, subsequent_indent=" " * 13)
        for name, text in rows.items()
    ]
    return "\n".join([*lines, *(_faults(journal) or ["Passed."])])
