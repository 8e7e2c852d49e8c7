"""The writer and the API as plain processes, killed and starved."""

import os
import resource
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import apsw
import httpx2
import pytest

from cairn import Client
from tests.support.machine import CAIRN, is_healthy, post, until
from tests.support.requests import asserting, code, ids, recalling, values

DIES_AFTER_COMMIT = """
import os, signal
from cairn.cli.main import main
from cairn.memory.ledger import Ledger

commit = Ledger.commit
Ledger.commit = lambda self, jobs: (commit(self, jobs), os.kill(os.getpid(), signal.SIGKILL))
main()
"""


def stored(url):
    with Client(url) as client:
        return Counter(belief["current"]["value"]["text"] for belief in client.beliefs())


def test_each_key_takes_effect_once_though_the_writer_is_killed_under_sixteen_clients(machine):
    writer = machine.writer()
    url = machine.role("api").url
    answered, refused, done = [], [], threading.Event()

    def write(number):
        with Client(url, retry_seconds=0) as client:
            for turn in range(1_000_000):
                # `fail` in a slot of its own: a second effect would be a conflict, a lost one a missing fact.
                request = asserting(f"{number}.{turn}", "fail", entity=f"client:{number}", attribute=f"turn.{turn}")
                while (response := client.request(request))["kind"] != "asserted":
                    assert code(response) == "unavailable"
                    refused.append(number)
                    threading.Event().wait(0.05)
                answered.append(f"{number}.{turn}")
                if done.is_set():
                    return

    def progress(count):
        goal = len(answered) + count
        until(lambda: len(answered) > goal, what="writes")

    with ThreadPoolExecutor(16) as pool:
        clients = [pool.submit(write, number) for number in range(16)]
        try:
            for _ in range(3):
                progress(150)
                refused.clear()
                writer.kill()
                writer.wait()
                until(lambda: len(set(refused)) == 16, what="every client to be refused")
                assert set(answered) <= set(stored(url))
                assert not is_healthy(url)
                writer = machine.writer()
            progress(50)
        finally:
            done.set()
    assert [client.result() for client in clients] == [None] * 16
    assert stored(url) == Counter(answered)
    assert machine.json("verify")["events"] == len(answered)


def test_a_kill_between_commit_and_answer_is_resolved_by_the_retry(machine):
    writer = machine.writer(sys.executable, "-c", DIES_AFTER_COMMIT, "serve", "writer")
    url = machine.role("api").url
    request = asserting(on="fail")
    lost = post(url, request)
    assert (lost.status_code, code(lost.json()), lost.headers["Retry-After"]) == (503, "unavailable", "1")
    assert writer.wait() == -signal.SIGKILL
    assert values(post(url, recalling()).json()) == ["make test"]

    machine.writer()
    retry = post(url, request)
    assert (retry.json()["fact"]["id"], retry.headers["Idempotent-Replayed"]) == ("f-0001", "true")
    assert machine.json("verify")["events"] == 1


def fill_until_refused(url):
    for number in range(2000):
        request = asserting(f"{number} " + "x" * 8000, "fail", entity=f"e{number}")
        if (response := post(url, request)).status_code != 200:
            assert (response.status_code, code(response.json())) == (503, "unavailable")
            assert "full" in response.json()["error"]["message"]
            return number, request
    raise AssertionError("the disk never filled")


