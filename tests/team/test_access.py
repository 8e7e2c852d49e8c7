"""Tokens and sign-ins, against a real server that requires them."""

import json
import re
from typing import get_args, get_type_hints

import httpx2
import pytest

from cairn.contract.requests import Request
from cairn.contract.rights import NEEDED
from cairn.contract.times import format_time, now_ms
from tests.support.machine import post, until
from tests.support.requests import asserting, recalling, values
from tests.support.team import Team, bearer

WHOAMI = {"kind": "whoami"}


@pytest.fixture(scope="module")
def team(shared_machine):
    return Team(shared_machine)


@pytest.fixture
def browser(team):
    with httpx2.Client(base_url=team.url, timeout=60, trust_env=False) as client:
        yield client


def code(response):
    return response.get("error", {}).get("code")


def test_every_kind_has_its_rights():
    kinds = {get_args(get_type_hints(shape)["kind"])[0] for shape in get_args(get_args(Request)[0])}
    assert kinds == set(NEEDED)


def test_a_stranger_reaches_only_descriptions_and_pages(team, browser):
    closed = ["/api/cairn", "/api/events", "/api/export", "/api/cairn/canvas", "/canvas/events", "/metrics", "/other"]
    assert {browser.get(path).status_code for path in closed} == {401}
    assert {browser.post(path, json=WHOAMI).status_code for path in ("/api/cairn", "/mcp")} == {401}
    opened = ["/", "/canvas", "/healthz", "/api/mcp/v1", "/openapi.json"]
    assert {browser.get(path, headers={"Host": "cairn.example:80"}).status_code for path in opened} == {200}
    wrong = team.post("cairn_" + "ab" * 24, WHOAMI)
    assert (wrong.status_code, wrong.headers["WWW-Authenticate"]) == (401, 'Bearer realm="cairn"')


def test_the_owner_is_the_actor_and_rights_bound_what_a_token_does(team, browser):
    reader, writer, admin = (team.token("ana", rights) for rights in ("read", "write", "admin"))
    write = asserting("blue")
    assert team.ask(writer, write)["fact"]["actor"] == "ana"
    assert values(team.ask(reader, recalling())) == ["blue"]
    assert code(team.ask(reader, write)) == "forbidden"  # not the receipt
    assert browser.put("/api/cairn/canvas", json={"version": 1, "pods": {}}, headers=bearer(reader)).status_code == 403
    assert code(team.ask(writer, {"kind": "tokens"})) == "forbidden"
    assert browser.get("/api/export", headers=bearer(writer)).status_code == 403
    assert team.ask(admin, {"kind": "tokens"})["kind"] == "tokens"
    assert post(team.url, {"kind": "tokens"}, headers=bearer(admin) | {"Cairn-Door": "mcp"}).status_code == 403
    for owner in ("indexer", "Local", "writer"):
        assert code(team.ask(admin, {"kind": "create-token", "owner": owner, "rights": "read"})) == "invalid-request"


def test_mcp_is_not_given_the_receipt_of_a_record(team):
    secret, record = team.token(), {"kind": "record", "verdicts": [], "idempotencyKey": "checked"}
    assert team.ask(secret, record)["kind"] == "recorded"
    assert post(team.url, record, headers=bearer(secret) | {"Cairn-Door": "mcp"}).status_code == 403


def test_a_service_cannot_say_that_a_person_reviewed(team):
    service, person = team.token("ci", "admin", service=True), team.token()
    step = {"kind": "remember", "note": {"text": "Deploys wait for green.", "trust": "human-reviewed"}}
    batch = {"kind": "batch", "requests": [step], "idempotencyKey": "reviewed"}
    assert team.ask(service, batch)["error"]["message"].startswith("requests[0].note.trust: only a person")
    assert code(team.ask(service, {"kind": "create-token", "owner": "eve", "rights": "write"})) == "forbidden"
    assert team.ask(person, batch)["kind"] == "batched"


