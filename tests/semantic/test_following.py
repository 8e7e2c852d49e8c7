"""The vectors keep up with the store through changes of model, crashes and maintenance."""

import sqlite3
from contextlib import closing

import pytest

from cairn import Client
from tests.semantic.roles import WATCHED
from tests.support.machine import until
from tests.support.models import embedder, texts, wait_until_embedded
from tests.support.requests import draft

ITEMS = [f"Item {number} is the {('automobile', 'physician')[number % 2]}" for number in range(200)]
CARS = set(ITEMS[::2])


def cars(roles):
    found = roles.client.search("car", mode="semantic", filter={"tags": ["item"]}, limit=100)
    assert found["mode"] == "semantic" and "nextCursor" not in found
    return set(texts(found))


def stored_vectors(roles):
    with closing(sqlite3.connect(f"file:{roles.machine.paths.main}?mode=ro", uri=True)) as db:
        return dict(db.execute("SELECT text, vector FROM passages JOIN vectors USING (digest)"))


@pytest.fixture(scope="module", autouse=True)
def _items(roles):
    roles.remember(*ITEMS, tags=["item"])


def test_a_model_of_another_size_takes_over(roles):
    stored = []
    for dimensions, word, meaning in ((8, "puppy", "dog"), (12, "ship", "boat")):
        roles.index(embedder(dimensions))
        fact = roles.client.assert_fact(draft(word, attribute=word), on_conflict="fail")["fact"]
        wait_until_embedded(roles.client)
        assert [hit["id"] for hit in roles.client.search(meaning)["hits"]] == [fact["id"]]
        assert cars(roles) == CARS
        roles.client.retract(fact["id"], "sold")
        assert roles.client.search(meaning)["hits"] == []
        stored.append(stored_vectors(roles))
    assert all(len(stored[1][text]) > len(vector) for text, vector in stored[0].items())


def test_an_interrupted_change_of_model_never_mixes_vectors_and_resumes(roles):
    roles.index(embedder())
    wait_until_embedded(roles.client)
    before = stored_vectors(roles)

    # The new model's car is the old one's doctor, so an old vector would be a wrong hit.
    roles.index(embedder(shift=1), watched=True, STUCK_AT=ITEMS[150])
    until(lambda: ITEMS[150] in roles.embedded(), what="most to be embedded")
    assert set() < cars(roles) < CARS
    assert roles.client.stats()["indexing"]["pending"] >= 50
    roles.kill_indexer()
    done = stored_vectors(roles)
    assert done and all(vector != before[text] for text, vector in done.items())
    is_ok, indexer, passes = roles.health()
    assert (is_ok, indexer["message"], passes) == (False, "The indexer is not running.", False)

    roles.index(embedder(shift=1), watched=True)
    wait_until_embedded(roles.client)
    assert sorted(roles.embedded()) == sorted(set(ITEMS) - set(done))
    assert cars(roles) == CARS


def test_a_rebuild_keeps_the_vectors(roles):
    roles.index(embedder(shift=1), watched=True)
    wait_until_embedded(roles.client)
    embedded = roles.embedded()
    roles.machine.run("stop")
    roles.machine.run("rebuild")
    roles.machine.writer()

    roles.remember("Item new is a ship")
    wait_until_embedded(roles.client)
    assert (cars(roles), roles.embedded()) == (CARS, [*embedded, "Item new is a ship"])
    roles.index(embedder(shift=1), watched=True)
    wait_until_embedded(roles.client)
    assert (cars(roles), roles.embedded()) == (CARS, [])


def test_a_second_indexer_is_refused(roles):
    assert "has an indexer already" in roles.machine.run("serve", "indexer", expect=2).err
    assert roles.client.health()["components"]["indexer"]["ok"]


def test_a_store_restored_under_a_running_indexer_is_embedded_afresh(roles):
    machine, backup = roles.machine, roles.machine.root / "backup.jsonl"
    roles.index(embedder(shift=1))
    machine.run("export", backup)
    roles.remember("Lost: the automobile", tags=["late"])
    wait_until_embedded(roles.client)

    machine.run("stop")
    for suffix in ("", "-wal", "-shm"):
        machine.paths.main.with_name(f"cairn.db{suffix}").unlink(missing_ok=True)
    machine.run("import", backup)
    machine.writer()
    # It takes the lost note's place among the passages.
    roles.remember("New: the puppy", tags=["late"])
    until(lambda: "New: the puppy" in stored_vectors(roles), what="the restored store to be embedded")
    wait_until_embedded(roles.client)

    found = [texts(roles.client.search(word, filter={"tags": ["late"]})) for word in ("car", "dog")]
    assert (found, cars(roles)) == ([[], ["New: the puppy"]], CARS)


def test_stop_does_not_wait_for_the_embedding_and_a_new_note_does_not_either(machine, hub):
    # A minute and a half at least, which is longer than `cairn stop` waits.
    server = machine.start(*WATCHED, "dev", PACE="0.4")
    until(machine.paths.http_socket.exists)
    with Client(machine.paths) as client:
        for part in range(5):
            client.batch([{"kind": "remember", "note": {"text": f"{item} of {part}"}} for item in ITEMS])
        until(lambda: "embedding Item" in server.log.read_text(), what="embedding to begin")
        client.remember({"text": "port is 7311"})
        found = client.search("which port")
    assert (found["mode"], texts(found)) == ("hybrid", ["port is 7311"])
    assert "until they are embedded" in found["notices"][0]

    machine.run("stop")
    assert server.wait() == 0
    assert "Traceback" not in server.log.read_text()


def test_a_note_that_the_model_fails_on_is_found_by_its_words_and_health_says_so(roles):
    roles.index(embedder(shift=1))
    wait_until_embedded(roles.client)
    note = roles.client.remember({"text": "The unspeakable port is 7311"})["note"]
    roles.remember("automobile")
    wait_until_embedded(roles.client)

    assert texts(roles.client.search("7311")) == ["The unspeakable port is 7311"]
    assert texts(roles.client.search("car"))[0] == "automobile"
    _, indexer, passes = roles.health()
    assert (indexer["ok"], "it failed on 1," in indexer["message"], passes) == (False, True, True)
    assert "Cannot run the model" in roles.client.search("unspeakable")["notices"][0]

    roles.client.purge([note["id"]])
    until(lambda: roles.client.health()["components"]["indexer"]["ok"], what="the failure to go with its note")
