"""A laptop, a team's server that wants tokens, and the real commands between them."""

import json
import subprocess
import sys
import time
from contextlib import closing

import pytest

from cairn.checkout.suggestion import suggestion
from cairn.client.target import Remote, find_target
from cairn.client.teams import Membership
from cairn.contract.errors import CairnError
from cairn.harness import joining
from cairn.ingest import registry
from cairn.memory.pushing.choosing import CONVERSATIONS
from tests.hooks.talking import Conversation
from tests.support.agents import over_stdio
from tests.support.machine import Machine
from tests.support.requests import asserting, recalling, values
from tests.support.team import Team

URL = "https://cairn.example.com"


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with closing(Machine(tmp_path_factory.mktemp("server"))) as server:
        yield Team(server)


@pytest.fixture
def shop(machine, monkeypatch):
    monkeypatch.setenv("HOME", str(machine.home))
    return machine.repository("shop", "https://github.com/acme/shop")


def in_background(machine, folder, *job):
    return subprocess.call([sys.executable, "-m", "cairn.cli.background", *job], cwd=folder, env=machine.env)


@pytest.mark.anyio
async def test_join_push_and_leave(machine, team, shop):
    token = team.token("ana", workspace=team.workspace("first"))
    machine.run("init", "--project", cwd=shop)
    machine.run("assert", "repo:acme/shop", "test.command", "make test", cwd=shop)
    agent = Conversation(machine, shop)
    agent.write("user", "Why is the albatross slow?")
    machine.run("ingest", "claude-sessions", "--path", agent.transcript, cwd=shop)
    (shop / ".cairn.toml").write_text(f'server = "{team.url}"\nproject = "shop"\n')

    assert "only if you name it" in machine.run("join", cwd=shop, expect=1, CAIRN_TOKEN=token).err
    assert "as ana, in the workspace first" in machine.run("join", cwd=shop, stdin=token.encode()).out
    assert (machine.home / ".cairn/teams.json").stat().st_mode & 0o777 == 0o600
    assert not any(token.encode() in path.read_bytes() for path in shop.rglob("*") if path.is_file())

    pushed = machine.run("push", cwd=shop)
    assert "1 fact, 0 notes" in pushed.out and "from conversations" in pushed.err
    assert "opt in" in machine.run("ingest", "claude-sessions", "--path", agent.transcript, cwd=shop, expect=2).err
    agent.hook("stop", "--ingest")
    assert not any(b"ingest" in path.read_bytes() for path in machine.home.glob(".cairn/hooks/*"))
    assert team.ask(token, {"kind": "recent"})["notes"] == []
    machine.run("join", "--transcripts", cwd=shop)
    assert machine.json("push", cwd=shop)["notes"] == 2

    wired = json.loads((shop / ".mcp.json").read_text())["mcpServers"]["cairn"]["env"]
    async with over_stdio(machine, shop, **wired) as client:
        answer = await client.call_tool("cairn_recall", {"query": {"kind": "all"}})
    [belief] = json.loads(answer.content[0].text)["beliefs"]
    assert (belief["current"]["actor"], belief["current"]["project"]) == ("ana", "shop")
    assert machine.json("assert", "a", "b", "c", cwd=shop)["fact"]["provenance"]["by"] == "ana"

    machine.run("leave", cwd=shop)
    assert token not in (machine.home / ".cairn/teams.json").read_text()
    assert find_target(shop).main == shop / ".cairn/cairn.db"


def test_a_refresh_reads_only_this_checkout_and_says_what_a_purge_holds_back(machine, team, shop):
    mine, theirs = (team.token(name, "admin", "default") for name in ("di", "ed"))
    joining.join(shop, Membership(team.url, mine, "di", "default"))
    (diary := machine.home / "diary").mkdir()
    (diary / "monday.md").write_text("The albatross is private.")
    (shop / "doors.md").write_text("Use the blue door.")
    machine.run("ingest", "markdown", cwd=shop)
    source = {"source": "markdown", "place": "anywhere", "options": {"path": str(diary)}, "outcome": {"ok": True}}
    named = {"kind": "ingest", **source, "project": "github.com/acme/shop", "session": "s", "idempotencyKey": "theirs"}
    assert team.ask(theirs, named)["kind"] == "ingested"
    machine.run("purge", "n-0001", "--yes", cwd=shop)
    (shop / "doors.md").write_text("Use the blue door.\n\n")

    assert in_background(machine, shop, "refresh") == 0
    (shop / "doors.md").write_text("Use the blue door.\n")
    synced = machine.run("sync", "--all", cwd=shop)
    assert "1 held back by a purge" in synced.out and "cairn undo" not in synced.out
    assert "Left out: 1 source" in synced.err
    assert team.ask(mine, {"kind": "recent"})["notes"] == []


