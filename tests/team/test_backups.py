"""`cairn backup`, `cairn restore`, and restoring from a real Litestream's replica."""

import io
import json
import os
import shutil
import signal
import subprocess
import tarfile
import threading
from contextlib import closing

import httpx2
import pytest

from cairn.contract.caller import Caller
from cairn.contract.errors import CairnError
from cairn.contract.parse import parse_request
from cairn.host.replica.litestream import Litestream
from cairn.host.replica.restoring import prepare
from cairn.memory import maintenance
from cairn.memory.backups import returning, taking
from cairn.memory.ledger import Job, Ledger
from cairn.memory.restoring import finish_restores
from cairn.store import control, database, migrations, swapping
from cairn.store.paths import StorePaths
from tests.support.machine import CAIRN, post, until
from tests.support.requests import asserting, key, remembering


def replaced(paths):
    return sorted(paths.home.glob("*.replaced-*"))


def write(paths, request, workspace="default"):
    paths.database(workspace).parent.mkdir(parents=True, exist_ok=True)
    with closing(Ledger(paths, workspace)) as ledger:
        [answer] = ledger.commit([Job.of(Caller(workspace=workspace), parse_request(request))])
    return json.loads(answer.body)


def tell(paths, value, workspace="default"):
    return write(paths, asserting(value), workspace)["fact"]["id"]


def history(paths, workspace="default"):
    """Each asserted value, and the type of any other event."""
    with closing(database.open_reader(paths.database(workspace))) as db:
        return database.column(db, "SELECT coalesce(body ->> '$.value.text', type) FROM events ORDER BY position")


def backed_up(paths, only=None):
    taking.take(paths, output := io.BytesIO(), only)
    return output.getvalue()


def restore(paths, data, only=None):
    paths.make_home()
    with taking.working_folder(paths) as work:
        prepared = returning.prepare(io.BufferedReader(io.BytesIO(data)), work, only)
        return returning.install(paths, work, prepared)


def repacked(data, change):
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        files = {member.name: tar.extractfile(member).read() for member in tar}
    with tarfile.open(fileobj=(output := io.BytesIO()), mode="w:gz") as tar:
        for name, content in change(files).items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return output.getvalue()


@pytest.fixture
def store(tmp_path):
    paths = StorePaths.in_home(tmp_path / "store")
    tell(paths, "ours")
    tell(paths, "theirs", "other")
    paths.canvas("other").write_text('{"of": "other"}')
    return paths


def test_a_running_store_is_backed_up_and_restored_by_the_commands(machine):
    kept = asserting("kept", "supersede")
    answer = machine.request(kept)
    file = machine.work / "backup.tar.gz"
    file.touch(0o644)
    machine.run("backup", file)
    assert file.stat().st_mode & 0o777 == 0o600
    assert json.loads((machine.paths.home / "backups.jsonl").read_text())["path"] == str(file)
    lost = machine.request(asserting("lost", "supersede"))["fact"]["id"]

    assert "--yes" in machine.run("restore", file, expect=2).err
    assert "What was there is in" in machine.run("restore", "-", "--yes", stdin=file.read_bytes()).out
    assert '"standard input"' in (machine.paths.home / "backups.jsonl").read_text()
    assert machine.request(kept) == answer
    assert len(machine.request(asserting("new", "supersede"))["fact"]["id"]) > len(lost)
    assert history(machine.paths) == ["kept", "restored", "new"]
    [aside] = replaced(machine.paths)
    assert history(StorePaths.in_home(aside)) == ["kept", "lost"]


def test_a_reader_and_its_stream_recover_from_a_restore(machine):
    writer, api = machine.writer(), machine.role("api")
    post(api.url, asserting("kept", "supersede"))
    data = subprocess.check_output([CAIRN, "backup", "-"], env=machine.env, cwd=machine.work)
    post(api.url, asserting("lost", "supersede"))
    assert "Stop it" in machine.run("restore", "-", "--yes", stdin=data, expect=2).err
    writer.terminate()
    writer.wait()
    restore(machine.paths, data)
    machine.writer()
    until(lambda: post(api.url, asserting("new", "supersede")).status_code == 200)

    with httpx2.Client(base_url=api.url, trust_env=False, timeout=60) as client:
        assert client.get("/api/events", headers={"Last-Event-ID": "2"}).json()["error"]["code"] == "resync"
        with client.stream("GET", "/api/events", headers={"Last-Event-ID": "1"}) as stream:
            events = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
            assert [next(events)["kind"], next(events)["kind"]] == ["restored", "asserted"]
            fact = post(api.url, asserting("newer", "supersede")).json()["fact"]["id"]
            assert (last := next(events))["factId"] == fact
        with client.stream("GET", "/api/events") as stream:
            assert next(stream.iter_lines()) == f"id: {last['position']}"


