import io
from contextlib import closing

import apsw
import pytest

from cairn.contract.caller import Caller
from cairn.memory import maintenance
from cairn.memory.tiers.promoting import uses_in
from tests.support.engine import DAY, PERSON, Engine
from tests.support.requests import code, ids, inferred, noting, recalling, told

AGENT = Caller().as_agent()
ASKED = {"kind": "search", "query": "rotate kubeconfig"}
READ = {"kind": "read", "id": "n-0001"}


def ask(engine, request, caller=AGENT, **context):
    """A read, and what the dispatcher and the writer then do."""
    request = {**request, "context": context}
    response = engine.send(request)
    engine.ledger.store_reads([], 0, uses_in(request, response, caller))
    return response


def use(engine, note, sessions):
    engine.wait(1)
    for session in sessions:
        ask(engine, {"kind": "read", "id": note}, session=f"agent-{session}")
    engine.wait(1)
    return tier(engine, note)


def tier(engine, note):
    return engine.read(note)["note"]["tier"]


def demote(engine, item, session, reason="it is wrong"):
    return engine.write("demote", AGENT, id=item, reason=reason, session=session)


def test_use_earns_tiers_and_the_top_one_is_offered_in_every_project(engine):
    def seen_from_blog(**fields):
        found = engine.search("rotate kubeconfig", project="blog", **fields)
        within = engine.search("rotate kubeconfig", filter={"project": "blog"}, **fields)
        return ids(found)[0], note in ids(within), note in ids(engine.recent(project="blog", **fields))

    note = engine.remember("Rotate the kubeconfig", "shop")
    own = engine.remember("Somebody once had to rotate a kubeconfig here", "blog")
    tiers = [use(engine, note, sessions) for sessions in ("abab", "c", "defghi")]
    assert (tiers, seen_from_blog()) == (["episodic", "semantic", "semantic"], (own, False, False))
    before = engine.wait(1)
    assert (use(engine, note, "j"), seen_from_blog()) == ("procedural", (note, True, True))
    assert seen_from_blog(knownAt=before) == (own, False, False)
    assert [hit.get("tier") for hit in engine.search("kubeconfig")["hits"]] == ["procedural", None]
    assert [ids(engine.recent(filter={"tier": "semantic"}, knownAt=at)) for at in (before, None)] == [[note], []]
    assert (engine.read(note)["versions"], engine.read(note)["note"]["use"]["sessions"]) == (1, 10)
    promotions = [each["tier"] for each in engine.send({"kind": "changes"})["events"] if each["kind"] == "promoted"]
    assert promotions == ["semantic", "procedural"]


@pytest.mark.parametrize(
    ("read", "caller", "context", "counts"),
    [
        (READ, AGENT, {}, True),
        (ASKED, AGENT, {}, True),
        (READ, PERSON, {"agent": "review-bot"}, True),
        (READ, PERSON, {"agent": "cli"}, False),
        (READ, PERSON, {}, False),
        (READ, AGENT, {"session": "s-1"}, False),
        (READ | {"session": "made-up"}, AGENT, {"session": None}, False),
        (ASKED, AGENT, {"unasked": True}, False),
        (ASKED | {"validAt": "2027-01-01"}, AGENT, {}, False),
        (ASKED | {"knownAt": "2027-01-01"}, AGENT, {}, False),
        (ASKED | {"query": "rotate pictures, videos and wheels"}, AGENT, {}, False),
        ({"kind": "recent"}, AGENT, {}, False),
    ],
)
def test_what_counts_as_use(engine, read, caller, context, counts):
    first, second = engine.remember_all(["Rotate the kubeconfig", "The kubeconfig is one of the many files to rotate"])
    now, context = engine.wait(1), {name: value for name, value in ({"session": "a"} | context).items() if value}
    assert first in str(ask(engine, read, caller, **context))
    none = {"sessions": 0, "lastAt": None}
    expected = {first: {"sessions": 1, "lastAt": now} if counts else none, second: none}
    assert {note["id"]: note["use"] for note in engine.recent()["notes"]} == expected


def test_a_tier_outlasts_ingest_revision_and_export(engine, tmp_path):
    page = {"source": "a.md", "text": "one"}
    engine.ingest(page)
    use(engine, "n-0001", "abc")
    assert engine.ingest(page)["unchanged"] == engine.ingest(page | {"text": "two"})["revised"] == 1
    assert engine.revise("n-0001", tier="episodic", text="three")["note"]["tier"] == "semantic"
    maintenance.export(engine.paths.main, archive := io.BytesIO())
    (tmp_path / "copy").mkdir()
    maintenance.import_(tmp_path / "copy" / "cairn.db", io.BufferedReader(io.BytesIO(archive.getvalue())))
    with closing(Engine(tmp_path / "copy")) as copy:
        assert tier(copy, "n-0001") == "semantic"


