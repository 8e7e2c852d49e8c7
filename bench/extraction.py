"""How much of what is extracted is right, through a real server: python -m bench.extraction --clones DIR"""

import argparse
import hashlib
import json
import math
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import cairn
from bench import harness, stores
from cairn.contract.times import now_ms
from cairn.indexer.extracting.names import KnownNames, Names
from cairn.indexer.extracting.rules.reading import extract
from cairn.ingest.cleaning import cleaned
from cairn.ingest.github import notes as github
from cairn.ingest.github.repository import Repository
from cairn.memory.graph.extracted import last_found
from cairn.memory.graph.view import View
from cairn.memory.notes import tables as notes
from cairn.memory.paging import Moment
from cairn.store import database
from tests.support.machine import Machine, until

LABELS = Path(__file__).parent / "labels" / "extraction.toml"
# How many of each are judged: those with the lowest digests.
SAMPLES = {"entities, in prose": 100, "entities, in commits": 50, "stated relations": 100, "proposed relations": 100}


class Finding(NamedTuple):
    key: str
    kind: str  # its class or type
    note: str
    said: str
    context: str


def is_in(part, settings, name):
    is_odd = hashlib.sha256(name.encode()).digest()[0] % 2
    return part == settings.get("part", "held-out" if is_odd else "tuning")


def lay_out(machine, clone, name, settings, part):
    """A checkout with this part's files. `clone` is a clone, a git directory, or a plain copy of the folder."""
    checkout, folder = machine.work / clone.name, settings.get("folder", ".")
    if (clone / ".git").exists() or (clone / "HEAD").is_file():
        machine.git("clone", "--shared", "--no-checkout", "--single-branch", "--no-tags", clone.resolve(), checkout)
        machine.git("remote", "remove", "origin", cwd=checkout)
        machine.git("reset", "--soft", settings["commit"], cwd=checkout)
        listed = machine.git("ls-tree", "-r", "-z", "--name-only", "HEAD", folder, cwd=checkout).split("\0")
        wanted = (".json",) if settings.get("source") == "github" else (".md", ".mdx")
        for path in (path for path in listed if path.endswith(wanted)):
            (checkout / path).parent.mkdir(parents=True, exist_ok=True)
            (checkout / path).write_bytes(subprocess.check_output(["git", "-C", checkout, "show", f"HEAD:{path}"]))
    else:
        shutil.copytree(clone, checkout / folder, copy_function=shutil.copyfile)
        subprocess.run(["chmod", "-R", "u+w", checkout], check=True)
        machine.git("init", cwd=checkout)
    machine.git("remote", "add", "origin", f"https://github.com/{name}", cwd=checkout)
    for file in [*checkout.rglob("*.md"), *checkout.rglob("*.mdx")]:
        if not is_in(part, settings, file.name):
            file.unlink()
    return checkout / folder


def recorded_issues(folder, name, settings, part):
    """From recordings of GitHub's API."""
    repository = Repository("", "github.com", name, f"github.com/{name}")
    for file in sorted(folder.rglob("__files/*_issues.json")):
        for note in filter(None, (github.issue(repository, record) for record in json.loads(file.read_bytes()))):
            if is_in(part, settings, PurePosixPath(note["source"]).name) and stores.is_accepted(cleaned(note)):
                yield cleaned(note)


def ingest(machine, clones, repositories, part):
    for name, settings in repositories.items():
        if not (clone := clones / name.replace("/", "+")).is_dir():
            sys.exit(f"{name} is missing: git clone https://github.com/{name} {clone}")
        if settings.get("part", part) != part:
            continue
        folder, source = lay_out(machine, clone, name, settings, part), settings.get("source", "markdown")
        if "since" in settings:
            machine.run("ingest", "git-history", "--path", folder, "--since", settings["since"])
        if source == "github":
            with cairn.Client(machine.paths, project=f"github.com/{name}") as client:
                stores.load(client, list(recorded_issues(folder, name, settings, part)))
        else:
            machine.run("ingest", source, "--path", folder)
    with cairn.Client(machine.paths) as client:
        until(lambda: not client.stats()["indexing"]["pending"], seconds=900, what="the indexer", pause=0.5)


