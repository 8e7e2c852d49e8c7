"""Each hook and the status line against `python -c pass`, and `cairn mcp` against the SDK: python -m bench.hooks"""

import argparse
import json
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import time
import uuid
from contextlib import closing
from itertools import islice
from pathlib import Path
from statistics import median

import cairn
from bench import harness, stores
from tests.support.machine import CAIRN, Machine, until

_FACTS = 40
_ERROR = "ModuleNotFoundError: No module named 'shop_settings'"
_FIX = f"## Problem\n\n```\n{_ERROR}\n```\n\n## Solution\n\nRun `pip install -e config` before the tests."
_SDK = "import mcp.server, mcp.server.stdio"
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}


def _paragraphs():
    """Technical prose that every machine has: the docstrings and comments of Python's own library."""
    library = Path(sysconfig.get_path("stdlib"))
    seen = set()
    for file in sorted(set(library.rglob("*.py")) - set(library.glob("site-packages/**/*.py"))):
        source = file.read_text("utf-8", "replace")
        for block in source.split('"""')[1::2] + re.findall(r"(?:^ *# .*\n)+", source, re.MULTILINE):
            for part in block.split("\n\n"):
                text = " ".join(part.replace("# ", "").split())
                if 60 < len(text) < 600 and text not in seen and stores.is_accepted({"text": text}):
                    seen.add(text)
                    yield {"text": text}


def _fill(machine, repository, notes, semantic):
    (repository / "Makefile").write_text("".join(f"task{n}:\n\trun step {n}\n" for n in range(_FACTS)))
    machine.git("add", ".", cwd=repository)
    machine.git("commit", "-m", "Add tasks", cwd=repository)
    machine.run("stats", cwd=repository)
    for name in [name for name in os.environ if name.startswith("CAIRN_")]:
        del os.environ[name]
    os.environ["CAIRN_HOME"] = str(machine.paths.home)
    with cairn.connect(repository) as client:
        stores.load(client, list(islice(_paragraphs(), notes)))
        client.remember({"text": _FIX, "title": "The tests cannot import shop_settings"})
        client.remember({"text": "The payment gateway's sandbox is reset every Tuesday at noon."})
        for number in range(_FACTS):
            draft = {"entity": "repo:acme/shop", "attribute": f"task{number}.command"}
            draft |= {"value": {"kind": "text", "text": f"make task{number}"}, "validity": {"kind": "until-superseded"}}
            draft |= {"provenance": {"kind": "observed", "command": "cat Makefile"}}
            draft["evidence"] = [{"path": "Makefile", "quote": f"task{number}:"}]
            client.assert_fact(draft, on_conflict="fail")
        if semantic:
            stores.wait_until_embedded(client)
        until(lambda: not client.stats()["indexing"]["pending"], seconds=3600, what="mining", pause=0.5)
        return client.stats()["notes"]


def _transcript(path):
    """Megabytes of earlier turns, then one of 30 commands and a commit."""

    def turn(prompt, commands):
        yield {"type": "user", "uuid": uuid.uuid4().hex, "message": {"role": "user", "content": prompt}}
        for number, command in enumerate(commands):
            use = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": command}}
            result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": "A line of output.\n" * 100}
            yield {"type": "assistant", "message": {"role": "assistant", "content": [use]}}
            yield {"type": "user", "message": {"role": "user", "content": [result]}}

    records = [*turn("Look around", ["ls"] * 2000), *turn("Fix the tests", ["make test"] * 30 + ["git commit -m x"])]
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return str(path)


def _cases(transcript):
    """The arguments, the input, and what must be printed."""
    prompt, line = ["hook", "prompt"], ["status", "--line"]
    return {
        "session-start": (["hook", "session-start"], {}, "make task"),
        "prompt, a hit": (prompt, {"prompt": "When is the payment gateway sandbox reset?"}, "Tuesday"),
        "prompt, a hit with evidence": (prompt, {"prompt": "What is the task17 command?"}, "make task17"),
        "prompt, no hit": (prompt, {"prompt": "Make the checkout button of the shop a little more orange"}, ""),
        "tool-failure, a fix": (["hook", "tool-failure"], {"tool_name": "Bash", "error": _ERROR}, "pip install"),
        "stop, asking": (["hook", "stop"], {"transcript_path": transcript}, "a commit"),
        "status --line": (line, {}, f"{_FACTS} fresh"),
        "status --line, counting": (line, {}, f"{_FACTS} fresh"),
    }


def _timed(command, machine, folder, given=b""):
    started = time.perf_counter()
    done = subprocess.run(command, input=given, capture_output=True, cwd=folder, env=machine.env, check=True)
    assert not done.stderr, done.stderr
    return time.perf_counter() - started, done.stdout.decode()


def _until_said(command, machine, folder, messages=()):
    """Until the last answer, which is when a client can go on. The exit counts on neither side."""
    started = time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, env=machine.env, text=True, **pipes) as process:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
            said = process.stdout.readline() if "id" in message else ""
        assert "cairn_search" in said if messages else process.stdout.readline()
        return time.perf_counter() - started


def _report(name, pairs, target):
    bare, ours = zip(*pairs[1:], strict=True)  # the first round warms caches
    times = f"{1000 * median(ours):6.1f} ms against {1000 * median(bare):5.1f} ms"
    print(f"{name:<28}{times} = {median(ours) / median(bare):.2f} times; by minima {min(ours) / min(bare):.2f}", end="")
    print(f"; target {target}", flush=True)


def _measure(machine, repository, rounds):
    for name, (arguments, given, expected) in _cases(_transcript(machine.root / "transcript.jsonl")).items():
        pairs = []
        for _ in range(rounds + 1):
            for counts in (machine.paths.home / "hooks").glob("counts-*") if "counting" in name else ():
                counts.unlink()
            event = json.dumps({"session_id": str(uuid.uuid4()), "cwd": str(repository), **given}).encode()
            bare, _ = _timed([sys.executable, "-c", "pass"], machine, repository)
            ours, said = _timed([CAIRN, *arguments], machine, repository, event)
            assert expected in said if expected else not said, (name, said)
            pairs.append((bare, ours))
        _report(name, pairs, 5)
    hello = [{"id": 1, "method": "initialize", "params": _HELLO}, {"method": "notifications/initialized"}]
    sides = [
        ([sys.executable, "-uc", f"{_SDK}; print()"], ()),
        ([CAIRN, "mcp"], [*hello, {"id": 2, "method": "tools/list"}]),
    ]
    pairs = [
        [_until_said(command, machine, repository, said) for command, said in sides] for _ in range(rounds // 3 + 2)
    ]
    _report("mcp, to its list of tools", pairs, 1.25)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--semantic", action="store_true", help="Search with the embedding model too.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root, closing(Machine(Path(root))) as machine:
        if options.semantic:
            machine.env |= {name: value for name, value in os.environ.items() if name.startswith(("HF_", "SSL_"))}
            machine.env |= {
                "CAIRN_SEMANTIC": "on",
                "HF_HOME": os.environ.get("HF_HOME", f"{Path.home()}/.cache/huggingface"),
            }
        repository = machine.repository("shop", f"https://{harness.PROJECT}")
        notes = _fill(machine, repository, options.notes, options.semantic)
        print(
            f"{harness.machine()}; {notes:,} notes; semantic search {'on' if options.semantic else 'off'}", flush=True
        )
        _measure(machine, repository, options.rounds)


if __name__ == "__main__":
    main()
