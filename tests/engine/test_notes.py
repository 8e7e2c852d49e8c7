import json

import pytest

from cairn.contract.limits import NOTE_BYTES_MAX
from tests.support.engine import DAY
from tests.support.requests import code, ids, inferred, noting, remembering, step, texts, told

EVERY_FIELD = {
    "title": "Größe 🙂",
    "tags": ["deploy", "db"],
    "source": "docs/deploy.md",
    "at": "2026-03-01T10:00:00.000Z",
    "author": "Ana",
    "thread": "chat-7",
    "type": "runbook",
    "tier": "procedural",
    "confidence": 0,
    "validity": {"kind": "reverify", "command": "make check", "staleAfterSeconds": 60},
    "metadata": {"ticket": "OPS-7", "text": "a name that is also a field"},
    "evidence": [{"path": "Makefile", "quote": "deploy:", "lines": [3, 4]}],
}
CHANGES = {
    "title": "Other",
    "tags": [],
    "author": "Bo",
    "thread": "chat-8",
    "type": "decision",
    "tier": "semantic",
    "confidence": 0.5,
    "validity": {"kind": "until-superseded"},
    "metadata": {},
    "evidence": [],
    "text": "other words",
}


def stored(response):
    return response["note"]["id"], response["note"]["version"], response["unchanged"]


def test_every_field_comes_back_from_every_read(engine):
    text = " Migrate *first*.\r\n\tThen Cafe\u0301 \x1b[0m\n"
    note = engine.write(**noting(text, **EVERY_FIELD), project="host/shop")["note"]
    made = {"id": "n-0001", "version": 1, "passages": 1, "bytes": len(text.encode()), "project": "host/shop"}
    assert note == EVERY_FIELD | made | {"actor": "local", "recordedAt": "2026-06-01T00:00:00.000Z"}
    whole = note | {"text": text, "freshness": "fresh", "reasons": [], "use": {"sessions": 0, "lastAt": None}}
    assert [engine.read("n-0001")["note"]] == engine.recent()["notes"] == [whole]
    assert engine.send({"kind": "changes"})["events"][0]["note"] == note
    [hit] = engine.search("migrate")["hits"]
    shared = {"id", "source", "thread", "title", "text", "freshness", "at", "project", "author", "tags"}
    assert {name: hit[name] for name in shared} == {name: whole[name] for name in shared}


@pytest.mark.parametrize("name", CHANGES)
def test_a_revision_changes_only_what_it_names(engine, name):
    before = engine.read(engine.remember("words", **EVERY_FIELD))["note"]
    assert stored(engine.revise("n-0001", **{name: before[name]})) == ("n-0001", 1, True)
    assert stored(engine.revise("n-0001", **{name: CHANGES[name]})) == ("n-0001", 2, False)
    after = engine.read("n-0001")["note"]
    assert {field for field in after if after[field] != before[field]} - {"bytes"} == {
        name,
        *("version", "at", "recordedAt"),
    }
    assert (after[name], engine.read("n-0001", version=1)["note"]) == (CHANGES[name], before)


def test_a_source_makes_versions_unless_nothing_changed(engine):
    def send(text, project="host/shop", **fields):
        return stored(engine.write(**noting(text, source="a.md", **fields), project=project))

    assert send("café") == ("n-0001", 1, False)
    assert send("cafe\u0301") == ("n-0001", 1, True)
    assert send("tea", title="Thé") == ("n-0001", 2, False)
    assert send("tea", title="The\u0301") == ("n-0001", 2, True)
    assert send("tea") == ("n-0001", 3, False)
    assert send("tea", at="2020-01-01") == ("n-0001", 4, False)
    assert send("tea", at="2020-01-01T01:00:00+01:00") == send("tea") == ("n-0001", 4, True)
    assert [send("tea", "host/blog"), send("tea", None)] == [("n-0002", 1, False), ("n-0003", 1, False)]
    engine.write("forget", noteId="n-0001")
    assert send("tea") == ("n-0001", 5, False)


