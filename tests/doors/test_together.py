"""Several clients, doors and time zones on one store."""

import asyncio
import subprocess
from contextlib import ExitStack

import pytest

from tests.support.agents import OBSERVED, call, over_stdio, tell
from tests.support.machine import CAIRN, post
from tests.support.requests import recalling


def ask(agent, kind, **fields):
    return call(agent, "cairn_request", request={"kind": kind, **fields})


@pytest.mark.anyio
async def test_two_stdio_servers_lose_none_of_each_other_s_writes(machine):
    shop = machine.repository("shop")
    async with over_stdio(machine, shop) as first, over_stdio(machine, shop) as second:
        tools = await first.list_tools()
        empty = [await call(first, "cairn_recall", query={"kind": "all"}), await call(first, "cairn_search", query="a")]
        empty += [await ask(first, kind) for kind in ("recent", "lessons", "entities", "proposals", "sources")]
        assert [[] in answer.values() for answer in empty] == [True] * 7, "each list comes inside an object"
        for number in range(20):
            await tell(first, "seen", f"a{number}", "add")
            await tell(second, "seen", f"b{number}", "add")
        assert await second.list_tools() == tools
    assert machine.json("stats")["facts"] == 40


@pytest.mark.anyio
async def test_mixed_calls_sent_without_waiting_leave_a_whole_store(machine):
    async with over_stdio(machine, machine.repository("shop")) as agent:
        for name in ("hub", *(spokes := ("ledger", "billing", "mail"))):
            await ask(agent, "define", name=name, **{"class": "Service"})
        old = [(await tell(agent, "old", str(number), "add"))["fact"]["id"] for number in range(10)]
        retracts = [call(agent, "cairn_retract", factId=fact, reason="wrong") for fact in old]
        links = [
            ask(agent, "link", **{"from": "hub", "type": "depends on", "to": name}, provenance=OBSERVED)
            for name in spokes
        ]
        await asyncio.gather(*retracts, *links, *(tell(agent, "new", str(number), "add") for number in range(10)))
    machine.run("stop")
    stats = machine.json("stats")
    assert (machine.json("verify")["ok"], stats["facts"], stats["relations"]) == (True, 10, 3)


def test_twenty_stdio_servers_exit_with_their_input(machine):
    with ExitStack() as running:
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": machine.env, "cwd": machine.work}
        servers = [running.enter_context(subprocess.Popen([CAIRN, "mcp"], **options)) for _ in range(20)]
        for server in servers:
            server.stdin.close()
        assert [server.wait(120) for server in servers] == [0] * 20


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_a_bare_date_expires_at_midnight_utc_in_every_zone(machine, zone):
    machine.env["TZ"] = zone
    machine.run("assert", "e", "a", "v", "--expires", "2999-01-01")
    times = ("2998-12-31T23:59:59.999Z", "2999-01-01T00:00:00Z")
    beliefs = [machine.json("recall", "--valid-at", time)["beliefs"][0] for time in times]
    assert [belief["freshness"] for belief in beliefs] == ["fresh", "expired"]


@pytest.mark.anyio
async def test_every_door_reads_what_was_retracted_in_another_zone_alike(machine):
    fact = machine.json("assert", "e", "a", "v", TZ="Asia/Kathmandu")["fact"]
    retraction = machine.json("retract", fact["id"], "--reason", "r", TZ="Asia/Kathmandu")["retraction"]
    machine.env["TZ"] = "UTC"
    url = machine.dev().url
    async with over_stdio(machine, machine.work) as agent:
        for known, expected in ((fact["assertedAt"], [fact]), (retraction["retractedAt"], []), (None, [])):
            request = recalling(knownAt=known)
            answers = (
                machine.request(request),
                post(url, request).json(),
                await call(agent, "cairn_request", request=request),
            )
            assert [[belief["current"] for belief in answer["beliefs"]] for answer in answers] == [expected] * 3
