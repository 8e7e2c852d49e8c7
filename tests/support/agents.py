"""The SDK's own client, as an agent uses it."""

import json

from mcp import Client, StdioServerParameters

from tests.support.machine import CAIRN
from tests.support.requests import text

OBSERVED = {"kind": "observed", "command": "cat Makefile"}


def over_stdio(machine, folder, mode="auto", tools=None, **env):
    args = ["mcp", *(["--tools", tools] if tools else [])]
    return Client(StdioServerParameters(command=CAIRN, args=args, env=machine.env | env, cwd=folder), mode=mode)


def schemas(schema):
    yield schema
    for inner in (*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])):
        yield from schemas(inner)


async def strictly_listed(agent):
    """The tools, once their schemas are seen to suit strict clients."""
    listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in (await agent.list_tools()).tools]
    for schema in (inner for tool in listed for inner in schemas(tool["inputSchema"])):
        assert not schema.keys() & {"$ref", "$defs", "anyOf", "oneOf", "allOf"}
        assert isinstance(schema["type"], str)
        assert schema["type"] != "array" or "items" in schema
        assert schema.get("additionalProperties") is not True
    return listed


class Refused(Exception):
    pass


class Guest:
    """An agent that was written for another product's tools. `guest.get_stats()` calls one."""

    def __init__(self, client, prefix=""):
        self.client, self._prefix, self.called = client, prefix, set()

    def __getattr__(self, name):
        async def call_tool(**arguments):
            result = await self.client.call_tool(self._prefix + name, arguments)
            [block] = result.content
            if result.is_error:
                raise Refused(block.text)
            self.called.add(self._prefix + name)
            assert len(block.text.encode()) <= 16_000
            assert block.text.startswith("{")
            return json.loads(block.text)

        return call_tool


async def call(agent, tool, **arguments):
    result = await agent.call_tool(tool, arguments)
    [block] = result.content
    response = json.loads(block.text)
    assert bool(result.is_error) == (response["kind"] == "rejected")
    return response


async def tell(agent, attribute, value, on="supersede", **arguments):
    draft = {"attribute": attribute, "value": text(value), "provenance": OBSERVED}
    return await call(agent, "cairn_assert", draft=draft, onConflict=on, **arguments)
