import os
from pathlib import Path

import pytest

from cairn.ingest.files import File, Ignored, Walk
from tests.ingest.cases.documents import write


def walked(root):
    found = list(Walk(root, lambda name: name.endswith(".md")))
    files = [os.path.relpath(each.path, root) for each in found if isinstance(each, File)]
    return files, {os.path.relpath(each.name, root): each for each in found if not isinstance(each, File)}


PATHS = ["a.md", "b.log", "#c", "d e", "docs/a.md", "docs/keep.md", "docs/deep/a.md", "docs/deep/b.log", "x/docs/a.md"]


@pytest.mark.parametrize(
    "rules",
    [
        "*.log\n\\#c\nd e  \n# a.md",
        "/a.md\ndocs/\n!docs/keep.md",
        "docs/*\n!docs/keep.md",
        "docs/**\n!docs/keep.md",
        "*\n!*/\n!*.md",
        "**/deep\n[a-b].md\n!/docs/a.md",
        "docs/**/a.md\na.md/",
        "/*\n!/docs\n/docs/*/",
        "**\n!a.md",
        "[z-a\n!\n/\nb.log\\\nx",
        "*.log\n!docs",
    ],
)
def test_rules_mean_what_they_mean_to_git(machine, rules):
    root = machine.repository("shop")
    write(root, dict.fromkeys(PATHS, "text") | {".gitignore": rules, "docs/deep/.gitignore": "!b.log"})
    by_git = set(machine.git("ls-files", "-z", "--others", "--exclude-standard", cwd=root).split("\0"))
    ignored = Ignored(root)
    assert {path for path in PATHS if not ignored(root / path)} == by_git & set(PATHS)
    assert set(walked(root)[0]) == {path for path in by_git if path.endswith(".md")}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_an_ignore_file_is_read_however_it_was_saved(tmp_path, encoding):
    write(tmp_path, {".cairnignore": ".env\r\ngeheim-ä/\r\n".encode(encoding)})
    asked = [Path(".env"), tmp_path / "geheim-ä/absent.md", tmp_path / "a.md", tmp_path.parent / ".env"]
    assert list(map(Ignored(tmp_path), asked)) == [True, True, False, False]


def test_rules_come_from_above_and_from_the_repository_of_a_worktree(machine):
    root = machine.repository("shop")
    machine.git("worktree", "add", "../fix", cwd=root)
    write(root, {".git/info/exclude": "mine.md"})
    write(machine.work, {".gitignore": "*", "fix/.gitignore": "/docs/a.md"})
    write(machine.work / "fix/docs", dict.fromkeys(["a.md", "b.md", "mine.md"], "text"))
    assert walked(machine.work / "fix/docs") == (["b.md"], {})


def test_cairnignore_has_the_last_word(tmp_path):
    write(tmp_path, dict.fromkeys(["local.md", "in/secret.md", "build/a.md", "dist/a.md"], "text"))
    write(tmp_path, {".gitignore": "local.md\n!dist", "in/.gitignore": "!secret.md"})
    write(tmp_path, {".cairnignore": "!local.md\nsecret.md\n!build/"})
    assert walked(tmp_path)[0] == ["local.md", "build/a.md"]


def test_generated_and_hidden_files_are_skipped(tmp_path):
    skipped = [".hidden/a.md", "._a.md", "node_modules/p/a.md", "py311/pyvenv.cfg", "py311/a.md", "a.py"]
    write(tmp_path, dict.fromkeys([*skipped, "docs/a.md"], "text"))
    assert walked(tmp_path) == (["docs/a.md"], {})


def test_what_is_named_outright_is_read(machine):
    root = machine.repository("shop")
    write(root, {".gitignore": "*\n", "a.md": "text", ".cairnignore": ".notes/\n*.secret.md"})
    write(root / ".notes", dict.fromkeys(["a.md", "b.secret.md"], "text"))
    assert walked(root / ".notes")[0] == ["a.md"]
    assert walked(root / ".notes/b.secret.md")[0] == ["."]
    assert "all excluded" in walked(root)[1]["."].cause


def test_links_and_pipes_are_not_followed_and_are_named(tmp_path):
    write(tmp_path, {"in/a.md": "text", "out/b.md": "text"})
    links = {"loop": ".", "same.md": "a.md", "away": "../out", "b.md": "../out/b.md", "self.md": "self.md"}
    for name, target in links.items():
        (tmp_path / "in" / name).symlink_to(target)
    os.mkfifo(tmp_path / "in/pipe.md")
    files, problems = walked(tmp_path / "in")
    assert files == ["a.md"]
    assert set(problems) == {"away", "b.md", "self.md", "pipe.md"}
    assert not any(problem.is_failure for problem in problems.values())


def test_an_unreadable_ignore_file_excludes_all_that_it_might(tmp_path):
    write(tmp_path, {"a.md": "text", "in/b.md": "text", "in/.cairnignore": b"\x89PNG"})
    files, problems = walked(tmp_path)
    assert files == ["a.md"]
    assert problems["in/.cairnignore"].is_failure
