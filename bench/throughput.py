"""Durable asserts and exact recalls over HTTP, against an empty FastAPI route: python -m bench.throughput"""

import argparse
import tempfile
from statistics import median

from bench import harness

FACTS = 10_000
CONNECTIONS = 64
TARGETS = {"assert": 0.35, "recall": 0.45}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=5)
    parser.add_argument("--folder", help="Where the store goes. Only a real disk gives durable figures.")
    options = parser.parse_args()

    print(harness.machine())
    with tempfile.TemporaryDirectory(dir=options.folder) as home:
        harness.fill(home, FACTS)
        with harness.empty_route() as empty, harness.stack(home) as served:
            for mode in ("recall", "assert"):

                def pair(seconds, mode=mode):
                    """The same requests to both, back to back, so that the machine's mood cancels out."""
                    baseline = harness.load(empty, mode, FACTS, CONNECTIONS, seconds)
                    return baseline.per_second, harness.checked_load(
                        served, mode, FACTS, CONNECTIONS, seconds
                    ).per_second

                pair(2)
                pairs = [pair(options.seconds) for _ in range(options.rounds)]
                ratios = [ours / baseline for baseline, ours in pairs]
                baseline, ours = map(median, zip(*pairs, strict=True))
                print(
                    f"{mode}: {ours:,.0f}/s against {baseline:,.0f}/s = {median(ratios):.0%} "
                    f"({min(ratios):.0%} to {max(ratios):.0%}); target {TARGETS[mode]:.0%}"
                )


if __name__ == "__main__":
    main()
