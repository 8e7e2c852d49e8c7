"""No workspace sees or changes another, and no token does more than its rights allow."""

import json
from contextlib import asynccontextmanager, contextmanager
from unittest.mock import Mock

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from cairn.api.routes import api_routes
from cairn.bridge.routes import bridge_routes
from cairn.canvas.routes import canvas_routes
from cairn.contract.caller import WORKSPACE_HEADER
from cairn.contract.requests import Request
from cairn.contract.shapes import forms_of
from tests.support.agents import call
from tests.support.machine import until
from tests.support.requests import asserting, code
from tests.support.team import Team, bearer
from tests.team.cases import READS, seeds, writes

pytestmark = pytest.mark.anyio

LAYOUT = "/api/cairn/canvas"
OF_THE_SERVER = {"create-workspace", "delete-workspace"}
OF_ADMINISTRATORS = {"tokens", "workspaces", "accesses", "purge", "offboard", *OF_THE_SERVER}
OF_ADMINISTRATORS |= {"create-token", "create-sign-in", "revoke-token", "extend"}
NOT_OVER_MCP = {"record", "sweep", *OF_ADMINISTRATORS}
# Their answers hold no stored text here, so the absence of a mark proves less for them.
UNMARKED = {"health", "stats", "overview"}


@pytest.fixture(scope="module")
def team(shared_machine):
    return Team(shared_machine)


@pytest.fixture(scope="module")
def http(team):
    with httpx2.Client(base_url=team.url, timeout=60, trust_env=False) as client:
        yield client


class Tenant:
    """A workspace and its administrator. All that it stores, and its tokens' owner, has the mark."""

    def __init__(self, team, http, mark, name=None):
        self.team, self.http, self.mark = team, http, mark
        self.name = name or team.workspace(mark)
        self.minted = team.mint(mark, "admin", self.name)
        self.headers = bearer(self.minted["secret"])
        team.mint("guest", "read", self.name, label=mark)
        for request in seeds(mark):
            assert (answer := self.ask(request))["kind"] != "rejected", answer
        self.place(mark)
        until(lambda: self.ask({"kind": "stats"})["indexing"]["pending"] == 0, what="the indexer")

    def ask(self, request):
        return self.http.post("/api/cairn", json=request, headers=self.headers).json()

    def get(self, path):
        return self.http.get(path, headers=self.headers)

    def place(self, pod):
        change = {"version": 1, "pods": {pod: {"x": 1, "y": 2}}}
        self.http.put(LAYOUT, json=change, headers=self.headers).raise_for_status()

    def state(self):
        """What a neighbour could have changed, less what the indexer adds in its own time."""
        events = self.ask({"kind": "changes", "limit": 500})["events"]
        tokens = self.ask({"kind": "tokens", "workspace": self.name})["tokens"]
        own = [event for event in events if event["actor"] != "indexer"]
        return own, [(token["id"], token["state"]) for token in tokens], self.get(LAYOUT).json()

    @contextmanager
    def stream(self, path):
        with self.http.stream("GET", path, headers=self.headers) as response:
            yield response.raise_for_status().iter_lines()


@pytest.fixture(scope="module")
def default(team, http):
    """Where a request would go if its workspace were lost on the way."""
    return Tenant(team, http, "ocelot", "default")


@pytest.fixture(scope="module")
def pair(team, http):
    return Tenant(team, http, "quokka"), Tenant(team, http, "narwhal")


@asynccontextmanager
async def agent_of(team, headers):
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(f"{team.url}/mcp", http_client=http)) as agent,
    ):
        yield lambda request: call(agent, "cairn_request", request=request)


@asynccontextmanager
async def door_of(tenant, door):
    async def over_http(request):
        return tenant.ask(request)

    if door == "http":
        yield over_http
    else:
        async with agent_of(tenant.team, tenant.headers) as over_mcp:
            yield over_mcp


