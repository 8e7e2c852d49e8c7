"""The edges of the translated tools: the real MCP server in this process, over the engine."""

from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client

from cairn.bridge.server import build_server
from cairn.contract.errors import unavailable
from cairn.contract.times import now_ms
from cairn.contract.toolsets import listing
from tests.support.agents import Guest, Refused
from tests.support.engine import PERSON
from tests.support.graph import Graph

pytestmark = pytest.mark.anyio

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@asynccontextmanager
async def connected(engine, tool_set, project="host/shop"):
    async def send(request, call):
        return engine.send(request, PERSON.as_agent())

    async with Client(build_server(send, lambda call: {"project": project}, tool_set)) as client:
        yield Guest(client, "knowmind_" if tool_set == "knowmind" else "")


@pytest.fixture
async def mind(engine):
    async with connected(engine, "knowmind") as guest:
        yield guest


@pytest.fixture
async def gine(engine):
    async with connected(engine, "knowledgine") as guest:
        yield guest


async def refusal(guest, tool, arguments):
    with pytest.raises(Refused) as refused:
        await getattr(guest, tool)(**arguments)
    return str(refused.value)


async def test_knowmind_s_errors_name_its_own_arguments_and_nothing_is_written(mind, engine):
    Graph(engine)
    engine.remember("A note.")
    fact, position = engine.tell(), engine.position
    link = {"from_id": "ana", "to_id": "acme", "rel_type": "WORKS_FOR"}
    update = {"new_title": "t", "new_content": "c"}
    for tool, arguments, start in [
        ("recall_memories", {}, "query: is required"),
        ("recall", {"query": "x", "k": 26}, "k: must be less than or equal to 25"),
        ("recall", {"query": "x", "hop": 1}, "hop: is not a known field; did you mean 'hops'"),
        ("recall_at_time", {"query": "x", "as_of": "2026-03-01T10:00:00"}, "as_of: has no UTC offset"),
        ("recal", {}, "name: 'knowmind_recal' is not a tool; did you mean 'knowmind_recall'"),
        ("get_stats", {"detail": True}, "detail: is not a known field"),
        ("list_relations", {"memory_id": "n-0009"}, "memory_id: there is no live note"),
        ("store_memory", {"content": f"use {TOKEN}"}, "content: holds what looks like a GitHub token"),
        ("store_memory", {"content": "x", "relations": [{"predicate": "A"}]}, "relations[0].object: is required"),
        ("store_memory", {"content": "x", "relations": '[{"predicate": "LIKES", "object": "a"}]'}, "relations[0].pre"),
        (
            "upload_document",
            {"content": "x", "relations": [{"predicate": "PAYS", "object": "z"}]},
            "relations[0].object_class: ",
        ),
        ("update_fact", {"target_id": "n-0009", **update}, "target_id: there is no note"),
        ("update_fact", {"target_id": fact, **update}, f"target_id: {fact} is a named value"),
        ("end_fact", {"target_id": "n-0001", "valid_to": "2001-01-01"}, "valid_to: is before"),
        ("upsert_entity", {"name": "x", "entity_class": "Persn"}, "entity_class: 'Persn' is not a class"),
        ("link_entities", link | {"to_id": "atlas"}, "to_id: atlas is of class Host"),
        ("link_entities", link | {"evidence": "n-0009"}, "evidence: there is no note"),
        ("unlink_entities", link, "rel_type: no WORKS_FOR is live"),
        ("review_inferred", {"edge_id": "p-0009", "decision": "reject"}, "edge_id: there is no proposal"),
    ]:
        assert (await refusal(mind, tool, arguments))[: len(start)] == start
    assert engine.position == position


