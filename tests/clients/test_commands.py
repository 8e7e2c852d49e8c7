"""`install`, `uninstall`, `doctor` and the predecessors' spellings."""

import json
import shlex
import shutil

import anyio
import pytest
from mcp import Client, StdioServerParameters

from cairn.harness.doctor import check_clients
from tests.support.machine import CAIRN, free_port


def findings(checks):
    return [(check["name"], check["status"], check["remedy"]) for check in checks if check["status"] != "ok"]


def test_init_wires_what_is_there_and_doctor_says_how_to_mend_it(machine):
    shop = machine.repository("shop", "git@github.com:acme/shop.git")
    for folder in (".claude", ".codex"):
        (machine.home / folder).mkdir()
    (broken := machine.home / ".codex/config.toml").write_text("[")
    done = machine.run("init", "--semantic", cwd=shop)
    assert str(broken) in done.err and f"hooks in {machine.home}/.claude/settings.json" in done.out
    assert not (machine.home / ".cursor").exists()

    checks = machine.json("doctor", cwd=shop, expect=1)["checks"]
    assert findings(checks) == [("codex", "fail", "correct the file, then cairn install codex")]
    assert {"store", "server", "model", "mcp", "claude-code", "hooks"} <= {check["name"] for check in checks}

    broken.write_text("# mended\n")
    assert "Would set up" in machine.run("setup", "--target", "codex").out
    assert broken.read_text() == "# mended\n"
    machine.run("setup", "--target", "codex", "--write")
    assert CAIRN in broken.read_text()
    machine.run("uninstall", "all")
    assert (broken.read_text(), list((machine.home / ".claude").iterdir())) == ("# mended\n", [])


def test_a_url_is_checked_and_each_client_s_way_to_it_is_said(machine):
    url = f"http://127.0.0.1:{free_port()}"
    assert "no user or password" in machine.run("install", "all", "--url", "http://a:b@127.0.0.1", expect=2).err
    assert "did you mean 'cursor'" in machine.run("install", "curser", expect=2).err
    said = machine.run("install", "all", "--url", f"{url}/mcp/", "--dry-run").out
    assert (said.count(f"over HTTP to {url}/mcp\n"), said.count(f"stdio bridge with CAIRN_URL={url}\n")) == (13, 1)
    assert list(machine.home.iterdir()) == []
    assert findings(machine.json("doctor", expect=1, CAIRN_URL=url)["checks"])[0][:2] == ("server", "fail")


def test_start_serves_knowledgine_s_tools_for_the_folder(machine):
    (notes := machine.work / "notes").mkdir()
    (notes / ".cairn").mkdir()

    async def ask():
        arguments = ["start", "--path", str(notes)]
        async with Client(StdioServerParameters(command=CAIRN, args=arguments, env=machine.env, cwd="/")) as agent:
            return await agent.call_tool("get_stats", {})

    assert not anyio.run(ask).is_error
    assert (notes / ".cairn/cairn.db").exists()


def edit(desk, name, change):
    change(config := desk.read(name))
    desk.write(name, json.dumps(config))


@pytest.mark.parametrize(
    ("damage", "said", "remedy"),
    [
        (lambda desk: shutil.rmtree(desk.home / "bin"), "does not exist", "cairn install cursor"),
        (lambda desk: desk.write(".cursor/mcp.json", "{}"), "no entry", "cairn install cursor"),
        (lambda desk: desk.write(".cursor/hooks.json", "{"), "hooks.json", "correct the file, then"),
        (lambda desk: desk.write(".cursor/hooks.json", "{}"), "no hooks", "cairn install cursor --hooks"),
        (lambda desk: edit(desk, ".cursor/hooks.json", lambda c: c["hooks"].pop("stop")), "stop hook", "--hooks"),
        (lambda desk: desk.install("cursor", env={"CAIRN_HOME": "/moved/.cairn"}), "is gone", "cairn install cursor"),
        (lambda desk: desk.install("cursor", url=f"http://127.0.0.1:{free_port()}"), "Cannot reach", "start that"),
    ],
)
def test_doctor_finds_what_is_wrong_with_a_client(desk_with, tmp_path, damage, said, remedy):
    desk = desk_with(cairn=str(tmp_path / "home/bin/cairn"))
    desk.write("bin/cairn", "").chmod(0o755)
    desk.install("cursor", hooks=True)
    assert [check.status for check in check_clients(desk.machine, desk.root)] == ["ok", "ok"]
    damage(desk)
    first = next(check for check in check_clients(desk.machine, desk.root) if check.status != "ok")
    assert said in first.message and remedy in first.remedy


@pytest.mark.parametrize("variable", ["CAIRN_HOME", "CAIRN_DB_PATH"])
def test_hooks_reach_the_store_that_the_entry_names(machine, desk, variable):
    named = {variable: str(machine.root / "R&D store")}
    try:
        machine.run("assert", "repo:acme/shop", "language", "Zig", **named)
        desk.install("claude-code", env=named, hooks=True)
        assert not any(edit.is_change for edit in desk.install("claude-code", hooks=True).edits)
        config = desk.read(".claude/settings.json")
        hook, line = config["hooks"]["SessionStart"][0]["hooks"][0], config["statusLine"]
        assert "Zig" in machine.run(*shlex.split(hook["command"])[1:], stdin={}).out
        assert "1 fresh" in machine.run(*shlex.split(line["command"])[1:], stdin={}).out
    finally:
        machine.run("stop", **named)