def test_a_revision_can_move_a_note_to_a_free_source(engine):
    moved, other = engine.remember("one", source="a.md"), engine.remember("two", source="b.md")
    clash = engine.revise(moved, source="b.md")
    assert (code(clash), clash["error"]["remedy"]["current"]["id"]) == ("conflict", other)
    engine.write("forget", noteId=other)
    engine.revise(moved, source="b.md")
    assert [engine.remember("three", source=source) for source in ("b.md", "a.md")] == [moved, "n-0003"]


def test_a_source_goes_to_its_live_note_before_a_forgotten_one(engine):
    live, gone = engine.remember("one", source="a.md"), engine.remember("two", source="b.md")
    engine.write("forget", noteId=live, session="rogue")
    engine.revise(gone, source="a.md")
    engine.write("forget", noteId=gone)
    engine.write("undo", session="rogue")
    assert (engine.remember("three", source="a.md"), texts(engine.recent())) == (live, ["three"])


def test_without_a_source_only_an_identical_live_note_is_reused(engine):
    first = engine.remember("tea", tags=["a", "a"])
    assert (engine.remember("tea", tags=["a"]), engine.position) == (first, 1)
    others = [{"tags": []}, {"author": "Bo"}, {"at": "2020-01-01"}, {"project": "host/shop"}, {"source": "a.md"}]
    assert len({first, *(engine.remember("tea", **{"tags": ["a"]} | other) for other in others)}) == 6
    once = engine.remember("coffee")
    engine.write("forget", noteId=once)
    again = engine.remember("coffee")
    engine.revise(again, text="cocoa")
    assert len({once, again, engine.remember("coffee")}) == 3
    assert engine.remember("cocoa") == again


def test_if_version_stops_a_lost_update(engine):
    note = engine.remember("one")
    won, lost = (engine.write("revise", noteId=note, note={"text": text}, ifVersion=1) for text in ("two", "three"))
    assert (code(lost), lost["error"]["remedy"]["current"]) == ("conflict", won["note"])
    assert texts(engine.recent()) == ["two"]


def test_read_says_what_became_of_each_version(engine):
    def statuses():
        return [engine.read(note, version=number)["status"] for number in (1, 2, 3, 4)]

    note = engine.remember("one")
    engine.revise(note, text="two")
    engine.revise(note, "rogue", text="three")
    engine.write("undo", session="rogue")
    engine.revise(note, text="four", at="2030-01-01")
    assert (statuses(), engine.read(note)["note"]["text"]) == (["superseded", "live", "undone", "scheduled"], "two")
    engine.write("forget", noteId=note, reason="obsolete")
    content = engine.read(note)
    assert (content["status"], content["reason"], content["versions"]) == ("forgotten", "obsolete", 4)
    assert ids(engine.recent(validAt="2031-01-01")) == []


def test_a_revision_does_not_bring_a_scheduled_note_forward(engine):
    note = engine.remember("the freeze is on", at="2030-01-01")
    assert stored(engine.revise(note, text="the freeze is on")) == (note, 1, True)
    assert engine.revise(note, tags=["ops"])["note"]["at"] == "2030-01-01T00:00:00.000Z"
    assert ids(engine.search("freeze")) == []


def test_a_revision_s_reason_belongs_to_that_version(engine):
    note = engine.remember("port 80")
    engine.write("revise", noteId=note, note={"text": "port 8080"}, reason="it moved")
    assert stored(engine.write("revise", noteId=note, note={"text": "port 8080"}, reason="again")) == (note, 2, True)
    engine.revise(note, tags=["net"])
    assert [engine.read(note, version=n).get("revisionReason") for n in (1, 2, 3)] == [None, "it moved", None]
    assert [event.get("reason") for event in engine.send({"kind": "changes"})["events"]] == [None, "it moved", None]


