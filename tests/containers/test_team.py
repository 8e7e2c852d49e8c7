"""A team's server: TLS, tokens, and the loss of its machine. One stack, because each start is slow."""

import json
import re
import shutil
import socket
from contextlib import closing

import httpx2
import pytest

from tests.containers.recovery import HOST, Load, TeamStack
from tests.support.machine import until
from tests.support.requests import asserting, code, recalling, values
from tests.support.team import bearer

pytestmark = [pytest.mark.containers, pytest.mark.timeout(600)]


@pytest.fixture(scope="module")
def _started(docker, lacking):
    if not (shutil.which("litestream") and shutil.which("weed")):
        lacking("litestream or weed is not on PATH: see .ci/install-programs")
    with closing(TeamStack()) as started:
        started.start()
        yield started


@pytest.fixture(scope="module")
def admin(_started):
    return _started.operate({"kind": "create-token", "owner": "ana", "rights": "admin"})["secret"]


def test_the_first_start_prints_a_link_that_signs_in_once(stack):
    link = until(lambda: re.search(r"https://localhost\S*/#sign-in=([\w-]+)", "".join(map(stack.logs, HOST))), pause=1)

    def sign_in():
        return stack.send("POST", "/api/session", json={"code": link[1]}, headers={"Origin": stack.url})

    assert {"secure", "httponly"} <= set(sign_in().headers["Set-Cookie"].lower().split("; "))
    assert sign_in().status_code == 401


def test_a_domain_needs_a_token_and_tls(stack, admin):
    for service in ("api", "bridge", "canvas"):
        assert code(stack.probe(service).json()) == "unauthorized"
        answer = stack.probe(service, **bearer(admin), **{"X-Request-Id": f"to-{service}"})
        assert (answer.status_code, answer.headers["X-Request-Id"]) == (200, f"to-{service}")
        assert answer.headers["Strict-Transport-Security"] == "max-age=31536000"

    port = stack.published_port()
    plain = httpx2.get(f"http://127.0.0.1:{port}/healthz", trust_env=False, verify=stack.trusted)
    assert (plain.status_code, "HTTPS server" in plain.text) == (400, True)
    assert stack.probe("api", Host="other.example.com").status_code == 421
    bindings = [stack.inspect(service)["HostConfig"]["PortBindings"] or {} for service in HOST]
    assert [found["HostIp"] for ports in bindings for each in ports.values() for found in each] == ["127.0.0.1"]


def test_a_hook_may_speak_http_1_0(stack, admin):
    body = '{"kind": "whoami"}'
    head = f"POST /api/cairn HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer {admin}\r\n"
    with (
        socket.create_connection(("127.0.0.1", stack.published_port()), timeout=60) as plain,
        stack.trusted.wrap_socket(plain, server_hostname="localhost") as secure,
        secure.makefile("rb") as stream,
    ):
        secure.sendall(f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        assert json.loads(stream.read().partition(b"\r\n\r\n")[2])["actor"] == "ana"


def test_each_web_role_has_its_metrics(stack, admin):
    pages = set()
    for path in ("/metrics", "/metrics/bridge", "/metrics/canvas"):
        assert stack.send("GET", path).status_code == 401
        pages.add(stack.send("GET", path, headers=bearer(admin)).raise_for_status().text)
    assert len(pages) == 3
    assert all("# TYPE cairn_" in page for page in pages)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (
            {"CAIRN_DOMAIN": "cairn.example.com", "CAIRN_TLS": "", "CAIRN_PORT": "443"},
            '"challenges":{"http":{"disabled":true}',
        ),
        ({"CAIRN_DOMAIN": "cairn.example.com"}, '"issuers":[{"module":"internal"}]'),
        ({"CAIRN_TLS": "acme"}, "Set CAIRN_PORT=443"),
        ({"CAIRN_TLS": "files"}, "needs CAIRN_TLS_CERT and CAIRN_TLS_KEY"),
        ({"CAIRN_TLS": "off"}, "Choose acme, internal or files"),
        ({"CAIRN_DOMAIN": "https://localhost"}, "Give a bare name"),
        ({"CAIRN_DOMAIN": ""}, "no TLS without CAIRN_DOMAIN"),
    ],
)
def test_the_gateways_settings(stack, settings, said):
    # `adapt` prints the configuration, and asks no authority for anything.
    assigned = [f"{name}={value}" for name, value in settings.items()]
    done = stack.inside("gateway", "env", *assigned, "cairn-gateway", "adapt", expect=None)
    assert said in done.out + done.err


