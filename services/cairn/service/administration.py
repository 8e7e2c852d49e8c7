"""Answer the requests about tokens and workspaces: look here, and have the writer make each change."""

import asyncio
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import orjson

from cairn.client.frames import Op
from cairn.contract.caller import WORKSPACE_NAME, WORKSPACE_RULE, Answer, Caller
from cairn.contract.errors import Rejected, StoreError, invalid, no_workspace
from cairn.contract.team.access import AccessRequest, Identity, Offboard, Offboarded, TokenList, Workspace
from cairn.contract.times import now_ms
from cairn.memory.offboarding import resting_on
from cairn.service.keyring import Keyring
from cairn.service.link import Link
from cairn.service.readers import Readers
from cairn.service.settings import Settings
from cairn.service.usage import Usage
from cairn.store import control, log
from cairn.store.paths import StorePaths
from cairn.version import VERSION

_RESTING_LISTED = 200
# By then every door has sent what it had queued about a deleted workspace, so none of it reaches a new one.
_SETTLING_SECONDS = 0.6


class Administration:
    def __init__(self, paths: StorePaths, settings: Settings, link: Link, readers: Readers) -> None:
        self._paths, self._settings, self._link, self._readers = paths, settings, link, readers
        self.keyring = Keyring(paths.control)
        self.usage = Usage(link, settings.rate_limit)

    def reach(self, caller: Caller, workspace: str, field: str = "workspace") -> str:
        """The workspace, if it is the caller's to name. Whether another exists is not theirs to learn."""
        if workspace != caller.workspace and not caller.runs_server:
            raise Rejected("forbidden", f"{field}: only an administrator of default can name another workspace.")
        if not WORKSPACE_NAME.fullmatch(workspace):
            raise invalid(field, WORKSPACE_RULE)
        if not self._paths.has(workspace):
            raise no_workspace(field, workspace)
        return workspace

    def identity(self, caller: Caller) -> Identity:
        identity: Identity = {
            "kind": "identity",
            "actor": caller.actor,
            "workspace": caller.workspace,
            "rights": caller.rights,
            "tokensRequired": self._settings.tokens_required,
            "version": VERSION,
            "service": caller.is_service,
        }
        if caller.token:
            identity["tokenId"] = caller.token
        return identity

    async def answer(self, request: AccessRequest, caller: Caller) -> Answer:
        """The caller's rights have been checked."""
        if request["kind"] == "whoami":
            return Answer(orjson.dumps(self.identity(caller)))
        # None for all.
        only = None if caller.runs_server else caller.workspace
        if request["kind"] == "workspaces":
            return Answer(orjson.dumps({"kind": "workspaces", "workspaces": await self._workspaces(only)}))
        if request["kind"] == "create-workspace" or request["kind"] == "delete-workspace":
            if not caller.runs_server and (request["kind"] == "create-workspace" or request["workspace"] != only):
                raise Rejected("forbidden", f"kind: this {request['kind']} is only for an administrator of default.")
        elif request["kind"] != "revoke-token" and "workspace" in request:
            only = self.reach(caller, request["workspace"])
        if request["kind"] == "tokens":
            return Answer(orjson.dumps(self._tokens(only)))
        answer = await self.change(request, caller)
        if request["kind"] == "delete-workspace" and answer.status == 200:
            await asyncio.sleep(_SETTLING_SECONDS)
        if request["kind"] == "offboard" and answer.status == 200:
            return answer._replace(body=orjson.dumps(await self._offboarded(request, only, orjson.loads(answer.body))))
        return answer

    async def change(self, request: Mapping[str, Any], caller: Caller | None = None) -> Answer:
        return await self._link.ask(Op.CONTROL, (caller, request))

    def _tokens(self, only: str | None) -> TokenList:
        now, found = now_ms(), self.keyring.read(control.tokens)
        return {"kind": "tokens", "tokens": [token.shown(now) for token in found if only in (None, token.workspace)]}

    async def _workspaces(self, only: str | None) -> list[Workspace]:
        active = Counter(token["workspace"] for token in self._tokens(only)["tokens"] if token["state"] == "active")
        listed = []
        for name in [only] if only else self._paths.workspaces():
            workspace: Workspace = {"name": name, "bytes": 0, "tokens": active[name]}
            for suffix in ("", "-wal"):
                with suppress(OSError):
                    path = self._paths.database(name)
                    workspace["bytes"] += path.with_name(path.name + suffix).stat().st_size
            try:
                workspace["events"] = (await self._readers.on_thread(name, log.head)).position
            except StoreError as error:
                workspace["problem"] = str(error)
            listed.append(workspace)
        return listed

    async def _offboarded(self, request: Offboard, only: str | None, answer: Offboarded) -> Offboarded:
        """The tokens are gone by now, whatever can be read."""
        resting = []
        for name in [only] if only else self._paths.workspaces():
            work = partial(resting_on, person=request["owner"], workspace=name, now=now_ms())
            try:
                resting += await self._readers.on_thread(name, work)
            except StoreError as error:
                answer["notices"].append(f"The workspace {name} is not listed. {error}")
        answer["resting"], answer["total"] = resting[: request.get("limit", _RESTING_LISTED)], len(resting)
        return answer

    def close(self) -> None:
        self.usage.close()
        self.keyring.close()