def test_every_workspace_comes_back_and_later_ones_are_kept_aside(store):
    data = backed_up(store)
    tell(store, "lost", "other")
    tell(store, "late", "third")
    aside = StorePaths.in_home(restore(store, data).aside)
    assert store.workspaces() == ["default", "other"]
    assert (history(store), history(store, "other")) == (["ours", "restored"], ["theirs", "restored"])
    assert store.canvas("other").read_text() == '{"of": "other"}'
    assert (history(aside, "other"), history(aside, "third")) == (["theirs", "lost"], ["late"])


@pytest.mark.parametrize(("packed", "unpacked"), [("other", None), (None, "other")])
def test_a_workspace_moves_to_a_host_of_its_own(store, tmp_path, packed, unpacked):
    own = StorePaths.at(tmp_path / "own" / "memory.db")
    assert restore(own, backed_up(store, packed), unpacked).aside is None
    assert (own.workspaces(), history(own)) == (["default"], ["theirs", "restored"])
    assert own.canvas().read_text() == '{"of": "other"}'


def test_an_export_replaces_only_the_default_workspace_and_a_damaged_one_too(store):
    maintenance.export(store.main, exported := io.BytesIO())
    store.main.write_bytes(b"rubbish" * 1000)
    with pytest.raises(CairnError, match="is damaged"):
        backed_up(store)
    aside = restore(store, exported.getvalue()).aside
    assert (history(store), history(store, "other")) == (["ours", "restored"], ["theirs"])
    assert (aside / "cairn.db").read_bytes() == b"rubbish" * 1000


def test_revocations_and_purges_outlive_a_restore_or_are_warned_of(store, tmp_path):
    secret = write(store, remembering("The door code is zebrafish."), "other")["note"]["id"]
    with closing(control.open_writable(store.control)) as db:
        for name in ("stays", "goes"):
            control.insert(db, control.TokenRow(name, "ana", False, "write", "other", None, 1, "ana"), name)
        data = backed_up(store)
        db.execute("UPDATE tokens SET revoked_at = 2 WHERE id = 'goes'")
    ids = [secret, "f-0001", tell(store, "never backed up", "other")]
    assert write(store, {"kind": "purge", "ids": ids, "idempotencyKey": key()}, "other")["kind"] == "purged"

    assert [notice[-11:] for notice in restore(store, data).notices] == ["stay so: 1.", "stay so: 2."]
    with taking.opened(store.control) as db:
        assert {token.id: token.state(3) for token in control.tokens(db)} == {"stays": "active", "goes": "revoked"}
    assert not [path for path in store.home.rglob("*") if path.is_file() and b"zebrafish" in path.read_bytes()]
    assert maintenance.verify(store.database("other")).findings == []

    # An unrelated store's f-0001 is another fact.
    tell(unrelated := StorePaths.in_home(tmp_path / "unrelated"), "theirs")
    write(unrelated, {"kind": "purge", "ids": ["f-0001"], "idempotencyKey": key()})
    notices = " ".join(restore(unrelated, data).notices)
    assert "works again" in notices and "purged from default since the backup is back" in notices
    assert history(unrelated) == ["ours", "restored"]


def test_a_bad_archive_changes_nothing(store):
    data, ledger = backed_up(store), "workspaces/other/cairn.db"
    manifest = json.dumps({"kind": "cairn-backup", "version": 2}).encode()
    for cause, bad in {
        "is empty": b"",
        "neither": b"hello",
        "cut short": data[:-4],
        "checksum": repacked(data, lambda files: files | {ledger: files[ledger].replace(b"theirs", b"THEIRS")}),
        "lacks": repacked(data, lambda files: {name: files[name] for name in files if name != ledger}),
        "no part": repacked(data, lambda files: files | {"../escaped": b"x"}),
        "upgrade Cairn": repacked(data, lambda files: files | {"manifest.json": manifest}),
    }.items():
        with pytest.raises(CairnError, match=cause):
            restore(store, bad)
    assert history(store) == ["ours"]
    assert not replaced(store) and not swapping.staging(store).home.exists()


