"""When tokens are required, and what holds when a part of the server fails."""

import asyncio

import pytest

from cairn.contract.errors import Rejected
from cairn.indexer.steps import Stepping
from cairn.memory.lessons.recording import progress
from cairn.service.readers import Readers
from cairn.service.settings import Settings
from cairn.service.sites import Sites
from cairn.store.database import open_reader
from tests.support.machine import post, until
from tests.support.requests import asserting, key, noting, recalling
from tests.support.team import Team, bearer

WHOAMI = {"kind": "whoami"}


@pytest.mark.parametrize(
    ("settings", "is_required"),
    [
        *(({"bind": address}, False) for address in ("127.0.0.1", "::1", "localhost")),
        *(({"bind": address}, True) for address in ("0.0.0.0", "::", "192.0.2.7", "cairn.example")),
        ({"domain": "cairn.example"}, True),
    ],
)
def test_the_settings_decide_whether_tokens_are_required(settings, is_required):
    assert Settings(**settings).tokens_required is is_required


@pytest.mark.parametrize(
    ("settings", "dev_url", "url"),
    [
        ({"domain": "cairn.example", "port": 443}, None, "https://cairn.example"),
        ({"domain": "cairn.example", "port": 8443}, None, "https://cairn.example:8443"),
        ({"domain": "cairn.example", "port": 4721}, "http://127.0.0.1:4721", "https://cairn.example"),
        ({"bind": "0.0.0.0", "port": 80}, None, "http://localhost:80"),
    ],
)
def test_a_sign_in_link_has_the_published_port(settings, dev_url, url):
    assert Settings(**settings).public_url(dev_url) == url


def test_a_role_that_needs_no_token_refuses_an_exposed_gateway():
    def through(bind):
        return {b"host": b"localhost", b"cairn-gateway-bind": bind}

    Sites(Settings()).check(through(b"127.0.0.1"))
    Sites(Settings(bind="0.0.0.0")).check(through(b"0.0.0.0"))
    with pytest.raises(Rejected, match="same CAIRN_BIND"):
        Sites(Settings()).check(through(b"0.0.0.0"))


@pytest.mark.anyio
async def test_a_bug_in_the_indexer_logs_no_stored_text(engine, caplog):
    class Stumbling(Stepping):
        verb = "mine lessons"

        async def _step(self):
            raise KeyError("quokka")

    work = Stumbling("default", Readers(engine.paths), None)
    running = asyncio.create_task(work.run())
    await asyncio.sleep(0)
    running.cancel()
    assert caplog.messages == [work.problem] == ["Cannot mine lessons: KeyError."]


def test_a_role_will_not_listen_beyond_loopback_without_tokens(machine):
    # An address that is reserved for documentation, so nothing could listen on it.
    assert "--behind-gateway" in machine.run("serve", "api", "--host", "192.0.2.7", expect=2).err


def test_limits_and_failures_stay_with_one_token_or_workspace_and_fail_closed(machine):
    team, paths = Team(machine), machine.paths
    broken, sound = (team.token("ana", "write", team.workspace(name)) for name in ("broken", "sound"))
    root = team.token("root", "admin")
    machine.run("stop")
    paths.database("broken").write_bytes(b"not a database" * 400)

    team = Team(machine, CAIRN_RATE_LIMIT="1")
    assert "#sign-in" not in team.process.log.read_text()
    assert team.post(broken, asserting()).status_code == 503
    assert team.ask(sound, noting("Mined unasked.") | {"idempotencyKey": key()})["kind"] == "remembered"
    until(lambda: progress(open_reader(paths.database("sound"))), what="mining")
    assert ["problem" in each for each in team.ask(root, {"kind": "workspaces"})["workspaces"]] == [False, True, False]

    limited = until(lambda: [each] if (each := team.post(sound, WHOAMI)).status_code != 200 else [], pause=0)[0]
    assert (limited.status_code, limited.headers["Retry-After"]) == (429, "1")
    assert team.post(root, WHOAMI).status_code == 200

    for suffix in ("-wal", "-shm", ""):
        paths.control.with_name(paths.control.name + suffix).unlink()
    paths.control.write_bytes(b"not a database" * 400)
    refused = post(team.url, recalling(), headers=bearer(root))
    assert refused.status_code == 503
    assert str(paths.home) not in refused.text
