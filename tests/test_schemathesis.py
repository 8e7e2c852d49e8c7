"""Requests generated from /openapi.json, valid and not, against a real server."""

from collections import Counter
from copy import deepcopy
from functools import partial
from itertools import count

import httpx2
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.requests import asserting, key, remembering, told

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
REQUESTS = ("POST", "/api/cairn")
OTHERS = [
    ("GET", "/api/cairn"),
    ("GET", "/api/cairn/canvas"),
    ("PUT", "/api/cairn/canvas"),
    ("GET", "/api/mcp/v1"),
    ("GET", "/healthz"),
    ("DELETE", "/api/session"),
]
# They need a real token, or answer in lines: tests/team has them.
ELSEWHERE = [("POST", "/api/session"), ("GET", "/api/export")]
ENDLESS = [("GET", "/api/events"), ("GET", "/canvas/events")]
ANSWERS = {
    "Assert": "asserted",
    "Retract": "retracted",
    "End": "ended",
    "Confirm": "confirmed",
    "Remember": "remembered",
    "Revise": "revised",
    "Forget": "forgotten",
    "Undo": "undone",
    "Batch": "batched",
    "Ingest": "ingested",
    "Lessons": "lessons",
    "Sources": "sources",
    "Cursors": "cursors",
    "Define": "defined",
    "Link": "linked",
    "Unlink": "unlinked",
    "Merge": "merged",
    "Extend": "extended",
    "Review": "reviewed",
    "Feedback": "corrected",
    "Proposals": "proposals",
    "Demote": "demoted",
    "Tidy": "untidy",
    "Sweep": "swept",
    "Purges": "purges",
    "Record": "recorded",
    "Why": "explained",
    "Brief": "briefed",
    "ReadSchema": "schema",
    "Entities": "entities",
    "Related": "related",
    "Recall": "recalled",
    "Search": "found",
    "ReadOne": "content",
    "Recent": "listed",
    "History": "history",
    "Changes": "changed",
    "Stats": "stats",
    "Beliefs": "beliefs",
    "Lineage": "traced",
    "Inbox": "inbox",
    "Sessions": "sessions",
    "Overview": "overview",
    "Pods": "pods",
    "Projects": "projects",
    "Health": "health",
    "WhoAmI": "identity",
    "Tokens": "tokens",
    "CreateToken": "token-created",
    "RevokeToken": "token-revoked",
    "CreateSignIn": "sign-in-created",
    "Workspaces": "workspaces",
    "CreateWorkspace": "workspace-created",
    "DeleteWorkspace": "workspace-deleted",
    "Offboard": "offboarded",
    "Accesses": "accesses",
    "Purge": "purged",
    "Push": "pushed",
}
NUMBERS = count()


@pytest.fixture(scope="module")
def url(shared_machine):
    return shared_machine.dev().url


@pytest.fixture(scope="module")
def client(url):
    with httpx2.Client(base_url=url, timeout=60, trust_env=False) as opened:
        yield opened


@pytest.fixture(scope="module")
def document(client):
    return client.get("/openapi.json").json()


