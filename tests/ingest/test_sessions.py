"""What the conversation sources share: finding logs, and going on where a run stopped."""

import json
import os
import subprocess
import tracemalloc

import pytest

from cairn.contract.limits import FACT_TEXT_BYTES_MAX, MIB
from cairn.contract.secrets import redact
from cairn.ingest.lines import read_lines
from cairn.ingest.sessions.claude import ClaudeSessions
from cairn.ingest.sessions.codex import CodexSessions
from tests.ingest.cases.sessions import ClaudeLog, CodexLog, told
from tests.support.sources import Reader


@pytest.fixture
def log(tmp_path):
    return ClaudeLog(tmp_path / "logs/c1.JSONL")


@pytest.fixture
def reader(tmp_path):
    return Reader(ClaudeSessions, tmp_path, path=tmp_path / "logs")


def texts(run):
    return [text for _, text in told(run)]


def git(folder, *arguments):
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", "-C", folder, *arguments]
    subprocess.run(command, check=True, capture_output=True, env=env)


def repository(folder):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "remote", "add", "origin", f"https://example.com/team/{folder.name}")
    return folder


@pytest.mark.parametrize(
    ("encoding", "mark", "line_end"),
    [("utf-8", "", "\n"), ("utf-8", "\ufeff", "\r\n"), ("utf-16-le", "\ufeff", "\r\n"), ("utf-16-be", "", "\n")],
)
def test_a_log_that_grows_by_any_number_of_bytes_gives_the_same_notes(log, reader, encoding, mark, line_end):
    log.prompt("Größe 上 🙂")
    first, second = log.call("Bash", command="make"), log.call("Write", file_path="a.py", content="上")
    log.result(second)
    log.result(first, "Exit code 1\nboom", is_error=True)
    log.answer("Done")
    expected = reader.run().notes
    lines = [json.dumps(json.loads(line), ensure_ascii=False) for line in log.path.read_text().splitlines()]
    data, notes, sent, reader.cursors = (mark + line_end.join(lines)).encode(encoding), {}, [], {}
    first_end = len((mark + lines[0]).encode(encoding))
    for size in sorted({*range(40, len(data), 37), *range(first_end - 2, first_end + 8), len(data)}):
        log.path.write_bytes(data[:size])
        run = reader.run()
        assert not any(problem.is_failure for problem in run.problems)
        notes |= run.notes
        sent += told(run)
    assert (notes, len(sent)) == (expected, len(expected) - 1)
    assert reader.run().pieces == []


def test_a_run_that_is_stopped_goes_on(log, reader):
    for number in range(450):
        log.prompt(f"Prompt {number}")
    first, rest = reader.run(stop_after=1), reader.run()
    assert texts(first) + texts(rest) == [f"Prompt {number}" for number in range(450)]
    assert (told(first, "digest"), told(rest, "digest")) == ([], [("digest", "Request:\nPrompt 0")])


@pytest.mark.parametrize("text", ["New", "Newer", "New, and much longer"])
def test_a_rewritten_log_is_read_again(log, reader, text):
    record = log.prompt("Older")
    reader.run()
    log.path.write_text(json.dumps(record).replace("Older", text) + "\n")
    os.utime(log.path, (1, 1))
    assert told(reader.run(), "prompt", "digest") == [("prompt", text), ("digest", f"Request:\n{text}")]


def test_a_deleted_log_keeps_its_notes(log, reader):
    log.prompt("Hello")
    reader.run()
    log.path.unlink()
    assert (reader.run().ended, reader.cursors) == ([], {})


def test_a_bad_line_or_file_is_named_and_the_rest_is_read(log, reader):
    log.prompt("Before")
    reader.run()
    with log.path.open("ab") as file:
        file.write(b'\n{"type": "user", "mess\n[1]\n{"type": "user", "message": 3}\n')
        file.write(b'{"type": "user", "message": {"content": "caf\xe9"}}\n')
    log.prompt("Half \ud83d, whole 🙂, and \\ud83d")
    log.path.with_name("junk.jsonl").write_bytes(b"\x89PNG\r\n\x00\xff")
    log.path.with_name("history.jsonl").write_text('{"display": "x"}\n')
    run = reader.run()
    assert texts(run) == ["café", "Half \ufffd, whole 🙂, and \\ud83d"]
    assert {os.path.basename(problem.name): problem.is_failure for problem in run.problems} == {
        **{f"c1.JSONL:{number}": number < 6 for number in (3, 4, 5, 6)},
        "junk.jsonl": True,
        "history.jsonl": False,
    }


