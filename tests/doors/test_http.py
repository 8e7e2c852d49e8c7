import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import pytest

from tests.support.machine import until
from tests.support.requests import asserting, code, key, recalling, step, told, values

CANVAS = "/api/cairn/canvas"


@pytest.fixture(scope="module")
def http(shared_machine):
    dev = shared_machine.dev(CAIRN_ALLOWED_HOSTS="memory.test, other.test", CAIRN_ALLOWED_ORIGINS="https://desk.test")
    with httpx2.Client(base_url=dev.url, timeout=60, trust_env=False) as client:
        yield client
    assert "Traceback" not in dev.log.read_text()


def test_a_retry_is_marked_and_identical(http):
    request = {**asserting(), "project": "host/retry"}
    first, again = http.post("/api/cairn", json=request), http.post("/api/cairn", json=request)
    assert (again.content, again.headers["Idempotent-Replayed"]) == (first.content, "true")
    assert "Idempotent-Replayed" not in first.headers
    assert values(http.get("/api/cairn", params={"project": "host/retry", "limit": 5}).json()) == ["make test"]


@pytest.mark.parametrize(
    ("body", "status", "expected"),
    [
        (b"{", 400, "invalid-request"),
        (json.dumps(asserting("\ud83d")).encode(), 400, "invalid-request"),
        (json.dumps(asserting("DB_PASSWORD=fake-canary-91")).encode(), 422, "secret-detected"),
        (b" " * (9 << 20), 413, "too-large"),
        (json.dumps({**asserting(), "ifCurrent": "f-9999"}).encode(), 200, "conflict"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_rejections_have_the_contract_s_status(http, body, status, expected):
    for content in (body, iter([body])):
        response = http.post("/api/cairn", content=content)
        assert (response.status_code, code(response.json())) == (status, expected)


def test_an_oversized_mcp_call_gets_the_contract_s_rejection(http):
    assert code(http.post("/mcp", content=b" " * (9 << 20)).json()) == "too-large"


def test_unknown_routes_methods_and_parameters_are_explained(http):
    answers = [http.get("/nowhere"), http.delete("/api/cairn"), http.get("/api/cairn?projcet=x")]
    assert [(a.status_code, code(a.json())) for a in answers] == [(n, "invalid-request") for n in (404, 405, 400)]
    assert "did you mean 'project'" in answers[2].text
    assert (answers[1].headers["Allow"], http.head("/healthz").status_code) == ("GET, POST", 200)


@pytest.mark.parametrize("path", ["/api/cairn", "/api/events", "/mcp", CANVAS, "/healthz"])
@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "evil.test"},
        {"Host": "localhost.evil.test"},
        {"Origin": "http://evil.test"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(http, path, headers):
    response = http.post(path, json=asserting(), headers=headers)
    assert (response.status_code, code(response.json())) == (403, "forbidden")


def test_own_and_allowed_names_pass(http):
    port = http.base_url.port
    for headers in ({"Origin": f"http://localhost:{port}"}, {"Host": "other.test:80"}, {"Origin": "https://desk.test"}):
        assert http.get("/healthz", headers=headers).json()["ok"]


def test_racing_compare_and_swaps_have_one_winner(http):
    first = http.post("/api/cairn", json=asserting(entity="race")).json()["fact"]["id"]
    requests = [{**asserting(str(n), entity="race"), "ifCurrent": first} for n in range(24)]
    with ThreadPoolExecutor(24) as pool:
        kinds = [response.json()["kind"] for response in pool.map(lambda r: http.post("/api/cairn", json=r), requests)]
    assert sorted(kinds) == ["asserted"] + ["rejected"] * 23


def test_an_exact_recall_too_long_for_the_event_loop_is_still_answered(http):
    for turn in range(4):
        steps = [step(f"{turn}.{n}", "add", entity="wide") for n in range(500)]
        http.post("/api/cairn", json={"kind": "batch", "idempotencyKey": key(), "requests": steps})
    request = recalling("exact", entity="wide", attribute="test.command", limit=5000)
    assert [len(http.post("/api/cairn", json=request).json()["beliefs"]) for _ in range(3)] == [2000] * 3


def test_undo_names_the_sessions_that_were_shown_a_fact(http):
    http.post("/api/cairn", json=asserting(entity="poison", provenance=told("rogue")))
    http.post("/api/cairn", json=recalling("entity", entity="poison", context={"session": "victim"}))
    http.post("/api/cairn", json=recalling("entity", entity="other", context={"session": "bystander"}))
    undo = {"kind": "undo", "idempotencyKey": key(), "session": "rogue", "reason": "poison"}
    assert http.post("/api/cairn", json=undo).json()["shownTo"] == ["victim"]


@contextmanager
def events(http, **options):
    with http.stream("GET", "/api/events", **options) as response:
        assert response.headers["content-type"].startswith("text/event-stream")

        def parsed():
            for line in response.iter_lines():
                if line.startswith("id: "):
                    position = int(line[4:])
                elif line.startswith("data: "):
                    yield position, json.loads(line[6:])

        yield parsed()


def test_events_stream_and_resume(http):
    def write(value, project="host/events"):
        http.post("/api/cairn", json={**asserting(value, entity="events"), "project": project})

    write("before")
    with events(http, params={"project": "host/events"}) as stream:
        write("elsewhere", "host/other")
        write("one\n\ndata: forged")
        position, event = next(stream)
    assert (event["position"], event["fact"]["value"]["text"]) == (position, "one\n\ndata: forged")

    write("two")
    with events(http, headers={"Last-Event-ID": str(position)}, params={"since": 0}) as stream:
        assert next(stream)[1]["fact"]["value"]["text"] == "two"
    assert code(http.get("/api/events?since=999999").json()) == "resync"
    assert code(http.get("/api/events", headers={"Last-Event-ID": "x"}).json()) == "invalid-request"


def test_an_open_stream_does_not_hold_up_a_stop(machine):
    dev = machine.dev()
    with httpx2.Client(base_url=dev.url, trust_env=False, timeout=60) as http, http.stream("GET", "/api/events"):
        machine.run("stop")
    until(lambda: dev.poll() is not None)
    assert (dev.returncode, "ERROR" in dev.log.read_text()) == (0, False)


def test_moves_of_different_pods_are_all_kept(http, shared_machine):
    assert http.get(CANVAS).json() == {"version": 1, "pods": {}}
    pods = {f"session:s-{n}": {"x": n, "y": -0.5} for n in range(16)}
    with ThreadPoolExecutor(16) as pool:
        pool.map(lambda name: http.put(CANVAS, json={"version": 1, "pods": {name: pods[name]}}), pods)
    assert http.get(CANVAS).json()["pods"] == pods

    del pods["session:s-3"]
    assert http.put(CANVAS, json={"version": 1, "pods": {"session:s-3": None}}).json()["pods"] == pods
    assert json.loads((shared_machine.paths.home / "canvas.json").read_text()) == {"version": 1, "pods": pods}


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({"version": 2, "pods": {}}, "version: must be 1"),
        ({"version": 1, "pods": {"ana": {"x": 1}}}, "pods.ana.y: is required"),
        ({"version": 1, "pods": {"ana": {"x": 1, "y": 2, "z": 3}}}, "pods.ana.z: is not a known field"),
        ({"version": 1, "pods": {" ": {"x": 1, "y": 2}}}, "must not be blank"),
    ],
)
def test_a_bad_layout_is_refused(http, layout, message):
    response = http.put(CANVAS, json=layout)
    assert (response.status_code, message in response.json()["error"]["message"]) == (400, True)


def test_a_damaged_layout_file_is_named_and_kept(machine):
    machine.writer()
    url = machine.role("canvas").url + CANVAS
    (path := machine.paths.canvas()).write_text('{"version": 1, "pods": {"ana"')
    response = httpx2.put(url, json={"version": 1, "pods": {}}, trust_env=False)
    assert (code(response.json()), str(path) in response.text) == ("unavailable", True)
    assert path.read_text() == '{"version": 1, "pods": {"ana"'
