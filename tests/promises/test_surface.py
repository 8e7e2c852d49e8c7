"""A program that was written against a release keeps working, and the comparison that says so misses no break."""

import json
from abc import ABC, abstractmethod
from typing import Annotated, Literal

import pytest
import typer

from tests.promises.breaks import breaks
from tests.promises.sealing import releases
from tests.promises.surface import commands, python_class, signature, surface

GONE = object()


@pytest.fixture(scope="module")
def present():
    return json.dumps(surface())


@pytest.mark.parametrize("release", releases(), ids=lambda release: release.version)
def test_nothing_that_a_release_had_is_broken(present, release):
    found = breaks(json.loads(release.surface.read_text("utf-8")), json.loads(present))
    advice = "Keep the old form working." if release.seal.exists() else "If that is meant, run `make snapshot`."
    assert not found, "\n".join([f"Since {release.version}:", *found, advice])


def after(present, path, change):
    """The breaks, had the part at this path been replaced, or changed by a function."""
    *parents, last = path.split(" > ")
    place = changed = json.loads(present)
    for name in parents:
        place = place[name]
    if change is GONE:
        del place[last]
    else:
        place[last] = change(place[last]) if callable(change) else change
    return breaks(json.loads(present), changed)


def plus(*more):
    return lambda old: [*old, *more]


def less(word):
    return lambda old: [each for each in old if word not in str(each)]


DRAFT, FACT = "shapes > DraftInput > properties", "shapes > Fact > properties"
ON_CONFLICT = "shapes > AssertInput > properties > onConflict > enum"
FRESHNESS = "shapes > Belief > properties > freshness > enum"
REQUESTS = "accepts > route POST /api/cairn > properties > body > oneOf"
RECALL = "accepts > tool knowmind/knowmind_recall_memories"


@pytest.mark.parametrize(
    ("path", "change", "said"),
    [
        (REQUESTS, less("RetractInput"), "no longer takes the kind 'retract'"),
        (f"{DRAFT} > confidence", GONE, "DraftInput > confidence: was removed"),
        ("shapes > DraftInput > required", plus("confidence"), "DraftInput > confidence: is now required"),
        (f"{DRAFT} > confidence > type", "integer", "confidence: no longer takes the type number"),
        (f"{DRAFT} > confidence > minimum", 0.5, "confidence: minimum was 0, is 0.5"),
        (f"{DRAFT} > entity > maxLength", 100, "entity: maxLength was 512, is 100"),
        (f"{DRAFT} > entity > pattern", "^a", "entity: pattern was absent, is '^a'"),
        (f"{DRAFT} > entity > enum", ["a"], "entity: no longer takes the type string"),
        (f"{DRAFT} > evidence > uniqueItems", True, "evidence: uniqueItems was absent, is True"),
        (f"{DRAFT} > validFrom > anyOf", [{"format": "date-time"}], "validFrom: format was 'date', is 'date-time'"),
        ("shapes > EvidenceInput > properties > quote", GONE, "EvidenceInput > quote: was removed"),
        (ON_CONFLICT, less("dispute"), "onConflict: no longer takes the value 'dispute'"),
        (f"{FACT} > actor", GONE, "Fact > actor: was removed"),
        ("shapes > Fact > required", less("actor"), "Fact > actor: is now optional"),
        (f"{FACT} > actor", {"anyOf": [{"type": "string"}, {"type": "null"}]}, "actor: may now give the type null"),
        (FRESHNESS, ["fresh", "old", "expired"], "freshness: no longer gives the value 'stale'"),
        ("returns > rejection conflict", GONE, "rejection conflict: was removed"),
        ("returns > rejection conflict > status", 409, "rejection conflict: status was 200, is 409"),
        ("accepts > limit NOTE_BYTES_MAX > maximum", 1, "NOTE_BYTES_MAX: maximum was 2097152, is 1"),
        ("accepts > limit HITS_DEFAULT > default", 11, "HITS_DEFAULT: default was 10, is 11"),
        ("accepts > route POST /mcp", GONE, "route POST /mcp: was removed"),
        ("accepts > route GET /api/events > properties > ?since", GONE, "?since: was removed"),
        ("accepts > tool knowledgine/search_knowledge", GONE, "search_knowledge: was removed"),
        ("accepts > tool cairn/cairn_search > required", plus("mode"), "cairn_search > mode: is now required"),
        (f"{RECALL} > properties > k > default", 6, "k: default was 5, is 6"),
        ("accepts > command cairn token create", GONE, "cairn token create: was removed"),
        ("accepts > command cairn recall > properties > --json", GONE, "cairn recall > --json: was removed"),
        ("accepts > choice of hook events > enum", less("stop"), "no longer takes the value 'stop'"),
        ("accepts > setting CAIRN_URL", GONE, "CAIRN_URL: was removed"),
        ("accepts > setting CAIRN_PORT > default", 80, "CAIRN_PORT: default was 4721, is 80"),
        ("accepts > compose CAIRN_PORT > default", "80", "CAIRN_PORT: default was '4721', is '80'"),
        ("accepts > action.yml > required", ["url"], "action.yml > url: is now required"),
        ("accepts > python cairn.connect()", GONE, "cairn.connect(): was removed"),
        ("accepts > python cairn.Client.retract() > order", lambda old: old[::-1], "the positional arguments were"),
        ("accepts > python cairn.Rejected > properties > remedy", GONE, "cairn.Rejected > remedy: was removed"),
        ("accepts > python cairn.ingest.source.Source > required", plus("fits"), "Source > fits: is now required"),
        ("returns > python cairn.Client.retract() > type", "None", "retract(): may now give the type None"),
    ],
)
def test_each_kind_of_break_is_named(present, path, change, said):
    [found] = after(present, path, change)
    assert said in found