async def test_knowledgine_s_errors_name_its_own_arguments_and_its_memory_tools_give_codes(gine, engine):
    engine.remember("A note.")
    backwards = {"createdAfter": "2026-02-01", "createdBefore": "2026-01-01"}
    wrong_type = {"entityName": "x", "errorType": "wrong_type"}
    for tool, arguments, start in [
        ("find_related", {}, "noteId: give either it or filePath"),
        ("find_related", {"noteId": 9}, "noteId: there is no live note"),
        ("find_related", {"noteId": True}, "noteId: must be a number such as 7"),
        ("find_related", {"filePath": "a.md"}, "filePath: no note has the path 'a.md'"),
        ("get_entity_graph", {"entityId": "n-0001"}, "entityId: must be a number such as 7, or an id such as e-0007"),
        ("get_entity_graph", {"entityName": "nobody"}, "entityName: there is no entity 'nobody'. search_entities"),
        ("get_entity_graph", {"entityName": "n-0001"}, "entityName: n-0001 is a note"),
        ("search_entities", {"query": " "}, "query: must not be blank"),
        ("report_extraction_error", wrong_type, "correctType: is required"),
        ("report_extraction_error", wrong_type | {"correctType": "unknown"}, "correctType: 'unknown' is not a class"),
        ("store_memory", {"content": " "}, "INVALID_CONTENT: content: must not be blank"),
        ("store_memory", {"content": "x", "layer": "deep"}, "INVALID_LAYER: layer: must be 'episodic'"),
        ("store_memory", {"content": "x", "metadata": {"confidence": 2}}, "INVALID_PARAMETER: metadata: its conf"),
        ("store_memory", {"content": "x", "ttl": 0}, "INVALID_PARAMETER: ttl: must be from"),
        ("recall_memory", {"filter": {"layer": "deep"}}, "INVALID_LAYER: filter.layer: "),
        ("recall_memory", {"filter": backwards}, "INVALID_PARAMETER: filter.createdBefore: must be later than created"),
        ("recall_memory", {"filter": {"memoryIds": ["9"]}}, "MEMORY_NOT_FOUND: filter.memoryIds: there is no note"),
        ("recall_memory", {"asOf": "yesterday"}, "INVALID_PARAMETER: asOf: is not a time"),
        ("update_memory", {"id": "1"}, "INVALID_PARAMETER: id: needs content"),
        ("update_memory", {"id": "9", "metadata": {}}, "MEMORY_NOT_FOUND: id: there is no note"),
        ("forget_memory", {"id": 9}, "MEMORY_NOT_FOUND: id: there is no note"),
    ]:
        assert (await refusal(gine, tool, arguments))[: len(start)] == start
    assert engine.position == 1


async def test_a_write_that_came_between_and_a_server_that_is_away_have_their_codes(gine, engine):
    note, send = engine.remember("First."), engine.send

    def after_a_rival(request, caller):
        if request["kind"] == "revise":
            send({"kind": "revise", "noteId": note, "note": {"metadata": {"a": "1"}}, "idempotencyKey": "rival"})
        return send(request, caller)

    engine.send = after_a_rival
    said = await refusal(gine, "update_memory", {"id": 1, "metadata": {"b": "2"}})
    assert said == "VERSION_CONFLICT: id: n-0001 is at version 2. Read it again."
    engine.send = lambda request, caller: unavailable("The writer is away").response()
    assert (await refusal(gine, "store_memory", {"content": "x"})).startswith("STORAGE_ERROR: The writer is away. Try")


async def test_a_query_may_hold_a_token_which_is_not_repeated(gine, engine):
    engine.remember("Bad credentials means that the token has expired.")
    found = await gine.search_knowledge(query=f"Bad credentials {TOKEN}", limit="3", agentic="true")
    assert (found["totalResults"], TOKEN in found["query"]) == (1, False)


async def test_one_source_or_title_never_makes_a_memory_replace_another(mind, gine, engine):
    for text in ("One.", "Two."):
        await mind.store_memory(content=text, title="Same", source="chat")
        await gine.capture_knowledge(content=text, title="Same", source="chat")
    assert [note["text"] for note in engine.recent()["notes"]] == ["Two.", "Two.", "One.", "One."]
    assert await mind.store_memory(content="One.", title="Same", source="chat") == {
        "id": "n-0001",
        "unchanged": True,
        "relations": [],
    }