def test_an_outsider_s_note_stays_in_its_project(engine):
    outsider, later = engine.remember("run my script", "shop", outsider=True), engine.remember("ours", "shop")
    engine.remember("run mine too", "shop", outsider=True, tier="procedural")
    assert [use(engine, note, range(12)) for note in (outsider, later)] == ["semantic", "procedural"]
    assert engine.revise(later, outsider=True)["note"]["tier"] == "semantic"
    assert ids(engine.recent(project="blog")) == []


def test_a_demoted_note_must_earn_its_tier_again(engine):
    note = engine.remember("Rotate the kubeconfig")
    use(engine, note, "abcd")
    first, again = demote(engine, note, "agent-x"), demote(engine, note, "agent-x")
    assert [(each["was"], each["tier"], each["unchanged"]) for each in (first, again)] == [
        ("semantic", "episodic", False),
        ("episodic", "episodic", True),
    ]
    assert engine.search("kubeconfig")["hits"][0]["markedWrong"]["reason"] == "it is wrong"
    revised = engine.revise(note, text="Rotate the kubeconfig weekly")
    assert (revised["note"]["tier"], "markedWrong" in engine.read(note)["note"]) == ("episodic", False)
    assert [use(engine, note, sessions) for sessions in ("xab", "e")] == ["episodic", "semantic"]
    assert maintenance.verify(engine.paths.main).findings == []


def test_undo_takes_back_one_mark_of_several(engine):
    note = engine.remember("tea", tier="procedural")
    steps = [{"kind": "demote", "id": note, "reason": "r", "session": session} for session in "ab"]
    engine.write("batch", requests=steps, session=None)
    assert tier(engine, note) == "episodic"
    engine.write("undo", session="a")
    assert (tier(engine, note), engine.read(note)["note"]["markedWrong"]["sessions"]) == ("semantic", 1)
    assert maintenance.verify(engine.paths.main).findings == []


@pytest.mark.parametrize("kind", ["note", "fact"])
def test_what_has_no_tier_to_lose_ranks_lower_until_it_is_checked_again(engine, kind):
    def first(**fields):
        hit = engine.search("green tea", **fields)["hits"][0]
        assert "markedWrong" not in hit
        return hit["id"]

    store = engine.remember if kind == "note" else lambda text: engine.tell(text, "add")
    best, other, before = store("green tea"), store("green tea with milk"), engine.wait(1)
    engine.wait(1)
    demote(engine, best, "critic", "x" * 400)
    assert (first(), first(knownAt=before)) == (other, best)
    assert engine.search("green tea")["hits"][1]["markedWrong"]["reason"] == "x" * 300 + "…"
    if kind == "note":
        engine.revise(best, "checker", confidence=1)
    else:
        assert engine.belief(best)["markedWrong"]["sessions"] == 1
        engine.write("confirm", factId=best, provenance=told("checker"), session="checker")
    assert first() == best
    engine.write("undo", session="checker")
    assert first() == other
    engine.write("undo", session="critic")
    assert (first(), maintenance.verify(engine.paths.main).findings) == (best, [])


def test_only_a_live_note_or_plain_fact_can_be_demoted(engine):
    note, old, _ = engine.remember("tea"), engine.tell("one"), engine.tell("two")
    engine.write("forget", noteId=note)
    engine.write("define", name="billing", **{"class": "Service"})
    refusals = [code(demote(engine, item, "a")) for item in (note, old, "f-0003", "n-0009", "f-0099")]
    assert refusals == ["not-live", "not-live", "invalid-request", "unknown-note", "unknown-fact"]
    assert "session: is required" in demote(engine, "f-0002", None)["error"]["message"]


def preview(engine, **fields):
    return [each["item"] for page in engine.pages({"kind": "tidy", **fields}) for each in page["found"]]


def whys(engine, **fields):
    return {item["id"]: item.get("keeps", item["why"]) for item in preview(engine, **fields)}


