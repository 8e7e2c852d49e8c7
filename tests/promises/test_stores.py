"""What a release stored opens, whole, in this version: its home, its backup and its export."""

import json
import shutil
from contextlib import closing

import pytest
from typer.testing import CliRunner

from cairn.checkout.evidence.tree import Tree
from cairn.cli.main import build
from cairn.memory import ledger, projections
from cairn.version import VERSION
from tests.promises import recording
from tests.promises.answers import differences, serving, without
from tests.promises.sealing import FOLDER, Release, faults, releases
from tests.promises.story import FEED, PURGED, SETTINGS, SHOP
from tests.support.engine import Engine
from tests.support.requests import asserting, key, remembering

# What docs/cli.md says that an export leaves out.
NOT_EXPORTED = {"use", "lastSuccess", "lastRun"}


@pytest.fixture(scope="module", params=releases(), ids=lambda release: release.version)
def kept(request, tmp_path_factory):
    return request.param.unpack(tmp_path_factory.mktemp("kept"))


def recorded(kept):
    return json.loads((kept / "answers.json").read_text("utf-8"))


def command(machine, *arguments):
    """In this process, which costs less than a start."""
    env = machine.env | {"CAIRN_HOME": str(machine.paths.home)}
    done = CliRunner().invoke(build(arguments[0]), list(map(str, arguments)), env=env, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def goes_on(ask, old_ids):
    def answer(request):
        return ask({"as": None, "request": request | {"project": SHOP}})

    fact, note = answer(asserting("nox"))["fact"], answer(remembering("A narwhal is new."))["note"]
    assert fact["supersedes"] in old_ids and not {fact["id"], note["id"]} & old_ids
    assert [hit["id"] for hit in answer({"kind": "search", "query": "narwhal"})["hits"]] == [note["id"]]
    again = [{"note": {"source": "plan.md", "text": PURGED}}]
    assert answer({"kind": "ingest", **FEED, "notes": again, "idempotencyKey": key()})["heldBack"] == 1


def answers_alike_and_goes_on(ask, questions):
    changed = [
        f"{str(each.get('request') or each['get'])[:100]}: {line}"
        for each in questions
        for line in differences(each["answer"], ask(each))
    ]
    assert not changed, "\n".join(changed)
    goes_on(ask, {each["answer"]["id"] for each in questions if each["answer"].get("kind") == "content"})


def verified_stamps(machine):
    return {
        each["workspace"]: each["stamps"] for each in json.loads(command(machine, "verify", "--json"))["workspaces"]
    }


@pytest.mark.parametrize("form", ["home", "backup"])
def test_it_gives_the_same_answers_replays_every_key_and_goes_on(machine, kept, form):
    if form == "home":
        shutil.copytree(kept / "home", machine.paths.home)
    else:
        command(machine, "restore", kept / "backup.tar.gz")
    with serving(machine, kept) as ask:
        answers_alike_and_goes_on(ask, recorded(kept))
    assert verified_stamps(machine) == {"default": 1, "acme": 1}


def test_so_does_its_export(machine, kept):
    command(machine, "import", kept / "export.jsonl")
    exported = (each for each in recorded(kept) if "exported" in each)
    questions = [each | {"answer": without(each["answer"], NOT_EXPORTED)} for each in exported]
    with closing(Engine(machine.paths.home)) as engine:
        answers_alike_and_goes_on(lambda question: json.loads(json.dumps(engine.send(question["request"]))), questions)
    assert verified_stamps(machine) == {"default": 0}


def test_the_evidence_that_it_captured_is_still_found(kept, tmp_path):
    recalled = next(each["answer"] for each in recorded(kept) if each["answer"].get("kind") == "recalled")
    [cited] = [each for each in recalled["toCheck"] if each["path"] == "settings.py"]
    for now, status in (("# Moved down.\n" + SETTINGS, "holds"), (SETTINGS.replace("3", "5"), "changed")):
        (tmp_path / "settings.py").write_text(now)
        assert [outcome.status for outcome in Tree(tmp_path).check([cited])] == [status]


def test_this_version_s_store_has_every_kind_of_event_and_of_write(tmp_path):
    kept = Release(FOLDER / VERSION).unpack(tmp_path)
    lines = map(json.loads, (kept / "export.jsonl").read_text().splitlines())
    advice = "Add it to tests/promises/story.py, and run `make snapshot`."
    assert projections._APPLIERS.keys() - {line.get("type") for line in lines} == set(), advice
    assert ledger.HANDLERS.keys() - {each.get("request", {}).get("kind") for each in recorded(kept)} == set(), advice


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ({"ids": [{"n": 1, "more": 2}], "more": 3}, []),
        ({}, ["answer.ids is gone"]),
        ({"ids": []}, ["answer.ids had 1 items, has 0"]),
        ({"ids": [{"n": True}]}, ["answer.ids[0].n was 1, is True"]),
        ({"ids": None}, ["answer.ids was [{'n': 1}], is None"]),
    ],
)
def test_an_answer_may_only_gain_fields(new, expected):
    assert differences({"ids": [{"n": 1}]}, new) == expected


def test_no_release_was_changed():
    assert faults(VERSION) == []


def test_a_sealed_release_is_not_recorded_again_and_a_change_to_it_is_noticed(tmp_path):
    (release := Release(tmp_path / "1.0")).folder.mkdir()
    for file in (release.surface, release.store):
        file.write_text("as released")
    assert faults("1.0", tmp_path) == []
    assert [fault[:17] for fault in faults("1.1", tmp_path)] == ["1.1 has no snapsh", "1.0 is not sealed"]
    release.seal.write_text(release.sums())
    with pytest.raises(SystemExit, match=r"1\.0 is released"):
        recording.record(release)
    assert faults("1.0", tmp_path) == []
    release.store.write_text("made again")
    assert "changed after its release" in faults("1.0", tmp_path)[0]
