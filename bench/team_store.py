"""A store as a large team would leave it after half a year. Usage: python -m bench.team_store FOLDER [FACTS]"""

import random
import sys
from contextlib import closing
from itertools import count
from pathlib import Path

from cairn.contract.caller import Caller
from cairn.contract.parse import parse_request
from cairn.contract.times import DAY_MS, now_ms
from cairn.memory.ledger import Job, Ledger
from cairn.store.paths import StorePaths

PODS, PEOPLE, PROJECTS, BATCH = 500, 40, 12, 50
AGENTS = ["claude-code", "codex", "cursor", "gemini-cli"]
PARTS = ["billing", "search", "checkout", "ledger", "mailer", "gateway", "catalog", "identity", "reports", "queue"]
ASPECTS = ["port", "owner", "timeout", "runtime", "test.command", "deploy.window", "database", "retries", "enabled"]
WORDS = ["cache", "deploy", "migration", "retry", "token", "index", "worker", "schema", "rollback", "nightly", "proxy"]


def _value(chance: random.Random) -> dict:
    roll = chance.random()
    if roll < 0.15:
        return {"kind": "quantity", "amount": chance.randrange(1, 900), "unit": chance.choice(["s", "ms", "MiB"])}
    if roll < 0.2:
        return {"kind": "flag", "flag": chance.random() < 0.5}
    return {"kind": "text", "text": " ".join(chance.choices(WORDS, k=chance.choice([1, 2, 3, 4, 6, 24])))}


def _step(chance: random.Random, slot: int, pod: int, stored: int, on_conflict: str) -> dict:
    if pod < PEOPLE:
        provenance = {"kind": "told", "by": f"team-{pod:02}"}
    elif stored and chance.random() < 0.1:
        provenance = {"kind": "inferred", "from": [f"f-{chance.randrange(stored) + 1:04}"]}
    else:
        provenance = {"kind": "observed", "command": f"grep -r {chance.choice(WORDS)} config/"}
    ages = {"kind": "ttl", "staleAfterSeconds": chance.choice([30, 90, 365]) * 86400}
    number, aspect = divmod(slot, len(ASPECTS))
    draft = {
        "entity": f"service:{PARTS[number % len(PARTS)]}-{number // len(PARTS)}",
        "attribute": ASPECTS[aspect],
        "value": _value(chance),
        "provenance": provenance,
        "validity": ages if chance.random() < 0.2 else {"kind": "until-superseded"},
        "confidence": chance.choice([None, 0.5, 0.7, 0.9, 1]),
    }
    return {"kind": "assert", "onConflict": on_conflict, "draft": draft}


def _note(chance: random.Random) -> dict:
    title = f"The {chance.choice(PARTS)} {chance.choice(WORDS)}"
    return {"kind": "remember", "note": {"title": title, "text": " ".join(chance.choices(WORDS + PARTS, k=60))}}


def build(paths: StorePaths, facts: int = 100_000) -> None:
    """`facts` live ones from 500 contributors. Besides, 3% are superseded, 0.3% disputed, and there are notes."""
    chance, batches, slots, stored = random.Random(1), facts // BATCH, count(), 0
    start = now_ms() - 180 * DAY_MS
    now = start
    paths.make_home()
    with closing(Ledger(paths, clock=lambda: now)) as ledger:
        for batch in range(batches):
            now, pod = start + 180 * DAY_MS * batch // batches, batch % PODS
            steps = [_step(chance, next(slots), pod, stored, "supersede") for _ in range(BATCH)]
            # Slots of an earlier batch of the same project.
            if earlier := range(batch % PROJECTS, batch, PROJECTS):
                for on_conflict in ["supersede"] * (1 + batch % 2) + ["dispute"] * (batch % 7 == 0):
                    slot = chance.choice(earlier) * BATCH + chance.randrange(BATCH)
                    steps.append(_step(chance, slot, pod, stored, on_conflict))
            context = {"project": f"example.com/acme/app-{batch % PROJECTS}", "session": f"s-{pod:03}"}
            request = {"kind": "batch", "idempotencyKey": f"team-{batch}", "requests": [*steps, _note(chance)]}
            request["context"] = context | {"agent": AGENTS[pod % len(AGENTS)]}
            [answer] = ledger.commit([Job.of(Caller(), parse_request(request))])
            if not answer.body.startswith(b'{"kind":"batched"'):
                raise SystemExit(answer.body.decode()[:500])
            stored += BATCH
            ledger.tend()


if __name__ == "__main__":
    build(StorePaths.in_home(Path(sys.argv[1])), *map(int, sys.argv[2:]))