def test_a_secret_is_shown_once_and_kept_nowhere(team):
    first, again = (team.mint("bo", idempotencyKey="once") for _ in range(2))
    secret = first.pop("secret")
    assert again == first
    note = {"kind": "remember", "note": {"text": f"Use {secret} here."}, "idempotencyKey": "leak"}
    assert code(team.ask(secret, note)) == "secret-detected"
    until(lambda: "lastUsedAt" in team.operate({"kind": "tokens"})["tokens"][0], what="the last use")
    files = [path for path in team.machine.root.rglob("*") if path.is_file()]
    assert team.machine.paths.control in files
    assert not [path for path in files if secret.encode() in path.read_bytes()]


@pytest.mark.parametrize("path", ["/api/events", "/canvas/events"])
def test_a_revocation_ends_an_open_stream(team, browser, path):
    made = team.mint()
    with browser.stream("GET", path, headers=bearer(made["secret"])) as stream:
        lines = stream.iter_lines()
        next(lines)
        team.operate({"kind": "revoke-token", "tokenId": made["token"]["id"]})
        assert team.post(made["secret"], WHOAMI).status_code == 401
        team.operate(asserting("after", entity=path))
        rest = [line for line in lines if line.startswith(("event:", "data:"))]
    assert rest[0] == "event: rejected"
    assert code(json.loads(rest[1].removeprefix("data:"))) == "unauthorized"


def test_a_token_expires(team):
    admin = team.token("root", "admin")
    soon = {"kind": "create-token", "owner": "cy", "rights": "read"}
    secret = until(lambda: team.ask(admin, soon | {"expiresAt": format_time(now_ms() + 300)}).get("secret"))
    assert "has expired" in until(lambda: team.ask(secret, WHOAMI).get("error"))["message"]


def test_a_cookie_serves_only_the_servers_own_pages_and_ends_with_its_token(team, browser):
    made, own = team.mint("di"), {"Origin": team.url}
    cookie = browser.post("/api/session", json={"token": made["secret"]}, headers=own).headers["Set-Cookie"]
    assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
    assert "Secure" not in cookie
    assert made["secret"] not in cookie
    assert browser.post("/api/cairn", json=WHOAMI, headers=own).json()["actor"] == "di"
    for foreign in ({}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
        assert browser.post("/api/cairn", json=WHOAMI, headers=foreign).status_code == 403
    assert browser.get("/api/cairn", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    team.operate({"kind": "revoke-token", "tokenId": made["token"]["id"]})
    assert browser.post("/api/cairn", json=WHOAMI, headers=own).status_code == 401
    secured = browser.post("/api/session", json={"token": team.token()}, headers={"X-Forwarded-Proto": "https"})
    assert "Secure" in secured.headers["Set-Cookie"]


def test_the_first_link_works_once_and_signing_out_ends_the_cookie(team, browser):
    [link] = re.findall(r"/#sign-in=(\w+)", team.process.log.read_text())
    signed_in = browser.post("/api/session", json={"code": link})
    assert (signed_in.json()["actor"], signed_in.json()["rights"]) == ("admin", "admin")
    assert browser.post("/api/session", json={"code": link}).status_code == 401
    kept = {"Cookie": signed_in.headers["Set-Cookie"].partition(";")[0]}
    assert browser.get("/api/cairn").status_code == 200
    browser.delete("/api/session")
    assert browser.get("/api/cairn", headers=kept).status_code == 401


@pytest.mark.parametrize(("version", "advice"), [("0.0.1", "Upgrade the client"), ("99.0.0", "Upgrade the server")])
def test_versions_that_cannot_work_together_say_which_to_upgrade(team, version, advice):
    response = post(team.url, WHOAMI, headers={"Cairn-Version": version})
    assert advice in response.json()["error"]["message"]
    assert response.headers["Cairn-Version"] in response.json()["error"]["message"]
