"""knowmind's and knowledgine's tools, through the SDK's own client and the real command."""

import asyncio
import json

import anyio
import httpx2
import pytest
from mcp import Client

from tests.support.agents import Guest, Refused, call, over_stdio, strictly_listed, tell
from tests.support.machine import post, until
from tests.support.requests import ids

pytestmark = pytest.mark.anyio

SHOP = "github.com/acme/shop"


@pytest.fixture(scope="module")
def served(shared_machine):
    """Each story has a project, and names, of its own."""
    machine = shared_machine
    machine.url = machine.dev().url
    machine.checkout = lambda name: machine.repository(name, f"git@github.com:acme/{name}.git")
    machine.ask = lambda kind, **fields: post(machine.url, {"kind": kind, **fields}).json()
    return machine


async def indexed(served):
    await asyncio.to_thread(until, lambda: not served.ask("stats")["indexing"]["pending"])


async def all_were_called(guest, count):
    listed = await strictly_listed(guest.client)
    assert (guest.called, len(listed)) == ({tool["name"] for tool in listed}, count)
    assert len(json.dumps(listed)) < 15_000
    return {tool["name"]: tool for tool in listed}


def found(recalled):
    return [hit["metadata"]["source_id"] for hit in recalled["hits"]]


async def knowmind_entries(mind, served):
    about = {"title": "Staging", "tags": ["ops"], "source": "standup", "domain": "infra"}
    first = (await mind.store_memory(content="The staging database resets on Mondays.", **about))["id"]
    other = (await mind.store_memory(content="Parking is behind the bakery.", memory_type="reference", **about))["id"]
    newest, older = (await mind.list_recent())["memories"]
    assert (newest["id"], newest["memory_type"], older["memory_type"]) == (other, "reference", "semantic")
    assert older == older | {"id": first, "content": "The staging database resets on Mondays.", **about}

    changed = {"new_title": "Staging", "new_content": "The staging database resets on Sundays."}
    assert (await mind.update_fact(target_id=first, **changed, update_reason="moved"))["version"] == 2
    assert served.ask("read", id=first)["revisionReason"] == "moved"
    now = await mind.recall_memories(query="staging database resets")
    assert (now["hits"][0]["content"], now["kein_belastbarer_treffer"]) == (changed["new_content"], False)
    then = await mind.recall_at_time(query="staging database resets", as_of=older["created_at"])
    assert [hit["content"] for hit in then["hits"]] == [older["content"]]
    await mind.end_fact(target_id=other, reason="we moved")
    gone = await mind.recall(query="parking bakery")
    assert (gone["hits"], gone["kein_belastbarer_treffer"]) == ([], True)

    handbook = "\n\n".join(f"## Step {n}\n\n{'Turn the valve slowly. ' * 30}" for n in range(4))
    upload = await mind.upload_document(content=handbook, title="Handbook")
    assert (upload["chunksWritten"] >= 4, upload["replaced_document_ids"], upload["deduplicated"]) == (True, [], False)
    stats = await mind.get_stats()
    assert (stats["memories"], stats["chunks"]) == (2, upload["chunksWritten"] + 1)
    assert (await mind.stats())["memories"] == 2
    assert (await mind.get_health())["status"] == (await mind.health())["components"]["writer"]["status"] == "ok"


