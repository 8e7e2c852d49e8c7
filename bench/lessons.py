"""How many labelled lessons are mined, through a real server: python -m bench.lessons LABELS --clones DIR"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections import defaultdict
from pathlib import Path

import cairn
from bench import harness, stores
from cairn.checkout.decoding import decode
from cairn.client import launcher
from cairn.ingest.cleaning import cleaned
from cairn.ingest.documents.page import Page
from cairn.ingest.git.commits import FIELDS, Commit, note_of, text_of
from tests.support.machine import until

# Lessons that rest on one item. Pairs of notes are not labelled.
_METHODS = ("note", "commit")
_MARKS = re.compile(r"[`*_\s]+|\]\([^)\s]*\)|[\[\]]")


class Repository:
    """A clone, a git directory, or a plain folder of the files."""

    def __init__(self, clones, name, commit):
        self.name, self.commit, self.folder = name, commit, clones / name.replace("/", "+")
        self.is_git = (self.folder / ".git").exists() or (self.folder / "HEAD").is_file()
        if not self.folder.is_dir():
            sys.exit(f"{name} is missing: git clone https://github.com/{name} {self.folder}")

    def _show(self, *arguments):
        done = subprocess.run(["git", "-C", self.folder, "show", *arguments], capture_output=True)
        if done.returncode or not self.is_git:
            sys.exit(f"{self.folder} is no clone that holds {arguments[-1]}: {done.stderr.decode().strip()}")
        return done.stdout

    def file_note(self, path):
        data = self._show(f"{self.commit}:{path}") if self.is_git else (self.folder / path).read_bytes()
        return Page(path, f"{self.name}/{path}", decode(path, data).text, None, self.name).note

    def commit_note(self, sha):
        fields = self._show("--no-patch", f"--format={'%x00'.join(FIELDS)}", sha).split(b"\0")
        files = self._show("--format=", "--name-only", "--no-renames", "-z", sha).split(b"\0")
        return note_of(Commit(*map(text_of, fields)), [text_of(file) for file in files if file], lambda _: None)


def notes_of(labels, clones):
    """One for each item, as its source would store it."""
    repositories = {name: Repository(clones, name, commit) for name, commit in labels["repositories"].items()}
    for item in labels["item"]:
        repository = repositories[item["repository"]]
        yield cleaned(repository.file_note(item["path"]) if "path" in item else repository.commit_note(item["commit"]))


def mined(notes):
    """The lessons by their source."""
    lessons, cursor = defaultdict(list), None
    with tempfile.TemporaryDirectory() as home, cairn.Client(Path(home)) as client:
        try:
            stores.load(client, notes)
            until(lambda: not client.stats()["indexing"]["pending"], seconds=120, what="the indexer", pause=0.25)
            while True:
                page = client.lessons(type="fix", limit=50, cursor=cursor)
                for lesson in page["lessons"]:
                    if lesson["method"] in _METHODS:
                        lessons[lesson["source"]].append(lesson)
                if not (cursor := page.get("nextCursor")):
                    return lessons
        finally:
            launcher.stop(client.target)


def _holds(strings, *texts):
    plain = _MARKS.sub("", " ".join(filter(None, texts))).casefold()
    return not strings or any(_MARKS.sub("", string).casefold() in plain for string in strings)


def outcome(item, lessons):
    """`vague` is a lesson that was found, but without the labelled problem or fix."""
    if not item["lesson"]:
        return "false" if lessons else "none"
    is_exact = any(
        _holds(item.get("problem"), lesson["problem"], lesson["cause"])
        and _holds(item.get("fix"), lesson["solution"], lesson["cause"])
        for lesson in lessons
    )
    return "exact" if is_exact else "vague" if lessons else "missed"


def _share(part, whole):
    return f"{100 * part / whole:5.1f}" if whole else "    -"


def row(name, outcomes):
    exact, vague, false, missed = map(outcomes.count, ("exact", "vague", "false", "missed"))
    found, labelled = exact + vague + false, exact + vague + missed
    figures = (f"{_share(right, found)} / {_share(right, labelled)}" for right in (exact + vague, exact))
    return f"{name:<12}{len(outcomes):>6}{labelled:>8}{found:>6}   " + "   ".join(figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="A file of bench/labels.")
    parser.add_argument("--clones", type=Path, required=True, help="The folder with each repository as owner+name.")
    parser.add_argument("--misses", action="store_true", help="Also name each item that was not mined as labelled.")
    options = parser.parse_args()
    os.environ |= {"CAIRN_SEMANTIC": "off", "CAIRN_PORT": "0"}

    labels = tomllib.loads(options.labels.read_text(encoding="utf-8"))
    notes = list(notes_of(labels, options.clones))
    lessons, groups = mined(notes), defaultdict(list)
    for item, note in zip(labels["item"], notes, strict=True):
        result = outcome(item, lessons[note["source"]])
        for group in ((0, "all"), (1, "notes" if "path" in item else "commits"), (2, item["language"])):
            groups[group].append(result)
        if options.misses and result not in ("exact", "none"):
            print(f"{result:<7}{item['repository']} {item.get('path') or item['commit']}")
    print(harness.machine())
    print(f"{'':<12}{'items':>6}{'lessons':>8}{'found':>6}   {'detection':<16}strict: precision / recall")
    for (_, name), outcomes in sorted(groups.items()):
        print(row(name, outcomes))


if __name__ == "__main__":
    main()
