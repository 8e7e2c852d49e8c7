"""Which prompts are searched for, which turns are worth a question, and which rule files a client has read."""

import json

import pytest

from cairn.contract.errors import CairnError
from cairn.harness.hooks.recalling import question_in
from cairn.harness.hooks.starting import already_read
from cairn.harness.hooks.stopping import worth_storing
from cairn.harness.hooks.transcripts import Turn
from tests.hooks.talking import Conversation

REFUSED = '{"kind":"rejected","error":{"code":"conflict"}}'


@pytest.mark.parametrize(
    "prompt",
    ["ok", "Thanks, that looks good!", "/review the sandbox", "<task-notification>done</task-notification>", "?" * 20],
)
def test_prompts_that_ask_nothing(prompt):
    assert question_in(prompt) == ""


def test_prompts_that_ask():
    assert question_in("/etc/hosts is ignored") == "/etc/hosts is ignored"
    assert question_in("<system-reminder>Be brief.</system-reminder>デプロイ方法") == "デプロイ方法"


@pytest.mark.parametrize(
    ("prompt", "command", "held"),
    [
        ("Ship it", "git add -A && git -c a=b commit -m 'x; y'", ["a commit"]),
        ("Ship it", "cd ops; ENV=prod ./deploy.sh", ["a deploy"]),
        ("Ship it", "kubectl -n shop apply -f k8s", ["a deploy"]),
        ("Look", "grep -r deploy . | cat deploy.sh; echo 'git commit'; git commit --dry-run; git log", []),
        ("No, we use pnpm here.", "ls", ["a correction"]),
        ("From now on, write tests first.", "ls", ["a rule"]),
        ("Fix it. Never edit generated files.", "ls", ["a rule"]),
        ("We’ve decided on Postgres.", "ls", ["a decision"]),
        ("Have we decided on a database?", "ls", []),
        ("The test always fails and never prints. Never mind the docs.", "ls", []),
        ("No, thanks.", "ls", []),
        ("From now on, use tabs.", "git commit -m x && cairn remember 'Use tabs'", []),
    ],
)
def test_what_a_turn_held(prompt, command, held):
    assert worth_storing(prompt, [("Bash", {"command": command})]) == held


def test_stop_asks_once_and_only_if_nothing_was_stored(machine):
    agent = Conversation(machine, machine.work)
    assert agent.hook("stop") == ""
    agent.write("user", "Commit this")
    agent.use("Bash", "nothing to commit", fails=True, command="git commit -m x")
    assert agent.hook("stop") == ""
    agent.use("Bash", command="git commit -am x")
    agent.use("mcp__cairn__cairn_remember", REFUSED, fails=True, text="x")
    assert agent.hook("stop", stop_hook_active=True) == agent.hook("stop", loop_count=1) == ""
    assert "a commit" in agent.hook("stop")
    assert agent.hook("stop") == ""
    agent.write("user", "Now explain it")
    assert agent.hook("stop") == ""
    agent.write("user", "From now on, sign commits.")
    agent.use("mcp__cairn__cairn_request", "{}", request={"kind": "assert"})
    assert agent.hook("stop") == ""


def codex(stored):
    def item(kind, **fields):
        return {"type": "response_item", "payload": {"type": kind, **fields}}

    return [
        item("message", role="user", content=[{"type": "input_text", "text": "Ship it"}]),
        item("function_call", name="shell", call_id="1", arguments='{"command": ["bash", "-lc", "git commit -m x"]}'),
        item("function_call_output", call_id="1", output="Exit code: 0\nOutput:\n"),
        item("function_call", name="mcp__cairn__cairn_remember", call_id="2", arguments="{}"),
        item("function_call_output", call_id="2", output="{}" if stored else REFUSED),
    ]


def gemini(stored):
    calls = [
        {"id": "1", "name": "run_shell_command", "args": {"command": "git commit -m x"}, "status": "success"},
        {"id": "2", "name": "mcp_cairn_cairn_remember", "args": {}, "status": "success" if stored else "error"},
    ]
    return [{"id": "a", "type": "user", "content": [{"text": "Ship it"}]}, {"type": "gemini", "toolCalls": calls}]


def cursor(stored):
    calls = [{"type": "tool_use", "name": "Shell", "input": {"command": "git commit -m x"}}]
    calls += [{"type": "tool_use", "name": "CallMcpTool", "input": {"toolName": "cairn_remember"}}] * stored
    typed = [{"type": "text", "text": "<user_query>\nShip it\n</user_query>"}]
    return [{"role": "user", "message": {"content": typed}}, {"role": "assistant", "message": {"content": calls}}]


@pytest.mark.parametrize(
    ("client", "records", "fields"),
    [
        ("codex", codex, {"decision": "block", "reason": None}),
        ("gemini-cli", gemini, {"decision": "deny", "reason": None}),
        ("cursor", cursor, {"followup_message": None}),
    ],
)
def test_other_clients_transcripts(machine, client, records, fields):
    agent = Conversation(machine, machine.work, client)
    for stored in (True, False):
        agent.transcript.write_text(
            "x" * 600_000 + "".join(f"\n{json.dumps(each)}" for each in records(stored)) + "\n{"
        )
        answer = agent.answer("stop")
        assert (answer is None) == stored
    assert {name: None if "a commit" in value else value for name, value in answer.items()} == fields


LONG = [{"type": "gemini", "content": "x" * 600_000}, *gemini(False)]


@pytest.mark.parametrize("data", [json.dumps(LONG).encode(), json.dumps(gemini(False)).encode("utf-16")], ids=range(2))
def test_a_transcript_that_cannot_be_read_is_a_failure(tmp_path, data):
    (path := tmp_path / "session.json").write_bytes(data)
    with pytest.raises(CairnError, match="no whole JSON message"):
        Turn(str(path))


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"messages": LONG}, indent=2),
        json.dumps({"messages": gemini(False)}),
        json.dumps(LONG, indent=2),
        json.dumps(gemini(False)),
        "\r".join(map(json.dumps, LONG)),
    ],
    ids=range(5),
)
def test_the_forms_of_a_transcript(tmp_path, text):
    (path := tmp_path / "session.json").write_text(text)
    turn = Turn(str(path))
    assert (turn.prompt, worth_storing(turn.prompt, turn.calls)) == ("Ship it", ["a commit"])


def test_the_rule_files_that_each_client_reads(tmp_path):
    files = {"CLAUDE.md": "See @AGENTS.md and @../out.md", "AGENTS.md": "@CLAUDE.md", "GEMINI.md": ""}
    files |= dict.fromkeys(["api/AGENTS.md", "api/AGENTS.override.md", "web/CLAUDE.md", ".cursor/rules/a.mdc"], "")
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    def read(client):
        return set(already_read(client, tmp_path, tmp_path / "api"))

    assert read("claude-code") == {"CLAUDE.md", "AGENTS.md"}
    assert read("codex") == {"AGENTS.md", "api/AGENTS.override.md"}
    assert read("gemini-cli") == {"GEMINI.md"}
    assert read("cursor") == {"AGENTS.md", "api/AGENTS.md", ".cursor/rules/a.mdc"}
