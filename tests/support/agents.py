"""The SDK's own client, as an agent uses it."""

import json

from mcp import Client, StdioServerParameters

from tests.support.machine import CAIRN
from tests.support.requests import text

OBSERVED = {"kind": "observed", "command": "cat Makefile"}


def over_stdio(machine, folder, mode="auto", **env):
    return Client(StdioServerParameters(command=CAIRN, args=["mcp"], env=machine.env | env, cwd=folder), mode=mode)


async def call(agent, tool, **arguments):
    result = await agent.call_tool(tool, arguments)
    [block] = result.content
    response = json.loads(block.text)
    assert bool(result.is_error) == (response["kind"] == "rejected")
    return response


async def tell(agent, attribute, value, on="supersede", **arguments):
    draft = {"attribute": attribute, "value": text(value), "provenance": OBSERVED}
    return await call(agent, "cairn_assert", draft=draft, onConflict=on, **arguments)
