"""A typed method for each request about a team's server."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from cairn.client.requests import Requests, When

if TYPE_CHECKING:
    from cairn.contract.caller import Rights
    from cairn.contract.team import access, audit, erasure, pushing


class TeamRequests(Requests):
    def whoami(self) -> access.Identity:
        return cast("access.Identity", self._ask("whoami"))

    def tokens(self, *, workspace: str | None = None) -> access.TokenList:
        return cast("access.TokenList", self._ask("tokens", workspace=workspace))

    def create_token(
        self,
        owner: str,
        rights: Rights,
        *,
        workspace: str | None = None,
        service: bool | None = None,
        label: str | None = None,
        expires_at: When | None = None,
        key: str | None = None,
    ) -> access.TokenCreated:
        fields = {"workspace": workspace, "service": service, "label": label, "expiresAt": expires_at}
        return cast("access.TokenCreated", self._write("create-token", key, owner=owner, rights=rights, **fields))

    def revoke_token(self, token_id: str, *, key: str | None = None) -> access.TokenRevoked:
        return cast("access.TokenRevoked", self._write("revoke-token", key, tokenId=token_id))

    def create_sign_in(
        self, owner: str, rights: Rights, *, workspace: str | None = None, key: str | None = None
    ) -> access.SignInCreated:
        response = self._write("create-sign-in", key, owner=owner, rights=rights, workspace=workspace)
        return cast("access.SignInCreated", response)

    def workspaces(self) -> access.WorkspaceList:
        return cast("access.WorkspaceList", self._ask("workspaces"))

    def create_workspace(self, workspace: str, *, key: str | None = None) -> access.WorkspaceCreated:
        return cast("access.WorkspaceCreated", self._write("create-workspace", key, workspace=workspace))

    def delete_workspace(self, workspace: str, *, key: str | None = None) -> access.WorkspaceDeleted:
        return cast("access.WorkspaceDeleted", self._write("delete-workspace", key, workspace=workspace))

    def offboard(
        self,
        owner: str,
        *,
        workspace: str | None = None,
        dry_run: bool = False,
        limit: int | None = None,
        key: str | None = None,
    ) -> access.Offboarded:
        response = self._write("offboard", key, owner=owner, workspace=workspace, dryRun=dry_run or None, limit=limit)
        return cast("access.Offboarded", response)

    def accesses(
        self, *, filter: audit.AccessFilter | None = None, limit: int | None = None, cursor: str | None = None
    ) -> audit.AccessList:
        return cast("audit.AccessList", self._ask("accesses", filter=filter, limit=limit, cursor=cursor))

    def purge(
        self,
        ids: Sequence[str] | None = None,
        *,
        actor: str | None = None,
        of_project: str | None = None,
        dry_run: bool = False,
        key: str | None = None,
    ) -> erasure.Purged:
        response = self._write("purge", key, ids=ids, actor=actor, ofProject=of_project, dryRun=dry_run or None)
        return cast("erasure.Purged", response)

    def push(
        self,
        items: Sequence[pushing.Item] | None = None,
        *,
        offer: Sequence[str] | None = None,
        dry_run: bool = False,
        key: str | None = None,
    ) -> pushing.Pushed:
        return cast("pushing.Pushed", self._write("push", key, items=items, offer=offer, dryRun=dry_run or None))
