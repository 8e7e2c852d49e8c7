"""The real stack, through its published port. One file, so that the test workers do not each start a stack."""

import asyncio
import json
import random
import select
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx2
import mcp
import pytest

from bench.soak.report import report
from bench.soak.running import soak
from cairn.contract.decode import check_size
from cairn.contract.errors import RETRY_AFTER_SECONDS, Rejected, unavailable
from cairn.contract.limits import BODY_BYTES_MAX
from tests.containers.stack import ALLOWED_HOST, ALLOWED_ORIGIN, MCP_HEADERS, MODEL_SETTINGS, ROOT, SERVICES
from tests.support.machine import until
from tests.support.requests import asserting, code, draft, recalling, values

# The first test may wait for a cold build.
pytestmark = [pytest.mark.containers, pytest.mark.timeout(600)]

WEB_ROLES = ("api", "bridge", "canvas")


def recalled(stack, entity):
    return values(stack.ask(recalling("entity", entity=entity)).json())


def write(stack, request):
    response = stack.ask(request).json()
    assert response["kind"] == "asserted", response
    return response


def call_tool(stack, name, arguments, mode="auto"):
    async def call():
        async with mcp.Client(f"{stack.url}/mcp", mode=mode) as client:
            return await client.call_tool(name, arguments)

    result = asyncio.run(call())
    assert not result.is_error, result
    return json.loads(result.content[0].text)


def search(stack, query, **fields):
    return stack.ask({"kind": "search", "query": query, **fields}).json()


def wait_until_embedded(stack):
    def is_embedded():
        return stack.ask({"kind": "stats"}).json()["indexing"] == {"pending": 0, "model": "Xenova/all-MiniLM-L6-v2"}

    until(is_embedded, 300, "the model to be fetched and every passage embedded", pause=0.2)


def assert_unavailable(response):
    assert (response.status_code, code(response.json())) == (503, "unavailable")
    assert response.headers["Retry-After"] == str(RETRY_AFTER_SECONDS)
    assert response.headers["Content-Type"] == "application/json"


def verified(stack):
    verdict = json.loads(stack.inside("writer", "cairn", "verify", "--json").out)
    assert verdict["ok"], verdict
    return verdict


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_fact_written_over_mcp_is_read_over_http(stack, mode):
    arguments = {"draft": draft("make check", entity=f"mcp:{mode}"), "onConflict": "fail"}
    written = call_tool(stack, "cairn_assert", arguments, mode)

    [belief] = stack.ask(recalling("entity", entity=f"mcp:{mode}")).json()["beliefs"]
    assert belief["current"]["id"] == written["fact"]["id"]
    assert (belief["current"]["value"]["text"], belief["freshness"]) == ("make check", "fresh")


def test_a_note_written_over_mcp_is_found_by_meaning_and_only_the_indexer_holds_a_model(stack):
    note = call_tool(stack, "cairn_remember", {"text": "My automobile would not start this morning."})["note"]
    wait_until_embedded(stack)

    for found in (search(stack, "car trouble"), call_tool(stack, "cairn_search", {"query": "car trouble"})):
        assert (found["mode"], found["hits"][0]["id"]) == ("hybrid", note["id"])
    assert search(stack, "car trouble", mode="keyword")["hits"] == []
    maps = ["sh", "-c", "cat /proc/[0-9]*/maps 2>/dev/null || true"]
    assert [name for name in SERVICES if "onnxruntime" in stack.inside(name, *maps).out] == ["indexer"]


def test_without_the_indexer_keywords_answer_and_it_catches_up(stack):
    stack.run("docker", "kill", stack.container("indexer"))
    note = call_tool(stack, "cairn_remember", {"text": "The physician prescribed antibiotics."})["note"]

    found = search(stack, "antibiotics")
    assert (found["mode"], found["hits"][0]["id"]) == ("keyword", note["id"])
    assert found["notices"] == ["Searched by keyword only. The indexer is not running."]
    assert stack.send("GET", "/healthz").status_code == 503
    stack.inside("api", "cairn-healthcheck", "indexer", expect=1)

    stack.run("docker", "start", stack.container("indexer"))
    wait_until_embedded(stack)
    assert search(stack, "doctor gave medicine")["hits"][0]["id"] == note["id"]


