"""Models that differ, fail or are missing, under roles that run apart."""

import os

import pytest

from tests.support.machine import until
from tests.support.models import embedder, lay_out, reranker, texts, wait_until_embedded

RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
POOLING, PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"


@pytest.fixture
def search(roles, request):
    """Stores the notes, and searches those alone."""

    def among(*notes):
        roles.remember(*notes, tags=[request.node.name])
        return lambda query, **how: roles.client.search(query, filter={"tags": [request.node.name]}, **how)

    return among


@pytest.mark.parametrize(
    ("files", "env", "meanings"),
    [
        pytest.param({}, {}, ["car", "dog"], id="mean"),
        pytest.param({POOLING: {"pooling_mode_cls_token": True}}, {}, ["car"], id="its own pooling"),
        pytest.param(
            {POOLING: {"pooling_mode_cls_token": True}}, {"CAIRN_MODEL_POOLING": "last"}, ["dog"], id="pooling set"
        ),
    ],
)
def test_pooling(roles, search, files, env, meanings):
    find = search("automobile puppy")
    roles.index(embedder() | files, **env)
    wait_until_embedded(roles.client)
    assert [word for word in ("car", "dog", "boat") if find(word)["hits"]] == meanings
    assert find("", mode="semantic")["mode"] == "semantic"


@pytest.mark.parametrize(
    ("env", "by_query", "by_passage"),
    [
        ({}, "puppy", "boat"),
        ({"CAIRN_QUERY_PREFIX": "car: ", "CAIRN_PASSAGE_PREFIX": "doctor: "}, "automobile", "doctor"),
    ],
    ids=["its own", "set"],
)
def test_prefixes(roles, search, env, by_query, by_passage):
    find = search("automobile", "puppy", "plain")
    roles.index(embedder() | {PROMPTS: {"prompts": {"query": "dog: ", "passage": "boat: "}}}, **env)
    wait_until_embedded(roles.client)
    assert texts(find("anything", mode="semantic")) == [by_query]
    assert [word for word in ("boat", "doctor") if "plain" in texts(find(word, mode="semantic"))] == [by_passage]


@pytest.mark.parametrize(("folder", "meanings"), [("BGE_small", ["car"]), ("subgenre", ["car", "dog"])])
def test_a_family_is_known_by_a_word_of_its_name(roles, search, folder, meanings):
    find = search("automobile puppy")
    roles.index(embedder(), folder=folder)
    wait_until_embedded(roles.client)
    assert [word for word in ("car", "dog") if find(word)["hits"]] == meanings


@pytest.mark.parametrize(
    ("files", "name", "cause"),
    [
        (None, "acme/unknown", "Cannot fetch the model acme/unknown"),
        (None, "no such name", "neither a folder nor a name"),
        (embedder() | {"onnx/model.onnx": b"damaged"}, None, "Cannot load the model"),
        (embedder(scale=float("nan")), None, "no finite numbers"),
        (reranker("dog"), None, "no embedding model"),
    ],
    ids=["not on the hub", "no name", "damaged", "not finite", "a reranker"],
)
def test_without_a_usable_model_keywords_answer_and_say_why(roles, search, files, name, cause):
    find = search("port is 7311")
    roles.index(files, CAIRN_MODEL=name)
    until(lambda: not roles.client.health()["components"]["indexer"]["ok"], what="the model to fail")

    found = find("7311")
    assert (found["mode"], texts(found)) == ("keyword", ["port is 7311"])
    assert cause in found["notices"][0]
    is_ok, indexer, passes = roles.health()
    assert (is_ok, cause in indexer["message"], passes) == (True, True, True)
    assert roles.client.stats()["indexing"]["model"] is None


def test_a_removed_model_is_missed_and_taken_up_when_it_is_back(roles, search, tmp_path):
    find = search("The automobile is red.")
    folder = str(tmp_path / "model")
    roles.index(CAIRN_MODEL=folder)
    found = find("automobile")
    assert len(found["hits"]) == 1
    assert found["notices"] == [f"Searched by keyword only. The model folder {folder} does not exist."]

    os.rename(lay_out(tmp_path / "away", embedder()), folder)
    wait_until_embedded(roles.client)
    assert texts(find("car")) == ["The automobile is red."]
    is_ok, indexer, passes = roles.health()
    assert (is_ok, indexer["ok"], passes, roles.client.stats()["indexing"]["model"]) == (True, True, True, folder)


def test_a_model_that_init_fetches_is_taken_up_by_an_indexer_that_could_not(roles, search):
    find = search("The automobile is red.")
    env = {"CAIRN_MODEL": "acme/late", "HF_HOME": str(roles.machine.root / "late")}
    roles.index(HF_HUB_OFFLINE="1", **env)
    until(lambda: "Cannot fetch" in find("car")["notices"][0], what="the fetch to fail")
    roles.hub.models["acme/late"] = embedder()
    roles.machine.run("init", **env)
    wait_until_embedded(roles.client)
    assert texts(find("car")) == ["The automobile is red."]


def test_the_reranker_is_fetched_when_first_asked_for(roles, search):
    find = search("ferry timetable", "a ferry takes a puppy")
    others = dict.fromkeys(("model.safetensors", "onnx/model.onnx", "onnx/model_O4.onnx"), b"large")
    roles.hub.models[RERANKER] = others | reranker("puppy", "onnx/model_quint8_avx2.onnx") | {"config.json": b"{}"}
    roles.hub.requests.clear()
    roles.index(embedder(), HF_HOME=str(roles.machine.root / "fetched"))
    wait_until_embedded(roles.client)
    assert (texts(find("ferry timetable"))[0], roles.hub.downloads()) == ("ferry timetable", [])

    found = until(lambda: (found := find("ferry timetable", rerank=True))["reranked"] and found)
    assert (texts(found), found["notices"]) == (["a ferry takes a puppy", "ferry timetable"], [])
    assert roles.hub.downloads() == ["config.json", "tokenizer.json", "onnx/model_quint8_avx2.onnx"]
    assert find("zebra", rerank=True)["hits"] == []


@pytest.mark.parametrize(
    ("files", "cause"),
    [({"tokenizer.json": b"{}", "model.safetensors": b"large"}, "has no ONNX file"), ({}, "Cannot fetch the model")],
    ids=["no ONNX file", "absent"],
)
def test_without_a_reranker_the_ranking_stands_with_a_notice(roles, search, files, cause):
    find = search("The automobile is red.")
    roles.hub.models[RERANKER] = files
    roles.index(embedder())
    wait_until_embedded(roles.client)

    found = until(lambda: cause in (found := find("car", rerank=True))["notices"][0] and found, what=cause)
    assert (found["mode"], found["reranked"], found["hits"]) == ("hybrid", False, find("car")["hits"])
    assert found["notices"][0].startswith("Not reranked.")
    assert roles.client.health()["ok"]
