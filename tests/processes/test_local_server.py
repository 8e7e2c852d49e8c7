"""The server that local clients start."""

import os
import shutil
import signal
import stat
import sys
from pathlib import Path

import pytest

from cairn.store import lock
from cairn.store.paths import StorePaths
from tests.support.machine import CAIRN, post, until
from tests.support.requests import recalling, values

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def servers_of(paths):
    def command(process):
        try:
            return process.read_bytes().split(b"\0")
        except OSError:
            return []

    wanted = {b"cairn.host", bytes(paths.main)}
    return [int(p.parent.name) for p in Path("/proc").glob("[0-9]*/cmdline") if wanted <= set(command(p))]


@linux_only
def test_twenty_clients_start_one_server_and_it_leaves_when_idle(machine):
    clients = [machine.start(CAIRN, "assert", f"e{n}", "a", "v", CAIRN_IDLE_SECONDS="5") for n in range(20)]
    most = 0
    while any(client.poll() is None for client in clients):
        most = max(most, len(servers_of(machine.paths)))
    assert ([client.returncode for client in clients], most) == ([0] * 20, 1)
    until(lambda: not servers_of(machine.paths), what="the server to exit")
    assert machine.json("verify")["events"] == 20
    assert not list(machine.paths.home.glob("*.sock"))


@linux_only
def test_it_is_private_and_binds_no_port(machine):
    machine.run("stats")
    sockets = {os.readlink(fd) for fd in Path(f"/proc/{lock.holder(machine.paths).pid}/fd").iterdir()}
    tcp = [line.split()[9] for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()[1:]]
    assert not sockets & {f"socket:[{inode}]" for inode in tcp}
    for path in (machine.paths.home, machine.paths.main, machine.paths.http_socket, machine.paths.writer_socket):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_a_killed_server_is_replaced_and_stop_stops_it(machine):
    machine.run("assert", "e", "a", "kept")
    os.kill(lock.holder(machine.paths).pid, signal.SIGKILL)
    assert values(machine.json("recall")) == ["kept"]
    assert "Stopped an on-demand server" in machine.run("stop").out
    assert lock.holder(machine.paths) is None
    assert "No server is running" in machine.run("stop").out


def test_it_gives_way_to_cairn_dev(machine):
    machine.run("assert", "e", "a", "before")
    dev = machine.dev()
    machine.run("assert", "e", "b", "after")
    assert values(post(dev.url, recalling()).json()) == ["before", "after"]
    assert f"serving {dev.url}" in machine.run("dev", expect=2).err
    assert "in use" in machine.run("dev", "--port", dev.url.rsplit(":", 1)[1], expect=2, CAIRN_HOME="other").err
    machine.run("stop")
    assert dev.wait() == 0


@pytest.mark.parametrize(("version", "stays"), [("0.0.1", False), ("99.0.0", True)])
def test_it_gives_way_to_a_newer_version_only(machine, version, stays):
    script = f"""
import sys, cairn.version
cairn.version.VERSION = {version!r}
from cairn.host.__main__ import main
main(sys.argv[1])
"""
    other = machine.start(sys.executable, "-c", script, machine.paths.main)
    until(machine.paths.http_socket.exists)
    assert (machine.json("health")["version"] == version) == stays
    assert (lock.holder(machine.paths).pid == other.pid) == stays


@linux_only
def test_it_does_not_outlive_its_store(machine):
    machine.run("assert", "e", "a", "v")
    shutil.rmtree(machine.paths.home)
    until(lambda: not servers_of(machine.paths), what="the server to exit")
    assert not machine.paths.home.exists()
    assert values(machine.json("recall")) == []


def test_a_store_may_have_a_long_path_with_odd_characters(machine):
    home = machine.root / ("a folder #?% é " * 10)
    machine.run("assert", "e", "a", "v", CAIRN_HOME=str(home))
    assert lock.holder(StorePaths.in_home(home))
    assert values(machine.json("recall", CAIRN_HOME=str(home))) == ["v"]


def test_a_bad_setting_is_named(machine):
    assert "CAIRN_IDLE_SECONDS is 'soon'" in machine.run("stats", expect=2, CAIRN_IDLE_SECONDS="soon").err


@pytest.mark.parametrize("name", ["writer_lock", "http_socket", "writer_socket"])
def test_it_makes_way_when_a_file_that_leads_to_it_is_deleted(machine, name):
    dev = machine.dev()
    getattr(machine.paths, name).unlink()
    assert dev.wait() == 0
    assert "was deleted or replaced" in dev.log.read_text()


def test_a_passing_api_role_leaves_it_reachable(machine):
    machine.dev()
    api = machine.role("api")
    api.terminate()
    api.wait()
    assert machine.json("health")["ok"]