def make_workspace(stack, admin, name):
    stack.call(admin, {"kind": "create-workspace", "workspace": name})
    secret = stack.call(admin, {"kind": "create-token", "owner": "bo", "rights": "write", "workspace": name})["secret"]
    assert stack.call(secret, asserting(f"of {name}"))["kind"] == "asserted"
    return secret


def wait_until_listed(stack, name, *, is_listed=True):
    script = "import apsw; print(list(apsw.Connection('/data/replica.db', flags=1).execute('SELECT name FROM files')))"
    until(lambda: (name in stack.inside("replica", "python", "-c", script).out) == is_listed, what=name, pause=0.5)


def test_the_volume_is_destroyed_under_load_and_each_write_ends_up_once(stack, admin):
    kept, deleted = (make_workspace(stack, admin, name) for name in ("kept", "deleted"))
    layout = {"version": 1, "pods": {"session:s-1": {"x": 12, "y": -3.5}}}
    stack.send("PUT", "/api/cairn/canvas", json=layout, headers=bearer(kept)).raise_for_status()
    for name in ("deleted/cairn.db", "kept/cairn.db", "kept/canvas.json"):
        wait_until_listed(stack, name)
    assert stack.call(admin, {"kind": "delete-workspace", "workspace": "deleted"})["kind"] == "workspace-deleted"
    wait_until_listed(stack, "deleted/", is_listed=False)

    with Load(stack, admin, clients=4, pause=0.2).running() as load:
        until(lambda: len(load.answers) >= 20, what="writes")
        safe = set(load.answers)
        for name in ("cairn.db", "control.db", "replica.db", "workspaces/kept/cairn.db"):
            stack.inside("replica", "litestream", "sync", "-wait", "-socket", "/tmp/litestream.sock", f"/data/{name}")
        # So that some answered writes are lost for certain, which is when an id could be given twice.
        stack.run("docker", "pause", stack.container("s3"))
        until(lambda: not stack.is_replicated(), 120, "the health check to fail", pause=1)
        cursor = stack.call(admin, recalling(limit=1))["nextCursor"]
        position = stack.call(admin, {"kind": "changes", "limit": 500})["position"]
        stack.kill_host()
    stack.destroy_volume()
    stack.run("docker", "unpause", stack.container("s3"))

    stack.boot(CAIRN_REPLICA_SECRET="wrong")
    until(lambda: "Cannot read replica.db from the replica" in stack.logs("replica"), 120, "a refusal", pause=0.5)
    assert "Waiting for the replica" in stack.logs("writer")
    stack.inside("writer", "test", "-e", "/data/cairn.db", expect=1)
    stack.compose("up", "--detach", "--no-build", "replica")
    stack.wait_until_serving()

    # A stranger's write first: it would take a lost id, if any were free.
    newcomer = stack.call(admin, asserting(entity="newcomer"))["fact"]["id"]
    lost = load.replay()
    assert lost and not safe & set(lost)
    assert newcomer not in {answer.fact_id for answer in load.answers.values()}
    assert code(stack.call(admin, recalling(limit=1, cursor=cursor))) == "resync"
    assert code(stack.call(admin, {"kind": "changes", "since": position})) == "resync"
    assert values(stack.call(kept, recalling())) == ["of kept"]
    assert stack.probe("canvas", **bearer(kept)).json() == layout
    assert [found["name"] for found in stack.call(admin, {"kind": "workspaces"})["workspaces"]] == ["default", "kept"]
    assert code(stack.call(deleted, recalling())) == "unauthorized"
    until(stack.is_replicated, what="replication to resume", pause=0.5)


def test_another_store_may_not_overwrite_the_replica(stack):
    until(stack.is_replicated, what="the replica", pause=0.5)
    script = "mkdir /tmp/other && touch /tmp/other/cairn.db && CAIRN_HOME=/tmp/other python -m cairn.host.replica"
    assert "belongs to another store" in stack.inside("replica", "sh", "-c", script, expect=2).err
