"""Where the writer's time goes under the assert load: python -m bench.writer_time"""

import json
import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from bench import harness
from bench.throughput import CONNECTIONS, FACTS
from cairn.cli.main import main as cairn
from cairn.store import database
from cairn.store.checkpoints import Checkpoints

SECONDS = 15
REPORT = "writer-time.json"


def timed_writer():
    """The real writer, with a stopwatch on its transactions and checkpoints."""
    totals, transaction, checkpoint = Counter(), database.transaction, Checkpoints.run_if_due

    @contextmanager
    def timed_transaction(db):
        start = time.perf_counter()
        with transaction(db):
            yield
            decided = time.perf_counter()
        totals.update(deciding=decided - start, committing=time.perf_counter() - decided, groups=1)

    def timed_checkpoint(self):
        start = time.perf_counter()
        checkpoint(self)
        totals.update(checkpoints=time.perf_counter() - start)

    database.transaction, Checkpoints.run_if_due = timed_transaction, timed_checkpoint
    try:
        cairn()
    finally:
        Path(os.environ["CAIRN_HOME"], REPORT).write_text(json.dumps(totals))


def main():
    print(harness.machine())
    with tempfile.TemporaryDirectory() as home:
        harness.fill(home, FACTS)
        with harness.stack(home, "bench.writer_time") as served:
            load = harness.checked_load(served, "assert", FACTS, CONNECTIONS, SECONDS)
        totals = json.loads(Path(home, REPORT).read_text())
    print(f"{load.per_second:,.0f} asserts a second, {load.requests / totals.pop('groups'):.0f} to a commit")
    for name, seconds in totals.items():
        print(f"{name}: {seconds / load.seconds:.0%}")


if __name__ == "__main__":
    timed_writer() if sys.argv[1:] == ["serve", "writer"] else main()
