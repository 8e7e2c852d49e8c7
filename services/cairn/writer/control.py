"""The writer's side of control.db. `Op.CONTROL` carries [caller, request]; a door's own changes have no caller."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import orjson

from cairn.contract.caller import DEFAULT_WORKSPACE, STRANGER, Answer, Caller
from cairn.contract.digests import request_digest
from cairn.contract.errors import Rejected, invalid, key_reused, no_workspace
from cairn.contract.limits import WORKSPACES_MAX
from cairn.contract.team import access
from cairn.contract.times import now_ms
from cairn.store import control, database
from cairn.store.database import row
from cairn.store.paths import StorePaths
from cairn.writer import granting
from cairn.writer.granting import ACTIVE, Granting
from cairn.writer.workspaces import Ledgers

FIRST_ADMINISTRATOR = "admin"
_STARTING = Caller(actor="writer")
_OF_FILES = ("create-workspace", "delete-workspace")
# Follows a receipt's digest until the workspace's files have changed too.
_UNFINISHED = " unfinished"


class Control:
    def __init__(self, paths: StorePaths, ledgers: Ledgers) -> None:
        self._paths, self._ledgers = paths, ledgers
        # Opened when first needed: a store with no tokens has no control.db.
        self._file = control.kept_open(paths.control)
        self._handlers: dict[str, Callable[[Granting, Any], Mapping[str, Any]]] = {
            "create-token": granting.create_token,
            "revoke-token": granting.revoke_token,
            "create-sign-in": granting.create_sign_in,
            "offboard": granting.offboard,
            "create-workspace": self._create_workspace,
            "delete-workspace": self._delete_workspace,
            "sign-in": granting.sign_in,
            "sign-out": granting.sign_out,
            "used": granting.used,
        }

    @contextmanager
    def _changing(self, caller: Caller) -> Iterator[Granting]:
        db = self._file.open()
        with database.translated(self._paths.control), database.transaction(db):
            yield Granting(db, caller, now_ms())

    def answer(self, caller: Caller | None, request: Mapping[str, Any]) -> Answer:
        """Raises StoreError."""
        try:
            with self._changing(caller or STRANGER) as change:
                return self._answer(change, request)
        except Rejected as rejection:
            return Answer.refusing(rejection)

    def _answer(self, change: Granting, request: Mapping[str, Any]) -> Answer:
        db, caller, now = change
        # It may have been revoked since the door let it in.
        if caller.token and not control.tokens(db, f"id = :id AND {ACTIVE}", {"id": caller.token, "now": now}):
            raise Rejected("unauthorized", "This token has ended.")
        key = None if request.get("dryRun") else request.get("idempotencyKey")
        name, digest = (caller.workspace, caller.actor, key), request_digest(request).hex() if key else ""
        if earlier := row(db, "SELECT digest, response FROM receipts WHERE (workspace, actor, key) = (?, ?, ?)", name):
            if earlier[0] == digest + _UNFINISHED:
                self._change_files(change, request)
            if earlier[0].removesuffix(_UNFINISHED) == digest:
                return Answer(earlier[1], replayed=True)
            raise key_reused(key)
        workspace = request.get("workspace", caller.workspace)
        if request["kind"] != "create-workspace" and not self._paths.has(workspace):
            raise no_workspace("workspace", workspace)
        response = self._handlers[request["kind"]](change, request)
        changes_files = request["kind"] in _OF_FILES
        if key:
            digest += _UNFINISHED if changes_files else ""
            kept = orjson.dumps({field: value for field, value in response.items() if field not in ("secret", "code")})
            db.execute("INSERT INTO receipts VALUES (?, ?, ?, ?, ?)", (*name, digest, kept))
        if changes_files:
            # Before the files change, so that no crash leaves an old token with a new workspace.
            db.execute("COMMIT; BEGIN IMMEDIATE")
            self._change_files(change, request)
        return Answer(orjson.dumps(response))

    def _change_files(self, change: Granting, request: Mapping[str, Any]) -> None:
        """After a crash, the retry comes here again. A workspace that has been made meanwhile is left as it is."""
        db, caller, now = change
        name = request["workspace"]
        if request["kind"] == "create-workspace":
            if not self._paths.has(name):
                self._ledgers.create(name)
            db.execute("INSERT OR IGNORE INTO workspaces VALUES (?, ?)", (name, now))
        elif not row(db, "SELECT 1 FROM workspaces WHERE name = ?", (name,)):
            self._ledgers.delete(name)
        sql = "UPDATE receipts SET digest = replace(digest, ?, '') WHERE (workspace, actor, key) = (?, ?, ?)"
        db.execute(sql, (_UNFINISHED, caller.workspace, caller.actor, request.get("idempotencyKey")))

    def _forget(self, change: Granting, workspace: str) -> int:
        """Returns how many tokens that revoked."""
        names = {"name": workspace, "now": change.now}
        revoked = granting.revoke(change, control.tokens(change.db, f"workspace = :name AND {ACTIVE}", names))
        for table in ("tokens", "links", "receipts"):
            change.db.execute(f"DELETE FROM {table} WHERE workspace = :name", names)
        change.db.execute("DELETE FROM sign_ins WHERE token NOT IN (SELECT id FROM tokens)")
        change.db.execute("DELETE FROM workspaces WHERE name = :name", names)
        return len(revoked)

    def _create_workspace(self, change: Granting, request: access.CreateWorkspace) -> access.WorkspaceCreated:
        name = request["workspace"]
        if self._paths.has(name):
            raise invalid("workspace", f"{name} exists already")
        if len(self._paths.workspaces()) >= WORKSPACES_MAX:
            raise invalid("workspace", f"a server holds up to {WORKSPACES_MAX} workspaces; move some to another")
        self._forget(change, name)
        return {"kind": "workspace-created", "workspace": name}

    def _delete_workspace(self, change: Granting, request: access.DeleteWorkspace) -> access.WorkspaceDeleted:
        name = request["workspace"]
        if name == DEFAULT_WORKSPACE:
            raise invalid("workspace", "default cannot be deleted; `cairn purge` erases what it holds")
        return {"kind": "workspace-deleted", "workspace": name, "tokensRevoked": self._forget(change, name)}

    def first_sign_in(self) -> str | None:
        """A link's code, in place of that of the last start, unless somebody can run the server already."""
        with self._changing(_STARTING) as change:
            change.db.execute("DELETE FROM links WHERE created_by = ?", (_STARTING.actor,))
            administrators = f"rights = 'admin' AND workspace = :name AND NOT is_service AND {ACTIVE}"
            if control.tokens(change.db, administrators, {"name": DEFAULT_WORKSPACE, "now": change.now}):
                return None
            link: access.CreateSignIn = {"kind": "create-sign-in", "owner": FIRST_ADMINISTRATOR, "rights": "admin"}
            return granting.create_sign_in(change, link)["code"]

    def close(self) -> None:
        self._file.close()
