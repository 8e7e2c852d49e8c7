"""A repository's committed `.cairn.toml`. Anybody may have written it, so nothing is sent because of it."""

from pathlib import Path
from typing import NamedTuple

from cairn.client.target import Remote
from cairn.contract.errors import CairnError, Rejected
from cairn.contract.limits import NAME_CHARS_MAX

FILE_NAME = ".cairn.toml"
_BYTES_MAX = 64 * 1024


class Suggestion(NamedTuple):
    server: str | None = None
    project: str | None = None


def _holds_token(value: object) -> bool:
    from cairn.contract.secrets import find_secret

    if isinstance(value, dict):
        return any("token" in name.lower() or _holds_token(each) for name, each in value.items())
    return any(map(_holds_token, value)) if isinstance(value, list) else bool(find_secret(str(value)))


def suggestion(root: Path) -> Suggestion:
    """Keys that it does not know are for a newer version."""
    if not (path := root / FILE_NAME).is_file():
        return Suggestion()
    # Here, since hooks import this module.
    from cairn.checkout.decoding import decode
    from cairn.contract.configs import read_toml
    from cairn.contract.names import ALL_PROJECTS

    try:
        if path.stat().st_size > _BYTES_MAX:
            raise CairnError(f"{path} is larger than {_BYTES_MAX // 1024} KiB.")
        given = read_toml(decode(FILE_NAME, path.read_bytes()).text)
    except (OSError, ValueError, RecursionError, Rejected) as error:
        raise CairnError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    if _holds_token(given):
        advice = "Take it out, have it revoked if it was committed, and give yours to `cairn join`."
        raise CairnError(f"{path} holds a token, and is meant to be committed. {advice}")
    for name in Suggestion._fields:
        value = given.get(name, name)
        if not (isinstance(value, str) and value.strip() and value.isprintable() and len(value) <= NAME_CHARS_MAX):
            raise CairnError(f"{path}: {name} must be one line of text.")
    if given.get("project") == ALL_PROJECTS:
        raise CairnError(f"{path}: project must name one project.")
    try:
        return Suggestion(Remote(given["server"]).base() if "server" in given else None, given.get("project"))
    except CairnError as error:
        raise CairnError(f"{path}: {error}") from None
