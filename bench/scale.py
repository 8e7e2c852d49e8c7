"""Cost, memory and WAL size in a small and a large store: python -m bench.scale (Linux)"""

import argparse
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from bench import harness

MIB = 2**20
TARGET = 1.5
CASES = [("recall", 1), ("recall", 64), ("assert", 1), ("assert", 64)]


def resident_mib(process):
    """Of the process, or of its largest child if it has any."""
    own, *children = harness.family(process.pid)
    return max(map(harness.memory_mib, children or [own]))


def one_round(small, large_stack, options):
    """Milliseconds a request in both stores, by case. The small store is a new copy each time, to keep it small."""
    costs = {}
    for mode, connections in CASES:
        with tempfile.TemporaryDirectory(dir=small.parent) as copy:
            shutil.copy(small / "cairn.db", copy)
            with harness.stack(copy) as small_stack:
                harness.checked_load(small_stack, "recall", options.small, 64, 1)
                costs[mode, connections] = [
                    1000 / harness.checked_load(stack, mode, facts, connections, options.seconds).per_second
                    for stack, facts in ((small_stack, options.small), (large_stack, options.large))
                ]
    return costs


def compare(small, large_stack, options):
    rounds = [one_round(small, large_stack, options) for _ in range(options.rounds)]
    for mode, connections in CASES:
        pairs = [costs[mode, connections] for costs in rounds]
        few, many = map(median, zip(*pairs, strict=True))
        ratio = median(many / few for few, many in pairs)
        print(f"{mode}, {connections} at a time: {few:.3f} ms and {many:.3f} ms = {ratio:.2f}; target {TARGET}")


def under_constant_readers(stack, facts, seconds):
    """The largest WAL and resident sizes in each half of a run of writes and reads together."""
    samples = []
    with ThreadPoolExecutor() as pool:
        loads = [pool.submit(harness.checked_load, stack, mode, facts, 32, seconds) for mode in ("assert", "recall")]
        while not loads[0].done():
            wal = Path(f"{stack.paths.main}-wal").stat().st_size / MIB
            samples.append((wal, resident_mib(stack.writer), resident_mib(stack.api)))
            time.sleep(0.05)
    writes, reads = (load.result().requests for load in loads)
    print(f"{facts:,} facts, then {writes:,} writes beside {reads:,} reads; largest MiB in each half:")
    for name, values in zip(("WAL", "writer", "API worker"), zip(*samples, strict=True), strict=True):
        print(f"  {name}: {max(values[: len(values) // 2]):.0f}, {max(values[len(values) // 2 :]):.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", type=int, default=10_000)
    parser.add_argument("--large", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=2)
    parser.add_argument("--soak-seconds", type=int, default=40)
    parser.add_argument("--folder", help="Where the stores go. It must be on a real disk, with 3 GB free.")
    options = parser.parse_args()

    print(harness.machine())
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        small, large = Path(folder) / "small", Path(folder) / "large"
        harness.fill(small, options.small)
        harness.fill(large, options.large)
        print(f"{options.large:,} facts take {(large / 'cairn.db').stat().st_size / MIB:,.0f} MiB")
        with harness.stack(large) as large_stack:
            harness.checked_load(large_stack, "recall", options.large, 64, options.seconds)
            compare(small, large_stack, options)
            with harness.stack(small) as small_stack:
                under_constant_readers(small_stack, options.small, options.soak_seconds)
            under_constant_readers(large_stack, options.large, options.soak_seconds)


if __name__ == "__main__":
    main()