def test_files_on_the_host_are_ingested_and_mined_in_the_containers(stack, machine):
    (machine.work / "carts.md").write_text("Problem: KeyError: 'cart'\nFix: create it on login\n")
    assert "1 added" in machine.run("sync", ".", CAIRN_URL=stack.url).out
    wait_until_embedded(stack)
    found = call_tool(stack, "cairn_request", {"request": {"kind": "lessons", "query": "KeyError: 'cart'"}})
    assert [lesson["solution"] for lesson in found["lessons"]] == ["create it on login"]


def test_paths_reach_their_services(stack):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    assert stack.send("POST", "/mcp/", json=message, headers=MCP_HEADERS).json()["result"]["tools"]
    assert stack.send("GET", "/api/mcp/v1").json()["kind"] == "discovery"
    assert "/api/cairn" in stack.send("GET", "/openapi.json").json()["paths"]
    for page, script in (("/", "/web/desk/main.js"), ("/canvas", "/canvas/web/canvas/main.js")):
        assert script in stack.send("GET", page).text
        assert "default-src 'none'" in stack.send("GET", script).headers["content-security-policy"]
    unknown = stack.send("GET", "/nowhere")
    assert (unknown.status_code, code(unknown.json())) == (404, "invalid-request")


@pytest.mark.parametrize("service", WEB_ROLES)
def test_host_and_origin_reach_the_service_unchanged(stack, service):
    assert stack.probe(service, Host=ALLOWED_HOST).status_code == 200
    assert stack.probe(service, Origin=ALLOWED_ORIGIN).status_code == 200
    assert stack.probe(service, Origin=stack.url).status_code == 200
    for header, value in (("Host", "other.example.com:81"), ("Origin", "https://other.example.com")):
        refused = stack.probe(service, **{header: value}).json()
        assert code(refused) == "forbidden"
        assert value in refused["error"]["message"]


@pytest.mark.parametrize("chunked", [False, True], ids=["with a length", "chunked"])
@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "/api/cairn", b'{"kind": "stats"}'),
        ("POST", "/mcp", b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}'),
        ("PUT", "/api/cairn/canvas", b'{"version": 1, "pods": {}}'),
    ],
    ids=WEB_ROLES,
)
def test_bodies_pass_up_to_the_limit(stack, method, path, body, chunked):
    def send(size):
        padded = body.ljust(size)
        return stack.send(method, path, content=iter([padded]) if chunked else padded, headers=MCP_HEADERS)

    with pytest.raises(Rejected) as expected:
        check_size(BODY_BYTES_MAX + 1)

    assert send(BODY_BYTES_MAX).status_code == 200
    for size in (BODY_BYTES_MAX + 1, 3 * BODY_BYTES_MAX):
        refused = send(size)
        assert (refused.status_code, refused.json()) == (413, expected.value.response())
        assert refused.headers["Content-Type"] == "application/json"


def test_events_arrive_at_once(stack):
    # Shorter than the stream's keep-alive, which would push out an event that the gateway held back.
    with httpx2.stream("GET", f"{stack.url}/api/events", timeout=10, trust_env=False) as stream:
        assert stream.headers["Content-Type"].startswith("text/event-stream")
        events = (line for line in stream.iter_lines() if line.startswith("data:"))
        delays = []
        for number in range(5):
            fact = write(stack, asserting(f"v{number}", entity="events"))["fact"]
            answered = time.monotonic()
            assert fact["id"] in next(events)
            delays.append(time.monotonic() - answered)
    assert sorted(delays)[2] < 0.5, delays


