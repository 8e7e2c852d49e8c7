import re

import pytest

from cairn.contract.limits import NOTE_BYTES_MAX
from tests.support.requests import code, ids, remembering

GUIDE = "# Release guide\n\nThe café’s queue is drained first.\n\n## Rollback\n\nStop the **worker**.\n\n## Then\n\n"
GUIDE += "Announce it. " * 40 + "\n"


def test_a_note_s_life_as_a_person_sees_it(machine):
    shop = machine.repository("shop", "git@github.com:acme/shop.git")
    (docs := shop / "docs").mkdir()

    def run(*arguments, cwd=shop):
        return machine.run(*arguments, cwd=cwd)

    assert "No notes found" in run("recent").out
    (docs / "guide.md").write_text(GUIDE)
    about = "(version 1, 3 passages, github.com/acme/shop)"
    assert run("upload", "docs/guide.md").out == f"Remembered n-0001  Release guide  {about}\n"
    (docs / "guide.md").write_text(GUIDE, encoding="utf-16", newline="\r\n")
    assert run("upload", "guide.md", cwd=docs).out.startswith("Unchanged: n-0001")
    (docs / "guide.md").write_text(GUIDE.replace("Stop", "Pause"))
    assert run("upload", docs / "guide.md", "--title", "Releases").out.startswith("Revised n-0001  Releases")

    found = run("search", "rollback", "worker", "--source", "docs/*")
    assert re.fullmatch(r"n-0001 .*Rollback  \[fresh\] .*docs/guide.md.*\n +Pause the worker.\n", found.out)
    assert "keyword only" in found.err
    assert "None of these is a sure match" in run("search", "which worker sends the monthly invoices").out
    assert re.search(r"n-0001  Releases .*\n +The café’s queue is drained first. …\n", run("recent").out)
    first = run("read", "n-0001", "--version", 1).out
    assert ("[superseded]" in first, first.endswith(f"\n\n{GUIDE}")) == (True, True)

    assert "Forgot n-0001" in run("forget", "n-0001", "--reason", "moved to the wiki").out
    assert "Forgotten because: moved to the wiki" in run("read", "n-0001").out
    gone = run("search", "worker", "--mode", "keyword")
    assert (gone.out, gone.err) == ("Nothing found.\n", "")


def test_options_become_the_note_and_its_filters(shared_machine):
    labels = {"source": "s", "author": "Ana", "thread": "t", "type": "adr", "tier": "semantic"}
    shared = [part for name, value in labels.items() for part in (f"--{name}", value)] + ["--tag", "a", "--tag", "b"]
    own = ["--title", "T", "--at", "2026-03-01", "--ttl", "1h", "--evidence", "a.py:3-9", "--project", "p"]
    note = shared_machine.json("remember", "-", *shared, *own, stdin="Привет\r\n".encode(), PYTHONIOENCODING="cp1252")
    expected = labels | {"title": "T", "tags": ["a", "b"], "at": "2026-03-01T00:00:00.000Z", "project": "p"}
    expected |= {
        "validity": {"kind": "ttl", "staleAfterSeconds": 3600},
        "evidence": [{"path": "a.py", "lines": [3, 9]}],
    }
    [listed] = shared_machine.json("recent", *shared, "--since", "2026-03-01", "--until", "2026-03-02")["notes"]
    assert listed == listed | note["note"] | expected | {"text": "Привет"}
    assert ids(shared_machine.json("search", "привет", *shared, "--in", "p", "--budget", 200)) == [listed["id"]]


def test_a_guessed_code_page_is_announced_and_can_be_overruled(shared_machine):
    (shared_machine.work / "memo.txt").write_bytes("Zażółć".encode("cp1250"))
    assert re.search(r"was read as \w+. If that is wrong, add --encoding", shared_machine.run("upload", "memo.txt").err)
    note = shared_machine.json("upload", "memo.txt", "--encoding", "cp1250")["note"]
    assert (note["title"], note["version"]) == ("memo", 2)
    assert shared_machine.run("read", note["id"]).out.endswith("\nZażółć\n")


@pytest.mark.parametrize(
    ("name", "data", "status", "message"),
    [
        (".", None, 2, ".: Is a directory"),
        ("absent.md", None, 2, "absent.md: No such file"),
        ("empty.md", b"\xef\xbb\xbf\r\n", 1, "empty.md: is empty"),
        ("paper.pdf", b"%PDF-1.7\n", 1, "paper.pdf: is a PDF"),
        ("huge.log", b"x" * (4 * NOTE_BYTES_MAX + 1), 1, "huge.log: is over the limit"),
        ("env.txt", b"export DB_PASSWORD=fake-canary-91", 1, "secret-detected"),
    ],
    ids=["folder", "absent", "empty", "pdf", "huge", "secret"],
)
def test_a_file_that_cannot_be_a_note_is_refused_with_the_cause(shared_machine, name, data, status, message):
    if data:
        (shared_machine.work / name).write_bytes(data)
    done = shared_machine.run("upload", name, expect=status)
    assert (message in done.err, "canary" in done.err, done.out) == (True, False, "")


def test_a_rejection_is_json_when_json_is_asked_for(shared_machine):
    assert code(shared_machine.json("remember", " ", expect=1)) == "invalid-request"


def test_stored_text_cannot_forge_a_line_or_move_the_cursor(shared_machine):
    forged = "okapi\x1b[2J\rn-9998 forged\u2028n-9997 forged\nn-9999  [fresh]  forged"
    request = remembering(forged, title=forged, tags=["forger"], metadata={"k": forged})
    note = shared_machine.request(request)["note"]["id"]
    for arguments in (("search", "okapi"), ("recent", "--tag", "forger"), ("read", note)):
        shown = shared_machine.run(*arguments).out
        assert r"okapi\x1b[2J\rn-9998" in shown
        # `read` ends with the text itself, after an empty line.
        own = shown.partition("\n\n")[0].splitlines()
        assert [line[:6] for line in own if not line.startswith(" ")] == [note]


def test_the_cursor_that_is_printed_continues_a_search(shared_machine):
    notes = {shared_machine.request(remembering(f"lemur {n}"))["note"]["id"] for n in range(2)}
    first = shared_machine.run("search", "--limit", 1, "--", "--lemur")
    second = shared_machine.run("search", "--cursor", first.err.split()[-1], "--", "--lemur")
    assert {first.out[:6], second.out[:6]} == notes
