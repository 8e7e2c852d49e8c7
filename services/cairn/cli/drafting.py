"""Command-line options as the parts of a fact. The server judges them; this only gives them their shape."""

import getpass
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from cairn.checkout.project import root_of
from cairn.client.target import Remote, find_target

ValueKind = Literal["text", "instant", "reference", "quantity", "flag"]

By = Annotated[str | None, typer.Option(help="Who said so. The default is you.")]
Observed = Annotated[str | None, typer.Option(metavar="COMMAND", help="The command that showed it.")]
Premises = Annotated[list[str] | None, typer.Option("--from", metavar="ID", help="A fact or note it rests on.")]
Ttl = Annotated[str | None, typer.Option(help="Stale after this long, such as 12h or 30d.")]
Reverify = Annotated[str | None, typer.Option(metavar="COMMAND", help="How to check it once stale.")]
Expires = Annotated[str | None, typer.Option(help="Expired from this date or time.")]
Cited = Annotated[list[str] | None, typer.Option("--evidence", metavar="PATH[:FIRST-LAST]", help="A file to cite.")]

_UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}


def _number(text: str) -> float:
    try:
        return int(text) if re.fullmatch(r"[+-]?\d{1,30}", text) else float(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a number.", param_hint="VALUE") from None


def value(text: str, kind: ValueKind | None, unit: str | None) -> Any:
    if unit is not None and kind not in (None, "quantity"):
        raise typer.BadParameter("only a quantity has a unit.", param_hint="--unit")
    if unit is not None or kind == "quantity":
        return {"kind": "quantity", "amount": _number(text), "unit": unit}
    if kind == "flag":
        return {"kind": kind, "flag": _FLAGS.get(text.lower(), text)}
    field = {"text": "text", "instant": "at", "reference": "entity"}[kind or "text"]
    return {"kind": kind or "text", field: text}


def _login() -> str:
    if isinstance(target := find_target(), Remote) and target.actor:
        return target.actor
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise typer.BadParameter("this user has no name; say who told you.", param_hint="--by") from None


def provenance(by: str | None, observed: str | None, premises: list[str] | None) -> Any:
    if sum(option is not None for option in (by, observed, premises or None)) > 1:
        raise typer.BadParameter("a fact has one source; choose one.", param_hint="--by, --observed, --from")
    if premises:
        return {"kind": "inferred", "from": premises}
    if observed is not None:
        return {"kind": "observed", "command": observed}
    return {"kind": "told", "by": _login() if by is None else by}


def validity(ttl: str | None, reverify: str | None, expires: str | None) -> Any:
    if expires is not None:
        if ttl is not None or reverify is not None:
            raise typer.BadParameter("it expires or goes stale, not both.", param_hint="--expires")
        return {"kind": "expires", "at": expires}
    if ttl is None:
        if reverify is not None:
            raise typer.BadParameter("add --ttl, to say when.", param_hint="--reverify")
        return {"kind": "until-superseded"}
    duration = re.fullmatch(r"(\d+(?:\.\d+)?)([smhdw]?)", ttl)
    if not duration:
        raise typer.BadParameter(f"{ttl!r} is not a duration such as 90s, 15m, 12h, 30d or 2w.", param_hint="--ttl")
    seconds = {"staleAfterSeconds": float(duration[1]) * _UNIT_SECONDS[duration[2]]}
    return {"kind": "ttl", **seconds} if reverify is None else {"kind": "reverify", "command": reverify, **seconds}


def from_root(written: str, root: Path) -> str:
    """A path that was typed in the working folder. Raises ValueError if it is not under the root."""
    # The file itself is left as it is named, in case it is a link.
    path = Path(written)
    return Path(os.path.realpath(path.parent), path.name).relative_to(root).as_posix()


def _cited_path(written: str) -> str:
    """What the working folder does not have is left as it is, to be read from the root or refused."""
    with suppress(ValueError):
        path = from_root(written, root := root_of(Path.cwd()))
        if written and os.path.lexists(root / path):
            return path
    return written


def evidence(citations: list[str] | None) -> Any:
    def cite(citation: str) -> dict[str, Any]:
        match = re.fullmatch(r"(.+):(\d{1,9})(?:-(\d{1,9}))?", citation)
        lines = {"lines": [int(match[2]), int(match[3] or match[2])]} if match else {}
        return {"path": _cited_path(match[1] if match else citation), **lines}

    return [cite(citation) for citation in citations] if citations else None