def test_processes_that_die_are_restarted(stack):
    write(stack, asserting("kept", entity="restart"))

    def die(services):
        restarts = {service: stack.inspect(service)["RestartCount"] for service in services}
        for service in services:
            # Process 1 is the init. The shell may die with its container, so its status says nothing.
            stack.inside(service, "sh", "-c", "kill -9 $(cat /proc/1/task/1/children)", expect=None)

        def is_back(service):
            found = stack.inspect(service)
            return found["RestartCount"] == restarts[service] + 1 and found["State"]["Status"] == "running"

        until(lambda: all(map(is_back, services)), what=f"Docker to restart {services}", pause=0.2)
        stack.wait_until_serving()

    # In two groups, so that each side of a connection is seen to outlive the other.
    die(WEB_ROLES)
    write(stack, asserting("new", on="add", entity="restart"))
    die(("writer", "indexer", "gateway"))
    write(stack, asserting("newer", on="add", entity="restart"))
    assert recalled(stack, "restart") == ["kept", "new", "newer"]


@pytest.mark.parametrize("service", WEB_ROLES)
def test_a_stopped_service_is_unavailable_and_the_others_go_on(stack, service):
    stack.run("docker", "stop", stack.container(service))

    for _ in range(2):
        response = stack.probe(service, **{"X-Request-Id": "r-1"})
        assert_unavailable(response)
        assert response.json() == unavailable(f"The {service} service did not answer").response()
        assert response.headers["X-Request-Id"] == "r-1"
        assert response.elapsed.total_seconds() < 5
    for other in set(WEB_ROLES) - {service}:
        assert stack.probe(other).status_code == 200
    if service == "api":
        call_tool(stack, "cairn_assert", {"draft": draft(entity="without api"), "onConflict": "supersede"})
    else:
        write(stack, asserting(entity=f"without {service}"))
    if service == "bridge":
        assert_the_gateway_reads_a_whole_body_before_it_asks_the_bridge(stack)


def assert_the_gateway_reads_a_whole_body_before_it_asks_the_bridge(stack):
    # Otherwise a quick answer can be cut short, too rarely for a test to see: the Caddyfile says why.
    head = f"POST /mcp HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {BODY_BYTES_MAX}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", httpx2.URL(stack.url).port), timeout=10) as connection:
        connection.sendall(head.encode())
        # Longer than the gateway takes to find that a service is down.
        assert select.select([connection], [], [], 2)[0] == []
        connection.sendall(b" " * BODY_BYTES_MAX)
        assert connection.recv(12) == b"HTTP/1.1 503"


def test_without_the_writer_reads_go_on_and_health_checks_notice_and_start_no_server(stack):
    def check(service, target):
        return stack.inside(service, "cairn-healthcheck", target, expect=None).returncode

    assert check("writer", "writer") == 0
    write(stack, asserting("still here", entity="before the stop"))
    stack.run("docker", "stop", stack.container("writer"))

    assert recalled(stack, "before the stop") == ["still here"]
    query = {"query": {"kind": "entity", "entity": "before the stop"}}
    assert values(call_tool(stack, "cairn_recall", query)) == ["still here"]
    assert stack.inspect("writer")["State"]["ExitCode"] == 0
    assert check("canvas", "writer") == 1
    assert [check(service, "4721") for service in WEB_ROLES] == [1, 1, 1]
    assert check("gateway", "4722") == 0
    # A server started by a check would have taken this write.
    assert_unavailable(stack.ask(asserting(entity="without writer")))


def test_a_second_writer_refuses_and_names_the_first(stack):
    second = stack.compose("run", "--rm", "-T", "writer", expect=2)

    assert "held by cairn serve writer" in second.err
    assert f"on {stack.inspect('writer')['Config']['Hostname']}" in second.err
    write(stack, asserting(entity="after a second writer"))


