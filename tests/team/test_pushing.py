"""One engine's history, pushed into another's."""

from contextlib import closing

import pytest

from cairn.client.team_requests import TeamRequests
from cairn.contract.caller import Caller
from cairn.contract.errors import Rejected, Unreachable
from cairn.harness import pushing
from cairn.memory import maintenance
from cairn.memory.pushing.choosing import Scope
from cairn.memory.pushing.packing import Packing
from tests.support.engine import DAY, Engine
from tests.support.requests import draft, inferred, key, told, values

SHOP = "github.com/acme/shop"
ANA = Caller(actor="ana", administrator=False)


class Line(TeamRequests):
    """A client of an engine, which can be cut off."""

    def __init__(self, engine, session, caller, writes):
        self.engine, self.session, self.caller, self.writes, self.sent = engine, session, caller, writes, []

    def _ask(self, kind, /, **fields):
        if fields.get("items"):
            if len(self.sent) == self.writes:
                raise Unreachable("cut off")
            self.sent.append(fields["items"])
        context = {"project": SHOP, "session": self.session}
        response = self.engine.send({"kind": kind, **fields, "context": context}, self.caller)
        if response["kind"] == "rejected":
            raise Rejected.from_response(response)
        return response

    def _write(self, kind, _, /, **fields):
        return self._ask(kind, idempotencyKey=key(), **fields)


@pytest.fixture
def team(tmp_path):
    with closing(Engine(tmp_path / "team")) as opened:
        yield opened
        maintenance.verify(opened.paths.main)


@pytest.fixture
def push(engine, team):
    def run(session="push-1", caller=ANA, writes=None, is_dry=False, **scope):
        team.now = max(team.now, engine.now) + 60_000
        line, report = Line(team, session, caller, writes), pushing.Report()
        packing = Packing(engine.reader, Scope({SHOP}, **scope), SHOP, engine.now)
        pushing.push(line, packing, report, is_dry=is_dry)
        report.sent, report.choice = [item for items in line.sent for item in items], packing.choice
        return report

    return run


def tell(engine, value, on="supersede", **fields):
    engine.wait(DAY)
    return engine.tell(value, on, project=SHOP, **fields)


def history(engine, attribute):
    entries = engine.send({"kind": "history", "entity": "repo:acme/shop", "attribute": attribute})["entries"]
    return {entry["fact"]["value"]["text"]: entry for entry in entries}


def test_history_arrives_with_new_ids_and_its_own_valid_times(engine, team, push):
    tell(team, "taken", attribute="other")
    team.remember("The team's first note.", project=SHOP)
    tell(engine, "make check")
    during = engine.wait(60)
    live = tell(engine, "make test")
    engine.write("retract", factId=tell(engine, "make typo"))
    engine.write("confirm", factId=live, provenance=told(), reviewed=True)
    engine.write("end", factId=tell(engine, "heroku", attribute="host"), at=engine.wait(60))
    note = engine.remember("Deploys are on Mondays.", project=SHOP)
    engine.wait(60)
    engine.revise(note, text="Deploys are on Tuesdays.")
    tell(engine, "ci runs make", attribute="ci", provenance=inferred(live, note))
    engine.tell("private", project="github.com/ana/diary", attribute="secret.plan")
    engine.tell("vim", entity="ana", attribute="editor")

    report = push()
    assert report.counts == {"facts": 2, "notes": 1, "history": 7}
    assert report.choice.shared_left == 1
    assert values(team.recall()) == ["taken", "make test", "ci runs make"]
    assert values(team.recall("attribute", attribute="test.command", validAt=during)) == ["make check"]
    states = history(team, "test.command")
    assert {value: entry["status"] for value, entry in states.items()} == {
        "make check": "superseded",
        "make test": "live",
        "make typo": "retracted",
    }
    assert history(team, "host")["heroku"]["status"] == "ended"
    _, test, ci = team.recall()["beliefs"]
    assert (test["current"]["actor"], test["current"]["supersedes"]) == ("ana", states["make check"]["fact"]["id"])
    assert test["assurance"]["trust"] == "human-reviewed"
    assert ci["current"]["provenance"]["from"] == [test["current"]["id"], "n-0002"]
    assert ci["freshness"] == "fresh"
    assert "Mondays" in team.read("n-0002", version=1)["note"]["text"]
    assert "Tuesdays" in team.read("n-0002")["note"]["text"]


