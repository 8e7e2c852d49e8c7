"""How long `cairn ingest` takes until keyword search finds everything, beside reading the same text into bare FTS5."""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import apsw

import cairn
from bench import harness, sets
from cairn.store import lock
from tests.support.machine import CAIRN, Machine, until

NOTES = 10_000
TRANSCRIPT_BYTES = 10**9


def read_files(folder):
    return [path.read_text(encoding="utf-8") for path in folder.rglob("*.md")]


def read_commits(repository):
    command = ["git", "-C", repository, "log", "--branches", "--tags", "--remotes", "--name-only", "--no-renames"]
    return subprocess.check_output([*command, "--format=%x00%an%n%B"]).decode(errors="replace").split("\0")[1:]


def bare(read, path, scratch):
    """One transaction, on disk. Returns the seconds and the number of texts."""
    began = time.perf_counter()
    texts = read(path)
    with closing(apsw.Connection(str(scratch / "bare.db"))) as db, db:
        db.execute("CREATE VIRTUAL TABLE plain USING fts5 (text)")
        db.executemany("INSERT INTO plain VALUES (?)", zip(texts))
    return time.perf_counter() - began, len(texts)


def timed(machine, source, path):
    began = time.perf_counter()
    [run] = machine.json("ingest", source, "--path", path)["runs"]
    return time.perf_counter() - began, run["added"]


def trial(source, read, path, semantic):
    """The whole command, on an empty store whose server is running."""
    with tempfile.TemporaryDirectory() as scratch, closing(Machine(Path(scratch))) as machine:
        if semantic:
            machine.env |= {name: value for name, value in os.environ.items() if name.startswith(("HF_", "SSL_"))}
            machine.env |= {
                "CAIRN_SEMANTIC": "on",
                "HF_HOME": os.environ.get("HF_HOME", f"{Path.home()}/.cache/huggingface"),
            }
        machine.run("init")
        machine.run("search", "ready")
        floor, count = bare(read, path, machine.root)
        first, added = timed(machine, source, path)
        assert added == count, f"{added} of {count} were stored"
        assert machine.json("search", "the", "--mode", "keyword")["hits"]
        began = time.perf_counter()
        with cairn.Client(machine.paths) as client:
            until(lambda: not client.lessons(limit=1)["notices"], 300, "mining", pause=0.2)
        mined = time.perf_counter() - began
        again, added = timed(machine, source, path)
        assert added == 0
        return count, floor, first, again, mined


def report(name, trials):
    count, floor, first, again, mined = map(statistics.median, zip(*trials, strict=True))
    print(
        f"{name:<12} {count:>7,.0f}  bare {floor:5.2f} s  first run {first:5.2f} s = {first / floor:4.1f} x  "
        f"rerun {again:4.2f} s = {again / first:4.2f} of it  mined {mined:4.1f} s later",
        flush=True,
    )


def write_notes(folder, texts):
    for number, text in enumerate(texts):
        (place := folder / f"{number // 100:03d}").mkdir(parents=True, exist_ok=True)
        (place / f"{number:05d}.md").write_text(text, encoding="utf-8")
    return folder


def watching(folder):
    with tempfile.TemporaryDirectory() as scratch, closing(Machine(Path(scratch))) as machine:
        process = machine.start(CAIRN, "ingest", "markdown", "--path", folder, "--watch")
        until(lambda: "Watching" in process.log.read_text(), 300)
        delays = []
        with cairn.Client(machine.paths) as client:
            until(lambda: not client.stats()["indexing"]["pending"], 300, "mining", pause=0.2)
            for number in range(10):
                began, word = time.perf_counter(), f"saved{number:03d}"
                (folder / "saved.md").write_text(f"The word is {word}.")
                until(lambda: word in str(client.search(word, mode="keyword", limit=1)["hits"]))  # noqa: B023
                delays.append(time.perf_counter() - began)
                time.sleep(1)
    print(f"a saved file among {NOTES:,} is found after {statistics.median(delays):.2f} s, at most {max(delays):.2f}")


