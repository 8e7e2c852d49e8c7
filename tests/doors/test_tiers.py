"""Promotion through real MCP clients, and tidying through the real command."""

import asyncio
import re

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.agents import call, over_stdio
from tests.support.machine import post, until
from tests.support.requests import code, ids, key, noting


@pytest.fixture(scope="module")
def url(shared_machine):
    return shared_machine.dev().url


async def over_http(url, parameters, tool, **arguments):
    async with (
        httpx2.AsyncClient(trust_env=False, timeout=60) as http,
        Client(streamable_http_client(f"{url}/mcp?{parameters}", http_client=http)) as agent,
    ):
        return await call(agent, tool, **arguments)


@pytest.mark.anyio
async def test_agents_promote_a_note_until_another_project_is_offered_it(shared_machine, url):
    async def tier_after(sessions):
        def counted():
            # As a person would read it, which is no use of it.
            held = post(url, {"kind": "read", "id": note}).json()["note"]
            return held["use"]["sessions"] >= sessions and held

        await asyncio.to_thread(until, counted)
        # The writer answers in turn, so by now it has acted on that count.
        post(url, {"kind": "health"})
        return counted()["tier"], counted()["use"]["sessions"]

    written = await over_http(url, "project=shop&session=author", "cairn_remember", text="Rotate the kubeconfig first")
    note = written["note"]["id"]
    shared_machine.run("read", note, CAIRN_SESSION="a-person")
    for parameters in ("", "", "session=author", "session=a", "session=a"):
        await over_http(url, parameters, "cairn_read", id=note)
    await over_http(url, "session=b", "cairn_search", query="rotate kubeconfig")
    assert await tier_after(2) == ("episodic", 2)
    async with over_stdio(shared_machine, shared_machine.work) as agent:
        await call(agent, "cairn_read", id=note)
    assert await tier_after(3) == ("semantic", 3)

    async def listed_in_blog():
        return ids(await over_http(url, "project=blog", "cairn_request", request={"kind": "recent"}))

    assert await listed_in_blog() == []
    for number in range(7):
        await over_http(url, f"session={number}", "cairn_read", id=note)
    assert (await tier_after(10), await listed_in_blog()) == (("procedural", 10), [note])
    assert "was procedural, and is now semantic" in shared_machine.run("demote", note, "--reason", "not on k3s").out
    assert await listed_in_blog() == []

    assert (await over_http(url, "", "cairn_request", request={"kind": "tidy"}))["kind"] == "untidy"
    sweep = {"kind": "sweep", "items": [{"id": note, "why": "unused", "version": 1}]}
    assert code(await over_http(url, "", "cairn_request", request=sweep)) == "forbidden"


def test_tidy_ends_only_what_it_showed_and_one_undo_takes_all_of_it_back(shared_machine, url):
    def store(numbers):
        steps = [noting("The same again", source=f"copy/{number}") for number in numbers]
        post(url, {"kind": "batch", "idempotencyKey": key(), "project": "wiki", "requests": steps})

    def left():
        return post(url, {"kind": "stats", "project": "wiki"}).json()["notes"]

    def tidy(*options, **checks):
        return shared_machine.run("tidy", "--project", "wiki", *options, **checks)

    store(range(251))
    assert "There is no preview" in tidy("--yes", expect=2).err
    shown = tidy()
    assert (shown.out.count("[duplicate]"), "Nothing is called unused" in shown.err, left()) == (250, True, 251)
    store([251])
    assert "another store, project or options" in tidy("--yes", "--source", "copy/*", expect=2).err
    [session] = re.findall(r"cairn undo (tidy-\d+)", tidy("--yes").out)
    assert left() == 2
    post(url, {"kind": "undo", "idempotencyKey": key(), "session": session, "reason": "too eager"})
    assert left() == 252


def test_a_purge_is_asked_for_and_listed(shared_machine, url):
    request = {**noting("Ana's home address", at="2020-01-01"), "idempotencyKey": key(), "project": "people"}
    note = post(url, request).json()["note"]["id"]
    said = shared_machine.run("forget", note, "--reason", "personal", "--purge", "--at", "2021-01-01").out
    assert ("from 2021-01-01" in said, "until an administrator purges it" in said) == (True, True)
    assert shared_machine.run("purges").out.startswith(f"{note}  personal  asked ")
