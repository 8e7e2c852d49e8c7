"""What is measured, the same for every system. Linux only."""

import json
import os
import shutil
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import mean, median, quantiles

from bench import harness
from bench.peers.sessions import Failed

_WARM_UPS = 5
_QUIET_SECONDS = 0.5


def _processes(system, session):
    return {pid for first in (session.process.pid, *system.servers()) for pid in harness.family(first)}


def _cpu_seconds(system, session):
    stats = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in _processes(system, session))
    return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


def _rest(system, session):
    """Wait out its work in the background, which would slow whatever is timed next. Returns its CPU time so far."""
    system.settle()
    before, now = float("-inf"), _cpu_seconds(system, session)
    while now - before > _QUIET_SECONDS / 10:
        time.sleep(_QUIET_SECONDS)
        before, now = now, _cpu_seconds(system, session)
    return now


def fill(system, notes, kept):
    """Give it a store of these notes, and return their ids. `kept` holds a copy for the next run."""
    kept = kept / system.store
    if not (listed := kept / "ids.json").exists():
        print(f"Loading {len(notes):,} notes into {system.name}.", file=sys.stderr)
        system.reset()
        ids = system.load(notes)
        shutil.rmtree(kept, ignore_errors=True)
        shutil.copytree(system.home, kept, symlinks=True)
        listed.write_text(json.dumps(ids))
    system.reset(kept)
    return json.loads(listed.read_text())


def start_up(system, query, rounds):
    """On the store that it has, with none of its processes running."""
    ready, answered = [], []
    for _ in range(rounds):
        with system.session() as session:
            ready.append(time.perf_counter() - session.began)
            system.search(session, query)
            answered.append(time.perf_counter() - session.began)
    found = {"Ready, s": median(ready), "First search answered, s": median(answered)}
    if session.tools:
        listed = json.dumps(session.tools, ensure_ascii=False, separators=(",", ":"))
        found |= {"Tools": len(session.tools), "Characters of the tool list": len(listed)}
    return found


def latency(systems, held, notes, queries, rounds):
    """All are open and take turns, so that the machine's mood falls on each alike. `held` is each store's size."""
    times, hits, cpu, found = defaultdict(list), defaultdict(list), defaultdict(float), {}
    with ExitStack() as stack:
        sessions = {system: stack.enter_context(system.session()) for system in systems}
        for system, session in sessions.items():
            for query, note in zip(queries, notes[:_WARM_UPS], strict=False):
                system.write(session, note)
                system.search(session, query)
            _rest(system, session)
        for turn in range(rounds):
            for system, session in sessions.items():
                for query in queries[_WARM_UPS + turn :: rounds]:
                    hits[system].append(len(system.search(session, query)))
                    times[system, "Search"].append(1000 * session.seconds)
                before = _rest(system, session)
                for note in notes[_WARM_UPS + turn :: rounds]:
                    system.write(session, note)
                    times[system, "Write"].append(1000 * session.seconds)
                cpu[system] += _rest(system, session) - before
        for system, session in sessions.items():
            found[system] = figures = {}
            for kind in ("Search", "Write"):
                figures[f"{kind}, median ms"] = median(times[system, kind])
                figures[f"{kind}, 95th percentile"] = quantiles(times[system, kind], n=20)[-1]
            figures["Hits a search"] = float(mean(hits[system]))
            figures["CPU a write, with its indexing, ms"] = 1000 * cpu[system] / len(times[system, "Write"])
            figures["Memory, MiB"] = sum(map(harness.memory_mib, _processes(system, session)))
            assert (count := system.count(session)) == held + len(notes), f"{system.name} holds {count:,} notes"
    return found


def together(system, notes, processes):
    """Several processes open one store and write at once. It is then opened again and counted."""

    def write(share):
        answered = 0
        with closing(system.launch()) as session:
            try:
                session.start()
            except Failed as failure:
                print(f"{system.name} did not start: {failure}", file=sys.stderr)
                return None
            for note in share:
                try:
                    answered += bool(system.write(session, note))
                except Failed as failure:
                    print(f"{system.name}: {failure}", file=sys.stderr)
            _rest(system, session)
        return answered

    system.reset()
    with system.session() as session:
        system.count(session)
    with ThreadPoolExecutor(processes) as threads:
        answered = list(threads.map(write, (notes[first::processes] for first in range(processes))))
    system.stop()
    with system.session() as session:
        system.count(session)
        _rest(system, session)
        kept = system.count(session)
    started = [count for count in answered if count is not None]
    return {"Processes that started": len(started), "Writes answered": sum(started), "Notes kept": kept}


def retrieval(system, corpora, kept):
    """The share of questions with any, and with all, of their turns among the hits."""
    scores = []
    for number, corpus in enumerate(corpora):
        labels = defaultdict(set)
        for note, label in zip(fill(system, corpus.notes, kept / str(number)), corpus.labels, strict=True):
            labels[note].add(label)
        with system.session() as session:
            assert system.count(session) == len(labels), f"{system.name} lacks some turns"
            _rest(system, session)
            for question in corpus.questions:
                top = {label for hit in system.search(session, question.text) for label in labels[hit]}
                scores.append((bool(question.relevant & top), question.relevant <= top))
    return [100 * mean(column) for column in zip(*scores, strict=True)]