def write_transcript(path, prompts, answers):
    """As Claude Code writes one: most of it is tool output and images, and each turn has a failing command."""
    with path.open("w", encoding="utf-8") as file:
        for turn in range(TRANSCRIPT_BYTES):
            prompt, answer = prompts[turn % len(prompts)], answers[turn % len(answers)]
            image = {"type": "image", "source": {"type": "base64", "data": "QUJD" * (5_000_000 * (turn % 1000 == 0))}}
            calls = [("Read", {"file_path": "app.py"}, answer * 20, False)]
            calls += [
                ("Bash", {"command": f"pytest -k case{turn}"}, f"Exit code 1\n{answer * 5}\nKeyError: 'id'", True)
            ]
            messages = [("user", [{"type": "text", "text": prompt}, image])]
            for index, (name, given, output, is_error) in enumerate(calls):
                call = f"call-{turn}-{index}"
                result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": is_error}
                messages += [("assistant", [{"type": "tool_use", "id": call, "name": name, "input": given}])]
                messages += [("user", [result])]
            messages += [("assistant", [{"type": "text", "text": answer}])]
            stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1_750_000_000 + turn))
            for index, (role, content) in enumerate(messages):
                record = {"type": role, "uuid": f"u-{turn}-{index}", "sessionId": path.stem, "timestamp": stamp}
                print(json.dumps(record | {"cwd": "/shop", "message": {"role": role, "content": content}}), file=file)
            if file.tell() >= TRANSCRIPT_BYTES:
                return


def memory(prompts, answers):
    with tempfile.TemporaryDirectory() as scratch, closing(Machine(Path(scratch))) as machine:
        write_transcript(path := machine.work / "long.jsonl", prompts, answers)
        machine.run("stats")
        began = time.perf_counter()
        command = [CAIRN, "ingest", "claude-sessions", "--path", path, "--json"]
        with subprocess.Popen(command, env=machine.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            peak = 0
            # Not the peak that wait4 gives, which is at least that of this process when it forked.
            while process.poll() is None:
                peak = max(peak, harness.memory_mib(process.pid, "VmHWM"))
                time.sleep(0.05)
            [run] = json.load(process.stdout)["runs"]
        assert process.returncode == 0, run
        server = harness.memory_mib(lock.holder(machine.paths).pid, "VmHWM")
        print(
            f"transcript of {path.stat().st_size / 1e9:.2f} GB: {run['added']:,} notes in "
            f"{time.perf_counter() - began:.0f} s; peak memory {peak:.0f} MiB (command), {server:.0f} (server)"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with LongMemEval's file, whose turns serve as notes")
    parser.add_argument("repository", type=Path, help="a clone with at least 10,000 commits")
    parser.add_argument("--cases", nargs="+", default=["commits", "documents", "memos", "watch", "transcript"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--semantic", action="store_true", help="with the model embedding meanwhile")
    arguments = parser.parse_args()
    print(harness.machine())
    turns = sets.conversations(arguments.data)[0]
    prompts, answers = (
        list(
            dict.fromkeys(turn["text"] for turn in turns if turn["author"] == role and re.search(r"\w", turn["text"]))
        )[:NOTES]
        for role in ("user", "assistant")
    )
    with tempfile.TemporaryDirectory() as scratch:
        cases = {
            "commits": lambda: ("git-history", read_commits, arguments.repository),
            "documents": lambda: ("markdown", read_files, write_notes(Path(scratch, "documents"), answers)),
            "memos": lambda: ("markdown", read_files, write_notes(Path(scratch, "memos"), prompts)),
        }
        for name in filter(cases.__contains__, arguments.cases):
            case = cases[name]()
            report(name, [trial(*case, arguments.semantic) for _ in range(arguments.runs)])
        if "watch" in arguments.cases:
            watching(write_notes(Path(scratch, "watched"), answers))
    if "transcript" in arguments.cases:
        memory(prompts, answers)


if __name__ == "__main__":
    main()