@pytest.mark.parametrize("service", SERVICES)
def test_containers_are_unprivileged(stack, service):
    lines = stack.inside(service, "cat", "/proc/1/status").out.splitlines()
    status = {name: value.split() for name, _, value in (line.partition(":") for line in lines)}
    container = stack.inspect(service)

    assert "0" not in status["Uid"] + status["Gid"]
    assert int(status["CapBnd"][0], 16) == 0
    assert status["NoNewPrivs"] == ["1"]
    assert container["HostConfig"]["ReadonlyRootfs"]
    assert container["Image"] == stack.inspect("writer")["Image"]
    binds = {(mount["Source"], mount["RW"]) for mount in container["Mounts"] if mount["Type"] == "bind"}
    assert binds <= {("/dev/null", False)}
    mounted = {mount["Name"] for mount in container["Mounts"] if mount["Type"] == "volume"}
    volumes = {"gateway": ["certificates"], "indexer": ["store", "models"]}.get(service, ["store"])
    assert mounted == {f"{stack.name}_{volume}" for volume in volumes}


def test_only_the_gateway_is_published_and_only_on_loopback(stack):
    published = [
        (service, binding["HostIp"])
        for service in SERVICES
        for bindings in stack.inspect(service)["NetworkSettings"]["Ports"].values()
        for binding in bindings or []
    ]
    assert published == [("gateway", "127.0.0.1")]

    config = stack.inside("gateway", "cairn-gateway", "adapt").out
    assert json.loads(config)["admin"]["disabled"]


@pytest.mark.parametrize(("port", "workers", "published"), [("", "", "4721"), ("5000", "3", "5000")])
def test_settings_are_passed_on(stack, port, workers, published):
    models = {f"CAIRN_{name}": f"{name}: " for name in MODEL_SETTINGS}
    env = stack.env | models | {"CAIRN_PORT": port, "CAIRN_WORKERS": workers}
    services = json.loads(stack.compose("config", "--format", "json", env=env).out)["services"]

    assert [(found["host_ip"], found["published"]) for found in services["gateway"]["ports"]] == [
        ("127.0.0.1", published)
    ]
    assert {services[role]["environment"]["CAIRN_WORKERS"] for role in WEB_ROLES} == {workers}
    assert {services[role]["environment"]["CAIRN_SEMANTIC"] for role in WEB_ROLES} == {"SEMANTIC: "}
    assert models.items() <= services["indexer"]["environment"].items()


def test_the_published_address_and_the_teams_settings_reach_every_role(stack):
    # `config` only prints: nothing listens on this address.
    team = {f"CAIRN_{name}": "7" for name in ("DOMAIN", "TOKENS", "RATE_LIMIT", "ACCESS_DAYS", "REPLICA_HOURS")}
    team["CAIRN_BIND"] = "192.0.2.7"
    env = stack.env | team | {"CAIRN_REPLICA_URL": "file:///replica", "COMPOSE_PROFILES": "replica,anchor"}
    services = json.loads(stack.compose("config", "--format", "json", env=env).out)["services"]

    assert [found["host_ip"] for found in services.pop("gateway")["ports"]] == ["192.0.2.7"]
    assert set(services) == {*WEB_ROLES, "writer", "indexer", "replica", "anchor"}
    for service in services.values():
        assert (team | {"CAIRN_LOG_FORMAT": "json"}).items() <= service["environment"].items()
        assert "ports" not in service


def stop_with_a_write_in_flight(stack, request):
    body = json.dumps(request).encode()
    head = "POST /api/cairn HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nExpect: 100-continue\r\n"
    with (
        socket.create_connection(("127.0.0.1", httpx2.URL(stack.url).port), timeout=60) as connection,
        connection.makefile("rb") as stream,
        ThreadPoolExecutor(1) as pool,
    ):
        connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode())
        assert stream.readline().startswith(b"HTTP/1.1 100")
        stops = stack.logs("gateway").count("SIGTERM")
        stopped = pool.submit(stack.compose, "stop")
        until(lambda: stack.logs("gateway").count("SIGTERM") > stops, what="the gateway to begin stopping")
        connection.sendall(body)
        answer = stream.read()
        stopped.result()
    assert b'"kind":"asserted"' in answer


