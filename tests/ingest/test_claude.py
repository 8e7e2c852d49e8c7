"""How Claude Code's records become notes."""

import pytest

from cairn.ingest.sessions.claude import ClaudeSessions
from tests.ingest.cases.sessions import SAMPLES, ClaudeLog, needs_samples, outcomes, told
from tests.support.sources import Reader


@pytest.fixture
def log(tmp_path):
    return ClaudeLog(tmp_path / "logs/c1.jsonl")


@pytest.fixture
def reader(tmp_path):
    return Reader(ClaudeSessions, tmp_path, path=tmp_path / "logs")


def test_a_conversation_is_a_thread_with_a_digest(log, reader):
    log.append({"type": "summary", "summary": "An old title"})
    log.prompt("Why does checkout fail?")
    log.bash("pytest -q", "KeyError: 'total'", code=1)
    log.at = "2025-03-04T09:00:00.000Z"
    log.edit("cart.py", "def f():\n    a['total']", "def f():\n    a.get('total')")
    log.at = "2025-03-04T11:00:00.000Z"
    log.bash("pytest -q", "3 passed")
    log.bash("git commit -am 'Allow no total'", "[main 1a2b3c4] Allow no total\n 1 file changed")
    log.append({"type": "custom-title", "customTitle": "Checkout"}, {"type": "ai-title", "aiTitle": "A guess"})
    log.answer("An empty cart has no total.")
    run = reader.run()
    assert told(run) == [
        ("prompt", "Why does checkout fail?"),
        ("command", "$ pytest -q\nKeyError: 'total'"),
        ("edit", "Edited cart.py\n-     a['total']\n+     a.get('total')"),
        ("command", "$ pytest -q"),
        ("command", "$ git commit -am 'Allow no total'"),
        ("answer", "An empty cart has no total."),
    ]
    prompt, failed, edit, *_, digest = notes = list(run.notes.values())
    assert {note["thread"] for note in notes} == {"claude:c1"}
    assert [note["at"] for note in notes] == sorted(note["at"] for note in notes)
    assert (prompt["author"], failed["author"], failed["outsider"], "outsider" in prompt) == (
        "user",
        "tool",
        True,
        False,
    )
    assert failed["metadata"] == {"command": "pytest -q", "outcome": "failed", "exitCode": "1"}
    assert edit["metadata"] == {"files": "cart.py"}
    assert (digest["source"], digest["title"]) == ("claude:c1#digest", "Checkout")
    assert digest["text"] == (
        "Request:\nWhy does checkout fail?\n\nFiles touched:\ncart.py\n\nCommits:\n1a2b3c4 Allow no total\n\n"
        "Last answer:\nAn empty cart has no total."
    )