@pytest.mark.parametrize(
    ("path", "change"),
    [
        (REQUESTS, plus({"type": "object", "properties": {"kind": {"const": "new"}}})),
        (f"{DRAFT} > new", {"type": "string"}),
        (f"{DRAFT} > entity > maxLength", 1000),
        (f"{DRAFT} > shared", {"anyOf": [{"type": "boolean"}, {"type": "string"}]}),
        ("shapes > DraftInput > required", less("validity")),
        (ON_CONFLICT, plus("new")),
        (f"{FACT} > new", {"type": "string"}),
        (f"{FACT} > project", {"type": "string"}),
        (FRESHNESS, plus("new")),
        ("returns > rejection new", {"status": 400}),
        ("accepts > limit NOTE_BYTES_MAX > maximum", 10**9),
    ],
)
def test_an_addition_is_no_break(present, path, change):
    assert after(present, path, change) == []


def between(old, new):
    return breaks(*({"accepts": each, "returns": {}, "shapes": {}} for each in (old, new)))


def as_command(function):
    (app := typer.Typer(add_completion=False)).command()(function)
    return commands(typer.main.get_command(app))


Mode = Literal["a", "b"]


def released(start: str, end: str, *, mode: Mode = "a", limit: int = 5): ...
def widened(start: str, end: str, more: Annotated[str, typer.Argument()] = "", *, mode: Mode = "a", limit: int = 5): ...
def reordered(end: str, start: str, *, mode: Mode = "a", limit: int = 5): ...
def renamed(start: str, end: str, *, mode: Mode = "a", most: int = 5): ...
def demanding(start: str, end: str, third: str, *, mode: Mode = "a", limit: int = 5): ...
def narrowed(start: str, end: str, *, mode: Literal["a"] = "a", limit: int = 5): ...
def retyped(start: int, end: str, *, mode: Mode = "a", limit: int = 5): ...
def defaulting(start: str, end: str, *, mode: Mode = "a", limit: int = 6): ...


@pytest.mark.parametrize("describe", [as_command, lambda function: {"f": signature(function)}], ids=["cli", "python"])
@pytest.mark.parametrize(
    ("function", "said"),
    [
        (reordered, "the positional arguments were"),
        (renamed, "limit: was removed"),
        (demanding, "third: is now required"),
        (narrowed, "no longer takes the value 'b'"),
        (retyped, "start: no longer takes the type str"),
        (defaulting, "limit: default was"),
    ],
)
def test_a_break_in_real_code_reaches_the_snapshot(describe, function, said):
    assert between(describe(released), describe(widened)) == []
    [found] = between(describe(released), describe(function))
    assert said in found.lower()


def test_a_plug_in_s_method_may_not_gain_even_an_optional_parameter():
    class Old(ABC):
        @abstractmethod
        def read(self, cursors): ...

    class New(ABC):
        @abstractmethod
        def read(self, cursors, since=None): ...

    [found] = between(python_class("Source", Old)[0], python_class("Source", New)[0])
    assert found == "Source.read(): calledWith was ['cursors'], is ['cursors', 'since']"
