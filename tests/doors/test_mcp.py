"""Through the SDK's own client, over both transports and both generations of the protocol."""

import asyncio
import json
import socket
import subprocess
import sys

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from cairn.contract import facts, limits, notes, requests, tools
from cairn.contract.shapes import fields_of, forms_of
from tests.support.agents import OBSERVED, call, over_stdio, strictly_listed, tell
from tests.support.machine import CAIRN, post, until
from tests.support.requests import code, ids, noting, recalling, step, text, values

pytestmark = pytest.mark.anyio

SHOP = "github.com/acme/shop"


@pytest.fixture(scope="module")
def stack(shared_machine):
    shared_machine.writer()
    shared_machine.start(CAIRN, "serve", "indexer")
    shared_machine.api, shared_machine.bridge = shared_machine.role("api").url, shared_machine.role("bridge").url
    shared_machine.shop = shared_machine.repository("shop", "git@github.com:acme/shop.git")
    return shared_machine


@pytest.fixture(scope="module", params=["stdio auto", "stdio legacy", "http auto", "http legacy"])
async def agent(request, stack):
    transport, mode = request.param.split()
    if transport == "stdio":
        async with over_stdio(stack, stack.shop, mode) as client:
            yield client
        return
    # No keep-alive, so that calls land on different workers.
    async with (
        httpx2.AsyncClient(headers={"Connection": "close"}, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(f"{stack.bridge}/mcp?project={SHOP}", http_client=http), mode=mode) as client,
    ):
        yield client


@pytest.fixture
def name(request):
    """An attribute that no other test uses."""
    return request.node.name


async def test_a_short_write_is_filled_in_and_read_over_http(agent, stack, name):
    fact = (await tell(agent, name, "Привет 🙂"))["fact"]
    assert (fact["entity"], fact["project"], fact["validity"]) == ("repo:acme/shop", SHOP, {"kind": "until-superseded"})
    assert fact["provenance"]["session"].startswith("mcp-")
    assert values(post(stack.api, recalling("attribute", attribute=name)).json()) == ["Привет 🙂"]
    assert values(await call(agent, "cairn_recall", query={"kind": "exact", "attribute": name})) == ["Привет 🙂"]

    assert (await call(agent, "cairn_retract", factId=fact["id"], reason="misread"))["kind"] == "retracted"
    history = await call(agent, "cairn_request", request={"kind": "history", "attribute": name})
    assert history["entries"][0]["status"] == "retracted"


async def test_a_retry_is_a_replay(agent, name):
    assert await tell(agent, name, "1", idempotencyKey=name) == await tell(agent, name, "1", idempotencyKey=name)


async def test_json_text_is_accepted_for_objects_lists_and_numbers(agent, name):
    draft = {"attribute": name, "value": json.dumps(text("[1]")), "provenance": OBSERVED, "confidence": "0.5"}
    draft["evidence"] = '[{"path": "Makefile", "lines": "[1, 2]"}]'
    fact = (await call(agent, "cairn_assert", draft=json.dumps(draft), onConflict="add"))["fact"]
    assert (fact["value"], fact["confidence"], fact["evidence"][0]["lines"]) == (text("[1]"), 0.5, [1, 2])
    assert (await call(agent, "cairn_request", request='{"kind": "health"}'))["ok"]


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("cairn_recall", {}, "query: is required"),
        ("cairn_recall", {"query": {"kind": "all"}, "limt": 1}, "did you mean 'limit'"),
        ("cairn_recall", {"query": "{oops"}, "query: must be an object"),
        ("cairn_recall", {"kind": "retract"}, "not an argument of cairn_recall"),
        ("cairn_retract", {"factId": "f-9999", "reason": "r"}, "there is no fact"),
        ("cairn_request", {"kind": "stats"}, "hold the whole request"),
        ("cairn_request", {"request": {"kind": "batch", "requests": [1], "context": 2}}, "must be an object"),
        ("cairn_search", {}, "query: is required"),
        ("cairn_read", {"id": "n-9999"}, "there is no note"),
        ("cairn_remember", {"text": " "}, "text: must not be blank"),
        ("cairn_remember", {"text": "x", "tag": ["a"]}, "did you mean 'tags'"),
        ("cairn_recal", {}, "did you mean 'cairn_recall'"),
    ],
)
async def test_bad_arguments_are_errors_that_say_why(agent, tool, arguments, message):
    assert message in (await call(agent, tool, **arguments))["error"]["message"]