def test_only_what_was_typed_or_answered_is_kept(log, reader):
    log.prompt("<system-reminder>Be brief.</system-reminder>\nThe real request")
    log.prompt("Caveat", isMeta=True)
    log.prompt("All that was said", isCompactSummary=True)
    log.prompt("<command-name>/model</command-name><command-args>opus</command-args>")
    log.prompt("<local-command-stdout>Set</local-command-stdout>")
    log.prompt("[Request interrupted by user]")
    log.prompt([{"type": "image", "source": {"data": "AAAA"}}])
    log.message("assistant", [{"type": "thinking", "thinking": "Hmm"}, {"type": "a-new-kind"}])
    log.answer("API Error", isApiErrorMessage=True)
    log.append({"type": "attachment", "attachment": {"type": "hook_additional_context", "content": ["From Cairn"]}})
    log.append({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Typed meanwhile"}})
    log.prompt("<command-message>fix</command-message><command-name>/fix</command-name><command-args>12</command-args>")
    log.call("ExitPlanMode", plan="The plan")
    for name in ("Read", "Grep", "WebFetch", "Task", "mcp__cairn__cairn_search", "mcp__memory__cairn_recall"):
        log.result(log.call(name, command="x"), "User has answered your questions: never kept")
    run = reader.run()
    assert [text for _, text in told(run)] == ["The real request", "Typed meanwhile", "/fix 12", "The plan"]
    assert not run.problems


@pytest.mark.parametrize(
    ("text", "details", "outcome"),
    [
        ("Exit code 2\nboom", {}, "failed"),
        ("ModuleNotFoundError: No module named 'x'", {}, "failed"),
        ("Command timed out after 2m 0.0s", {}, "failed"),
        ("Exit code 130\n^C", {}, None),
        ("Exit code 137\n[Request interrupted by user for tool use]", {}, None),
        ("half of it", {"interrupted": True}, None),
        ("The user doesn't want to proceed with this tool use. The tool use was rejected", {}, None),
        ("Permission to use Bash with command make has been denied.", {}, None),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", {}, None),
        ("please run the linter first", {}, None),
    ],
)
def test_a_refusal_or_an_interruption_is_no_failure(log, reader, text, details, outcome):
    log.result(log.call("Bash", command="make"), text, is_error=True, toolUseResult=details)
    assert outcomes(reader.run()) == [outcome]


def test_a_refused_edit_is_left_out_but_the_reason_is_kept(log, reader):
    refusal = (
        "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nUse tabs"
    )
    log.result(log.call("Write", file_path="a.py", content="x"), refusal, is_error=True)
    assert told(reader.run()) == [("prompt", "Use tabs")]


def test_a_command_in_the_background_is_followed_from_run_to_run(log, reader):
    log.result(log.call("Bash", command="make test"), "Command running in background with ID: b7")
    log.result(log.call("BashOutput", bash_id="b7"), "<status>running</status>\n<stdout>\nIndexError: 4\n</stdout>")
    assert told(reader.run()) == []
    log.result(log.call("BashOutput", bash_id="b7"), "<status>failed</status>\n<exit_code>2</exit_code>")
    run = reader.run()
    assert (told(run), outcomes(run)) == ([("command", "$ make test\nIndexError: 4")], ["failed"])


def test_a_command_that_the_user_ran_has_no_outcome(log, reader):
    typed = log.prompt("<bash-input>make</bash-input>")
    log.prompt("<bash-stdout></bash-stdout><bash-stderr>make: *** No rule</bash-stderr>", parentUuid=typed["uuid"])
    run = reader.run()
    assert (told(run), outcomes(run)) == ([("command", "$ make\nmake: *** No rule")], [None])


def test_a_subagent_is_a_thread_of_its_own(log, reader):
    log.prompt("Explore")
    for agent, text in (("a1", "Count the files"), ("a2", "Warmup")):
        ClaudeLog(log.path.parent / f"c1/subagents/agent-{agent}.jsonl").prompt(text, isSidechain=True, agentId=agent)
    notes = reader.run().notes
    assert {note["thread"]: note["author"] for note in notes.values() if note["type"] == "prompt"} == {
        "claude:c1": "user",
        "claude:c1/agent-a1": "assistant",
    }
    assert notes["claude:c1/agent-a1#digest"]["metadata"] == {"parent": "claude:c1"}


def test_repeated_records_are_read_once(log, reader):
    first = [log.prompt("One"), log.answer("Two")]
    log.append(*first)
    log.at = "2025-03-05T10:00:00.000Z"
    log.answer("Three")
    assert [text for _, text in told(reader.run())] == ["One", "Two", "Three"]
    log.append(*first)
    assert reader.run().notes["claude:c1#digest"]["text"].endswith("Three")

    fork = ClaudeLog(log.path.with_name("0a0a0a0a-0000-4000-8000-000000000000.jsonl"))
    fork.append(*first)
    fork.prompt("Another way")
    run = reader.run()
    assert told(run) == [("prompt", "Another way")]
    assert {note["thread"] for note in run.notes.values()} == {f"claude:{fork.path.stem}"}


@needs_samples
def test_the_samples(tmp_path):
    reader = Reader(ClaudeSessions, tmp_path, path=SAMPLES / "claude-code/irrlicht")
    run = reader.run()
    assert not run.problems
    assert len(told(run, "digest")) == 9
    assert outcomes(run).count("failed") == 1
    assert "being continued" not in str(run.notes)
    assert reader.run().pieces == []
