"""`make snapshot` and `make seal`: record this version's surface and store, unless it has been released."""

import getpass
import gzip
import re
import shutil
import socket
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from cairn.version import VERSION
from tests.promises.answers import differences, promised, questions, serving
from tests.promises.sealing import FOLDER, Release, readable
from tests.promises.story import Story
from tests.promises.surface import ROOT, surface
from tests.support.machine import Machine
from tests.support.models import lay_out

# The story has a write that met a fact, a purge and a revoked token.
_MEANT = ("conflict", "purged", "unauthorized")
_YEAR_SECONDS = 366 * 86_400
_SHIFTED_CLOCK = """
import time
_ns = time.time_ns
time.time_ns = lambda: _ns() + {seconds} * 10**9
time.time = lambda: time.time_ns() / 1e9
"""


def _machine(folder):
    folder.mkdir()
    return closing(Machine(folder))


def _answers(kept, folder, asked, years=0):
    with _machine(folder) as machine:
        shutil.copytree(kept / "home", machine.paths.home)
        clock = _SHIFTED_CLOCK.format(seconds=years * _YEAR_SECONDS).encode()
        with serving(machine, kept, PYTHONPATH=lay_out(folder / "clock", {"sitecustomize.py": clock})) as ask:
            return [promised(ask(question)) for question in asked]


def _record_answers(kept, scratch, writes):
    [log] = _answers(kept, scratch / "log", [{"as": None, "request": {"kind": "changes"}}])
    asked = questions(log["events"], writes)
    answers = _answers(kept, scratch / "now", asked)
    rejections = [answer["error"] for answer in answers if answer.get("kind") == "rejected"]
    if mistakes := [error for error in rejections if error["code"] not in _MEANT]:
        sys.exit(f"Some questions were refused: {mistakes}")
    for years in (-5, 50):
        if changed := differences(answers, _answers(kept, scratch / f"{years}", asked, years)):
            sys.exit(f"These answers depend on the clock, at {years:+} years:\n" + "\n".join(changed))
    recorded = [question | {"answer": answer} for question, answer in zip(asked, answers, strict=True)]
    (kept / "answers.json").write_text(readable(recorded) + "\n", "utf-8")


def _refuse_traces(kept, scratch):
    # A shorter name would turn up in hashes by chance.
    names = [name for name in (str(scratch), str(ROOT), getpass.getuser(), socket.gethostname()) if len(name) > 3]
    for file in filter(Path.is_file, kept.rglob("*")):
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        if found := [name for name in names if re.search(rb"(?<![a-z])%b\b" % re.escape(name.encode()), content)]:
            sys.exit(f"{file.relative_to(kept)} names this machine: {found}")


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def record(release, *, seal=False):
    if release.seal.exists():
        sys.exit(f"{release.version} is released, so its files are final. Raise VERSION in services/cairn/version.py.")
    described = readable(surface()) + "\n"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        with _machine(scratch / "story") as machine:
            (story := Story(machine)).leave_in(kept := scratch / "kept")
        _record_answers(kept, scratch, story.writes)
        _refuse_traces(kept, scratch)
        with tarfile.open(packed := scratch / release.store.name, "w:xz") as archive:
            for path in sorted(kept.iterdir()):
                archive.add(path, path.name, filter=_anonymous)
        release.folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(packed, release.store)
    release.surface.write_text(described, "utf-8")
    if seal:
        release.seal.write_text(release.sums())
    print(f"{'Sealed' if seal else 'Recorded'} {release.version} in {release.folder.relative_to(ROOT)}.")


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["--seal"]):
        sys.exit("The only option is --seal.")
    record(Release(FOLDER / VERSION), seal=bool(sys.argv[1:]))
