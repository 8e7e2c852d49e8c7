"""Durable asserts and exact recalls over HTTP, against an empty FastAPI route: python -m bench.throughput

With --team: with tokens and the access log, against the same without either.
"""

import argparse
import json
import random
import subprocess
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import cairn
from bench import harness
from tests.support.machine import free_port, until

FACTS = 10_000
CONNECTIONS = 64
TARGETS = {"assert": 0.35, "recall": 0.45}
SCRIPT = Path(__file__).with_name("signed.lua")
TEAM_TARGETS = {"assert": 0.85, "recall": 0.85}


def compare(baseline, ours, targets, options):
    """Each side is a function of a mode and seconds, which gives a Load."""
    for mode in ("recall", "assert"):

        def pair(seconds, mode=mode):
            """The same requests to both, back to back, so that the machine's mood cancels out."""
            return baseline(mode, seconds).per_second, ours(mode, seconds).per_second

        pair(2)
        pairs = [pair(options.seconds) for _ in range(options.rounds)]
        ratios = [second / first for first, second in pairs]
        first, second = map(median, zip(*pairs, strict=True))
        print(
            f"{mode}: {second:,.0f}/s against {first:,.0f}/s = {median(ratios):.0%} "
            f"({min(ratios):.0%} to {max(ratios):.0%}); target {targets[mode]:.0%}"
        )


def against_empty_route(home, options):
    with harness.empty_route() as empty, harness.stack(home) as served:
        compare(
            lambda mode, seconds: harness.load(empty, mode, FACTS, CONNECTIONS, seconds),
            lambda mode, seconds: harness.checked_load(served, mode, FACTS, CONNECTIONS, seconds),
            TARGETS,
            options,
        )


@contextmanager
def _api(home, token, **settings):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with (
        harness.running("cairn", "serve", "api", "--port", port, CAIRN_HOME=home, CAIRN_SEMANTIC="off", **settings),
        cairn.Client(url, token=token, project="bench", retry_seconds=60) as client,
    ):
        until(lambda: client.health()["ok"])
        yield client


def _signed_load(client, mode, seconds):
    """With proof that no request was refused, and that each assert is in the log."""
    url, token = client.target.url, client.target.token
    options = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout=30s", "-s", SCRIPT]
    options += ["-H", f"Authorization: Bearer {token}"] if token else []
    arguments = [mode, str(harness.slots_of(FACTS)), str(random.getrandbits(31))]
    before = client.stats()["position"]
    output = subprocess.check_output(["wrk", *options, f"{url}/api/cairn", "--", *arguments], text=True)
    result = harness.Load(**json.loads(output.splitlines()[-1]))
    assert result.requests and not result.errors, output
    assert mode != "assert" or client.stats()["position"] - before >= result.requests, "some asserts appended nothing"
    return result


def team_against_open(home, options):
    """Two APIs before one writer, so that both meet the same store."""
    with (
        harness.running("cairn", "serve", "writer", CAIRN_HOME=home, CAIRN_SEMANTIC="off"),
        _api(home, None, CAIRN_ACCESS_DAYS="0") as off,
    ):
        token = off.request({"kind": "create-token", "owner": "bench", "rights": "write"})["secret"]
        # The rate is still counted, but never reached.
        with _api(home, token, CAIRN_TOKENS="required", CAIRN_RATE_LIMIT="1000000") as on:
            compare(partial(_signed_load, off), partial(_signed_load, on), TEAM_TARGETS, options)
        for kind in TEAM_TARGETS:
            logged = off.request({"kind": "accesses", "filter": {"actor": "bench", "kind": kind}})["entries"]
            assert logged and all(entry["kind"] == "access" and entry["ids"] for entry in logged), logged


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=5)
    parser.add_argument("--folder", help="Where the store goes. Only a real disk gives durable figures.")
    parser.add_argument("--team", action="store_true", help="Compare tokens and the access log, on against off.")
    options = parser.parse_args()

    print(harness.machine())
    with tempfile.TemporaryDirectory(dir=options.folder) as home:
        harness.fill(home, FACTS)
        (team_against_open if options.team else against_empty_route)(home, options)


if __name__ == "__main__":
    main()