def test_a_line_with_large_images_takes_little_memory(log, reader):
    image = {"type": "image", "source": {"data": "iVBORw0KGgo" * MIB}}
    log.prompt([image, image, image, {"type": "text", "text": 'What is "wrong" in C:\\?'}])
    tracemalloc.start()
    run = reader.run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert texts(run) == ['What is "wrong" in C:\\?']
    assert peak < 16 * MIB


@pytest.mark.parametrize("shift", range(7))
def test_a_huge_string_keeps_its_ends_wherever_it_is_cut(log, shift):
    text = "begin" + " " * shift + 'é"\\\n' * (MIB // 2) + "end"
    log.path.write_text(json.dumps({"text": text, "after": 1}, ensure_ascii=bool(shift % 2)) + "\n")
    (line,) = read_lines(log.path)
    assert (line.record["text"][:99], line.record["text"][-99:], line.record["after"]) == (text[:99], text[-99:], 1)
    assert "too long to keep" in line.record["text"]
    assert line.end == log.path.stat().st_size


def test_a_very_long_prompt_is_kept_whole_in_several_notes(log, reader):
    text = "\n".join(f"line {number}" for number in range(30_000))
    log.prompt(text)
    parts = texts(reader.run())
    assert (len(parts), "".join(parts)) == (4, text)


def test_the_cursor_stays_small_and_holds_nothing_that_redaction_would_change(log, reader):
    log.prompt("export DB_PASSWORD=fake-canary-91\nDB_PASSWORD=\n\nsee\nthe-rest" + "🙂" * 5000)
    for number in range(150):
        log.edit(f"{'目录' * 20}/{number}.py", "a", "b")
    calls = [log.call("Bash", command=f"echo {number} {'x ' * 900}") for number in range(50)]
    log.answer('"password": "\n\nabcdef"' + "\x01🙂" * 5000)
    reader.run()
    (value,) = reader.cursors.values()
    assert len(value.encode()) <= FACT_TEXT_BYTES_MAX
    assert redact(value) == value
    assert "fake-canary" not in value
    for call in calls:
        log.result(call)
    assert len(told(reader.run())) == 50


def test_since_leaves_out_the_earlier_turns_until_they_are_asked_for(log, reader, tmp_path):
    log.prompt("Early")
    log.at = "2025-06-01T00:00:00.000Z"
    log.answer("Late")
    later = Reader(ClaudeSessions, tmp_path, path=tmp_path / "logs", since="2025-05-01T00:00:00.000Z")
    assert texts(later.run()) == ["Late"]
    reader.cursors = later.cursors
    assert texts(reader.run()) == ["Early", "Late"]


def test_with_no_path_only_the_repository_s_conversations_are_read(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    shop = repository(tmp_path / "shop")
    git(shop, "commit", "--allow-empty", "-m", "Begin")
    git(shop, "worktree", "add", tmp_path / "fix")
    repository(shop / "vendored")
    (nothing,) = Reader(ClaudeSessions, shop).run().problems
    assert not nothing.is_failure
    assert "no Claude Code conversations" in nothing.cause
    for number, cwd in enumerate(("shop", "shop/api", "fix", "shop-old", "shop/vendored", ".")):
        ClaudeLog(tmp_path / f"claude/projects/p/{number}.jsonl", tmp_path / cwd, f"c{number}").prompt(cwd)
    for folder in (shop, tmp_path / "fix"):
        reader = Reader(ClaudeSessions, folder)
        assert sorted(texts(reader.run())) == ["fix", "shop", "shop/api"]
        assert reader.run() == ([], [])
    assert not ClaudeSessions.fits(shop)


def test_with_a_path_a_conversation_stays_in_the_project_of_its_folder(log, reader, tmp_path):
    log.cwd = str(repository(tmp_path / "shop"))
    log.prompt("Here")
    ClaudeLog(log.path.with_name("c2.jsonl"), conversation="c2").prompt("Elsewhere")
    assert {piece.notes[0]["text"]: piece.project for piece in reader.run().pieces} == {
        "Here": "example.com/team/shop",
        "Elsewhere": None,
    }
    git(log.cwd, "remote", "set-url", "origin", "https://example.com/team/renamed")
    log.answer("Still here")
    assert [piece.project for piece in reader.run().pieces] == ["example.com/team/shop"]


def test_a_folder_fits_the_client_whose_logs_it_holds(log, tmp_path):
    log.prompt("Hello")
    CodexLog(tmp_path / "tests/fixtures/rollout.jsonl").begin()
    assert [ClaudeSessions.fits(path) for path in (tmp_path, log.path, tmp_path / "tests")] == [True, True, False]
    assert [CodexSessions.fits(path) for path in (tmp_path, tmp_path / "tests/fixtures")] == [False, True]
