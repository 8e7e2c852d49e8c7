from contextlib import closing

import pytest

from cairn.contract.times import parse_time
from cairn.store.activity import ANYONE, Activity
from tests.support.engine import DAY
from tests.support.requests import code, told


def overview(engine, **fields):
    report = engine.send({"kind": "overview", **fields})
    assert report["kind"] == "overview", report
    return report


def total(report, name):
    return sum(point[name] for point in report["points"])


def test_an_empty_store_has_a_flat_minute(engine):
    report = overview(engine)
    assert (report["startedAt"], report["use"]) == (None, {"sessions": 0, "since": None})
    assert (len(report["points"]), total(report, "facts"), total(report, "notes")) == (61, 0, 0)


@pytest.mark.parametrize("project", [None, "shop"])
def test_every_point_counts_what_a_read_at_that_time_gives(engine, project):
    wrong = engine.tell("wrong", attribute="owner", project="shop")
    engine.tell("one", project="shop")
    note = engine.remember("A note", project="shop")
    engine.tell("theirs", project="blog")
    engine.write("define", name="billing", **{"class": "Service"})
    before = engine.wait(3 * DAY)
    engine.wait(1)
    engine.tell("two", project="shop")
    engine.tell("brief", attribute="window", validTo="2026-06-07")
    engine.tell("later", attribute="plan", validFrom="2027-01-01")
    engine.revise(note, text="A better note")
    engine.remember("Another", project="blog")
    engine.wait(5 * DAY)
    engine.write("retract", factId=wrong)
    engine.write("forget", noteId=note)
    engine.wait(DAY)
    for asked in [{}, {"knownAt": before}, {"days": 2}, {"validAt": before}]:
        report = overview(engine, project=project, **asked)
        for point in report["points"]:
            at = {"project": project, "validAt": point["at"], "knownAt": report["knownAt"]}
            assert point["facts"] == len(engine.recall(**at)["beliefs"]), (asked, point)
            assert point["notes"] == len(engine.recent(**at)["notes"]), (asked, point)
        assert report["points"][-1]["at"] == report["validAt"]
        assert total(report, "facts") > 0


def test_freshness_disputes_and_contributors_are_of_the_facts_that_hold(engine):
    engine.tell("a", attribute="ages", validity={"kind": "ttl", "staleAfterSeconds": 60})
    engine.tell("b", attribute="ends", validity={"kind": "expires", "at": "2026-06-02"})
    engine.tell("c")
    engine.tell("d", on="dispute", provenance=told(by="bo"))
    early = engine.wait(1)
    engine.wait(2 * DAY)
    report = overview(engine)
    assert report["freshness"] == {"fresh": 2, "stale": 1, "expired": 1}
    assert (report["disputed"], report["contributors"]) == (2, 2)
    assert overview(engine, validAt=early)["freshness"] == {"fresh": 4, "stale": 0, "expired": 0}


def test_use_is_counted_by_project_and_time_even_after_the_last_write(engine):
    ours, theirs = engine.tell(project="shop"), engine.remember("A note", project="blog")
    with closing(Activity(engine.paths.activity())) as activity:
        first = engine.wait(DAY)
        activity.record([(ours, "s-1"), (theirs, "s-2"), ("f-9999", "s-2")], 0, parse_time(first), [(ours, ANYONE)])
        activity.record([(ours, "s-3")], 0, parse_time(engine.wait(5 * DAY)))

    def counted(**fields):
        report = overview(engine, **fields)
        return total(report, "shown"), total(report, "used"), report["use"]["sessions"]

    assert counted() == (4, 1, 3)
    assert counted(project="shop") == (2, 1, 2)
    assert counted(project="blog") == (1, 0, 1)
    assert counted(days=1) == (1, 0, 1)
    assert counted(knownAt=first, validAt="2026-07-01") == (3, 1, 2)
    assert overview(engine)["use"]["since"] == first


def test_a_damaged_record_of_use_is_not_shown_as_no_use(engine):
    engine.tell()
    engine.paths.activity().write_bytes(b"not a database" * 100)
    report = overview(engine)
    assert (report["use"], report["points"][-1]["facts"]) == (None, 1)


@pytest.mark.parametrize("time", ["0001-01-01", "2020-01-01", "9999-12-31"])
@pytest.mark.parametrize("days", [None, 1, 36_500])
def test_any_range_is_bounded(engine, time, days):
    engine.tell()
    assert 1 <= len(overview(engine, validAt=time, days=days)["points"]) <= 102


def test_no_days_is_refused(engine):
    assert code(engine.send({"kind": "overview", "days": 0})) == "invalid-request"
