"""With the default embedder and the default reranker's weights."""

import os

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from bench.export_model import export
from cairn import Client
from cairn.indexer import hub
from cairn.service.settings import Settings
from tests.support.machine import until
from tests.support.models import texts, wait_until_embedded
from tests.support.requests import draft

# The first test may wait for the downloads.
pytestmark = pytest.mark.timeout(600)

CAR, DOCTOR = "My automobile would not start this morning.", "The physician prescribed antibiotics."
DEPLOY = "We run database migrations before every deploy."


def downloaded(get):
    try:
        return get()
    except Exception as error:  # the hub's failures have no common base
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"A model cannot be had: {error}")


def serve(machine, **env):
    name = Settings.model_fields["model"].default
    downloaded(lambda: hub.on_disk(name) or hub.fetch(name))
    return Client(machine.dev(CAIRN_SEMANTIC="on", HF_HUB_CACHE=HF_HUB_CACHE, HF_HUB_OFFLINE="1", **env).url)


def remember(client, *notes, **fields):
    ids = [client.remember({"text": text, **fields})["note"]["id"] for text in notes]
    wait_until_embedded(client)
    return ids


@pytest.fixture(scope="module")
def client(shared_machine):
    folder = shared_machine.root / "reranker"
    downloaded(lambda: export(Settings.model_fields["reranker"].default, folder))
    with serve(shared_machine, CAIRN_RERANKER=str(folder)) as connected:
        remember(connected, CAR, DOCTOR, DEPLOY)
        yield connected


def test_confidence_on_a_store_of_one_note(machine):
    with serve(machine) as client:
        assert not client.search("when do we run migrations")["confident"]
        remember(client, DEPLOY)
        assert client.search("when do we run migrations")["confident"]
        for query in ("what is the capital of Peru", "which database do the accountants prefer for invoices"):
            assert not client.search(query)["confident"], query


@pytest.mark.parametrize(("query", "note"), [("car trouble", CAR), ("doctor gave medicine", DOCTOR)])
def test_a_paraphrase_with_no_shared_word_is_found(client, query, note):
    assert client.search(query, mode="keyword")["hits"] == []
    for mode in ("hybrid", "semantic"):
        found = client.search(query, mode=mode)
        assert (found["mode"], texts(found)[0], found["notices"]) == (mode, note, [])


def test_greek_finds_nothing_in_an_english_store(client):
    found = client.search("Ωμέγα")
    assert (found["hits"], found["confident"]) == ([], False)


@pytest.mark.parametrize(
    ("query", "notes"),
    [
        (
            "Wann wird die Datenbank gesichert?",
            ["Die Datenbank wird jede Nacht gesichert.", "Wann kommt der Zug?", "Die Datenbank ist zu groß."],
        ),
        ("認証トークンはいつ更新しますか", ["認証トークンを毎日更新します", "会議はいつですか", "画面を更新しました"]),
    ],
    ids=["German", "Japanese"],
)
def test_a_language_that_the_model_does_not_read_is_ranked_by_keywords(client, query, notes):
    remember(client, *notes)
    found, by_words = client.search(query), client.search(query, mode="keyword")
    assert len(found["hits"]) > 1 and texts(found)[0] == notes[0]
    assert (found["hits"], found["confident"]) == (by_words["hits"], by_words["confident"])
    assert "does not read this language" in found["notices"][0]
    assert client.search(query, rerank=True)["hits"] == by_words["hits"]


def test_the_reranker_prefers_the_answer_to_an_echo_of_the_question(client):
    cases = {
        "Where is the Eiffel Tower?": ("The Eiffel Tower is located in Paris, France.", "The Eiffel Tower is tall."),
        "When did the Titanic sink?": ("The Titanic sank on 15 April 1912.", "The Titanic had a marble sink."),
        "How long does an elephant live?": (
            "An elephant lives for about 70 years in the wild.",
            "An elephant lives with a long trunk.",
        ),
    }
    remember(client, *(note for notes in cases.values() for note in notes))

    def right(**how):
        return {query for query, (answer, _) in cases.items() if texts(client.search(query, **how))[0] == answer}

    assert until(lambda: client.search("tower", rerank=True)["reranked"], what="the reranker")
    assert right(rerank=True) > right()


def test_forgotten_and_superseded_text_is_found_only_at_its_time(client):
    def found(**times):
        words = {"dog": "puppy", "sailing boat": "yacht", "citrus fruit": "lemons"}
        return [word in str(texts(client.search(query, mode="semantic", **times))) for query, word in words.items()]

    client.assert_fact(draft("lemons and oranges", entity="lunch", attribute="is"), on_conflict="supersede")
    [puppy] = remember(client, "Our puppy barks.")
    remember(client, "The yacht is in the harbour.", source="where")
    then = client.search("dog")["knownAt"]
    assert found() == [True] * 3

    client.forget(puppy, "moved")
    client.assert_fact(draft("cancelled", entity="lunch", attribute="is"), on_conflict="supersede")
    remember(client, "Taxes are due.", source="where")
    assert (found(), found(known_at=then, valid_at=then)) == ([False] * 3, [True] * 3)


def test_filters_and_valid_time_apply_to_meanings(client):
    old, new = "The violin needs strings.", "The cello is out of tune."
    remember(client, old, tags=["repair"], author="ana", tier="procedural", source="music/old", at="2020-01-01")
    remember(client, new, type="memo", thread="band", at="2022-01-01")

    def found(**how):
        return {old, new} & set(texts(client.search("musical instrument", mode="semantic", **how)))

    for_old = {
        "tags": ["repair"],
        "author": "ana",
        "tier": "procedural",
        "sourcePrefix": "music/",
        "until": "2021-01-01",
    }
    for_new = {"type": "memo", "thread": "band", "since": "2021-01-01"}
    for fields, note in ((for_old, old), (for_new, new)):
        for name, value in fields.items():
            assert found(filter={name: value}) == {note}, name
    assert (found(), found(valid_at="2021-01-01"), found(filter={"kind": "fact"})) == ({old, new}, {old}, set())
