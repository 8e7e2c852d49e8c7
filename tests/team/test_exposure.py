"""When tokens are required, and what holds when a part of the server fails."""

import pytest

from cairn.memory.lessons.recording import progress
from cairn.service.settings import Settings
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
