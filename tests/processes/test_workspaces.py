"""The writer's workspaces, entered behind the doors."""

import asyncio
import json
from contextlib import closing, contextmanager

import pytest

from cairn.contract.caller import Caller
from cairn.service.dispatch import Dispatcher
from cairn.service.settings import Settings
from cairn.store import migrations
from cairn.writer.auditing import Auditor
from cairn.writer.control import Control
from cairn.writer.workspaces import Ledgers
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


class Killed(BaseException):
    pass


@contextmanager
def writer_of(paths):
    paths.make_home()
    with closing(Ledgers(paths, Auditor(paths))) as ledgers, closing(Control(paths, ledgers)) as control:

        def ask(kind, key, **fields):
            request = {"kind": kind, "workspace": "spare", "idempotencyKey": key, **fields}
            return json.loads(control.answer(Caller(), request).body)

        yield ask


def die_in(paths, monkeypatch, verb, *, has_changed_files):
    change = getattr(Ledgers, verb)

    def die(ledgers, workspace):
        if has_changed_files:
            change(ledgers, workspace)
        raise Killed

    with writer_of(paths) as ask, monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Ledgers, verb, die)
        ask(f"{verb}-workspace", verb)


@pytest.mark.parametrize("has_changed_files", [False, True])
def test_a_retry_finishes_what_a_killed_writer_began(machine, monkeypatch, has_changed_files):
    paths = machine.paths
    die_in(paths, monkeypatch, "create", has_changed_files=has_changed_files)
    with writer_of(paths) as ask:
        assert ask("create-workspace", "create")["kind"] == "workspace-created"
        assert ask("create-token", "token", owner="ana", rights="read")["kind"] == "token-created"

    die_in(paths, monkeypatch, "delete", has_changed_files=has_changed_files)
    with writer_of(paths) as ask:
        assert ask("delete-workspace", "delete").get("tokensRevoked") == 1
        # Once it is finished, a key only replays.
        assert ask("create-workspace", "create")["kind"] == "workspace-created"
    assert not paths.has("spare")


def test_a_late_retry_spares_a_new_workspace_of_the_same_name(machine, monkeypatch):
    with writer_of(machine.paths) as ask:
        ask("create-workspace", "first")
    die_in(machine.paths, monkeypatch, "delete", has_changed_files=True)
    with writer_of(machine.paths) as ask:
        ask("create-workspace", "second")
        assert ask("delete-workspace", "delete")["kind"] == "workspace-deleted"
    assert machine.paths.has("spare")


def test_a_new_workspace_is_not_seen_before_it_has_its_tables(machine, monkeypatch):
    seen, migrate = [], migrations.migrate

    def look_and_migrate(db):
        seen.append(machine.paths.has("spare"))
        migrate(db)

    with writer_of(machine.paths) as ask:
        monkeypatch.setattr(migrations, "migrate", look_and_migrate)
        ask("create-workspace", "create")
    assert (seen, machine.paths.has("spare")) == ([False], True)