def test_down_and_up_keep_facts_receipts_the_layout_and_the_model(stack, tmp_path):
    request = asserting("kept", entity="down and up")
    first = write(stack, request)
    layout = {"version": 1, "pods": {"session:s-1": {"x": 12, "y": -3.5}}}
    assert stack.send("PUT", "/api/cairn/canvas", json=layout).status_code == 200
    wait_until_embedded(stack)

    # An open stream must not hold a container until Docker kills it.
    with httpx2.stream("GET", f"{stack.url}/api/events", trust_env=False):
        stop_with_a_write_in_flight(stack, asserting("in flight", on="add", entity="down and up"))
    assert {service: stack.inspect(service)["State"]["ExitCode"] for service in SERVICES} == dict.fromkeys(SERVICES, 0)
    stack.compose("down")
    assert stack.get_containers(include_all=True) == []
    # With the users' file alone, and so their health checks. The model is on its volume by now.
    settings = {"COMPOSE_FILE": str(ROOT / "compose.yaml"), "HF_HUB_OFFLINE": "1"}
    stack.follow_manual("Start and stop", tmp_path, env=stack.env | settings)
    stack.wait_until_serving()
    wait_until_embedded(stack)

    assert Counter(container.Health for container in stack.get_containers()) == {"healthy": len(SERVICES)}
    assert recalled(stack, "down and up") == ["kept", "in flight"]
    assert stack.ask(request).json() == first
    assert stack.probe("canvas").json() == layout


def test_the_manuals_commands_in_containers(stack, tmp_path):
    printed = stack.follow_manual("Commands in containers", tmp_path).out

    assert "the tables match the log" in printed
    assert recalled(stack, "repo:acme/shop") == ["make test"]
    assert "make test" in stack.inside("api", "cairn", "recall", "repo:acme/shop").out


def test_the_manuals_rebuild_repairs_a_table(stack, tmp_path):
    write(stack, asserting("kept", entity="rebuild"))
    before = verified(stack)
    damage = "import apsw; apsw.Connection('/data/cairn.db').execute('DELETE FROM facts')"
    stack.run("docker", "stop", stack.container("writer"))
    stack.inside("api", "python", "-c", damage)
    stack.inside("api", "cairn", "verify", expect=1)

    stack.follow_manual("Rebuild", tmp_path)
    stack.wait_until_serving()

    assert verified(stack) == before
    assert recalled(stack, "rebuild") == ["kept"]
    wait_until_embedded(stack)
    assert search(stack, "rebuild kept", mode="semantic")["hits"][0]["text"].startswith("rebuild")


def test_the_manuals_backup_and_restore(stack, tmp_path):
    request = asserting("backed up", entity="restore")
    first, before = write(stack, request), verified(stack)
    stack.follow_manual("Back up", tmp_path)
    write(stack, asserting("after the backup", entity="restore"))
    backup = tmp_path / "cairn-backup.tar.gz"
    (tmp_path / "half").write_bytes(backup.read_bytes()[: backup.stat().st_size // 2])

    # Only the manual's middle line, since the others would cost a restart.
    stack.run("docker", "stop", stack.container("writer"))
    restore = "docker compose run --rm -T --no-deps writer cairn restore - --yes < half"
    assert "Nothing was restored" in stack.run("bash", "-c", restore, cwd=tmp_path, expect=2).err
    assert recalled(stack, "restore") == ["after the backup"]

    stack.follow_manual("Restore", tmp_path)
    stack.wait_until_serving()

    # The epoch is one more.
    assert verified(stack)["events"] == before["events"] + 1
    assert recalled(stack, "restore") == ["backed up"]
    assert stack.ask(request).json() == first


def test_a_short_soak(stack, machine):
    """Last, since it leaves the store much larger."""
    seed = random.randrange(10**6)
    journal = soak(stack, machine, seconds=2, agents=4, seed=seed, pause=0.03)

    assert not journal.faults, f"Seed {seed}\n{report(journal)}"
    assert {outage.role for outage in journal.outages} == set(SERVICES)
    assert any(write.attempts > 1 for write in journal.writes), "no write met a kill"
    assert report(journal).endswith("Passed.")