def test_a_fact_keeps_its_age(engine, team, push):
    ttl = {"kind": "ttl", "staleAfterSeconds": 10 * DAY}
    _, checked, lately = (tell(engine, name, attribute=name, validity=ttl) for name in ("old", "checked", "lately"))
    engine.write("confirm", factId=checked, provenance=told())
    engine.wait(20 * DAY)
    engine.write("confirm", factId=lately, provenance=told())
    engine.wait(5 * DAY)

    def states(store):
        recalled = [belief["freshness"] for belief in store.recall()["beliefs"]]
        return recalled, store.send({"kind": "inbox"})["counts"]["stale"]

    assert push().aged == []
    assert states(team) == states(engine) == (["stale", "stale", "fresh"], 2)
    team.wait(6 * DAY)
    assert states(team)[0] == ["stale"] * 3


def test_a_clash_is_disputed_and_an_equal_value_is_not_doubled(engine, team, push):
    theirs, same = tell(team, "just test"), tell(team, "3.12", attribute="python")
    team.remember("Use the blue door.", project=SHOP, source="doors.md")
    team.remember("Lunch is at noon.", project=SHOP)
    tell(engine, "make check")
    ours = tell(engine, "make test")
    tell(engine, "3.11", attribute="python")
    twin = tell(engine, "3.12", attribute="python")
    doors = engine.remember("Use the red door.", project=SHOP, source="doors.md")
    engine.remember("Lunch is at noon.", project=SHOP)

    before, rehearsed = team.position, push(is_dry=True)
    assert team.position == before
    report = push()
    assert report.counts == rehearsed.counts == {"facts": 1, "history": 2, "same": 2}
    [dispute] = report.disputes
    assert (dispute["id"], dispute["disputes"], report.kept) == (ours, [theirs], {doors: "n-0001"})
    assert values(team.recall()) == ["just test", "3.12", "make test"]
    assert (team.belief(theirs)["disputedBy"], team.belief(same)["disputedBy"]) == ([dispute["teamId"]], [])
    assert len(team.recent()["notes"]) == 2

    engine.write("retract", factId=twin)
    assert push().kept == {twin: same}
    assert team.belief(same)["freshness"] == "fresh"


def test_a_rerun_sends_only_what_is_new_even_after_an_interruption(engine, team, push, monkeypatch):
    monkeypatch.setattr(pushing, "PUSH_ITEMS_MAX", 2)
    for number in range(5):
        tell(engine, f"v{number}")
    with pytest.raises(Unreachable):
        push(writes=1)
    assert len(push().sent) == 3
    position = team.position
    assert (push().sent, team.position) == ([], position)
    tell(engine, "v5")
    assert len(push().sent) == 1
    assert (values(team.recall()), len(history(team, "test.command"))) == (["v5"], 6)


def test_what_the_team_has_confirmed_or_revised_since_is_not_overwritten(engine, team, push):
    tell(engine, "make test")
    note = engine.remember("One.", project=SHOP, source="a.md")
    push()
    team.write("confirm", Caller(actor="bo"), factId="f-0001", provenance=told())
    team.revise("n-0001", text="Theirs.")
    tell(engine, "just test")
    engine.revise(note, text="Ours.")
    assert push().kept == {note: "n-0001"}
    assert team.belief("f-0001")["disputedBy"] == ["f-0002"]
    assert team.read("n-0001")["note"]["text"] == "Theirs."


def test_an_undo_on_either_side(engine, team, push):
    tell(engine, "make test")
    tell(engine, "oops", attribute="a", provenance=told("s-2"))
    engine.remember("A note.", project=SHOP, source="a.md")
    push()
    team.write("undo", ANA, session="push-1")
    assert (team.recall()["beliefs"], team.recent()["notes"]) == ([], [])
    assert push("push-2").counts == {"facts": 2, "notes": 1}
    engine.write("undo", session="s-2")
    push("push-3")
    assert values(team.recall()) == ["make test"]


