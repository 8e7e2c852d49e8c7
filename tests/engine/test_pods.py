"""Facts by contributor, and the links between contributors."""

from cairn.contract.times import format_time, parse_time
from tests.support.requests import code, inferred, remembering, told

TTL = {"kind": "ttl", "staleAfterSeconds": 60}


def pods(engine, **fields):
    return {pod["key"]: pod for pod in engine.send({"kind": "pods", **fields})["pods"]}


def links(engine, **fields):
    found = pods(engine, **fields).items()
    return {(key, link["kind"], link["to"], link["count"]) for key, pod in found for link in pod["links"]}


def test_a_pod_counts_its_facts_and_shows_the_newest(engine):
    old = engine.tell("old", attribute="a", validity=TTL)
    engine.wait(120)
    newer = [engine.tell("long " * 100, attribute=name) for name in "bcd"]
    engine.tell(attribute="e", provenance=inferred(old, session="s-9"))
    found = pods(engine)
    assert list(found) == ["ana", "session:s-9"]
    assert found["ana"]["freshness"] == {"fresh": 3, "stale": 1, "expired": 0}
    assert [fact["id"] for fact in found["ana"]["facts"]] == newer[::-1]
    assert len(found["ana"]["facts"][0]["value"]) == 200
    assert found["session:s-9"]["facts"][0]["freshness"] == "stale"


def test_links_join_different_pods_and_keep_an_emptied_one(engine):
    engine.tell("1", attribute="a")
    engine.tell("1", attribute="b")
    before = engine.wait(1)
    engine.wait(1)
    premise = engine.tell("2", attribute="a", provenance=told(by="bo"))
    engine.tell("2", attribute="b", provenance=told(by="bo"))
    engine.tell("3", "dispute", attribute="a", provenance=told(by="cy"))
    own = engine.tell(attribute="c", provenance=inferred(premise))
    engine.tell(attribute="d", provenance=inferred(own))
    assert links(engine) == {
        ("bo", "supersedes", "ana", 2),
        ("cy", "disputes", "bo", 1),
        ("session:s-1", "rests-on", "bo", 1),
    }
    assert next(iter(pods(engine))) == "ana"
    assert pods(engine)["ana"]["facts"] == []
    for time in ("validAt", "knownAt"):
        assert list(pods(engine, **{time: before})) == ["ana"]


def test_a_project_has_its_own_pods_and_the_shared_ones(engine):
    elsewhere = engine.tell(project="x/other")
    engine.tell(attribute="a", project="x/mine", provenance=inferred(elsewhere))
    engine.tell(attribute="b", provenance=told(by="bo"))
    assert list(pods(engine, project="x/mine")) == ["session:s-1", "bo"]
    assert links(engine, project="x/mine") == set()


def test_pods_and_the_facts_of_one_come_in_pages(engine):
    facts = [engine.tell(attribute=f"a{number}", provenance=told(by=by)) for number, by in enumerate("abacada")]

    def pages(**fields):
        found = [engine.send({"kind": "pods", "limit": 3, **fields})]
        while cursor := found[-1].get("nextCursor"):
            found.append(engine.send({"kind": "pods", "limit": 3, "cursor": cursor, **fields}))
        return [page["pods"] for page in found]

    assert [[pod["key"] for pod in page] for page in pages()] == [["a", "b", "c"], ["d"]]
    assert [[fact["id"] for fact in pod["facts"]] for [pod] in pages(contributor="a")] == [facts[:0:-2], facts[:1]]
    assert pages(contributor="nobody") == [[]]
    assert code(engine.send({"kind": "pods", "cursor": "nonsense"})) == code(engine.send({"kind": "pods", "limit": 0}))


def test_time_alone_changes_a_census_that_is_kept(engine):
    engine.tell(attribute="a", validity=TTL)
    note = engine.send(remembering("Use Node 22.", validity={**TTL, "staleAfterSeconds": 200}))["note"]["id"]
    engine.tell(attribute="b", provenance=inferred(note))
    start = parse_time(engine.wait(1))
    engine.tell(attribute="c", validity={"kind": "expires", "at": format_time(start + 300_000)})
    engine.tell(attribute="d", validFrom=format_time(start + 400_000), validTo=format_time(start + 500_000))
    seen = []
    for seconds in (10, 20, 100, 250, 350, 450, 550, 20):
        counts = [pod["freshness"] for pod in pods(engine, validAt=format_time(start + seconds * 1000)).values()]
        seen.append(tuple(sum(each[state] for each in counts) for state in ("fresh", "stale", "expired")))
    assert seen == [(3, 0, 0), (3, 0, 0), (2, 1, 0), (1, 2, 0), (0, 2, 1), (1, 2, 1), (0, 2, 1), (3, 0, 0)]


def test_a_cursor_belongs_to_one_pod_and_an_instant_is_readable(engine):
    engine.tell(attribute="a")
    engine.tell({"kind": "instant", "at": "2026-03-01T09:00:00Z"}, attribute="b")
    first = engine.send({"kind": "pods", "contributor": "ana", "limit": 1})
    assert first["pods"][0]["facts"][0]["value"] == "2026-03-01 09:00 UTC"
    assert code(engine.send({"kind": "pods", "cursor": first["nextCursor"]})) == "invalid-request"


def test_time_alone_ages_a_fact_that_rests_on_a_relation(engine):
    for name in ("service:api", "service:db"):
        engine.write("define", name=name, **{"class": "Service"})
    premise = engine.tell(attribute="aging", validity=TTL)
    link = {"from": "service:api", "type": "DEPENDS_ON", "to": "service:db", "provenance": inferred(premise)}
    relation = engine.write("link", **link)["relation"]["id"]
    above = engine.tell(attribute="above", provenance=inferred(relation))
    start = parse_time(engine.wait(1))

    def stale(seconds):
        asked = {"kind": "beliefs", "filter": {"freshness": "stale"}, "validAt": format_time(start + seconds * 1000)}
        return [belief["current"]["id"] for belief in engine.send(asked)["beliefs"]]

    assert [stale(10), stale(20), stale(100)] == [[], [], [above, premise]]


def test_time_alone_ages_a_fact_whose_premise_was_superseded_before_it_began(engine):
    start = parse_time(engine.wait(1))
    premise = engine.tell("planned", validFrom=format_time(start + 100_000))
    engine.tell(attribute="above", provenance=inferred(premise))
    engine.tell("other", validFrom=format_time(start), validTo=format_time(start + 200_000))
    seen = [pods(engine, validAt=format_time(start + seconds * 1000)) for seconds in (10, 150)]
    assert [each["session:s-1"]["facts"][0]["freshness"] for each in seen] == ["fresh", "stale"]
