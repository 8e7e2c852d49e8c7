import json
import os
import pty
import subprocess

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tests.support.machine import CAIRN, post
from tests.support.requests import asserting, values


def test_a_project_gets_an_ignored_store_and_entries_that_work(machine):
    shop = machine.repository("shop", "git@github.com:acme/shop.git")
    (shop / "src").mkdir()
    told = machine.run("init", "--project", cwd=shop / "src").out
    assert "keep them out of commits: .cursor/mcp.json, .mcp.json\n" in told
    machine.run("assert", "e", "a", "v", cwd=shop / "src")
    assert machine.git("status", "--porcelain", "-uall", cwd=shop).split() == [
        "??",
        ".cursor/mcp.json",
        "??",
        ".mcp.json",
    ]
    assert not machine.paths.home.exists()

    async def recall(entry):
        env = {name: value.replace("${workspaceFolder}", str(shop)) for name, value in entry["env"].items()}
        server = StdioServerParameters(command=entry["command"], args=entry["args"], env=machine.env | env, cwd="/")
        async with Client(server) as agent:
            result = await agent.call_tool("cairn_recall", {"query": {"kind": "all"}})
        return values(json.loads(result.content[0].text))

    for name in (".cursor/mcp.json", ".mcp.json"):
        assert anyio.run(recall, json.loads((shop / name).read_text())["mcpServers"]["cairn"]) == ["v"]

    machine.git("worktree", "add", "../shop-fix", cwd=shop)
    assert values(machine.json("recall", cwd=machine.work / "shop-fix")) == ["v"]
    (shop / ".git/info/exclude").write_text(".cursor/\n")
    told = machine.run("init", "--project", cwd=machine.work / "shop-fix").out
    assert f"Using the store {shop}" in told
    assert "keep them out of commits: .mcp.json\n" in told


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_our_entry_changes_and_a_second_run_changes_nothing(machine, encoding):
    config = {"z": "é", "mcpServers": {"other": {"url": "x"}, "cairn": {"command": "npx", "env": {"MINE": "1"}}}}
    path = machine.work / ".mcp.json"
    path.write_bytes(json.dumps(config, indent="\t", ensure_ascii=False).replace("\n", "\r\n").encode(encoding))
    machine.run("init", "--project")
    written = path.read_bytes()
    assert written.startswith('{\r\n\t"z": "é"'.encode(encoding))
    servers = json.loads(written)["mcpServers"]
    assert (servers["other"], servers["cairn"]["command"], servers["cairn"]["env"]["MINE"]) == (
        {"url": "x"},
        CAIRN,
        "1",
    )
    assert "Already set up" in machine.run("init", "--project").out
    assert path.read_bytes() == written


@pytest.mark.parametrize("content", ['{"mcpServers": {', "[]", '{"mcpServers": []}', '{"a": 1, "a": 2}'])
def test_a_file_that_cannot_be_merged_is_named_and_nothing_changes(machine, content):
    (path := machine.work / ".mcp.json").write_text(content)
    assert str(path) in machine.run("init", "--project", expect=2).err
    assert (list(machine.work.iterdir()), path.read_text()) == ([path], content)


@pytest.fixture
def team(machine):
    """A server with a store of its own, on the port where `init` looks."""
    url = machine.dev(CAIRN_HOME=str(machine.root / "team")).url
    post(url, asserting("from the server"))
    machine.env["CAIRN_PORT"] = url.rsplit(":", 1)[1]
    return url


def test_a_script_is_told_of_a_running_server_and_must_opt_in(machine, team):
    assert f"cairn init --server {team}" in machine.run("init").out
    assert values(machine.json("recall")) == []
    machine.run("init", "--yes")
    (below_home := machine.home / "code").mkdir()
    assert values(machine.json("recall", cwd=below_home)) == ["from the server"]
    machine.run("init", "--local")
    assert values(machine.json("recall")) == []
    machine.run("init", "--server", f"{team}/mcp")
    assert values(machine.json("recall")) == ["from the server"]


@pytest.mark.parametrize(("typed", "expected"), [(b"\n", ["from the server"]), (b"n\n", [])])
def test_a_person_is_asked(machine, team, typed, expected):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    done = subprocess.run([CAIRN, "init"], stdin=terminal, capture_output=True, env=machine.env, cwd=machine.work)
    os.close(keyboard)
    os.close(terminal)
    assert b"Use it for this user's clients?" in done.stdout
    assert values(machine.json("recall")) == expected


def test_a_server_of_the_same_store_is_not_offered(machine):
    url = machine.dev().url
    assert "Using the store" in machine.run("init", "--yes", CAIRN_PORT=url.rsplit(":", 1)[1]).out


def test_a_damaged_saved_address_names_a_command_that_mends_it(machine):
    machine.paths.home.mkdir()
    (machine.paths.home / "client.json").write_text("{")
    assert "cairn init --local" in machine.run("stats", expect=2).err
    machine.run("init", "--local")
    machine.run("stats")


def test_a_repository_that_cannot_be_learnt_is_said_and_still_gets_its_store(machine):
    shop = machine.repository("shop")
    (shop / ".git/config").write_text("[broken")
    done = machine.run("init", cwd=shop)
    assert "Created the store" in done.out
    assert "was not learnt" in done.err


def test_a_project_wires_the_clients_that_are_present_unless_told_not_to(machine):
    (machine.home / ".claude").mkdir()
    machine.run("init", "--project", "--no-clients")
    assert [path.name for path in machine.work.iterdir()] == [".cairn"]
    machine.run("init", "--project", "--transcripts")
    assert "hook stop --client claude-code --ingest" in (machine.work / ".claude/settings.local.json").read_text()
    assert (machine.work / "CLAUDE.md").exists() and not (machine.work / ".cursor/hooks.json").exists()
    assert list((machine.home / ".claude").iterdir()) == []