async def knowmind_graph(mind):
    schema = await mind.get_schema()
    [works] = [each for each in schema["edgeTypes"] if each["type"] == "WORKS_FOR"]
    assert (works["subjectClasses"], works["inverse"]) == (["Person"], "HAS_EMPLOYEE")
    assert ("Host" in schema["entityClasses"], "next_offset" in schema, await mind.schema()) == (True, False, schema)

    ledger = await mind.upsert_entity(name="ledger", entity_class="Application", aliases=["books"], description="Sums")
    assert await mind.entity(name="Ledger", entity_class="Application") == ledger | {"created": False}
    web = await mind.upsert_entity(name="web-1", entity_class="Container")
    atlas = await mind.upsert_entity(name="atlas", entity_class="Host")
    memo = (await mind.store_memory(content="The disk of atlas is nearly full."))["id"]
    await mind.link_entities(from_id=ledger["id"], to_id=web["id"], rel_type="DEPLOYED_TO", evidence=memo)
    hosted = {"from_id": web["id"], "to_id": atlas["id"], "rel_type": "HOSTED_ON"}
    assert (await mind.link(**hosted, confidence=0.7))["derived_edges"] == 1
    edges = (await mind.list_relations(memory_id=atlas["id"]))["relations"]
    assert {(edge["direction"], edge["rel_type"], edge["node"]["name"], edge["confidence"]) for edge in edges} >= {
        ("incoming", "HOSTED_ON", "web-1", 0.7)
    }
    assert [edge["node"]["id"] for edge in edges if edge["derived"]] == [ledger["id"]]
    [hit] = [hit for hit in (await mind.recall_memories(query="books"))["hits"] if hit["chunk_id"] == memo]
    assert (hit["source"], hit["metadata"]["rel_satz"]) == ("relationship", "ledger RUNS_ON atlas")
    assert memo not in found(await mind.recall_memories(query="books", hops=0))
    assert (await mind.unlink_entities(**hosted))["derived_edges"] == 1
    assert len((await mind.unlink(from_id="books", to_id="web-1", rel_type="DEPLOYED_TO"))["ended_edge_ids"]) == 1
    assert (await mind.list_relations(memory_id="ledger"))["relations"] == []


async def knowmind_review(mind):
    employer = {"predicate": "WORKS_FOR", "object": "Acme", "object_class": "Organization", "confidence": 0.7}
    topic = {"predicate": "ABOUT", "object": "Hiring", "object_description": "Who joins"}
    stored = await mind.store_memory(content="She signed in May.", relations=[employer, topic])
    assert [each["status"] for each in stored["relations"]] == ["proposed", "linked"]
    edge = stored["relations"][0]["edge_id"]
    [waiting] = [each for each in (await mind.list_inferred(status="open"))["relations"] if each["edge_id"] == edge]
    said = {"reason": "starts_from_document", "source": stored["id"], "evidence": "She signed in May."}
    assert waiting == waiting | said | {"rel_type": "WORKS_FOR", "confidence": 0.7}
    with pytest.raises(Refused, match=r"^from_id: is required"):
        await mind.review_inferred(edge_id=edge, decision="confirm")
    confirmed = await mind.review_inferred(edge_id=edge, decision="confirm", from_id="Ana", evidence=stored["id"])
    assert (confirmed["before"], confirmed["after"], confirmed["inverse_edges"]) == ("open", "confirmed", 1)
    assert [each["node"]["name"] for each in (await mind.list_relations(memory_id="Acme"))["relations"]] == ["Ana"]
    assert (await mind.review_inferred(edge_id=edge, decision="reject"))["after"] == "rejected"
    assert (await mind.list_inferred())["counts"]["rejected"] == 1
    assert (await mind.review_inferred(edge_id=edge, decision="undo"))["after"] == "confirmed"


async def test_every_tool_of_knowmind_over_stdio(served):
    async with over_stdio(served, served.checkout("mind"), tools="knowmind", CAIRN_SESSION="mind") as client:
        mind = Guest(client, "knowmind_")
        await knowmind_entries(mind, served)
        await knowmind_graph(mind)
        await knowmind_review(mind)
        listed = await all_were_called(mind, 23)
    old = {name.removeprefix("knowmind_") for name, tool in listed.items() if "Deprecated" in tool["description"]}
    assert old == {"recall", "health", "stats", "schema", "entity", "link", "unlink"}
    assert listed["knowmind_link"]["inputSchema"] == listed["knowmind_link_entities"]["inputSchema"]
    hops = listed["knowmind_recall_memories"]["inputSchema"]["properties"]["hops"]
    assert (hops["default"], hops["minimum"], hops["maximum"]) == (2, 0, 3)
    destructive = {name for name, tool in listed.items() if tool["annotations"]["destructiveHint"]}
    assert destructive == {"knowmind_upload_document", "knowmind_unlink_entities", "knowmind_unlink"}
    notes = [each for each in served.ask("changes")["events"] if each["session"] == "mind" and "note" in each]
    assert {each["project"] for each in notes} == {"github.com/acme/mind"}


