"""Soak a Compose stack of its own with agents, an ingest and kills: python -m bench.soak"""

import argparse
import random
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from bench.soak.report import report
from bench.soak.running import soak
from tests.containers.stack import Stack, what_is_missing
from tests.support.machine import Machine

_PAUSE_SECONDS = 0.25


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="kills in the first half, none in the second")
    parser.add_argument("--agents", type=int, default=50)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="fixes the choices, not the timing")
    options = parser.parse_args()
    if not options.minutes > 0 or options.agents < 2:
        parser.error("it takes more than 0 minutes, and at least 2 agents: the second goes through MCP")
    if lack := what_is_missing():
        sys.exit(f"The soak cannot run: {lack}.")
    print(f"Seed {options.seed}: {options.agents} agents for {options.minutes:g} minutes", flush=True)
    with tempfile.TemporaryDirectory() as folder, closing(Machine(Path(folder))) as machine, closing(Stack()) as stack:
        # As many as users get.
        stack.env["CAIRN_WORKERS"] = ""
        stack.start()
        seconds = options.minutes * 60
        journal = soak(stack, machine, seconds=seconds, agents=options.agents, seed=options.seed, pause=_PAUSE_SECONDS)
        print(report(journal), flush=True)
    return 1 if journal.faults else 0


if __name__ == "__main__":
    sys.exit(main())