async def test_an_agent_cannot_grant_or_override_a_review(agent, stack, name):
    fact = (await tell(agent, name, "20"))["fact"]["id"]
    review = {"kind": "confirm", "factId": fact, "provenance": OBSERVED, "reviewed": True}
    assert code(await call(agent, "cairn_request", request=review)) == "forbidden"
    stack.run("confirm", fact, "--reviewed")
    assert (await tell(agent, name, "22"))["disputes"] == [fact]


async def test_a_long_list_comes_in_pages_of_16_kb(agent, name):
    steps = [step("é" * 200, entity=f"e{n}", attribute=name) for n in range(60)]
    await call(agent, "cairn_request", request={"kind": "batch", "requests": steps})
    sizes, seen, more = [], 0, {}
    while more is not None:
        result = await agent.call_tool("cairn_recall", {"query": {"kind": "attribute", "attribute": name}, **more})
        page = json.loads(result.content[0].text)
        sizes.append(len(result.content[0].text.encode()))
        seen += len(page["beliefs"])
        more = {"cursor": page["nextCursor"]} if "nextCursor" in page else None
    assert (seen, 14_000 < max(sizes) <= 16_000) == (60, True)


async def test_a_note_is_written_flat_and_found(agent, name):
    about = {"tags": [name], "metadata": {"n": "1"}, "confidence": 0.5, "evidence": [{"path": "Makefile"}]}
    about["validity"] = {"kind": "ttl", "staleAfterSeconds": 600}
    quoted = {field: json.dumps(value) for field, value in about.items()}
    first = await call(agent, "cairn_remember", text='["404"]', title="7", idempotencyKey=name, **quoted)
    assert await call(agent, "cairn_remember", text='["404"]', title="7", idempotencyKey=name, **about) == first
    note = (await call(agent, "cairn_read", id=first["note"]["id"], version="1"))["note"]
    assert note == note | about | {"text": '["404"]', "title": "7", "project": SHOP}

    found = await call(agent, "cairn_search", query="404", filter=json.dumps({"tags": [name]}), rerank="true")
    assert (ids(found), found["mode"], found["reranked"]) == ([note["id"]], "keyword", False)
    assert ["CAIRN_SEMANTIC" in notice for notice in found["notices"]] == [True, True]
    await call(agent, "cairn_request", request={"kind": "forget", "noteId": note["id"], "reason": "done"})
    assert ids(await call(agent, "cairn_request", request={"kind": "recent", "filter": {"tags": [name]}})) == []


async def test_a_memo_becomes_a_lesson_that_the_same_error_brings_back(agent, stack, name):
    error = f"LookupError: no handler for '{name.partition('[')[2].strip(']').replace(' ', '_')}'"
    await call(agent, "cairn_remember", text=f"Problem: {error}\nFix: register it in routes.py", source=name)
    await asyncio.to_thread(until, lambda: not post(stack.api, {"kind": "stats"}).json()["indexing"]["pending"])
    found = await call(agent, "cairn_request", request={"kind": "lessons", "query": f"E   {error}"})
    assert [(each["source"], each["solution"]) for each in found["lessons"]] == [(name, "register it in routes.py")]


