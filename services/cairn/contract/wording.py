"""A fact in words, for people and for search."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cairn.contract.facts import Value
    from cairn.contract.stored import Fact


def value_text(value: Value) -> str:
    match value["kind"]:
        case "text":
            return value["text"]
        case "instant":
            return value["at"]
        case "reference":
            return f"-> {value['entity']}"
        case "quantity":
            return f"{value['amount']} {value['unit']}"
        case "flag":
            return str(value["flag"]).lower()
    return str(value)  # a kind from a newer server


def statement(fact: Fact) -> str:
    return f"{fact['entity']}  {fact['attribute']} = {value_text(fact['value'])}"


def shortened(text: str, most: int) -> str:
    """To at most so many characters, with the mark."""
    return text if len(text) <= most else f"{text[: most - 1]}…"
