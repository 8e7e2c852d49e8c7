"""Two workspaces in one group of writes, entered just behind the doors."""

import asyncio
import json

from cairn.contract.caller import Caller
from cairn.service.dispatch import Dispatcher
from cairn.service.settings import Settings
from tests.support.requests import asserting, recalling, values


def test_each_workspace_has_its_own_ids_keys_and_facts_under_one_writer(machine):
    machine.writer()
    callers = [Caller("default", "ana"), Caller("other", "bo")]

    async def story():
        dispatcher = Dispatcher(machine.paths, Settings(semantic=False))

        async def ask(request, caller):
            return json.loads((await dispatcher.answer(request, caller)).body)

        await ask({"kind": "create-workspace", "workspace": "other"}, Caller())
        writes = (ask({**asserting(caller.workspace), "idempotencyKey": "same"}, caller) for caller in callers)
        facts = [response["fact"] for response in await asyncio.gather(*writes)]
        recalled = [values(await ask(recalling(), caller)) for caller in callers]
        await dispatcher.close()
        return [(fact["id"], fact["actor"]) for fact in facts], recalled

    assert asyncio.run(story()) == ([("f-0001", "ana"), ("f-0001", "bo")], [["default"], ["other"]])