def test_relations_bring_their_entities_and_follow_their_notes(engine, team, push):
    def relate(origin, kind, target):
        ends = {"from": origin, "type": kind, "to": target}
        assert engine.write("link", provenance=told("s-9"), session="s-9", **ends)["kind"] == "linked"

    team.remember("The team's first note.")
    for name in ("checkout", "billing", "diary", "backup"):
        assert engine.write("define", name=name, aliases=[f"the {name}"], **{"class": "Service"})["kind"] == "defined"
    tell(engine, "8080", entity="checkout", attribute="port")
    first, second = (engine.remember(text, project=SHOP) for text in ("Old plan.", "New plan."))
    relate("checkout", "DEPENDS_ON", "billing")
    relate("diary", "DEPENDS_ON", "backup")
    relate(second, "SUPPORTS", first)

    def neighbours(name):
        return [each["id"] for each in team.send({"kind": "related", "id": name})["neighbours"]]

    assert push().counts == {"facts": 1, "notes": 2, "relations": 2}
    assert {each["name"] for each in team.send({"kind": "entities"})["entities"]} == {"checkout", "billing"}
    assert (neighbours("the checkout"), neighbours("n-0003")) == (["e-0002"], ["n-0002"])
    engine.write("unlink", **{"from": "checkout", "type": "DEPENDS_ON", "to": "billing"})
    push()
    assert neighbours("checkout") == []


def test_conversations_and_notes_to_be_purged_stay_behind(engine, team, push):
    turn = engine.remember("my prompt", project=SHOP, source="claude:abc#1", thread="claude:abc")
    engine.write("forget", noteId=engine.remember("An address.", project=SHOP), purge=True)
    tell(engine, "make test", provenance=inferred(turn))
    assert push().choice.transcripts_left == 1
    assert team.recall()["beliefs"][0]["current"]["provenance"]["kind"] == "told"
    assert [item["note"]["text"] for item in push(transcripts=True).sent] == ["my prompt"]


def test_items_are_screened_like_any_write(engine, team, push):
    engine.write("confirm", factId=tell(engine, "make test"), provenance=told(), reviewed=True)
    note = engine.remember("Vouched for.", project=SHOP, trust="human-reviewed")
    assert set(push(caller=ANA.as_agent()).refused) == {"f-0001", note}
    assert team.belief("f-0001")["assurance"]["trust"] == "unverified"

    def send(**item):
        return team.write("push", ANA, items=[{"origin": "ab" * 16, **item}])

    fact = {"kind": "fact", "onConflict": "add"}
    [landing] = send(**fact, draft=draft("hunter2-Xk29fLq8", attribute="db.password"))["landings"]
    assert (landing["outcome"], "hunter2" in landing["message"]) == ("refused", False)
    assert send(**fact, draft=draft(attribute="cairn.class"))["error"]["code"] == "invalid-request"


def test_what_the_team_purged_does_not_come_back(engine, team, push):
    fact, note = tell(engine, "a private phone"), engine.remember("A private address.", project=SHOP)
    push()
    theirs = team.remember("Somebody's salary.", project=SHOP, source="pay.md")
    assert team.write("purge", session=None, ids=["f-0001", "n-0001", theirs])["kind"] == "purged"
    engine.write("confirm", factId=fact, provenance=told())
    engine.revise(note, tags=["x"])
    copy = engine.remember("Somebody's salary.", project=SHOP, source="pay.md")
    team.write("undo", ANA, session="push-1")
    assert push("push-2").kept == {note: None, copy: None}
    assert (team.recall()["beliefs"], team.recent()["notes"]) == ([], [])


def test_what_was_purged_here_is_not_sent_and_what_it_superseded_stays_over(engine, team, push):
    tell(engine, "an old phone")
    gone = [tell(engine, "a private phone"), engine.remember("A private address.", project=SHOP)]
    assert engine.write("purge", session=None, ids=gone)["kind"] == "purged"
    assert [item["kind"] for item in push().sent] == ["fact", "mark"]
    assert (team.recall()["beliefs"], list(history(team, "test.command"))) == ([], ["an old phone"])


def test_a_note_that_was_marked_wrong_or_forgotten_arrives_so(engine, team, push):
    wrong, over = (engine.remember(text, project=SHOP) for text in ("Wrong.", "Over."))
    engine.write("demote", id=wrong, reason="It is wrong.")
    engine.wait(60)
    engine.write("forget", noteId=over)
    assert not push().refused
    assert "It is wrong." in str(team.read("n-0001"))
    assert team.read("n-0002")["status"] == "forgotten"