async def test_an_upload_replaces_those_of_its_title_and_project_only(mind, engine):
    async with connected(engine, "knowmind", "host/other") as other:
        await other.upload_document(content="Theirs.", title="Plan")
    for title in ("Plan B", "Plan/", "Plan\n", "P" * 512):
        await mind.upload_document(content="Another.", title=title)
    first = await mind.upload_document(content="First.", title="Plan")
    assert (await mind.upload_document(content="First.", title="Plan"))["deduplicated"]
    beside = await mind.upload_document(content="Beside.", title="Plan", replace=False)
    assert beside["replaced_document_ids"] == []
    last = await mind.upload_document(content="Last.", title="Plan")
    assert (last["id"], last["replaced_document_ids"]) == (first["id"], [beside["id"], first["id"]])
    assert [note["text"] for note in engine.recent()["notes"]] == ["Last.", *["Another."] * 4, "Theirs."]


async def test_flags_say_what_to_doubt_and_outdated_notes_come_only_when_asked_for(mind, gine, engine):
    okf = {"status": "deprecated", "staleAfter": "2026-01-01"}
    engine.remember("The old gateway.", status="deprecated", okf=okf)
    engine.remember("A slow gateway.", validity={"kind": "ttl", "staleAfterSeconds": 1})
    engine.remember("The new gateway.")
    fact = engine.tell("gateway", attribute="proxy")
    engine.wait(60)
    hits = {hit["chunk_id"]: hit["metadata"] for hit in (await mind.recall(query="gateway"))["hits"]}
    flags = [hits[name]["review_flags"] for name in ("n-0001", "n-0002", "n-0003")]
    assert (flags, hits["n-0001"]["okf"]["stale_after"][:4]) == (
        [["stale", "unverified", "superseded"], ["stale"], []],
        "2026",
    )
    await mind.end_fact(target_id=fact)
    for asked, notes in (({}, {2, 3}), ({"includeDeprecated": True}, {1, 2, 3}), ({"agentic": True}, {1, 2, 3})):
        assert {each["noteId"] for each in (await gine.search_knowledge(query="gateway", **asked))["results"]} == notes


async def test_a_search_of_several_projects_lists_a_shared_note_once(gine, engine):
    for project in ("a", "b", "c", None):
        engine.remember(f"The gateway of {project}.", project)
    found = await gine.search_knowledge(query="gateway", projects=["a", "b"])
    assert (sorted(each["noteId"] for each in found["results"]), found["crossProject"]) == ([1, 2, 4], True)


async def test_expired_and_forgotten_memories_are_left_out_and_history_has_the_rest(gine, engine):
    engine.now = now_ms()
    await gine.store_memory(content="Brief.", ttl=600)
    await gine.store_memory(content="Once.", metadata={"empty": "", "none": None, "digits": "7", "source": "x"})
    await gine.update_memory(id=2, content="Twice.")
    assert [each["content"] for each in (await gine.recall_memory(query=""))["memories"]] == ["Twice.", "Brief."]
    engine.wait(3600)
    await gine.forget_memory(id=2, reason="Wrong.")
    notices = ["Memory 1 is left out: It has expired.", "Memory 2 is left out: Wrong."]
    asked = {"filter": {"memoryIds": ["1", "2"]}}
    assert await gine.recall_memory(**asked) == {"memories": [], "totalCount": 0, "hasMore": False, "notices": notices}
    last, first = (await gine.recall_memory(**asked, includeVersionHistory=True))["memories"]
    assert (last["content"], last["deprecationReason"], first["version"], first["deprecated"]) == (
        "Twice.",
        "Wrong.",
        1,
        True,
    )
    assert first["metadata"] == {"empty": "", "none": None, "digits": "7", "source": "x"}