async def knowledgine_notes(gine, served):
    fix = "Problem: ConnectionError: Redis refused the connection\nFix: raise maxclients in the Redis settings"
    first = await gine.capture_knowledge(content=fix, tags=["ops"])
    second = await gine.capture_knowledge(content="Sessions are kept in Redis, and in MongoDB.", title="Sessions")
    assert first == {
        "id": second["id"] - 1,
        "title": " ".join(fix.split())[:50].strip(),
        "tags": ["ops"],
        "sourceUri": "capture://mcp",
    }
    await indexed(served)
    searched = await gine.search_knowledge(query="maxclients", mode="hybrid")
    [result] = searched["results"]
    assert (result["noteId"], result["snippet"], result["fallbackInfo"]["modeUsed"]) == (first["id"], fix, "keyword")
    assert (searched["mode"], searched["actualMode"], searched["confident"]) == ("hybrid", "keyword", True)

    [redis] = (await gine.search_entities(query="redi"))["entities"]
    assert (redis["name"], redis["entityType"]) == ("Redis", "technology")
    async with Client(f"{served.url}/mcp") as agent:
        await call(agent, "cairn_request", request={"kind": "define", "name": "cart", "class": "Service"})
        link = {"from": "cart", "type": "USES_TECHNOLOGY", "to": "Redis", "provenance": {"kind": "told", "by": "ana"}}
        await call(agent, "cairn_request", request={"kind": "link", **link})
        version = {"entity": "Redis", "attribute": "version", "value": {"kind": "text", "text": "7.2"}}
        await call(agent, "cairn_assert", draft=version | {"provenance": link["provenance"]}, onConflict="add")
    await indexed(served)
    graph = await gine.get_entity_graph(entityName="REDIS")
    assert graph == await gine.get_entity_graph(entityId=redis["id"])
    [uses] = [each for each in graph["incomingRelations"] if each["sourceEntity"]["name"] == "cart"]
    assert (uses["relationType"], uses["toEntityId"], uses["createdAt"] > redis["createdAt"]) == (
        "uses",
        redis["id"],
        True,
    )
    assert ["7.2" in each["content"] for each in graph["observations"]] == [True]
    assert {each["noteId"] for each in graph["linkedNotes"]} == {first["id"], second["id"]}

    related = await gine.find_related(noteId=first["id"])
    assert related == await gine.find_related(filePath=result["filePath"])
    assert [(each["title"], each["reasons"]) for each in related["relatedNotes"]] == [
        ("Sessions", ["both mention Redis"])
    ]
    [pair], [around] = related["problemSolutionPairs"], related["graphRelations"]
    assert (pair["problemNoteId"], pair["solutionPattern"]) == (first["id"], "raise maxclients in the Redis settings")
    assert (around["name"], "cart" in [each["name"] for each in around["relatedEntities"]]) == ("Redis", True)
    stats = await gine.get_stats()
    assert (stats["totalNotes"], stats["totalPairs"], stats["graphStats"]["totalObservations"]) == (2, 1, 1)
    counts = stats["graphStats"]
    assert (sum(counts["entitiesByType"].values()), counts["relationsByType"]["uses"] > 0) == (
        counts["totalEntities"],
        True,
    )

    assert (await gine.search_entities(query="MongoDB"))["totalResults"] == 1
    report = await gine.report_extraction_error(entityName="MongoDB", errorType="false_positive", details="a pet")
    assert (report["feedback"]["status"], (await gine.search_entities(query="MongoDB"))["entities"]) == ("applied", [])