async def test_an_agent_builds_and_walks_the_graph_but_cannot_extend_its_schema(agent, name):
    async def ask(kind, **fields):
        return await call(agent, "cairn_request", request={"kind": kind, **fields})

    for each in (name, "ledger"):
        await ask("define", name=each, **{"class": "Service"})
    await ask("link", **{"from": name, "type": "depends on", "to": "Ledger"}, provenance=OBSERVED)
    assert [each["name"] for each in (await ask("related", id=name))["neighbours"]] == ["ledger"]
    assert code(await ask("extend", classes=[{"name": "Whim"}])) == "forbidden"


async def pages(agent, tool, **arguments):
    found = []
    while not found or "nextCursor" in found[-1]:
        result = await agent.call_tool(tool, arguments | ({"cursor": found[-1]["nextCursor"]} if found else {}))
        assert len(result.content[0].text.encode()) <= 16_000
        found.append(json.loads(result.content[0].text))
    return found


async def test_long_notes_and_many_hits_come_in_pages_of_16_kb(agent, name):
    whole = f'{name} said "größe"\t🙂\r\n' * 500
    note = (await call(agent, "cairn_remember", text=whole))["note"]["id"]
    assert "".join(page["note"]["text"] for page in await pages(agent, "cairn_read", id=note)) == whole
    steps = [noting(f"widget {n} {'é' * 450}", tags=[name]) for n in range(30)]
    await call(agent, "cairn_request", request={"kind": "batch", "requests": steps})
    found = await pages(agent, "cairn_search", query="widget", filter={"tags": [name]}, limit=100)
    assert len({hit for page in found for hit in ids(page)}) == 30


async def test_parallel_calls_all_land(agent, name):
    responses = await asyncio.gather(*(tell(agent, name, str(n), "add") for n in range(20)))
    assert len({response["fact"]["id"] for response in responses}) == 20


async def test_the_tools_suit_strict_clients_and_match_discovery(agent, stack):
    listed = await strictly_listed(agent)
    discovery = httpx2.get(f"{stack.api}/api/mcp/v1", trust_env=False).json()
    assert (listed, agent.instructions) == (discovery["tools"], discovery["instructions"])
    assert agent.protocol_version in discovery["protocolVersions"]
    assert set(discovery["protocolVersions"]) == {*HANDSHAKE_PROTOCOL_VERSIONS, *MODERN_PROTOCOL_VERSIONS}
    assert len(json.dumps(listed)) <= 10_000
    assert len(agent.instructions) < 2000


def test_the_assert_schema_keeps_up_with_the_contract():
    draft = next(tool for tool in tools.TOOLS if tool["name"] == "cairn_assert")["inputSchema"]["properties"]["draft"]
    assert draft["properties"].keys() == fields_of(facts.Draft).keys()
    for part in ("value", "provenance", "validity"):
        forms, properties = forms_of(fields_of(facts.Draft)[part]), draft["properties"][part]["properties"]
        assert properties["kind"]["enum"] == list(forms)
        assert properties.keys() == {name for form in forms.values() for name in fields_of(form)}


def test_the_note_schemas_keep_up_with_the_contract():
    offered = {tool["name"]: tool["inputSchema"]["properties"] for tool in tools.TOOLS}
    filled_in = {"kind", "context", "project", "session", "maxBytes"}
    for_people = {"explain", "render"}
    by_an_agent = fields_of(notes.NoteDraft).keys() - fields_of(notes.Standing)
    assert offered["cairn_remember"].keys() == {*by_an_agent, "relations", "idempotencyKey"}
    assert offered["cairn_search"].keys() == fields_of(requests.Search).keys() - filled_in - for_people
    assert offered["cairn_search"]["filter"]["properties"].keys() == fields_of(notes.Filter).keys()
    # A hit from the past names its version, which is all that an agent needs to read it.
    by_version = fields_of(requests.ReadOne).keys() - {"validAt", "knownAt"}
    assert offered["cairn_read"].keys() == by_version - filled_in - for_people


