"""Cairn beside mem0, basic-memory and mcp-memory-service: python -m bench.peers DATA"""

import argparse
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from bench import harness, sets, stores
from bench.peers import installing, measures
from bench.peers.systems import SYSTEMS, CairnMcp

PARTS = ["retrieval", "together", "latency"]
TARGETS = {"Search, median ms": 5, "Write, median ms": 3, "Memory, MiB": 1}
_NOTE_CHARS = range(60, 401)
_PROCESSES, _WRITES_EACH = 4, 100


def short_notes(data):
    """What people said in LongMemEval, each text once, and its questions."""
    notes, questions = sets.conversations(data)
    texts = dict.fromkeys(note["text"].strip() for note in notes if note["author"] == "user")
    return list(filter(stores.is_accepted, ({"text": text} for text in texts if len(text) in _NOTE_CHARS))), questions


def as_text(corpus):
    """The peers have no field for a speaker or a date that search reads, so both go into the text."""
    notes = [{"text": f"{note['author']} ({note['at'][:10]}): {note['text']}"} for note in corpus.notes]
    return corpus._replace(notes=notes)


def cell(value):
    if value is None:
        return ""
    return f"{value:,.{0 if value >= 100 or isinstance(value, int) else 1 + (value < 10)}f}"


def table(title, by_system):
    rows = dict.fromkeys(name for figures in by_system.values() for name in figures)
    print(f"\n| {title} | {' | '.join(system.name for system in by_system)} |\n|---|{'--:|' * len(by_system)}")
    for row in rows:
        print(f"| {row} | {' | '.join(cell(figures.get(row)) for figures in by_system.values())} |", flush=True)


def ratios(by_system):
    """Like with like: a server on stdio against the best such peer, a library against a library."""
    for ours in (system for system in by_system if isinstance(system, CairnMcp)):
        peers = [system for system in by_system if system.kind is ours.kind and not isinstance(system, CairnMcp)]
        for row, target in TARGETS.items() if peers else ():
            best = min(peers, key=lambda peer, row=row: by_system[peer][row])
            ratio = by_system[best][row] / by_system[ours][row]
            print(f"{row}: {best.name} / {ours.name} = {ratio:.2f} (target at 10,000: {target})", flush=True)


def latency(chosen, options, kept):
    notes, questions = short_notes(options.data)
    for size in options.sizes:
        assert len(notes) >= size + options.writes, f"{options.data} has only {len(notes):,} notes"
        systems = [system for system in chosen if options.patient or size <= system.loads_quickly]
        for system in systems:
            measures.fill(system, notes[:size], kept / str(size))
        starts = {system: measures.start_up(system, questions[0], options.starts) for system in systems}
        found = measures.latency(systems, size, notes[-options.writes :], questions, options.rounds)
        table(f"{size:,} notes", {system: found[system] | starts[system] for system in systems})
        ratios(found)


def together(systems, options, kept):
    notes = short_notes(options.data)[0][: _PROCESSES * _WRITES_EACH]
    found = {system: measures.together(system, notes, _PROCESSES) for system in systems}
    table(f"{_PROCESSES} processes, {_WRITES_EACH} writes each", found)


def retrieval(systems, options, kept):
    [path] = options.data.glob("locomo*.json")
    corpora, found = list(sets.locomo(path)), defaultdict(dict)
    for system in systems:
        forms = {"as text": [*map(as_text, corpora)]}
        if isinstance(system, CairnMcp):
            forms["with fields"] = corpora
        for form, given in forms.items():
            scores = measures.retrieval(system, given, kept / f"locomo {form}")
            found[system] |= dict(zip((f"any@10, {form}", f"all@10, {form}"), scores, strict=True))
    table(f"LoCoMo, {sum(len(corpus.questions) for corpus in corpora)} questions", found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder of the sets. docs/search.md says where they are from.")
    parser.add_argument("--folder", type=Path, help="Keep the environments and the loaded stores here, on a real disk.")
    parser.add_argument("--python", default="3.12", help="A version or a path. It must load SQLite extensions.")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 10_000])
    parser.add_argument("--writes", type=int, default=105, help="For each system and size. The first five warm it up.")
    parser.add_argument("--rounds", type=int, default=5, help="The turns over which searches and writes are spread.")
    parser.add_argument("--starts", type=int, default=3)
    parser.add_argument("--patient", action="store_true", help="Load even the stores that take over half an hour.")
    options = parser.parse_args()
    if sys.platform != "linux":
        sys.exit("This benchmark reads /proc, so it needs Linux.")

    print(f"{harness.machine()}; the systems run on Python {options.python}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)).resolve()
        model = installing.model(folder / "model")
        systems = [SYSTEMS[name](folder, model, options.python) for name in options.systems]
        for part in options.parts:
            {"latency": latency, "together": together, "retrieval": retrieval}[part](systems, options, folder / "kept")


if __name__ == "__main__":
    main()
