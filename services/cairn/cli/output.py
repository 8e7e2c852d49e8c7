"""Printing. Stored text is shown as text: it cannot move the cursor or forge a line."""

import json
import re
from collections.abc import Mapping
from typing import Any

import typer

_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def plain(text: object) -> str:
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def say(*parts: object | tuple[object, str]) -> None:
    """One line. A part is text, or text and a colour."""
    styled = (typer.style(plain(part[0]), fg=part[1]) if isinstance(part, tuple) else plain(part) for part in parts)
    typer.echo("".join(styled))


def say_lines(text: str, indent: str = "") -> None:
    """Text of several lines, with its tabs."""
    for line in re.split(r"\r?\n", text.rstrip("\r\n")):
        typer.echo(indent + "\t".join(map(plain, line.split("\t"))) if line else "")


def warn(message: str) -> None:
    typer.echo(f"cairn: {plain(message)}", err=True)


def say_json(response: Mapping[str, Any]) -> None:
    typer.echo(json.dumps(response, ensure_ascii=False, indent=2).encode(errors="backslashreplace"))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