def test_a_forget_may_be_dated_back_but_not_before_the_note(engine):
    note, before = engine.remember("tea", at="2026-01-01"), engine.wait(1)
    engine.wait(1)
    assert "is before 2026-01-01" in engine.write("forget", noteId=note, at="2025-12-31")["error"]["message"]
    assert engine.write("forget", noteId=note, at="2026-03-01")["at"] == "2026-03-01T00:00:00.000Z"
    assert [ids(engine.recent(validAt=day)) for day in ("2026-02-28", "2026-03-01")] == [[note], []]
    assert ids(engine.recent(validAt="2026-03-01", knownAt=before)) == [note]


def test_a_note_lives_until_an_end_in_the_future_which_a_revision_keeps(engine):
    note = engine.remember("Problem: KeyError: 'port' at start\nFix: set PORT in .env")
    fact = engine.tell(provenance=inferred(note))
    engine.write("forget", noteId=note, at="2026-06-10", session="planner")
    assert stored(engine.revise(note, tags=["env"])) == (note, 2, False)
    assert (engine.read(note)["status"], engine.read(note)["endsAt"]) == ("live", "2026-06-10T00:00:00.000Z")
    assert (len(engine.lessons()), engine.belief(fact)["freshness"]) == (1, "fresh")
    assert code(engine.write("forget", noteId=note, at="2026-07-01")) == "invalid-request"
    engine.wait(10 * DAY)
    assert (engine.read(note)["status"], code(engine.revise(note, text="late"))) == ("forgotten", "not-live")
    assert "was forgotten" in engine.belief(fact)["reasons"][0]["message"]
    assert engine.write("undo", session="planner")["restored"] == [note]


def test_a_purge_is_only_asked_for(engine):
    def asked(**fields):
        pages = engine.pages({"kind": "purges", "limit": 1, **fields})
        return [(each["noteId"], each["reason"]) for page in pages for each in page["requests"]]

    live, ended = engine.remember("a home address", "shop"), engine.remember("a phone number", "blog")
    engine.write("forget", noteId=ended)
    for note in (live, ended):
        response = engine.write("forget", noteId=note, purge=True, reason="personal", session=note)
        assert "still in history until an administrator purges it" in response["notices"][-1]
    assert (ids(engine.recent()), engine.read(live)["note"]["text"]) == ([], "a home address")
    assert (asked(), asked(project="blog")) == ([(live, "personal"), (ended, "personal")], [(ended, "personal")])
    engine.write("undo", session=ended)
    assert (asked(), engine.read(ended)["status"]) == ([(live, "personal")], "forgotten")


def test_a_filter_names_notes_and_facts(engine):
    notes, facts = engine.remember_all(["tea one", "tea two"]), [engine.tell("tea", entity=name) for name in "ab"]
    asked = {"ids": [notes[1], facts[0], "n-0099"]}
    assert sorted(ids(engine.search("tea", filter=asked))) == [facts[0], notes[1]]
    assert ids(engine.recent(filter=asked)) == [notes[1]]
    assert engine.recent(filter={"ids": [notes[0], "7"]})["error"]["message"].startswith("filter.ids[1]: must be")


def test_read_takes_a_fact_too(engine):
    old, new = engine.tell("make ship"), engine.tell("just ship")
    assert engine.read(new)["belief"] == engine.belief(new)
    assert (engine.read(old)["status"], engine.read(old)["fact"]["value"]["text"]) == ("superseded", "make ship")