def check_that_nothing_was_lost(machine, url, make_room, **env):
    written, refused = fill_until_refused(url)
    assert written > 0
    assert sum(stored(url).values()) == written
    assert not is_healthy(url)
    # Long enough for that read to reach the record of activity, which has no room either.
    time.sleep(0.2)
    make_room()
    assert post(url, refused).json()["kind"] == "asserted"
    # The access log is well again when its door has sent the waiting entries.
    until(lambda: is_healthy(url), what="health to recover", pause=0.1)
    assert machine.json("verify", **env)["events"] == written + 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_file_that_cannot_grow_gives_unavailable_and_loses_nothing(machine):
    writer = machine.writer()

    def limit(size):
        resource.prlimit(writer.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    url = machine.role("api").url
    limit(1_500_000)
    check_that_nothing_was_lost(machine, url, lambda: limit(resource.RLIM_INFINITY))


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=12m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("needs the right to mount a file system")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_gives_unavailable_and_loses_nothing(small_disk, machine):
    (ballast := small_disk / "ballast").write_bytes(bytes(9 << 20))
    env = {"CAIRN_HOME": str(small_disk)}
    machine.writer(**env)
    check_that_nothing_was_lost(machine, machine.role("api", **env).url, ballast.unlink, **env)


def test_a_full_queue_gives_unavailable_and_each_retry_lands_once(machine):
    script = "from cairn.contract import limits; limits.QUEUE_WRITES_MAX = 2; from cairn.cli.main import main; main()"
    writer = machine.writer(sys.executable, "-c", script, "serve", "writer")
    url = machine.role("api").url
    requests = [asserting(str(number), "add") for number in range(32)]
    with ThreadPoolExecutor(len(requests)) as pool:

        def burst():
            # Held, so that the writes arrive together.
            writer.send_signal(signal.SIGSTOP)
            threading.Timer(1, writer.send_signal, [signal.SIGCONT]).start()
            return [r.json() for r in pool.map(lambda request: post(url, request), requests) if r.status_code != 200]

        refused = until(burst, what="a full queue")
    assert {(code(r), "queue is full" in r["error"]["message"]) for r in refused} == {("unavailable", True)}
    assert {post(url, request).json()["kind"] for request in requests} == {"asserted"}
    assert machine.json("verify")["events"] == len(requests)


def test_a_single_write_lands_during_a_bulk_load(machine):
    machine.writer()
    url = machine.role("api", CAIRN_WORKERS="1").url
    parts = [[{"note": {"source": f"{turn}/{n}", "text": f"Note {n}"}} for n in range(500)] for turn in range(40)]
    with Client(url) as client, ThreadPoolExecutor(20) as pool:
        loading = [pool.submit(client.ingest, "files", "/notes", notes=notes) for notes in parts]
        until(lambda: any(job.done() for job in loading), what="the load to begin")
        assert post(url, asserting()).json()["kind"] == "asserted"
    assert [job.result()["kind"] for job in loading] == ["ingested"] * 40
    stats = post(url, {"kind": "stats"}).json()
    assert (stats["notes"], stats["facts"]) == (20_000, 1)


def test_a_read_does_not_wait_for_a_write(machine):
    url = machine.dev().url
    post(url, asserting("before"))
    with closing(apsw.Connection(str(machine.paths.main))) as other, ThreadPoolExecutor() as pool:
        other.execute("BEGIN IMMEDIATE")
        blocked = pool.submit(post, url, asserting("after"))
        assert ids(machine.json("search", "before")) == ["f-0001"]
        while not blocked.done():
            assert values(post(url, recalling()).json()) == ["before"]
        assert "locked" in blocked.result().json()["error"]["message"]


def test_a_stuck_writer_fails_health_but_not_reads(machine):
    writer = machine.writer()
    url = machine.role("api").url
    writer.send_signal(signal.SIGSTOP)
    health = httpx2.get(f"{url}/healthz", timeout=30, trust_env=False)
    assert (health.status_code, health.json()["components"]["writer"]["ok"]) == (503, False)
    assert post(url, recalling()).status_code == 200


def test_health_fails_when_the_header_is_zeroed(machine):
    url = machine.dev().url
    post(url, asserting())
    with machine.paths.main.open("r+b") as file:
        file.write(bytes(100))
    assert "damaged" in machine.run("health", expect=1).out


def test_a_second_writer_says_who_holds_the_store(machine):
    writer = machine.writer()
    (link := machine.root / "link").symlink_to(machine.paths.home)
    for command in (["serve", "writer"], ["dev"], ["rebuild"], ["recall"]):
        assert f"cairn serve writer (pid {writer.pid} " in machine.run(*command, expect=2, CAIRN_HOME=str(link)).err
    os.kill(writer.pid, signal.SIGTERM)
    assert writer.wait() == 0


def test_eight_processes_write_to_a_new_store_at_once(machine):
    script = """
import sys, cairn
with cairn.Client() as client:
    for n in range(100):
        client.assert_fact({"entity": sys.argv[1], "attribute": "n", "value": {"kind": "text", "text": str(n)},
            "provenance": {"kind": "told", "by": "x"}, "validity": {"kind": "until-superseded"}}, on_conflict="add")
"""
    processes = [machine.start(sys.executable, "-c", script, f"process:{n}") for n in range(8)]
    assert [(process.wait(), process.log.read_text()) for process in processes] == [(0, "")] * 8
    assert machine.json("stats")["facts"] == machine.json("verify")["events"] == 800
    assert machine.start(CAIRN, "stop").wait() == 0