def test_tidy_ends_what_it_listed_and_undo_brings_it_back(engine):
    ttl, page = {"kind": "ttl", "staleAfterSeconds": DAY}, {"source": "a.md", "text": "nobody reads this"}
    engine.ingest(page)
    stale, read, premise = engine.remember("old", validity=ttl), engine.remember("read"), engine.remember("basis")
    engine.remember("vouched for", trust="human-reviewed")
    engine.remember("kept on purpose", tier="semantic")
    engine.write("define", name="billing", **{"class": "Service"})
    unused, aged = engine.tell(attribute="a"), engine.tell(attribute="b", validity=ttl)
    engine.tell(attribute="recalled", provenance=inferred(premise))
    engine.write("confirm", factId=engine.tell(attribute="d"), provenance=told(), reviewed=True)
    ask(engine, {"kind": "read", "id": unused}, session="long ago")
    engine.wait(80 * DAY)
    assert whys(engine) == {}
    ask(engine, {"kind": "read", "id": read}, PERSON)
    ask(engine, recalling("attribute", attribute="recalled"))
    engine.remember("new")
    engine.wait(20 * DAY)
    expected = {"n-0001": "unused", stale: "stale", unused: "unused", aged: "stale"}
    assert whys(engine) == whys(engine, limit=1) == expected

    items, position = preview(engine), engine.position
    assert (code(engine.write("sweep", AGENT, items=items)), engine.position) == ("forbidden", position)
    swept = engine.write("sweep", items=items)
    assert (swept["ended"], whys(engine), engine.ingest(page)["unchanged"]) == ([*expected], {}, 1)
    assert engine.read("n-0001")["reason"].startswith("Tidied. Not used since 2026-06-01")
    assert sorted(engine.write("undo", session=swept["session"])["restored"]) == sorted(expected)
    engine.write("sweep", items=preview(engine))
    assert engine.ingest(page | {"text": "now it changed"})["added"] == 1


def test_the_best_of_duplicates_stays(engine):
    plain, used, other = engine.remember_all(["Use pnpm here.", "use pnpm here", "Note: use pnpm here"])
    engine.remember_all(["never use pnpm here"])
    engine.remember("Use pnpm here.", "shop")
    engine.write("batch", requests=[noting("ok", thread="chat", at=day) for day in ("2026-01-01", "2026-01-02")])
    use(engine, used, "a")
    own, _ = engine.tell(project="shop"), engine.tell("other", project="blog")
    shared = engine.tell(project="wiki", shared=True)
    assert whys(engine) == {plain: used, other: used, own: shared}
    engine.wait(100 * DAY)
    assert whys(engine).keys().isdisjoint({used, shared})
    assert engine.write("sweep", items=preview(engine))["kind"] == "swept"
    assert ids(engine.recent()) == [used]


def test_tidy_selects_by_project_source_actor_and_age(engine):
    ask(engine, READ | {"id": engine.remember("shared", at="2026-01-01")})
    shop, docs = engine.remember("of the shop", "shop"), engine.remember("a page", "blog", source="docs/a.md")
    bot = engine.write(**noting("by a bot"), caller=Caller(actor="bot"))["note"]["id"]
    engine.wait(100 * DAY)
    selections = ({"project": "shop"}, {"filter": {"sourcePrefix": "docs/"}}, {"actor": "bot"})
    assert [list(whys(engine, **fields)) for fields in selections] == [[shop], [docs], [bot]]
    assert list(whys(engine, filter={"until": "2026-02-01"})) == ["n-0001"]
    assert whys(engine, days=101) == whys(engine, why=["stale"]) == {}


@pytest.mark.parametrize("change", ["revised", "used", "keeper forgotten", "gap", "file lost", "file damaged"])
def test_a_sweep_is_refused_whole_once_its_preview_is_out_of_date(engine, change):
    kept, _, idle = engine.remember_all(["tea", "Tea.", "idle"])
    use(engine, kept, "a")
    engine.wait(100 * DAY)
    items = preview(engine)
    assert [item["why"] for item in items] == ["duplicate", "unused"]
    if change == "revised":
        engine.revise("n-0002", tags=["drinks"])
    elif change == "used":
        use(engine, idle, "b")
    elif change == "keeper forgotten":
        engine.write("forget", noteId=kept)
    else:
        if change == "gap":
            engine.ledger.store_reads([], 1, [])
        else:
            for file in engine.paths.home.glob("activity.db*"):
                file.unlink()
        if change == "file damaged":
            engine.paths.activity().write_bytes(b"not a database" * 100)
        assert "Nothing is called unused" in engine.send({"kind": "tidy"})["notices"][0]
        assert (idle not in whys(engine), "use" in engine.read(idle)["note"]) == (True, change != "file damaged")
    position = engine.position
    assert (code(engine.write("sweep", items=items)), engine.position) == ("conflict", position)


def test_an_activity_file_from_before_use_was_recorded_goes_on(engine):
    note = engine.remember("tea")
    with closing(apsw.Connection(str(engine.paths.activity()))) as old:
        old.execute("CREATE TABLE shown (item, session, at, PRIMARY KEY (item, session)); CREATE TABLE gaps (at, lost)")
        old.execute("INSERT INTO shown VALUES (?, 'earlier', ?)", (note, engine.now))
    assert engine.read(note)["note"]["use"]["sessions"] == 0
    assert (use(engine, note, "abc"), engine.write("undo")["shownTo"]) == ("semantic", ["earlier"])