@pytest.mark.parametrize(
    ("ask", "expected"),
    [
        (lambda engine: engine.read("n-0009"), "unknown-note"),
        (lambda engine: engine.read("n-" + "9" * 40), "unknown-note"),
        (lambda engine: engine.read("wibble"), "unknown-note"),
        (lambda engine: engine.read("f-0009"), "unknown-fact"),
        (lambda engine: engine.read("n-0001", version=2), "unknown-note"),
        (lambda engine: engine.read("n-0001", cursor="wibble"), "invalid-request"),
        (lambda engine: engine.read("n-0001", cursor="1.5.00000000"), "resync"),
        (lambda engine: engine.revise("f-0001", text="x"), "unknown-note"),
        (lambda engine: engine.revise("n-0001", text="x"), "not-live"),
        (lambda engine: engine.write("forget", noteId="n-0001"), "not-live"),
        (lambda engine: engine.write("forget", noteId="n-0009"), "unknown-note"),
        (lambda engine: engine.write("batch", requests=[step(provenance=inferred("n-0009"))]), "unknown-note"),
    ],
)
def test_a_note_that_is_not_there_is_said_so(engine, ask, expected):
    engine.write("forget", noteId=engine.remember("gone"))
    assert (code(ask(engine)), engine.position) == (expected, 2)