def fuzz(url, document, operation, mode, examples, prepare=None):
    """Check every response, and return them all."""
    method, path = operation
    cases = schemathesis.openapi.from_dict(document)[path][method].as_strategy(generation_mode=mode)
    responses = []

    @seed(1)
    @settings(
        max_examples=examples,
        database=None,
        deadline=None,
        # The server remembers, so a second try of a case is not the same case.
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(cases)
    def send(case):
        if prepare:
            case.body = prepare(case.body)
        responses.append(case.call_and_validate(base_url=url, checks=CHECKS, proxies={"http": ""}))

    send()
    return responses


def only(document, name):
    """The document with one kind of request, so that each kind gets its share of the examples."""
    body = {
        "required": True,
        "content": {"application/json": {"schema": {"$ref": f"#/components/schemas/{name}Input"}}},
    }
    operation = document["paths"]["/api/cairn"]["post"] | {"requestBody": body}
    document = document | {"paths": {"/api/cairn": {"post": operation}}}
    if name == "Recall":
        return document
    # Every kind shares `context`, which is most of the cost of making an example, so one kind stands for all.
    schemas = deepcopy(document["components"]["schemas"])
    schemas[f"{name}Input"]["properties"].pop("context")
    return document | {"components": {"schemas": schemas}}


def grounded(client, document, request):
    """Meet the rules that the schema does not state: printable names, an unused key, a session, ids that exist."""
    # Parts that also occur in responses are documented as open to other fields, which a request may not have.
    known = {name for schema in document["components"]["schemas"].values() for name in schema["properties"]}
    kept = known - {
        "ifCurrent",
        "ifVersion",
        "version",
        "cursor",
        "lines",
        "types",
        "rules",
        "aliases",
        "relations",
        "ids",
        "workspace",
    }

    def new_fact():
        return client.post("/api/cairn", json=asserting(entity=f"thing:{next(NUMBERS)}")).json()["fact"]["id"]

    def new_note():
        return client.post("/api/cairn", json=remembering(f"x {next(NUMBERS)}")).json()["note"]["id"]

    def new_person():
        request = {"kind": "define", "name": f"p{next(NUMBERS)}", "class": "Person", "idempotencyKey": key()}
        return client.post("/api/cairn", json=request).json()["entity"]["id"]

    def acquainted():
        ends = {"from": new_person(), "type": "KNOWS", "to": new_person()}
        client.post("/api/cairn", json={"kind": "link", **ends, "provenance": told(), "idempotencyKey": key()})
        return ends

    def new_proposal():
        request = {**remembering("x", title=f"p{next(NUMBERS)}"), "relations": [{"type": "KNOWS", "to": new_person()}]}
        return client.post("/api/cairn", json=request).json()["relations"][0]["id"]

    def new_duplicate():
        text = f"x {next(NUMBERS)}"
        for source in (f"{text}.md", f"{text}.txt"):
            client.post("/api/cairn", json=remembering(text, source=source))
        return client.post("/api/cairn", json={"kind": "tidy", "why": ["duplicate"]}).json()["found"][0]["item"]

    def new_workspace():
        request = {"kind": "create-workspace", "workspace": f"w{next(NUMBERS)}"}
        client.post("/api/cairn", json=request)
        return request["workspace"]

    def new_token():
        request = {"kind": "create-token", "owner": "somebody", "rights": "read"}
        return client.post("/api/cairn", json=request).json()["token"]["id"]

    def sent(part):
        return {name: part[name] for name in ("idempotencyKey", "session", "reason", "context") if name in part}

    def mended(part):
        if isinstance(part, str):
            return "".join(filter(str.isprintable, part)).strip() or "x"
        if isinstance(part, list):
            return [mended(item) for item in part]
        if not isinstance(part, dict):
            return part
        part = {name: mended(value) for name, value in part.items() if name in kept}
        if part.get("kind") in ("retract", "end", "confirm"):
            part["factId"] = new_fact()
        if part.get("kind") in ("revise", "forget", "read"):
            part["id" if part["kind"] == "read" else "noteId"] = new_note()
        if part.get("kind") == "inferred":
            part["from"] = [new_fact()]
        if part.get("kind") in ("link", "unlink"):
            part |= acquainted()
        if part.get("kind") == "merge":
            part |= {"from": new_person(), "into": new_person(), "field": "entity"}
        if part.get("kind") == "related":
            part["id"] = acquainted()["from"]
        if part.get("kind") == "define":
            part |= {"name": new_person(), "class": "Person"}
        if part.get("kind") == "review":
            part = {"kind": "review", "id": new_proposal(), "decision": part["decision"]} | sent(part)
        if part.get("kind") == "feedback":
            part |= {"name": new_person(), "class": "Person", "noteId": new_note()}
        if part.get("kind") == "demote":
            part["id"] = new_note()
        if part.get("kind") == "sweep":
            part["items"] = [new_duplicate()]
        if part.get("kind") == "record":
            fact = client.post("/api/cairn", json=asserting(entity=new_person(), evidence=[{"path": "a"}])).json()
            part["verdicts"] = [each | {"factId": fact["fact"]["id"], "index": 0} for each in part["verdicts"]]
        if part.get("kind") == "lineage":
            part["id"] = new_fact()
        if part.get("kind") == "revoke-token":
            part["tokenId"] = new_token()
        if part.get("kind") in ("create-workspace", "delete-workspace"):
            part["workspace"] = new_workspace() if part["kind"] == "delete-workspace" else f"w{next(NUMBERS)}"
        if part.get("kind") == "purge":
            part = {"kind": "purge", "ids": [new_note()], "dryRun": next(NUMBERS) % 4 > 0}
        return part

    request = mended(request)
    if "idempotencyKey" in request or request["kind"] in ("undo", "purge", "push"):
        request["idempotencyKey"] = f"k-{next(NUMBERS)}"
    return request | {"context": {"session": "s-1", **request.get("context", {})}}


def test_every_operation_and_kind_of_request_is_covered(document):
    documented = {(method.upper(), path) for path, methods in document["paths"].items() for method in methods}
    assert documented == {REQUESTS, *ENDLESS, *ELSEWHERE, *OTHERS}
    request = document["paths"]["/api/cairn"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert {form["$ref"].rpartition("/")[2].removesuffix("Input") for form in request["oneOf"]} == ANSWERS.keys()


@pytest.mark.parametrize("name", ANSWERS)
def test_each_kind_of_request_succeeds_as_documented(url, client, document, name):
    responses = fuzz(
        url, only(document, name), REQUESTS, GenerationMode.POSITIVE, 12, partial(grounded, client, document)
    )
    kinds = Counter(response.json()["kind"] for response in responses)
    assert kinds.keys() <= {ANSWERS[name], "rejected"}
    assert kinds[ANSWERS[name]] >= min(3, len(responses)), kinds


def test_requests_with_made_up_ids_and_keys_are_answered_as_documented(url, document):
    responses = fuzz(url, document, REQUESTS, GenerationMode.POSITIVE, 100)
    assert {200, 400} <= {response.status_code for response in responses}


def test_malformed_requests_are_refused_as_documented(url, document):
    responses = fuzz(url, document, REQUESTS, GenerationMode.NEGATIVE, 60)
    assert 400 in {response.status_code for response in responses}


@pytest.mark.parametrize("operation", OTHERS, ids=" ".join)
def test_other_operations_succeed_as_documented(url, document, operation):
    responses = fuzz(url, document, operation, GenerationMode.POSITIVE, 40)
    assert 200 in {response.status_code for response in responses}


@pytest.mark.parametrize("operation", [("GET", "/api/cairn"), ("PUT", "/api/cairn/canvas")], ids=" ".join)
def test_other_operations_refuse_bad_input_as_documented(url, document, operation):
    responses = fuzz(url, document, operation, GenerationMode.NEGATIVE, 40)
    assert 400 in {response.status_code for response in responses}