def marks(answer, tenants):
    text = (answer if isinstance(answer, str) else json.dumps(answer)).lower()
    return {tenant.mark for tenant in tenants if tenant.mark in text}


def outcome(answer):
    return code(answer) if answer["kind"] == "rejected" else "done"


def test_every_kind_of_the_contract_has_a_case():
    assert {*READS, *writes("mark")} == set(forms_of(Request))


@pytest.mark.parametrize("door", ["http", "mcp"])
async def test_no_request_sees_or_changes_another_workspace(team, http, default, door):
    one, other = (Tenant(team, http, f"{mark}{door}") for mark in ("tapir", "ibex"))
    everyone, untouched = (one, other, default), default.state()
    refused = OF_THE_SERVER if door == "http" else NOT_OVER_MCP
    # A case that is rejected for some other reason would show nothing.
    expected = {"revoke-token": "invalid-request"} | dict.fromkeys(refused, "forbidden")
    problems = {}

    def judge(kind, answer, tenant, is_marked=False):
        seen = marks(answer, everyone)
        if outcome(answer) != expected.get(kind, "done") or seen - {tenant.mark} or (is_marked and not seen):
            problems[kind] = answer

    async with door_of(one, door) as ask_one, door_of(other, door) as ask_other:
        turns = ((one, ask_one, other), (other, ask_other, one))
        # Turn by turn, so that whatever is cached for one is there when the other asks.
        for kind, request in READS.items():
            for tenant, ask, _ in turns:
                judge(kind, await ask(request), tenant, is_marked=kind not in UNMARKED | refused)
        for tenant, ask, neighbour in turns:
            before = neighbour.state()
            for kind, request in writes(tenant.mark).items():
                judge(kind, await ask(request), tenant)
            assert neighbour.state() == before
    assert not problems, json.dumps(problems)
    assert default.state() == untouched
    for tenant in (one, other):
        assert marks([tenant.ask(request) for request in READS.values()], everyone) == {tenant.mark}


def test_naming_another_workspace_or_its_token_reaches_nothing(http, default, pair):
    one, other = pair
    for victim in (other, default):
        before, cases = victim.state(), READS | writes(one.mark)
        for kind in ("tokens", "create-token", "create-sign-in", "offboard", "delete-workspace"):
            assert code(one.ask({**cases[kind], "workspace": victim.name})) == "forbidden", kind
        assert one.ask({"kind": "revoke-token", "tokenId": victim.minted["token"]["id"]})["kind"] == "rejected"
        assert one.get(f"/api/export?workspace={victim.name}").status_code == 403
        for path in ("/api/cairn", LAYOUT):
            assert http.get(path, headers={**one.headers, WORKSPACE_HEADER: victim.name}).status_code == 403
        assert victim.state() == before


def test_the_layout_the_export_and_the_access_log_are_a_workspaces_own(default, pair):
    for tenant in pair:
        for path in ("/api/cairn", LAYOUT, "/api/export", "/metrics"):
            assert marks(tenant.get(path).text, (*pair, default)) == {tenant.mark}, path
        assert marks(tenant.get("/healthz").text, (*pair, default)) <= {tenant.mark}
    for tenant in pair:
        logged = until(lambda own=tenant: marks(own.ask(READS["accesses"]), (*pair, default)), what="the access log")
        assert logged == {tenant.mark}


@pytest.mark.parametrize("path", ["/api/events?since=0", "/canvas/events"])
def test_a_stream_carries_only_its_own_workspace(default, pair, path):
    one, other = pair
    last = f"the last of {path}"
    with one.stream(path) as lines:
        heard = [next(lines)]
        for tenant, text in ((other, other.mark), (default, default.mark), (one, last)):
            tenant.ask(asserting(f"{text}, live"))
            tenant.place(f"{text}, live")
        while last not in heard[-1]:
            heard.append(next(lines))
    assert marks(heard, (*pair, default)) == {one.mark}