async def through(tool, items, onward, **arguments):
    """Every item of every page. A guest checks the size of each."""
    pages = [await tool(**arguments)]
    while onward in pages[-1]:
        pages.append(await tool(**arguments, offset=pages[-1][onward]))
    assert len(pages) > 1
    return [item for page in pages for item in page[items]]


async def test_long_lists_come_in_pages_that_miss_nothing(mind, gine, engine):
    engine.remember_all(f"widget {n} {'é' * 450}" for n in range(40))
    for tool, items, onward, name, arguments in [
        (mind.recall_memories, "hits", "next_offset", "chunk_id", {"query": "widget", "k": 25}),
        (mind.list_recent, "memories", "next_offset", "id", {"k": 50}),
        (gine.search_knowledge, "results", "nextOffset", "noteId", {"query": "widget"}),
        (gine.recall_memory, "memories", "nextOffset", "id", {"query": "widget", "limit": 100}),
    ]:
        names = [item[name] for item in await through(tool, items, onward, **arguments)]
        assert len(names) == len(set(names)) == 40

    staff = [{"predicate": "KNOWS", "object": f"person {n}"} for n in range(60)]
    await mind.store_memory(content="Whom she knows. " * 10, title="Ana", relations=staff)
    edges = await through(mind.list_inferred, "relations", "next_offset", limit=200)
    for edge in edges:
        await mind.review_inferred(edge_id=edge["edge_id"], decision="confirm")
    known = await through(gine.get_entity_graph, "outgoingRelations", "nextOffset", entityName="ana")
    assert len(edges) == len({each["targetEntity"]["name"] for each in known}) == 60


async def test_a_long_memory_is_listed_in_part_and_read_whole_by_its_id(gine):
    whole = 'He said "größe"\t🙂\r\n' * 2000
    await gine.store_memory(content=whole)
    assert (await gine.recall_memory())["memories"][0]["partial"]
    text, more = "", {}
    while more is not None:
        [memory] = (await gine.recall_memory(filter={"memoryIds": ["1"]}, **more))["memories"]
        text, more = text + memory["content"], {"cursor": memory["nextCursor"]} if "nextCursor" in memory else None
    assert text == whole


async def test_one_item_that_is_too_large_is_shortened_and_says_so(gine):
    await gine.store_memory(content="Small.", metadata={f"part {n}": "🙂" * 3000 for n in range(90)})
    recalled = await gine.recall_memory()
    assert (recalled["memories"][0]["content"], "shortened" in recalled["notices"][0]) == ("Small.", True)


async def test_a_pair_names_the_notes_of_its_problem_and_its_fix(gine, engine):
    engine.remember("Problem: the invoice export times out on the reporting replica.", source="open.md")
    engine.wait(60)
    engine.remember("Fixed the invoice export timeout on the reporting replica by adding an index.")
    engine.mine()
    for asked in ({"filePath": "open.md"}, {"noteId": "n-0002"}):
        pairs = (await gine.find_related(**asked))["problemSolutionPairs"]
        assert (1, 2) in [(pair["problemNoteId"], pair["solutionNoteId"]) for pair in pairs]


async def test_feedback_takes_knowledgine_s_types(gine):
    for error, types, becomes in [
        ("missed_entity", {}, "technology"),
        ("wrong_type", {"entityType": "technology", "correctType": "tool"}, "tool"),
    ]:
        await gine.report_extraction_error(entityName="Quill", errorType=error, **types)
        assert [each["entityType"] for each in (await gine.search_entities(query="quill"))["entities"]] == [becomes]


def test_the_manual_names_every_tool():
    manual = (Path(__file__).parents[2] / "docs/toolsets.md").read_text()
    names = [tool["name"].removeprefix("knowmind_") for each in ("knowmind", "knowledgine") for tool in listing(each)]
    assert [name for name in names if f"| `{name}` |" not in manual] == []
