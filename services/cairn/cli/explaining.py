"""The command that explains a line."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from cairn.checkout.project import repository_root
from cairn.cli import render_why
from cairn.cli.drafting import from_root
from cairn.cli.options import Json, client_for, show
from cairn.contract.errors import invalid

_PLACE = re.compile(r"(.+?):(-?[0-9]{1,18})(?::[0-9]+)?:?", re.DOTALL)


def _asked(place: str) -> tuple[str, int | None]:
    """The path from the root, and the line. A column is dropped, so that a compiler's output can be pasted."""
    match = None if os.path.lexists(place) else _PLACE.fullmatch(place)
    if not match and re.search(r":\d+[-,]\d+$", place) and not os.path.lexists(place):
        raise invalid("line", "must be one line, not a range")
    written, here = match[1] if match else place, Path.cwd()
    root = repository_root(here) or here
    try:
        return from_root(written, root), int(match[2]) if match else None
    except ValueError:
        raise invalid("path", f"{written} is outside {root}. Run this in the checkout that holds it") from None


def why(
    place: Annotated[str, typer.Argument(metavar="PATH[:LINE]", help="A line, or a file for its last few commits.")],
    as_json: Json = False,
) -> None:
    """Show the commit behind a line, its pull request and review, and the decisions and conversations around it.

    Example: cairn why src/pay.py:42
    """
    with client_for(as_json) as client:
        response: Any = client.why(*_asked(place))
    show(response, as_json, render_why.explained)
