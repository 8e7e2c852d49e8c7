import os
import subprocess
import sys
from collections import Counter

import pytest

from cairn.contract.errors import CairnError
from cairn.ingest.documents.markdown import Markdown
from tests.ingest.cases.documents import SAMPLES, checked, needs_samples, write
from tests.support.sources import Reader

LONG = "".join(f"Step {step} of the release.\n" for step in range(30))


@pytest.fixture
def root(machine):
    return machine.repository("shop")


@pytest.fixture
def reader(root):
    return Reader(Markdown, root)


@pytest.fixture
def read(tmp_path):
    def one(text, name="a.md"):
        write(tmp_path, {name: text})
        run = Reader(Markdown, tmp_path, path=tmp_path / name).run()
        assert not any(problem.is_failure for problem in run.problems)
        return checked(run)[str(tmp_path / name)], " ".join(problem.cause for problem in run.problems)

    return one


def test_documents_are_told_from_other_files(root, reader):
    documents = ["A.MD", "b.markdown", "c.mdx", "docs/d.Txt", "e.text", "requirements.md", "deadlock.txt"]
    others = ["a.py", "requirements-dev.txt", "dev_requirements.txt", "CMakeLists.txt", "pip.lock.txt"]
    write(root, dict.fromkeys(others, "text"))
    assert not Markdown.fits(root)
    write(root, dict.fromkeys(documents, "text"))
    assert Markdown.fits(root)
    assert set(reader.run().notes) == set(documents)
    assert set(Reader(Markdown, root.parent, path=root / "docs").run().notes) == {"docs/d.Txt"}


@pytest.mark.parametrize("above", ["", ".. _carts:\n\n", "=====\n"])
def test_restructured_text_is_read_under_its_title(root, reader, above):
    write(root, {"docs/index.rst": f"{above}Carts\n=====\n\nA cart expires.\n"})
    assert reader.run().notes["docs/index.rst"]["title"] == "Carts"


@pytest.mark.parametrize(
    "header",
    [
        "---\ntitle: Release\ntags: [ci, '#Ops', ops]\nauthor: Ana\ntype: runbook\ndate: 2025-03-04\nrev: 010\n---",
        "\n--- \nTitle: Release\nTags: ci, Ops\nauthors:\n  - Ana\ntype: runbook\ncreated: 4 March 2025\nrev: 010\n...",
        '+++\ntitle="Release"\ntags=["ci","Ops"]\nauthor={name="Ana"}\ntype="runbook"\ndate=2025-03-04\nrev="010"\n+++',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_front_matter_fills_the_note(read, header, encoding):
    text = f"{header}\n# Other\n"
    note, remarks = read(text.replace("\n", "\r\n").encode(encoding))
    assert (note["title"], note["tags"], note["author"], note["type"]) == ("Release", ["ci", "Ops"], "Ana", "runbook")
    assert (note["at"], note["metadata"]["rev"], note["text"], remarks) == ("2025-03-04T00:00:00.000Z", "010", text, "")


def test_values_stay_as_they_were_written(read):
    note, remarks = read("---\ntype:\ntitle: 2031-01-02\ntags: no\nauthor: null\ndraft: yes\n---\nBody")
    assert (note["type"], note["title"], note["tags"]) == ("document", "2031-01-02", ["no"])
    assert (note["metadata"], "author" in note, remarks) == ({"draft": "yes"}, False, "")


@pytest.mark.parametrize(
    "rest",
    ["x: a: b\n---", "x: {{date}}\n---", "x: *none\n---", "\tx: 1\n---", "x: " + "[" * 10_000 + "\n---", ""],
    ids=["colons", "template", "alias", "tab", "depth", "unclosed"],
)
def test_broken_front_matter_keeps_the_body_and_the_simple_keys(read, rest):
    text = f"---\ntitle: 'fix: cache'\ntags:\n  - ci\n{rest}\n\nThe body"
    note, remarks = read(text)
    assert (note["title"], note["tags"]) == ("fix: cache", ["ci"])
    assert note["text"].endswith("The body")
    assert "front matter is broken" in remarks


def test_aliases_are_not_expanded(read):
    levels = "".join(f"k{n + 1}: &k{n + 1} [{', '.join([f'*k{n}'] * 9)}]\n" for n in range(30))
    note, remarks = read(f"---\nk0: &k0 [lol]\n{levels}tags: *k30\ntitle: Kept\n---\nBody")
    assert note["title"] == "Kept" and "its aliases stand for more than" in remarks


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("# Use `git` [well](x.md) in C#\n", "Use git well in C#"),
        ("```sh\n# a comment\n```\n## Second\n# First #\n", "First"),
        ("#\xa0Typed with a hard space", "Typed with a hard space"),
        ("Underlined\n==========\ntext", "Underlined"),
        ("---\nA rule above prose\n\n# Title\n---\n", "Title"),
        ("---\n# Between rules\n---\n", "Between rules"),
        ("---\n---\n#tag only", "a"),
    ],
)
def test_the_title_is_the_first_heading_or_the_name(read, text, title):
    note, remarks = read(text)
    assert (note["title"], remarks) == (title, "")


