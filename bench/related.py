"""What `related` at 3 hops costs in a large graph with a hub, in exact recalls."""

import argparse
import random
import statistics
import tempfile
import time
from contextlib import closing
from functools import partial
from itertools import chain, islice
from pathlib import Path

import cairn
from bench import harness
from cairn.contract.caller import Caller
from cairn.contract.limits import BATCH_REQUESTS_MAX
from cairn.contract.parse import parse_request
from cairn.contract.times import now_ms
from cairn.memory.ledger import Job, Ledger
from cairn.store.lock import Role, writer_lock
from cairn.store.paths import StorePaths
from tests.support.engine import Engine

HUB = "s0"
TOLD = {"kind": "told", "by": "bench", "session": "fill"}


def fill(paths, entities, relations, hub):
    """Through the real decisions. Services 1 to `hub` depend on the hub, and the other relations are at random."""
    chance, pairs = random.Random(1), dict.fromkeys((number, 0) for number in range(1, hub + 1))
    while len(pairs) < relations:
        pairs[tuple(chance.sample(range(1, entities), 2))] = None
    link = {"kind": "link", "type": "DEPENDS_ON", "provenance": TOLD}
    steps = chain(
        ({"kind": "define", "name": f"s{number}", "class": "Service"} for number in range(entities)),
        (link | {"from": f"s{one}", "to": f"s{other}"} for one, other in sorted(pairs)),
    )
    with writer_lock(paths, Role.MAINTENANCE), closing(Ledger(paths)) as ledger:
        for number, batch in enumerate(iter(lambda: list(islice(steps, BATCH_REQUESTS_MAX)), [])):
            request = parse_request({"kind": "batch", "idempotencyKey": str(number), "requests": batch})
            [answer] = ledger.commit([Job.of(Caller(), request)])
            assert answer.body.startswith(b'{"kind":"batched"'), answer.body
            ledger.tend()


def mention(home, entities, notes):
    """Through the real extraction. Each note names the hub and one other service."""
    with closing(Engine(home)) as engine:
        engine.now = now_ms()
        for first in range(0, notes, BATCH_REQUESTS_MAX):
            numbers = range(first, min(first + BATCH_REQUESTS_MAX, notes))
            engine.remember_all(f"Call {each} went from s{each % entities} to {HUB}." for each in numbers)
            engine.mine()
            engine.ledger.tend()


def seconds(ask, items):
    began = time.perf_counter()
    assert ask()[items]
    return time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--relations", type=int, default=1_000_000)
    parser.add_argument("--notes", type=int, default=0, help="So many notes mention the hub.")
    relations, notes = vars(parser.parse_args()).values()
    entities, hub, chance = relations // 10, relations // 20, random.Random(2)
    print(harness.machine())
    with tempfile.TemporaryDirectory() as scratch:
        (paths := StorePaths.in_home(Path(scratch))).make_home()
        fill(paths, entities, relations, hub)
        mention(Path(scratch), entities, notes)
        with harness.stack(scratch) as served, cairn.Client(served.url) as client:
            assert client.stats()["relations"] == relations
            assert bool(client.related(HUB)["notes"]) == bool(notes)

            def service(first, last):
                return f"s{chance.randrange(first, last)}"

            cases = {
                f"the hub, with {hub:,} neighbours": lambda: HUB,
                "a neighbour of the hub": partial(service, 1, hub + 1),
                "another node": partial(service, hub + 1, entities),
            }
            for name, start in cases.items():
                times = []
                for _ in range(500):
                    query = {"kind": "exact", "entity": service(0, entities), "attribute": "cairn.class"}
                    asked = (
                        (partial(client.recall, query), "beliefs"),
                        (partial(client.related, start(), hops=3), "neighbours"),
                    )
                    times.append([seconds(*each) for each in asked])
                recall, related = map(statistics.median, zip(*times, strict=True))
                slowest = max(each for _, each in times)
                print(
                    f"{name:<34} {related * 1000:5.1f} ms (at most {slowest * 1000:.0f}) = "
                    f"{related / recall:4.1f} exact recalls of {recall * 1000:.2f} ms"
                )


if __name__ == "__main__":
    main()