async def knowledgine_memories(gine, served):
    metadata = {"source": "chat", "confidence": 0.9, "tries": [1, 2]}
    stored = await gine.store_memory(content="Ana likes short reviews.", tags=["team"], metadata=metadata, ttl=3600)
    name, note = stored["id"], f"n-{stored['id']:0>4}"
    assert (name.isdecimal(), stored["layer"], stored["version"]) == (True, "episodic", 1)
    update = {"content": "Ana likes tiny reviews.", "metadata": {"source": "call"}, "createVersion": False}
    updated = await gine.update_memory(id=name, summary="Reviews", **update)
    assert (updated["id"], updated["previousVersion"], "in place" in updated["notices"][0]) == (name, 1, True)
    [memory] = (await gine.recall_memory(query="reviews tiny", filter={"tags": ["team"]}))["memories"]
    assert (memory["content"], memory["metadata"]) == (update["content"], metadata | {"source": "call"})
    assert (memory["summary"], memory["relevanceScore"] > 0) == ("Reviews", True)
    [before] = (await gine.recall_memory(filter={"memoryIds": [name]}, asOf=stored["createdAt"]))["memories"]
    assert (before["content"], before["deprecated"]) == ("Ana likes short reviews.", False)
    assert [each["noteId"] for each in (await gine.search_knowledge(query="tiny reviews"))["results"]] == [int(name)]

    forgotten = await gine.forget_memory(id=note, reason="private", hard=True)
    assert (forgotten["method"], forgotten["purged"], "administrator" in forgotten["notices"][0]) == (
        "hard",
        False,
        True,
    )
    assert [(each["noteId"], each["reason"]) for each in served.ask("purges")["requests"]] == [(note, "private")]
    with pytest.raises(Refused, match=f"^MEMORY_NOT_FOUND: id: {note} was forgotten"):
        await gine.update_memory(id=name, content="Back again.")
    capabilities = await gine.get_memory_capabilities()
    assert (capabilities["semanticSearch"], capabilities["supportedLayers"][-1]) == (False, "procedural")


async def test_every_tool_of_knowledgine_over_stdio(served):
    async with over_stdio(served, served.checkout("gine"), "legacy", tools="knowledgine") as client:
        gine = Guest(client)
        await knowledgine_notes(gine, served)
        await knowledgine_memories(gine, served)
        listed = await all_were_called(gine, 12)
    assert "administrator" in listed["forget_memory"]["description"]
    assert "new version" in listed["update_memory"]["description"]


async def promoted_by_three_sessions(url, gine, number):
    for session in "abc":
        async with Client(f"{url}&session={session}") as client:
            await Guest(client).recall_memory(filter={"memoryIds": [number]})
    with anyio.fail_after(60):
        while (memory := (await gine.recall_memory(limit=1, offset=1))["memories"][0])["layer"] == "episodic":
            await anyio.sleep(0.05)
    assert (memory["id"], memory["layer"], memory["accessCount"]) == (str(number), "semantic", 3)


async def test_over_http_each_set_finds_what_the_others_store(served):
    url = f"{served.url}/mcp?project={SHOP}"
    async with (
        Client(url) as own,
        Client(f"{url}&tools=knowmind", mode="legacy") as first,
        Client(f"{url}&tools=knowledgine") as second,
    ):
        mind, gine = Guest(first, "knowmind_"), Guest(second)
        moored = (await mind.store_memory(content="A zeppelin is moored on the roof."))["id"]
        helium = int((await gine.store_memory(content="The zeppelin needs helium."))["id"])
        smoke = (await call(own, "cairn_remember", text="Never smoke near the zeppelin."))["note"]["id"]
        colour = (await tell(own, "zeppelin.colour", "silver"))["fact"]["id"]
        everything, numbers = {moored, f"n-{helium:04}", smoke, colour}, [helium + 1, helium, helium - 1]
        assert set(ids(await call(own, "cairn_search", query="zeppelin"))) == everything
        assert set(found(await mind.recall_memories(query="zeppelin"))) == everything
        results = (await gine.search_knowledge(query="zeppelin", projects=[SHOP]))["results"]
        assert {each["noteId"] or each["factId"] for each in results} == {*numbers, colour}
        assert [int(each["id"]) for each in (await gine.recall_memory())["memories"]] == numbers

        await promoted_by_three_sessions(f"{url}&tools=knowledgine", gine, helium)

        for name, client in (("knowmind", first), ("knowledgine", second)):
            discovery = httpx2.get(f"{served.url}/api/mcp/v1?tools={name}", trust_env=False).json()
            assert (discovery["tools"], discovery["instructions"]) == (
                await strictly_listed(client),
                client.instructions,
            )

    for method, path in (("GET", "/api/mcp/v1"), ("POST", "/mcp")):
        refused = httpx2.request(method, f"{served.url}{path}?tools=knowmid", json={}, trust_env=False)
        assert (refused.status_code, "did you mean 'knowmind'" in refused.text) == (400, True)
    assert "--tools: 'all' is not a tool set" in served.run("mcp", "--tools", "all", expect=1).err
    assert "Notes by tier: semantic 2, episodic 1" in served.run("stats", "--detail", "--project", SHOP).out