@pytest.mark.parametrize(
    ("note", "expected", "message"),
    [
        ({}, "invalid-request", "note.text: is required"),
        ({"text": ""}, "invalid-request", "note.text: must not be"),
        ({"text": " \n\t\u200b\ufeff"}, "invalid-request", "note.text: must not be blank"),
        ({"text": "a\0b"}, "invalid-request", "note.text: is binary"),
        ({"text": bytes(range(1, 256)).decode(errors="replace")}, "invalid-request", "note.text: is binary"),
        ({"text": "\ud83d"}, "invalid-request", "note.text: is not valid Unicode"),
        ({"text": "é" * (NOTE_BYTES_MAX // 2) + "x"}, "too-large", "2,097,153 bytes; the limit is 2,097,152"),
        ({"text": "export DB_PASSWORD=fake-canary-91"}, "secret-detected", "note.text:"),
        ({"text": "x", "title": "DB_PASSWORD=fake-canary-91"}, "secret-detected", "note.title:"),
        ({"text": "x", "metadata": {"db_password": "fake-canary-91"}}, "secret-detected", "note.metadata"),
        ({"text": "x", "metadata": {"count": 3}}, "invalid-request", "note.metadata.count:"),
        ({"text": "x", "tier": "wibble"}, "invalid-request", "note.tier:"),
        ({"text": "x", "type": " "}, "invalid-request", "note.type: must not be blank"),
        ({"text": "x", "tags": "no"}, "invalid-request", "note.tags:"),
        ({"text": "x", "at": "2026-03-01T10:00:00"}, "invalid-request", "ambiguous"),
        ({"text": "x", "titel": "y"}, "invalid-request", "did you mean 'title'"),
    ],
)
def test_a_bad_note_is_refused_with_its_field_and_cause(engine, note, expected, message):
    response = engine.write("remember", note=note)
    assert (code(response), engine.position) == (expected, 0)
    assert message in response["error"]["message"]
    assert "canary" not in json.dumps(response)


def test_the_largest_note_is_stored_found_and_read(engine):
    sections = "".join(f"## Step {n}\n\n{'Restart the worker and wait. ' * 30}\n\n" for n in range(2400))
    text = sections[: NOTE_BYTES_MAX - 10] + " xylophone"
    note = engine.remember(text)
    [hit] = engine.search("xylophone")["hits"]
    assert (len(text), hit["text"][-9:], hit["partial"]) == (NOTE_BYTES_MAX, "xylophone", True)
    assert engine.read(note)["note"]["text"] == text


@pytest.mark.parametrize("line", ["plain words\n", '"\\\t\x1b\r\n', "🙂e\u0301缓存"])
def test_pages_join_to_the_exact_text_of_one_version(engine, line):
    text = line * 1500
    request = {"kind": "read", "id": engine.remember(text), "maxBytes": 2000}
    pages = []
    for page in engine.pages(request):
        pages.append(page)
        engine.revise(request["id"], text="changed meanwhile")
    assert "".join(page["note"]["text"] for page in pages) == text
    assert 1500 < max(len(json.dumps(p, ensure_ascii=False, separators=(",", ":")).encode()) for p in pages) <= 2000


def test_recent_pages_by_valid_time_and_ignores_later_writes(engine):
    for number, day in enumerate("31222"):
        engine.remember(f"note {number}", at=f"2026-01-0{day}")
    seen = []
    for page in engine.pages({"kind": "recent", "limit": 2}):
        seen += ids(page)
        engine.remember(f"late {len(seen)}", at="2026-01-01")
        engine.write("forget", noteId="n-0002")
    assert seen == ["n-0001", "n-0005", "n-0004", "n-0003", "n-0002"]


def test_lists_and_counts_are_of_one_project_and_what_is_shared(engine):
    shop, blog, shared = (engine.remember("tea", project) for project in ("host/shop", "host/blog", None))
    engine.revise(shop, text="coffee")
    engine.write("forget", noteId=engine.remember("gone", "host/shop"), session="s-2")
    assert ids(engine.recent(context={"project": "host/shop"})) == [shop, shared]
    assert ids(engine.recent(project="*")) == [shop, shared, blog]
    assert [engine.send({"kind": "stats", "project": p})["notes"] for p in ("host/shop", "*")] == [2, 3]
    events = engine.send({"kind": "changes", "project": "host/shop", "since": 3})["events"]
    assert [(event["kind"], event["noteId"], event["session"], event.get("reason")) for event in events] == [
        ("revised", shop, "s-1", None),
        ("remembered", "n-0004", "s-1", None),
        ("forgotten", "n-0004", "s-2", "because"),
    ]


def test_a_retry_gets_the_first_answer_whatever_happened_since(engine):
    request = remembering("one", source="a.md")
    first = engine.send(request)
    engine.write("forget", noteId="n-0001")
    assert (engine.send(request), ids(engine.recent())) == (first, [])
    assert code(engine.send(request | noting("two"))) == "idempotency-conflict"


def test_a_failed_batch_leaves_nothing_to_find(engine):
    kept = engine.remember("walrus")
    revise = {"kind": "revise", "noteId": kept, "note": {"text": "ocelot"}}
    forget = {"kind": "forget", "noteId": "n-0009", "reason": "r"}
    assert engine.write("batch", requests=[noting("zebra"), step("okapi"), revise, forget])["index"] == 3
    engine.remember_all(["lemur", "tapir", "bison"])
    assert ids(engine.search("zebra okapi ocelot")) == []
    assert [texts(engine.search(word)) for word in ("walrus", "lemur")] == [["walrus"], ["lemur"]]


def test_undo_reverses_a_session_s_notes_revisions_and_forgets(engine):
    revised, forgotten = engine.remember_all(["tea one", "tea two"])
    engine.revise(revised, "rogue", text="tea spoilt")
    engine.write("forget", noteId=forgotten, session="rogue")
    planted = engine.remember("tea planted", session="rogue")
    derived = engine.tell(provenance=inferred(planted))
    engine.ledger.activity.record([(planted, "victim"), (forgotten, "safe")], 0, engine.now)
    before = engine.wait(1)
    engine.wait(1)

    preview = engine.send({"kind": "undo", "session": "rogue", "reason": "r", "dryRun": True})
    undone = engine.write("undo", session="rogue")
    assert undone == preview | {"dryRun": False}
    assert (undone["removed"], undone["restored"]) == ([planted], [revised, forgotten])
    assert (undone["derived"], undone["shownTo"]) == ([derived], ["victim"])
    assert sorted(texts(engine.search("tea"))) == ["tea one", "tea two"]
    assert sorted(texts(engine.search("tea", knownAt=before))) == ["tea planted", "tea spoilt"]
    assert "undone with its session" in engine.revise(planted, text="x")["error"]["message"]


@pytest.mark.parametrize(
    ("change", "trouble"),
    [
        (lambda engine: engine.revise("n-0001", text="node 22"), "was revised"),
        (lambda engine: engine.write("forget", noteId="n-0001"), "was forgotten"),
        (lambda engine: engine.write("undo", session="writer"), "was undone"),
        (lambda engine: engine.wait(2 * DAY), "is stale"),
        (lambda engine: engine.revise("n-0001", validity={"kind": "expires", "at": "2020-01-01"}), "is expired"),
        (lambda engine: engine.revise("n-0001", tags=["node"]), None),
        (lambda engine: engine.revise("n-0001", text="node 22", at="2030-01-01"), None),
    ],
)
def test_facts_inferred_from_a_note_follow_it(engine, change, trouble):
    note = engine.remember("node 20", session="writer", validity={"kind": "ttl", "staleAfterSeconds": DAY})
    near = engine.tell(attribute="near", provenance=inferred(note))
    far = engine.tell(attribute="far", provenance=inferred(near))
    before = engine.wait(1)
    engine.wait(1)
    change(engine)
    messages = [reason["message"] for reason in engine.belief(near)["reasons"]]
    assert messages == ([f"Its premise {note} {trouble}."] if trouble else [])
    assert engine.belief(far)["freshness"] == ("stale" if trouble else "fresh")
    assert engine.belief(far, knownAt=before)["freshness"] == "fresh"


def test_a_forgotten_premise_is_not_revived_by_a_version_that_is_yet_to_begin(engine):
    note = engine.remember("node 20", source="a.md")
    fact = engine.tell(provenance=inferred(note))
    engine.write("forget", noteId=note)
    engine.remember("node 24", source="a.md", at="2030-01-01")
    assert engine.belief(fact)["freshness"] == "stale"


def test_confirming_a_fact_accepts_its_note_s_new_text(engine):
    fact = engine.tell(provenance=inferred(engine.remember("node 20")))
    engine.revise("n-0001", text="node 20, still")
    engine.write("confirm", factId=fact, provenance=told())
    assert engine.belief(fact)["freshness"] == "fresh"


def freshness(engine, **fields):
    notes = [engine.read("n-0001", **fields)["note"], *engine.recent(**fields)["notes"]]
    [judged] = {
        (item["freshness"], *(reason["kind"] for reason in item.get("reasons", ())))
        for item in notes + engine.search("retries", **fields)["hits"]
    }
    return judged


@pytest.mark.parametrize(
    ("validity", "later"),
    [
        ({"kind": "until-superseded"}, ("fresh",)),
        ({"kind": "ttl", "staleAfterSeconds": DAY}, ("stale", "aged")),
        ({"kind": "expires", "at": "2026-06-02"}, ("expired", "expired")),
    ],
)
def test_a_note_ages_alike_in_every_read(engine, validity, later):
    engine.remember("three retries", validity=validity, at="2020-01-01")
    engine.wait(DAY - 1)
    assert freshness(engine) == ("fresh",)
    engine.wait(1)
    assert freshness(engine) == freshness(engine) == later


@pytest.mark.parametrize("status", ["changed", "missing"])
def test_a_note_s_evidence_is_listed_and_a_verdict_holds_for_one_answer(engine, status):
    note = engine.remember("three retries", evidence=[{"path": "net.py", "quote": "RETRIES = 3"}])
    fact = engine.tell(provenance=inferred(note))
    cited = [{"path": "net.py", "quote": "RETRIES = 3", "factId": note, "index": 0, "project": None}]
    for response in (engine.read(note), engine.recent(), engine.search("retries"), engine.recall()):
        assert response["toCheck"] == cited
    context = {"verdicts": [{"factId": note, "index": 0, "status": status}]}
    assert freshness(engine, context=context) == ("stale", f"evidence-{status}")
    assert engine.belief(fact, context=context)["freshness"] == "stale"
    assert freshness(engine) == ("fresh",)