def gate(answer):
    return found if (found := outcome(answer)) in ("unauthorized", "forbidden") else "admitted"


async def test_every_kind_against_every_right(team, http):
    name, cases = team.workspace("rights"), READS | writes("mark")
    refused = {
        "read": OF_ADMINISTRATORS | set(writes("mark")),
        "write": OF_ADMINISTRATORS,
        "admin": OF_THE_SERVER,
    }

    def gates(headers):
        return {kind: gate(http.post("/api/cairn", json=case, headers=headers).json()) for kind, case in cases.items()}

    def table(forbidden):
        return {kind: "forbidden" if kind in forbidden else "admitted" for kind in cases}

    assert gates({}) == gates(bearer("wrong")) == dict.fromkeys(cases, "unauthorized")
    for rights, forbidden in refused.items():
        assert gates(bearer(team.token("ana", rights, name))) == table(forbidden), rights
    operator = team.token("root", "admin")
    answers = [team.ask(operator, cases[kind]) for kind in sorted(OF_THE_SERVER)]
    assert list(map(outcome, answers)) == ["done", "done"], answers
    # Where the keys are still unused.
    name = team.workspace("agents")
    for rights, forbidden in (("read", refused["read"]), ("admin", NOT_OVER_MCP)):
        async with agent_of(team, bearer(team.token("bo", rights, name))) as ask:
            assert {kind: gate(await ask(case)) for kind, case in cases.items()} == table(forbidden), rights


# With no token, and with one to read, to write and to administer.
ROUTES = {
    "GET /": (200, 200, 200, 200),
    "GET /canvas": (200, 200, 200, 200),
    "GET /web/lib/api.js": (200, 200, 200, 200),
    "GET /canvas/web/lib/api.js": (200, 200, 200, 200),
    "GET /healthz": (200, 200, 200, 200),
    "GET /openapi.json": (200, 200, 200, 200),
    "GET /api/mcp/v1": (200, 200, 200, 200),
    "GET /metrics": (401, 200, 200, 200),
    "GET /api/cairn": (401, 200, 200, 200),
    "POST /api/cairn": (401, 200, 200, 200),
    "GET /api/events": (401, 200, 200, 200),
    "GET /api/export": (401, 403, 403, 200),
    "GET /api/cairn/canvas": (401, 200, 200, 200),
    "PUT /api/cairn/canvas": (401, 403, 200, 200),
    "GET /canvas/events": (401, 200, 200, 200),
    "POST /mcp": (401, 200, 200, 200),
    "POST /mcp/": (401, 200, 200, 200),
    "POST /api/session": (401, 401, 401, 401),
    "DELETE /api/session": (200, 200, 200, 200),
}
LISTING = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
BODIES = {
    "POST /api/cairn": READS["recall"],
    "PUT /api/cairn/canvas": {"version": 1, "pods": {}},
    "POST /mcp": LISTING,
    "POST /mcp/": LISTING,
    "POST /api/session": {"token": "wrong"},
}


def test_every_route_of_the_three_roles_is_in_the_table():
    served = [route for role in (api_routes, bridge_routes, canvas_routes) for route in role(Mock()).routes]
    named = {f"{method} {route.path}" for route in served for method in route.methods - {"HEAD"}}
    assert {name.replace("{name:path}", "lib/api.js") for name in named} <= ROUTES.keys()


def test_every_route_against_every_right(team, http):
    name = team.workspace("routes")
    senders = [{}, *(bearer(team.token("ana", rights, name)) for rights in ("read", "write", "admin"))]

    def status(route, headers):
        headers = {"Accept": "application/json, text/event-stream", **headers}
        with http.stream(*route.split(), json=BODIES.get(route), headers=headers) as response:
            return response.status_code

    assert {route: tuple(status(route, headers) for headers in senders) for route in ROUTES} == ROUTES