def _around(text, name):
    words = name.rpartition("/")[2].split()
    at = max((text.find(each) for each in (name, *words)), key=lambda at: at >= 0)
    at = at if at >= 0 else text.lower().find(words[-1].lower())
    return " ".join(text[max(0, at - 70) : at + 90].split()) if at >= 0 else ""


def findings_in(view, note, text):
    """As the store has them, each with its group."""
    stored = last_found(view.db, int(note["id"][2:]))
    place = f"{note['project']} {note['source']}"

    def finding(kind, said, context):
        return Finding(hashlib.sha256(f"{place} {said}".encode()).hexdigest()[:10], kind, place, said, context)

    for entity in map(view.node, stored["mentions"]):
        group = "entities, in commits" if note["type"] == "commit" else "entities, in prose"
        yield group, finding(entity["class"], f"{entity['name']} ({entity['class']})", _around(text, entity["name"]))
    for origin, kind, target in stored["relations"]:
        said = f"{view.node(origin)['name']} {kind} {view.node(target)['name']}"
        yield "stated relations", finding(kind, said, f"by {note['author']}")
    for each in stored["proposals"]:
        said = f"{each['from']['name']} {each['type']} {each['to']['name']}"
        yield "proposed relations", finding(each["type"], said, each["passage"])


def read_store(paths, repositories):
    """The findings by group, and the seconds that the rules take on each note."""
    groups, seconds, names = defaultdict(list), [], Names()
    only = {f"github.com/{name}".lower(): settings.get("only") for name, settings in repositories.items()}
    with closing(database.open_reader(paths.main)) as db:
        view = View(db, Moment(now_ms(), now_ms()))
        names.follow(db)
        known = KnownNames(names, view)
        for number in database.column(db, "SELECT DISTINCT note FROM versions"):
            text = notes.text_of(db, version := notes.current(db, number))
            for group, finding in findings_in(view, version.fields, text):
                if only[version.fields["project"].lower()] in (None, group):
                    groups[group].append(finding)
            began = time.process_time()
            extract(version.fields, text, known)
            seconds.append((time.process_time() - began, len(text)))
    return groups, seconds


def wilson(right, judged, z=1.96):
    centre, spread = right + z * z / 2, z * math.sqrt(right * (judged - right) / judged + z * z / 4)
    return [(centre + sign * spread) / (judged + z * z) for sign in (-1, 1)]


def report(group, found, labels, shows):
    sample = sorted(found)[: SAMPLES[group]]
    right, wrong = (sum(each.key in labels[verdict] for each in sample) for verdict in ("right", "wrong"))
    figure = "not labelled"
    if judged := right + wrong:
        figure = "{}/{} right = {:.0%}, 95% interval {:.0%} to {:.0%}".format(
            right, judged, right / judged, *wilson(right, judged)
        )
    print(f"{group:<22}{len(found):>6} found  {figure}; {len(sample) - judged} of the sample unlabelled")
    print("    " + ", ".join(f"{kind} {count}" for kind, count in Counter(f.kind for f in found).most_common()))
    for each in sample if shows else ():
        print(f"{each.key} {each.said} | {each.context} | {each.note}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True, help="The folder with each repository as owner+name.")
    parser.add_argument("--part", choices=("tuning", "held-out"), default="tuning")
    parser.add_argument("--show", action="store_true", help="Also print each sampled finding, to label it.")
    options = parser.parse_args()
    table = tomllib.loads(LABELS.read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as scratch, closing(Machine(Path(scratch))) as machine:
        ingest(machine, options.clones, table["repositories"], options.part)
        groups, timings = read_store(machine.paths, table["repositories"])
    print(harness.machine())
    seconds, sizes = (sorted(column)[len(timings) // 2] for column in zip(*timings, strict=True))
    print(f"{len(timings):,} notes; the median has {sizes:,} characters, and the rules take {seconds * 1000:.2f} ms")
    for group in SAMPLES:
        report(group, groups[group], table["labels"], options.show)


if __name__ == "__main__":
    main()
