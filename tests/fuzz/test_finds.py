"""What fuzzing found."""

import json
import time
from functools import partial
from pathlib import Path

import pytest

from cairn.contract.decode import decode_json
from cairn.contract.errors import CairnError
from cairn.contract.limits import JSON_VALUES_MAX
from cairn.harness.clients import catalog, documents, entries, rule
from cairn.harness.hooks.protocol import Call
from cairn.harness.hooks.stopping import stop
from cairn.ingest.documents.front_matter import part
from cairn.ingest.sessions import cursor_turns
from cairn.ingest.sessions.claude import ClaudeSessions
from cairn.ingest.sessions.codex import CodexSessions
from cairn.ingest.sessions.shell import steps_of
from tests.fuzz.test_settings import FILES, assert_edited_with_care
from tests.fuzz.test_transcripts import assert_sendable, conversation
from tests.ingest.cases.sessions import told
from tests.support.requests import code, noting


def refusing(read, *arguments):
    def refused(text):
        with pytest.raises(ValueError):
            read(*arguments, text)

    return refused


def prompt(text):
    return list(ClaudeSessions.dialect.turns({"type": "user", "message": {"content": text}}))


def script(text):
    return list(CodexSessions.dialect.turns({"type": "custom_tool_call", "name": "exec", "input": text}))


@pytest.mark.parametrize(
    ("read", "start", "unit"),
    [
        (prompt, "", "<system-reminder>"),
        (cursor_turns.prompt, "", "<rules>"),
        (script, "", '\\"*** Begin Patch'),
        (script, "", "\\`*** Begin Patch"),
        (steps_of, "", '"\\'),
        (steps_of, "", "a<<"),
        (steps_of, "cat <<", "a"),
        (steps_of, "cat <<E\n", "\n"),
        (refusing(documents.parse, Path("a.json")), "", '"\\'),
        (refusing(documents.parse, Path("a.json")), "", " /*"),
        (refusing(rule.add, None, None), "", "<!-- BEGIN cairn -->\n"),
    ],
)
def test_what_is_never_closed_takes_linear_time(read, start, unit):
    def seconds(size):
        text, began = start + unit * (size // len(unit)), time.process_time()
        read(text)
        return time.process_time() - began

    # 32 times the text. Quadratic work would take 1,000 times as long.
    assert min(seconds(2**16) for _ in range(2)) < 150 * seconds(2**11) + 0.05


def test_only_closed_context_is_dropped_from_a_prompt():
    [said] = prompt("a <x-hook> b <system-reminder>c<system-reminder></system-reminder> d </y-hook><y-hook> e")
    assert said.text == "a <x-hook> b  d </y-hook><y-hook> e"


def test_binary_output_does_not_keep_a_log_from_being_read():
    with conversation(ClaudeSessions, "./dump", "error: " + "\ufffd\ud800" * 4) as (_, _, reader):
        assert_sendable(run := reader().run())
    assert told(run, "command") == [("command", "$ ./dump\nerror: ????????")]


def test_the_stop_hook_answers_and_tells_of_a_damaged_line(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    path, said = tmp_path / "c1.jsonl", []
    path.write_text('{"role": "user", "content": "From now on, sign."}\n{"type": "assis\n\n{"still being": "writ')
    with pytest.raises(CairnError, match="without 1 of its records"):
        stop(Call("stop", None, {"transcript_path": str(path)}), None, said.append, ingests=False)
    assert "a rule" in said[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("zed", '{"context_servers": {\n  // "old": {}, §1\n}}'),
        ("continue", "mcpServers:  # §1\nname: x\n"),
        ("continue", "mcpServers: [  # §1\n  {name: 'a # b'},  # §2\n]\n"),
        ("continue", "mcpServers: &all\n  - name: a"),
        ("codex", "[mcp_servers.b]\n[mcp_servers]\n# §1\n"),
        ("continue", "---\n"),
        ("continue", "rules:\n- |\n  Be brief\nmcpServers:\n  # §1\n"),
        ("codex", "limit = nan\n"),
    ],
)
def test_layouts(name, text):
    assert assert_edited_with_care(name, text)


def test_an_edit_that_an_alias_would_carry_elsewhere_is_refused():
    assert not assert_edited_with_care("continue", "base: &b\n- name: a\nmcpServers: *b\n")


@pytest.mark.parametrize("text", ["a: !!bool x", "a: !!timestamp x", "a: !!int", "a: &a [*a]"])
def test_yaml_that_its_library_trips_over_is_refused(text):
    with pytest.raises(ValueError, match=r"tag|aliases"):
        documents.changed(Path(FILES["continue"]), text, partial(entries.remove, catalog.named("continue")))


def test_ordinary_aliases_and_dotted_keys_are_still_read():
    assert part("---\na: &a [x, y]\ntags: *a\n---\n").fields["tags"] == ["x", "y"]
    assert part(f"+++\na.b.c = '{'d.' * 100}'\n+++\n").fields == {"a": {"b": {"c": "d." * 100}}}


def test_marks_inside_strings_are_no_values():
    texts = ['\\",[{' * JSON_VALUES_MAX, "\\"]
    assert decode_json(json.dumps(texts).encode()) == texts


def test_a_pile_of_accents_is_refused_and_a_row_of_signs_is_not(engine):
    assert code(engine.write(**noting("a" + "\u0301\u0316" * 101))) == "invalid-request"
    assert engine.remember("─" * 1000 + "❤\ufe0f" * 1000 + "e\u0301" * 1000)
