"""How a model reaches a user's machine, and what the local server does meanwhile."""

import json
import os
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

import pytest

from cairn import Client
from cairn.store import lock
from tests.support.agents import call, over_stdio
from tests.support.machine import CAIRN, until
from tests.support.models import embedder, lay_out, texts, wait_until_embedded

FILES = ["config.json", "tokenizer.json", "onnx/model.onnx"]


def finds_by_meaning(machine):
    """Through the server that is running."""
    assert lock.holder(machine.paths)
    with Client(machine.paths) as client:
        client.remember({"text": "The automobile is red."})
        wait_until_embedded(client)
        return texts(client.search("car")) == ["The automobile is red."]


def on_a_terminal(machine, *arguments):
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 120))
    shown = b""
    with subprocess.Popen([CAIRN, *arguments], stdout=terminal, stderr=terminal, cwd=machine.work, env=machine.env):
        os.close(terminal)
        with suppress(OSError):  # how Linux ends it
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    return shown.decode()


def test_init_fetches_once_with_progress_and_a_damaged_copy_is_replaced(machine, hub):
    shown = on_a_terminal(machine, "init")
    assert "Fetching the model acme/tiny" in shown
    assert "model.onnx: 100%" in shown
    assert hub.downloads() == FILES

    hub.requests.clear()
    assert "Fetching" not in machine.run("init").out
    machine.run("stats")
    assert finds_by_meaning(machine)
    assert hub.requests == []

    machine.run("stop")
    next(machine.home.rglob("model.onnx")).write_bytes(b"damaged")
    machine.run("stats")
    assert finds_by_meaning(machine)


def test_init_gives_up_on_a_silent_hub_and_still_sets_up(machine, hub):
    hub.stalls_in = "acme/tiny"
    done = machine.run("init", "--project", HF_HUB_DOWNLOAD_TIMEOUT="1")
    assert "Cannot fetch the model acme/tiny" in done.err and "keywords" in done.err
    assert (machine.work / ".cairn/cairn.db").exists() and (machine.work / ".mcp.json").exists()


@pytest.mark.anyio
async def test_a_download_that_hangs_holds_nothing_up_and_recovers_once_cut_off(machine, hub):
    hub.stalls_in = "model.onnx"
    async with over_stdio(machine, machine.work, HF_HUB_DOWNLOAD_TIMEOUT="600") as agent:
        assert (await agent.list_tools()).tools
        first, retry = [await call(agent, "cairn_remember", text="port is 7311", idempotencyKey="k") for _ in "12"]
        assert hub.has_stalled.wait(60)
        found = await call(agent, "cairn_search", query="7311")
    assert (first, found["mode"], texts(found)) == (retry, "keyword", ["port is 7311"])
    assert found["notices"] == ["Searched by keyword only. The model acme/tiny is being fetched."]
    with Client(machine.paths) as client:
        assert (client.stats()["notes"], client.stats()["indexing"]) == (1, {"pending": 1, "model": None})
        assert client.health()["ok"] and client.health()["components"]["indexer"]["ok"]

    server = lock.holder(machine.paths).pid
    machine.run("stop")
    until(lambda: subprocess.run(["ps", "-o", "stat=", "-p", str(server)], capture_output=True).stdout[:1] in b"Z")

    hub.stalls_in = None
    machine.run("stats")
    assert finds_by_meaning(machine)
    assert hub.downloads() == [*FILES, "onnx/model.onnx"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_switched_off_nothing_is_fetched_or_loaded(machine, hub):
    machine.env["CAIRN_SEMANTIC"] = "off"
    machine.run("init")
    machine.run("remember", "The automobile is red.")
    with Client(machine.paths) as client:
        found = client.search("automobile", mode="semantic", rerank=True)
        until(lambda: not client.lessons()["notices"], what="mining, which needs no model")
        assert (client.stats()["indexing"], client.health()["ok"]) == ({"pending": 0, "model": None}, True)
    assert (found["mode"], found["reranked"], len(found["hits"])) == ("keyword", False, 1)
    assert ["CAIRN_SEMANTIC" in notice for notice in found["notices"]] == [True, True]
    assert "onnxruntime" not in Path(f"/proc/{lock.holder(machine.paths).pid}/maps").read_text()
    assert hub.requests == []


def test_a_relative_folder_whose_model_is_slow_and_noisy_leaves_mcp_clean(machine, hub):
    noisy = """
import os, sys, time

def on_event(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        os.write(1, b"A library's banner\\n")
        while not os.path.exists(os.environ["GATE"]):
            time.sleep(0.02)

sys.addaudithook(on_event)
"""
    gate = machine.root / "gate"
    env = {"PYTHONPATH": lay_out(machine.root / "site", {"sitecustomize.py": noisy.encode()}), "GATE": str(gate)}
    lay_out(machine.work / "models/tiny", embedder())
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": machine.work, "text": True}
    with subprocess.Popen([CAIRN, "mcp"], env=machine.env | env | {"CAIRN_MODEL": "models/tiny"}, **options) as server:

        def ask(method, **params):
            print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=server.stdin)
            server.stdin.flush()
            return json.loads(server.stdout.readline())["result"]

        try:
            ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "t", "version": "1"})
            assert not ask("tools/call", name="cairn_remember", arguments={"text": "port is 7311"}).get("isError")
            until(lambda: "banner" in machine.paths.server_log.read_text(), what="the model to start loading")
            assert ask("tools/list")["tools"]
            with Client(machine.paths) as client:
                assert client.health()["ok"]
                assert client.health()["components"]["indexer"]["message"].endswith("models/tiny is loading.")
        finally:
            gate.touch()
        assert finds_by_meaning(machine)
        assert "automobile" in ask("tools/call", name="cairn_search", arguments={"query": "car"})["content"][0]["text"]
        assert server.communicate()[0] == ""
    assert hub.requests == []