@pytest.mark.parametrize(
    ("written", "at"),
    [
        ("2025-03-04 10:30", "2025-03-04T10:30"),
        ("2025-03-04 10:30:00 +0200", "2025-03-04T08:30"),
        ("2025/3/4", "2025-03-04T00:00"),
        ("March 4th, 2025", "2025-03-04T00:00"),
        ("01/02/2024", "2020-05-06T00:00"),
        ("2025-02-30", "2020-05-06T00:00"),
    ],
)
def test_a_date_is_read_unless_it_is_ambiguous(read, written, at):
    note, remarks = read(f"---\ndate: {written}\n---\nBody", "2020-05-06-post.md")
    assert note["at"].startswith(at)
    assert (written in remarks) == at.startswith("2020")


@pytest.mark.parametrize("others", [0, 30])
def test_an_undated_file_takes_its_commit_else_its_time_on_disk(machine, root, reader, others):
    write(root, dict.fromkeys(["d/[é].md", "d/edited.md", *(f"d/{n}.md" for n in range(others))], "text"))
    machine.git("add", ".", cwd=root)
    machine.git("commit", "-m", "Add", "--date=2021-05-06T07:08:09Z", cwd=root)
    write(root, {"d/edited.md": "other", "d/new.md": "text"})
    for file in (root / "d").iterdir():
        os.utime(file, (1e9, 1e9))
    index = (root / ".git/index").read_bytes()
    notes = reader.run().notes
    assert [notes[f"d/{name}.md"]["at"][:10] for name in ("[é]", "edited", "new")] == [
        "2021-05-06",
        *["2001-09-09"] * 2,
    ]
    assert (root / ".git/index").read_bytes() == index


@pytest.mark.parametrize(
    ("written", "status", "successor"),
    [
        ("Approved.", "accepted", None),
        ("Supersedes [1](0001-a.md)\n\n**Accepted**, though option B was rejected", "accepted", None),
        ("Accepted\n\nSuperseded by [9. Queue](0009-queue.md)", "superseded", "adr/0009-queue.md"),
        ("2020-01-01 proposed\n2021-01-01 deprecated", "deprecated", None),
        ("~~Rejected~~ Pending", "proposed", None),
        ("Partly superseded", "amended", None),
        ("Trial", "trial", None),
        ("{proposed | rejected | superseded by ADR-0123}", None, None),
    ],
)
def test_a_decision_record_has_its_status(root, reader, written, status, successor):
    write(root, {"adr/2.md": f"# 2. Poll\n\nDate: 2017-07-04\n\n## Status\n\n{written}\n\n## Decision\n\nWe poll."})
    note = checked(reader.run())["adr/2.md"]
    assert (note["type"], note.get("status"), note["at"][:10]) == ("decision", status, "2017-07-04")
    assert (note["metadata"]["status"], note["metadata"].get("supersededBy")) == (written, successor)


@pytest.mark.parametrize(
    "top", ["---\nstatus: superseded by ADR-9\n---\n# T", "# T\n\n* **Status:** superseded by ADR-9"]
)
def test_madr_is_a_decision_record(read, top):
    note, _ = read(f"{top}\n\n## Decision Outcome\n\nChosen option: polling")
    assert (note["type"], note["status"], note["metadata"]["supersededBy"]) == ("decision", "superseded", "ADR-9")


def test_a_page_about_decision_records_is_not_one(read):
    note, _ = read("# How we decide\n\n## Status\n\nRejected ideas\n\n```\n## Context\n## Decision\n```")
    assert (note["type"], note.get("status")) == ("document", None)


