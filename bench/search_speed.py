"""Hybrid search over HTTP, against its bare parts and under a bulk load: python -m bench.search_speed DATA"""

import argparse
import multiprocessing
import shutil
import tempfile
import time
from itertools import cycle
from pathlib import Path
from statistics import median

import numpy as np

import cairn
from bench import harness, sets, stores
from bench.baseline import PlainIndex
from cairn.indexer import hub
from cairn.indexer.models import Embedder
from cairn.memory.search import passages
from cairn.memory.text.markdown import split
from cairn.service.settings import Settings
from cairn.store.database import open_reader

_ROUNDS = 5


def notes_for(size, notes):
    """Notes that make this many passages. If there are too few, the first come again in other threads."""
    chosen, total = [], 0
    while total < size:
        lap, index = divmod(len(chosen), len(notes))
        chosen.append({**notes[index], "thread": f"{lap}-{notes[index]['thread']}"})
        total += len(split(notes[index]["text"]))
    return chosen


def _ms(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - started)


class Bare:
    """The three things that any hybrid search must do, each as plainly as it can be done, on the same passages."""

    def __init__(self, paths, folder):
        settings, db = Settings(), open_reader(paths.main)
        texts = passages.texts(db, list(range(1, passages.last_id(db) + 1)))
        db.close()
        self.passages = len(texts)
        self._index = PlainIndex(texts, Path(folder) / "plain.db")
        self._embedder = Embedder(hub.on_disk(settings.model), settings)
        self._matrix = np.random.default_rng(1).random((len(texts), self._embedder.dimensions), np.float32)

    def times(self, query):
        expression, vector = self._index.expression(query), self._matrix[0]
        scan = _ms(lambda: np.argpartition(self._matrix @ vector, -10)[-10:])
        return _ms(self._index.best, expression, 10), _ms(self._embedder.query, query), scan


def _search(client, query):
    found = client.search(query)
    assert (found["mode"], len(found["hits"])) == ("hybrid", 10), found


def _idle(client, bare, questions):
    """Round by round, so that the machine's mood cancels out. Returns the three parts and ours, in each."""
    for query in questions[:20]:
        _search(client, query)
    rounds = []
    for _ in range(_ROUNDS):
        parts = [median(part) for part in zip(*map(bare.times, questions), strict=True)]
        # BLAS keeps its threads spinning for a moment.
        time.sleep(0.3)
        rounds.append((*parts, median(_ms(_search, client, query) for query in questions)))
    return rounds


def _keep_loading(url, notes, started):
    """New text, so that the indexer has to embed all of it."""
    with cairn.Client(url) as client:
        for number, batch in enumerate(cycle(stores.batches(notes))):
            fresh = [{**step["note"], "text": f"{number} {step['note']['text']}"} for step in batch["requests"]]
            client.batch([{"kind": "remember", "note": note} for note in fresh])
            started.set()


def _under_load(client, url, notes, questions):
    """The median of one pass over the questions, and how many notes a second were loaded meanwhile."""
    started = multiprocessing.Event()
    loader = multiprocessing.Process(target=_keep_loading, args=(url, notes, started))
    loader.start()
    try:
        assert started.wait(60), "the load did not start"
        before, began = client.stats()["position"], time.perf_counter()
        took = median(_ms(_search, client, query) for query in questions)
        rate = (client.stats()["position"] - before) / (time.perf_counter() - began)
        word = f"canary{time.time_ns()}"
        written = client.remember({"text": f"The {word} sings."})["note"]["id"]
        assert client.search(word)["hits"][0]["id"] == written, "a note just written was not found"
        assert loader.is_alive(), "the load stopped"
        return took, rate
    finally:
        loader.terminate()
        loader.join()


def _report(size, kept, notes, questions):
    with harness.stack(kept, semantic=True) as served, cairn.Client(served.url) as client:
        stores.load(client, notes_for(size, notes))
        stores.wait_until_embedded(client)
    # On a copy, which the load may spoil.
    with tempfile.TemporaryDirectory(dir=kept.parent) as home:
        shutil.copy(kept / "cairn.db", home)
        with harness.stack(home, semantic=True) as served, cairn.Client(served.url) as client:
            stores.wait_until_embedded(client)
            bare = Bare(served.paths, home)
            rounds = _idle(client, bare, questions)
            loaded, rate = _under_load(client, served.url, notes[:10_000], questions)
            indexer = harness.memory_mib(served.indexer.pid, "VmHWM")
            others = [pid for role in (served.writer, served.api) for pid in harness.family(role.pid)]
            with_model = sum("onnxruntime" in Path(f"/proc/{pid}/maps").read_text() for pid in others)
            largest = max(harness.memory_mib(pid, "VmHWM") for pid in others)
    fts, embedding, scan, ours = map(median, zip(*rounds, strict=True))
    ratios = [took / sum(parts) for *parts, took in rounds]
    print(f"{bare.passages:,} passages")
    print(f"  bare: FTS5 {fts:.1f} ms, embedding {embedding:.1f} ms, scan {scan:.1f} ms")
    print(f"  hybrid: {ours:.1f} ms = {median(ratios):.2f} times ({min(ratios):.2f} to {max(ratios):.2f}); target 2")
    print(f"  during a load of {rate:,.0f} notes a second: {loaded:.1f} ms = {loaded / ours:.2f} times; target 3")
    print(f"  peak memory: indexer {indexer:.0f} MiB (target 500 MB), any other process {largest:.0f} MiB")
    print(f"  other processes that have loaded ONNX Runtime: {with_model}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder that holds LongMemEval-S.")
    parser.add_argument("--sizes", nargs="+", type=int, default=[10_000, 100_000], help="In passages.")
    parser.add_argument("--stores", type=Path, help="Keep the stores here, so that another run need not embed again.")
    options = parser.parse_args()

    print(harness.machine())
    notes, questions = sets.conversations(options.data)
    notes = list(filter(stores.is_accepted, notes))
    with tempfile.TemporaryDirectory() as scratch:
        for size in options.sizes:
            _report(size, (options.stores or Path(scratch)) / f"speed-{size}", notes, questions)


if __name__ == "__main__":
    main()