async def test_stdio_starts_the_server_survives_its_stop_and_replays_across_restarts(machine):
    shop = machine.repository("shop", "https://github.com/acme/shop")
    async with over_stdio(machine, shop) as agent:
        await agent.list_tools()
        assert not machine.paths.home.exists()
        first = await tell(agent, "a", "1", idempotencyKey="k")
        machine.run("stop")
        second = await tell(agent, "b", "2")
        assert first["fact"]["provenance"]["session"] == second["fact"]["provenance"]["session"]
    async with over_stdio(machine, machine.root, CLAUDE_PROJECT_DIR=str(shop)) as agent:
        assert await tell(agent, "a", "1", idempotencyKey="k") == first


async def test_a_server_that_is_down_gives_the_key_to_retry_with(machine):
    writer = machine.writer()
    url = machine.role("bridge").url
    writer.kill()
    async with Client(f"{url}/mcp?project={SHOP}") as agent:
        error = (await tell(agent, "a", "1"))["error"]
    assert (error["code"], error["remedy"]["idempotencyKey"][:4]) == ("unavailable", "key-")


def test_stdio_prints_only_protocol_and_exits_with_its_input(machine):
    hello = {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}
    draft = {"entity": "e", "attribute": "a", "value": text("Привет 🙂"), "provenance": OBSERVED}
    arguments = {"name": "cairn_assert", "arguments": {"draft": draft, "onConflict": "add"}}
    env = machine.env | {"PYTHONIOENCODING": "cp1252"}
    with subprocess.Popen(
        [CAIRN, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, cwd=machine.work
    ) as mcp:
        for number, (method, params) in enumerate([("initialize", hello), ("tools/call", arguments)]):
            message = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            mcp.stdin.write(json.dumps(message, ensure_ascii=False).encode() + b"\n")
            mcp.stdin.flush()
            answer = json.loads(mcp.stdout.readline())
        assert (mcp.communicate(timeout=30)[0], mcp.returncode) == (b"", 0)
    assert json.loads(answer["result"]["content"][0]["text"])["fact"]["value"] == text("Привет 🙂")
    assert machine.request({"kind": "changes"})["events"][0]["agent"] == "raw"


def raw_assert(value):
    arguments = {
        "draft": {"entity": "e", "attribute": "a", "value": text("?"), "provenance": OBSERVED},
        "onConflict": "add",
    }
    message = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "cairn_assert", "arguments": arguments},
    }
    return json.dumps(message).encode().replace(b"?", value)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (b"caf\xe9", "draft.value.text: is not valid Unicode"),
        (rb"\ud83d", "draft.value.text: is not valid Unicode"),
        (rb"\ud83d\ude42", "🙂"),
    ],
)
def test_bad_unicode_is_refused_and_the_last_call_is_answered_though_input_has_ended(stack, value, expected):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}
    first = json.dumps({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}).encode()
    piped = json.loads(stack.run("mcp", stdin=b"%b\n%b\n" % (first, raw_assert(value))).stdout.splitlines()[-1])
    headers = {"Content-Type": "application/json", "Accept": "application/json"}
    posted = httpx2.post(f"{stack.bridge}/mcp", content=raw_assert(value), headers=headers, trust_env=False).json()
    for answer in (piped, posted):
        assert expected in answer["result"]["content"][0]["text"]


async def test_a_moved_project_is_not_given_a_new_empty_store(machine):
    async with over_stdio(machine, machine.work, CAIRN_HOME=str(machine.work / "moved" / ".cairn")) as agent:
        assert "cairn init --project" in (await call(agent, "cairn_recall", query={"kind": "all"}))["error"]["message"]
    assert not (machine.work / "moved").exists()


STATELESS = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
SDK_ON_STDIO = """
import anyio, sys
from mcp.server.stdio import stdio_server
from cairn.bridge.server import build_server

async def serve(server):
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

anyio.run(serve, build_server(None, lambda _: {}, sys.argv[1]))
"""


def rpc(number, method, params=None):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}).encode() + b"\n"