def test_a_broken_chain_never_passes_for_a_backup(store):
    with closing(database.open_writable(store.database("other"))) as db:
        db.execute("UPDATE events SET body = replace(body, 'theirs', 'forged')")
    with pytest.raises(CairnError, match="Event 1 was altered"):
        taking.take(store, output := io.BytesIO())
    assert output.getvalue() == b""


def test_a_restore_that_dies_at_any_move_is_finished_by_the_writer(store, tmp_path, monkeypatch):
    data, rename = backed_up(store), os.rename
    tell(store, "lost", "other")

    def dies(paths, moves):
        left = iter(range(moves))
        with monkeypatch.context() as patch:
            patch.setattr(os, "rename", lambda *names: (next(left), rename(*names)))
            try:
                restore(paths, data)
            except (StopIteration, RuntimeError):
                return True
        return False

    moves = 0
    while dies(paths := StorePaths.in_home(shutil.copytree(store.home, tmp_path / str(moves))), moves):
        finish_restores(paths)
        assert (history(paths), history(paths, "other")) == (["ours", "restored"], ["theirs", "restored"])
        assert history(StorePaths.in_home(*replaced(paths)), "other") == ["theirs", "lost"]
        moves += 1
    assert moves >= 4


def test_a_replica_waits_for_an_interrupted_restore(store, tmp_path):
    swapping.staging(store).make_home()
    swapping.decide(store, [store.main], "test")
    store.main.unlink()
    with pytest.raises(CairnError, match="A restore was interrupted"):
        prepare(store, Litestream(f"file://{tmp_path}/replica", tmp_path))
    assert not store.main.exists()


def test_a_workspace_is_copied_before_it_is_migrated(store, monkeypatch):
    before = migrations.latest()
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, ""])
    tell(store, "later", "other")
    with taking.opened(store.database("other").with_name(f"cairn.db.format-{before}")) as db:
        assert (db.pragma("user_version"), database.column(db, "SELECT count(*) FROM events")) == (before, [1])


@pytest.mark.skipif(not shutil.which("litestream"), reason="needs litestream")
def test_after_losing_the_store_under_load_replayed_keys_leave_each_write_once(machine):
    paths, replica = machine.paths, f"file://{machine.root}/replica"
    server = machine.dev(CAIRN_REPLICA_HOURS="24")
    litestream = machine.start("litestream", "replicate", paths.main, replica)
    sent, given, enough = [], {}, threading.Event()

    def keep_writing():
        with httpx2.Client(trust_env=False, timeout=60) as client:
            while not enough.wait(0.01):
                sent.append(request := asserting(f"value {len(sent)}", "supersede"))
                given[client.post(f"{server.url}/api/cairn", json=request).json()["fact"]["id"]] = request

    def replicated(into):
        into.unlink(missing_ok=True)
        subprocess.run(["litestream", "restore", "-o", into, replica], capture_output=True, env=machine.env)
        return len(history(StorePaths.at(into))) if into.exists() else 0

    (load := threading.Thread(target=keep_writing)).start()
    try:
        until(lambda: replicated(machine.work / "probe.db") > 5, what="the replica", pause=0.3)
        data = backed_up(paths)
        assert returning.is_replicated(paths.main)
        os.killpg(litestream.pid, signal.SIGKILL)
        litestream.wait()
        unreplicated = len(sent) + 5
        until(lambda: len(given) > unreplicated)
    finally:
        enough.set()
        load.join()
    os.killpg(server.pid, signal.SIGKILL)
    server.wait()
    assert not returning.is_replicated(paths.main)
    shutil.rmtree(paths.home)

    paths.make_home()
    (paths.home / "restoring").touch()
    assert 5 < (survived := replicated(paths.main)) < len(sent)
    server = machine.dev(CAIRN_REPLICA_HOURS="24")
    with httpx2.Client(trust_env=False, timeout=60) as client:
        ids = [client.post(f"{server.url}/api/cairn", json=request).json()["fact"]["id"] for request in sent]
    assert ids[:survived] == list(given)[:survived] and not set(ids[survived:]) & set(given)
    values = [f"value {number}" for number in range(len(sent))]
    assert history(paths) == [*values[:survived], "restored", *values[survived:]]
    assert maintenance.verify(paths.main).findings == [] and not (paths.home / "restoring").exists()

    restore(copy := StorePaths.in_home(machine.root / "copy"), data)
    with taking.opened(copy.main) as db:
        assert database.column(db, taking.LITESTREAM_TABLES) == []
    assert maintenance.rebuild(StorePaths.at(machine.work / "probe.db").main) > 5
