"""What the benchmarks share: filled stores, servers on loopback, and load from wrk."""

import json
import os
import platform
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import uuid
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

import cairn
from cairn.contract.caller import Caller
from cairn.contract.parse import parse_request
from cairn.memory.ledger import Job, Ledger
from cairn.store.lock import Role, writer_lock
from cairn.store.paths import StorePaths
from tests.support.machine import free_port, until

PROJECT = "github.com/acme/shop"
# As in load.lua.
ATTRIBUTES = ["test.command", "build.command", "lint.command", "deploy.command", "owner"]
# No answer that holds a belief is shorter, and every empty one is.
_BELIEF_BYTES_MIN = 700


class Load(NamedTuple):
    requests: int
    seconds: float
    bytes: int
    errors: int

    @property
    def per_second(self):
        return self.requests / self.seconds


class Stack(NamedTuple):
    url: str
    paths: StorePaths
    writer: subprocess.Popen
    api: subprocess.Popen
    indexer: subprocess.Popen | None


def slots_of(facts):
    """A fifth of a filled store's facts have been superseded."""
    return facts * 4 // 5


def fill(home, facts):
    """Through the real decisions, each fact with its own key and receipt."""
    paths, slots, chance = StorePaths.in_home(home), slots_of(facts), random.Random(1)

    def job(number):
        entity, attribute = divmod(number if number < slots else chance.randrange(slots), len(ATTRIBUTES))
        draft = {
            "entity": f"service:s{entity}",
            "attribute": ATTRIBUTES[attribute],
            "value": {"kind": "text", "text": f"make test SHARD={number}"},
            "provenance": {"kind": "observed", "command": "cat Makefile", "session": f"fill-{number // 100}"},
            "validity": {"kind": "ttl", "staleAfterSeconds": 86_400},
        }
        request = {"kind": "assert", "onConflict": "supersede", "draft": draft, "project": PROJECT}
        return Job.of(Caller(), parse_request({**request, "idempotencyKey": str(uuid.uuid4())}))

    with writer_lock(paths, Role.MAINTENANCE), closing(Ledger(paths)) as ledger:
        for first in range(0, facts, 5000):
            answers = ledger.commit([job(number) for number in range(first, min(first + 5000, facts))])
            assert all(answer.body.startswith(b'{"kind":"asserted"') for answer in answers)
            ledger.tend()


@contextmanager
def running(*arguments, **settings):
    env = {name: value for name, value in os.environ.items() if not name.startswith("CAIRN_")} | settings
    command = [sys.executable, "-m", *map(str, arguments)]
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL, process_group=0) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def empty_route():
    port = free_port()
    with running("bench.empty_route", port):
        until(lambda: _listens(port))
        yield f"http://127.0.0.1:{port}"


@contextmanager
def stack(home, writer_module="cairn", semantic=False):
    """The writer, the API and perhaps the indexer, as their containers run them."""
    port, settings = free_port(), {"CAIRN_HOME": str(home), "CAIRN_SEMANTIC": str(semantic)}
    url = f"http://127.0.0.1:{port}"
    with (
        running(writer_module, "serve", "writer", **settings) as writer,
        running("cairn", "serve", "api", "--port", port, **settings) as api,
        running("cairn", "serve", "indexer", **settings) if semantic else nullcontext() as indexer,
        cairn.Client(url, retry_seconds=60) as client,
    ):
        until(lambda: client.health()["ok"])
        yield Stack(url, StorePaths.in_home(home), writer, api, indexer)


def load(url, mode, facts, connections, seconds):
    if not shutil.which("wrk"):
        sys.exit("The benchmarks need wrk: apt install wrk, or brew install wrk.")
    options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", "-s", Path(__file__).with_name("load.lua")]
    arguments = [mode, str(slots_of(facts)), str(random.getrandbits(31))]
    output = subprocess.check_output(["wrk", *options, f"{url}/api/cairn", "--", *arguments], text=True)
    result = Load(**json.loads(output.splitlines()[-1]))
    assert result.requests and not result.errors, output
    return result


def checked_load(served, mode, facts, connections, seconds):
    """Load on Cairn, with proof that the answers were real: each assert is in the log, each recall found a fact."""
    # A project with no facts, so that `stats` has nothing to count.
    with cairn.Client(served.url, project="bench") as client:
        before = client.stats()["position"]
        result = load(served.url, mode, facts, connections, seconds)
        if mode == "assert":
            assert client.stats()["position"] - before >= result.requests, "some asserts appended nothing"
        else:
            assert result.bytes / result.requests > _BELIEF_BYTES_MIN, "recalls came back empty"
    return result


def family(pid):
    """It, then its descendants. Linux only, as is `memory_mib`."""
    children = (child for tasks in Path(f"/proc/{pid}/task").glob("*/children") for child in tasks.read_text().split())
    return [pid, *(each for child in children for each in family(int(child)))]


def memory_mib(pid, kind="VmRSS"):
    """0 for a process that has just ended."""
    found = re.search(rf"{kind}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def machine():
    return (
        f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, Cairn {cairn.__version__}"
    )