def conversation(machine, command, asked):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=machine.env) as server:
        for number, (method, params) in enumerate(asked):
            server.stdin.write(rpc(number, method, params))
            server.stdin.flush()
            answer = json.loads(server.stdout.readline())
            if "error" in answer:
                answer["error"] = (answer["error"]["code"], answer["error"].get("data") or None)
            yield answer


@pytest.mark.parametrize(("tool_set", "meta"), [("cairn", {}), ("knowmind", {"_meta": STATELESS})])
def test_stdio_answers_as_the_sdk_would(machine, tool_set, meta):
    hello = {"capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}
    if meta:
        asked = [("tools/list", {"_meta": STATELESS | {name: "2031-01-01"}}) for name in STATELESS]
    else:
        asked = [("initialize", {"protocolVersion": each, **hello}) for each in [*tools.PROTOCOL_VERSIONS, "new"]]
    methods = ["server/discover", "tools/list", "ping", "prompts/list", "resources/list", "tools/call", "no/such"]
    asked += [(method, meta) for method in methods]
    asked += [("tools/call", params | meta) for params in ({"name": "no"}, {"name": 3}, {"name": "a", "arguments": []})]
    ours = conversation(machine, [CAIRN, "mcp", "--tools", tool_set], asked)
    assert [*ours] == [*conversation(machine, [sys.executable, "-c", SDK_ON_STDIO, tool_set], asked)]


def test_stdio_refuses_what_it_cannot_read_by_its_id_and_goes_on(machine):
    long = b"x" * limits.MCP_LINE_BYTES_MAX
    lines = [
        b"\xef\xbb\xbf" + rpc(1, "ping").replace(b"\n", b"\r\n") + b"\n",
        b'{"id": 2, "method": "ping", "params": {"id": 0, "text": "%b"}}\n' % long,
        b'{"method": "ping", "params": {"id": 0, "text": "%b"}, "id": "three"}\n' % long,
        b'{"id": 4, "method": "ping", "params": %b}\n' % (b"[" * 100_000),
        b'{"id": 5, "method": "pi\n',
        b'[]\n{"id": 6}\n{"id": [], "method": "ping"}\n{"id": null, "method": "notifications/initialized"}\n',
        rpc(7, "ping").strip(),
    ]
    answers = map(json.loads, machine.run("mcp", stdin=b"".join(lines)).stdout.splitlines())
    assert [(answer["id"], answer.get("error", {}).get("code")) for answer in answers] == [
        (1, None),
        (2, -32600),
        ("three", -32600),
        (4, -32700),
        (5, -32700),
        (None, -32600),
        (6, -32600),
        (None, -32600),
        (7, None),
    ]


def test_calls_that_hang_hold_up_nothing_and_are_not_answered_once_cancelled(machine):
    taken = limits.MCP_CALLS_AT_ONCE + limits.MCP_CALLS_WAITING
    calls = [rpc(number, "tools/call", {"name": "cairn_brief"}) for number in range(taken + 1)]
    cancels = [rpc(None, "notifications/cancelled", {"requestId": number}) for number in range(1, taken)]
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = machine.env | {"CAIRN_URL": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        with subprocess.Popen([CAIRN, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as mcp:
            mcp.stdin.write(b"".join([*calls, *cancels, rpc("ping", "ping")]))
            mcp.stdin.flush()
            refused, pinged = (json.loads(mcp.stdout.readline()) for _ in range(2))
            assert (refused["id"], "waiting" in refused["error"]["message"], pinged["id"]) == (taken, True, "ping")
            for _ in range(limits.MCP_CALLS_AT_ONCE):
                with silent.accept()[0] as connection:
                    while not connection.recv(4096).endswith(b"}"):
                        pass
                    connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nno")
            assert json.loads(mcp.stdout.readline())["id"] == 0
            assert (mcp.communicate(timeout=30)[0], mcp.returncode) == (b"", 0)