def test_only_a_change_of_text_sends_a_note(root, reader):
    write(root, {"a.md": "port 7311", "b.md": "text"})
    reader.run()
    assert reader.run() == ([], [])
    before = (root / "a.md").stat()
    write(root, {"a.md": "port 7312"})
    os.utime(root / "a.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    os.utime(root / "b.md", (1e9, 1e9))
    assert [note["text"] for note in reader.run().notes.values()] == ["port 7312"]
    assert reader.run() == ([], [])


@pytest.mark.parametrize(
    ("before", "after", "is_moved"),
    [
        ("text", "text", True),
        ("---\nname: deploy\n---\nOld", "---\nname: deploy\n---\nNew", True),
        (LONG, LONG.replace("Step 3 ", "Stage 3 ") + "One more.\n", True),
        (f"---\nid: 1\n---\n{LONG}", f"---\nid: 2\n---\n{LONG}", False),
        ("# Notes\nOne thing", "# Notes\nAnother", False),
    ],
    ids=["same", "named", "edited", "another id", "unrelated"],
)
def test_a_rename_keeps_the_history(root, reader, before, after, is_moved):
    write(root, {"old.md": before})
    reader.run()
    (root / "old.md").unlink()
    write(root, {"docs/new.md": after})
    run = reader.run()
    assert (run.pieces[0].moved_from, run.ended) == (("old.md", []) if is_moved else (None, ["old.md"]))
    assert list(reader.cursors) == ["docs/new.md"]


def test_a_deleted_ignored_or_emptied_file_ends_its_note(root, reader):
    write(root, {name: name for name in ["deleted.md", "ignored.md", "emptied.md", "kept.md"]})
    reader.run()
    (root / "deleted.md").unlink()
    write(root, {".cairnignore": "ignored.md", "emptied.md": " \n"})
    run = reader.run()
    assert sorted(run.ended) == ["deleted.md", "emptied.md", "ignored.md"]
    assert run.problems == [("emptied.md", "It is empty.", False)]
    assert reader.run() == ([], [])


def test_an_unreadable_folder_keeps_its_notes(root, reader, monkeypatch):
    write(root, {"docs/a.md": "one", "docs2/b.md": "two"})
    reader.run()
    (root / "docs2/b.md").unlink()
    scandir = os.scandir

    def refusing(path):
        if str(path).endswith("/docs"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        run = reader.run()
    assert (run.ended, run.problems) == (["docs2/b.md"], [("docs", "It cannot be read: Permission denied.", True)])


def test_a_bad_file_is_named_in_every_run_and_stops_none(root, reader):
    write(root, {"a.md": b"%PDF-1.7", "b.txt": "word " * 500_000, "c.md": "text"})
    assert list(reader.run().notes) == ["c.md"]
    assert [(name, cause[:17]) for name, cause, _ in reader.run().problems] == [
        ("a.md", "It is a PDF, whic"),
        ("b.txt", "It is over the li"),
    ]


def test_odd_names_make_valid_and_stable_sources(root, reader):
    names = ["two\nlines.md", "cafe\u0301.md", os.fsdecode(b"\xff.md"), "/".join(["d" * 200] * 3) + "/a.md"]
    write(root, dict.fromkeys(names, "# Title"))
    assert set(checked(reader.run())) > {"two%0Alines.md", "café.md", "%FF.md"}
    assert reader.run() == ([], [])


def test_another_encoding_reads_again(root, reader):
    write(root, {"a.md": "Příliš těžké".encode("cp1250")})
    assert "add --encoding" in reader.run().problems[0].cause
    again = Reader(Markdown, root, encoding="cp1250")
    again.cursors = reader.cursors
    assert again.run().notes["a.md"]["text"] == "Příliš těžké"
    with pytest.raises(CairnError, match="not the name of a text encoding"):
        Reader(Markdown, root, encoding="klingon").run()


def test_an_unchanged_rerun_loads_no_parser(root, reader):
    write(root, {"a.md": "---\ntitle: A\n---\ntext", "index.md": "---\nokf_version: '0.2'\n---\n"})
    reader.run()
    script = f"""
import pathlib, sys
from cairn.ingest.documents.markdown import Markdown, Options
print(list(Markdown(Options(pathlib.Path({str(root)!r}))).read({reader.cursors!r})))
print(sys.modules.keys() & {{"yaml", "markdown_it", "pydantic", "pathspec"}})"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\nset()\n"


@needs_samples
def test_real_decision_records_are_recognised():
    notes = checked(Reader(Markdown, SAMPLES / "adr").run())
    records = [note for source, note in notes.items() if not source.endswith("SOURCE.md")]
    assert {note["type"] for note in records} == {"decision"}
    statuses = Counter(note.get("status") for note in records)
    assert statuses == {"accepted": 29, "proposed": 7, "amended": 1, "superseded": 1, "deferred": 1, None: 18}