def test_a_hook_sends_no_conversation_that_began_in_another_repository(machine, team, shop):
    token = team.token("fay", workspace=team.workspace("fourth"))
    joining.join(shop, Membership(team.url, token, "fay", "fourth", transcripts=True))
    for began, said in ((machine.repository("diary"), "Why is the albatross sad?"), (shop, "Why is the till slow?")):
        agent = Conversation(machine, began)
        agent.write("user", said)
        assert in_background(machine, shop, "ingest", "claude-sessions", agent.transcript) == 0
    sent = json.dumps(team.ask(token, {"kind": "recent"}))
    assert "till" in sent and "albatross" not in sent


def test_a_kept_brief_goes_with_age_or_with_a_refusal(machine, team, shop):
    minted = team.mint("bo", workspace=team.workspace("second"))
    team.ask(minted["secret"], asserting("make verify"))
    joining.join(shop, Membership(team.url, minted["secret"], "bo", "second"))

    def start():
        agent = Conversation(machine, shop)
        return str(agent.answer("session-start", "--home", machine.root / "elsewhere")) + agent.complaint

    def holders():
        return [path for path in (machine.home / ".cairn/hooks").iterdir() if b"make verify" in path.read_bytes()]

    assert any("make verify" in start() for _ in range(20))
    [kept] = holders()
    team.operate({"kind": "revoke-token", "tokenId": minted["token"]["id"]})
    held = json.loads(kept.read_text())
    assert any("cairn login" in start() for _ in range(20))
    assert holders() == []
    assert "cairn login" in machine.run("status", cwd=shop, expect=1).out

    kept.write_text(json.dumps(held | {"at": time.time() - 2 * 86_400}))
    assert "make verify" not in start()
    assert holders() == []


def test_init_explains_a_server_that_wants_a_token(machine, team, shop):
    # As Windows PowerShell saves it.
    (shop / ".cairn.toml").write_text(f'server = "{URL}"\r\n', "utf-16")
    said = machine.run("init", "--yes", "--no-clients", cwd=shop, CAIRN_PORT=team.url.rpartition(":")[2]).out
    assert f"cairn join {team.url}" in said and f"suggests the server {URL}" in said and "Created the store" in said
    assert "cairn login" in machine.run("init", "--server", team.url, expect=2).err
    token = team.token("cy", workspace=team.workspace("third"))
    team.ask(token, asserting("from the team"))
    machine.run("login", team.url, CAIRN_TOKEN=token)
    assert values(machine.request(recalling(), CAIRN_URL=team.url)) == ["from the team"]


def test_which_folders_follow_and_where_a_token_goes(machine, shop, monkeypatch):
    machine.git("worktree", "add", tree := machine.work / "tree", cwd=shop)
    (inner := shop / "src").mkdir()
    joining.join(shop, Membership(URL, "saved", "ana", "default"))
    monkeypatch.setenv("CAIRN_TOKEN", "for another server")
    assert {find_target(folder) for folder in (shop, inner, tree)} == {Remote(URL, "saved", "ana", False)}
    for other in (machine.repository("other"), machine.repository("shop/vendored")):
        assert find_target(other) == machine.paths

    monkeypatch.delenv("CAIRN_TOKEN")
    monkeypatch.setenv("CAIRN_HOME", str(machine.root / "named"))
    assert find_target(shop).main.parent == machine.root / "named"
    for url, token in ((f"{URL}:443/", "saved"), (f"{URL}:8443", None), (URL.replace("https", "http"), None)):
        monkeypatch.setenv("CAIRN_URL", url)
        assert find_target(shop).token == token


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('token = "abc"', "holds a token"),
        ('[team]\napi_token = "abc"', "holds a token"),
        ('server = "ftp://x"', "must look like"),
        ("project = 3", "one line of text"),
        ("server = ", "Cannot read"),
    ],
)
def test_a_bad_suggestion_is_refused(tmp_path, text, cause):
    (tmp_path / ".cairn.toml").write_text(text)
    with pytest.raises(CairnError, match=cause):
        suggestion(tmp_path)


def test_plain_http_is_exposed_beyond_loopback_only():
    urls = ("http://cairn.lan", "http://10.0.0.5:4721", "http://localhost:1", "http://[::1]:1", URL)
    assert list(map(joining.is_exposed, urls)) == [True, True, False, False, False]


def test_push_knows_every_source_of_conversations():
    sources = [kind for kind in map(registry.load, registry.names()) if kind.reads_transcripts]
    assert {f"{kind.dialect.client}:" for kind in sources} == set(CONVERSATIONS)
