"""Changes to tokens and sign-ins, each inside one transaction of control.db."""

import secrets
from collections.abc import Mapping
from typing import Any, NamedTuple

from cairn.contract.caller import Caller
from cairn.contract.errors import Rejected, invalid
from cairn.contract.team import access
from cairn.contract.times import DAY_MS, FOREVER, format_time, parse_time
from cairn.store import control
from cairn.store.control import TokenRow, digest_of, new_secret
from cairn.store.database import Database, row

SIGN_IN_MS = 30 * DAY_MS
LINK_MS = DAY_MS
ACTIVE = "revoked_at IS NULL AND expires_at > :now"
_REACHED = "workspace = coalesce(:only, workspace)"


class Granting(NamedTuple):
    db: Database
    caller: Caller
    now: int

    @property
    def only(self) -> str | None:
        """The one workspace that the caller administers, or None for all."""
        return None if self.caller.runs_server else self.caller.workspace


def _token_id() -> str:
    # Not a counter, which a restore could wind back.
    return f"t-{secrets.token_hex(6)}"


def create_token(granting: Granting, request: access.CreateToken) -> access.TokenCreated:
    db, caller, now = granting
    expires_at = parse_time(request["expiresAt"]) if "expiresAt" in request else FOREVER
    if expires_at <= now:
        raise invalid("expiresAt", "must be in the future")
    holder = (request["owner"], request.get("service", False), request["rights"])
    workspace, secret = request.get("workspace", caller.workspace), new_secret()
    token = TokenRow(_token_id(), *holder, workspace, request.get("label"), now, caller.actor, expires_at)
    control.insert(db, token, secret)
    return {"kind": "token-created", "token": token.shown(now), "secret": secret}


def revoke(granting: Granting, tokens: list[TokenRow]) -> list[TokenRow]:
    """With their sign-ins, and the unused links that they made."""
    db, _, now = granting
    for token in tokens:
        db.execute("UPDATE tokens SET revoked_at = coalesce(revoked_at, ?) WHERE id = ?", (now, token.id))
        db.execute("DELETE FROM sign_ins WHERE token = :id; DELETE FROM links WHERE token = :id", {"id": token.id})
    return [token._replace(revoked_at=token.revoked_at or now) for token in tokens]


def revoke_token(granting: Granting, request: access.RevokeToken) -> access.TokenRevoked:
    found = control.tokens(granting.db, f"id = :id AND {_REACHED}", {"id": request["tokenId"], "only": granting.only})
    if not found:
        raise invalid("tokenId", "is not the id of a token; `cairn token list` shows them")
    return {"kind": "token-revoked", "token": revoke(granting, found)[0].shown(granting.now)}


def offboard(granting: Granting, request: access.Offboard) -> access.Offboarded:
    """The door adds what rests on their word."""
    db, _, now = granting
    owner, is_dry = request["owner"], request.get("dryRun", False)
    names = {"owner": owner, "only": request.get("workspace", granting.only), "now": now}
    theirs = f"owner = :owner AND {_REACHED}"
    tokens = control.tokens(db, f"{theirs} AND {ACTIVE}", names)
    links = f"links WHERE {theirs} AND expires_at > :now"
    browsers = f"sign_ins WHERE expires_at > :now AND token IN (SELECT id FROM tokens WHERE {theirs})"
    count = sum(row(db, f"SELECT count(*) FROM {table}", names)[0] for table in (links, browsers))
    notices = []
    if not count and not control.tokens(db, theirs, names):
        notices.append(f"No token has ever had the owner {owner}. Check the spelling with `cairn token list`.")
    if made := control.tokens(db, f"created_by = :owner AND owner != :owner AND {_REACHED} AND {ACTIVE}", names):
        listed = ", ".join(f"{token.id} ({token.owner})" for token in made)
        notices.append(f"Tokens that {owner} made for others, and so has seen, stay active: {listed}.")
    if not is_dry:
        tokens = revoke(granting, tokens)
        db.execute(f"DELETE FROM links WHERE :owner IN (owner, created_by) AND {_REACHED}", names)
    return {
        "kind": "offboarded",
        "owner": owner,
        "dryRun": is_dry,
        "tokens": [token.shown(now) for token in tokens],
        "signIns": count,
        "resting": [],
        "total": 0,
        "notices": notices,
    }


def create_sign_in(granting: Granting, request: access.CreateSignIn) -> access.SignInCreated:
    db, caller, now = granting
    code, holder = new_secret(), (request["owner"], request["rights"], request.get("workspace", caller.workspace))
    link = (digest_of(code), *holder, caller.actor, caller.token, now + LINK_MS)
    db.execute("INSERT INTO links VALUES (?, ?, ?, ?, ?, ?, ?)", link)
    return {"kind": "sign-in-created", "code": code, "expiresAt": format_time(now + LINK_MS)}


def _redeem(db: Database, digest: bytes, now: int) -> TokenRow:
    link = row(db, "DELETE FROM links WHERE digest = ? RETURNING owner, rights, workspace, created_by", (digest,))
    if not link:
        raise Rejected("unauthorized", "This link was used or has expired. `cairn token link` makes another.")
    owner, rights, workspace, creator = link
    token = TokenRow(_token_id(), owner, False, rights, workspace, "sign-in link", now, creator, now + SIGN_IN_MS)
    control.insert(db, token, None)
    return token


def sign_in(granting: Granting, request: Mapping[str, Any]) -> dict[str, Any]:
    """With the digest of a `token` or of a link's `code`."""
    db, _, now = granting
    for table in ("sign_ins", "links"):
        db.execute(f"DELETE FROM {table} WHERE expires_at <= ?", (now,))
    digest = bytes.fromhex(request["digest"])
    token = _redeem(db, digest, now) if request["with"] == "code" else control.by_secret(db, digest)
    if not token or token.state(now) != "active":
        raise Rejected("unauthorized", "This token has ended.")
    secret, expires_at = new_secret(), min(token.expires_at, now + SIGN_IN_MS)
    db.execute("INSERT INTO sign_ins VALUES (?, ?, ?)", (digest_of(secret), token.id, expires_at))
    return {"secret": secret, "seconds": (expires_at - now) // 1000}


def sign_out(granting: Granting, request: Mapping[str, Any]) -> dict[str, Any]:
    db, digest = granting.db, bytes.fromhex(request["digest"])
    if ended := row(db, "DELETE FROM sign_ins WHERE digest = ? RETURNING token", (digest,)):
        # Nobody can use a link's token again, and it must not pass for an administrator who can get in.
        revoke(granting, control.tokens(db, "id = ? AND digest IS NULL", ended))
    return {"kind": "signed-out"}


def used(granting: Granting, request: Mapping[str, Any]) -> dict[str, Any]:
    granting.db.execute("UPDATE tokens SET used_at = ? WHERE id = ?", (granting.now, request["token"]))
    return {}
