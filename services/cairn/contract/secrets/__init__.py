"""Recognise credentials by their form or by the name they are given to.

Randomness alone is never enough: commit hashes and UUIDs are what agents store all day.
"""

from cairn.contract.secrets.forms import FORMS, Form
from cairn.contract.secrets.named import HINTS, is_assigned, names_its_secret

__all__ = ["find_secret", "names_its_secret", "safe_to_quote"]

_RARE_FIRST = "_zjxyvwgbfh"


def _by_rarest_character() -> list[tuple[str, list[tuple[str, Form]]]]:
    """Every request is scanned, and one absent character rules out a whole group of hints."""
    groups: dict[str, list[tuple[str, Form]]] = {}
    for form in FORMS:
        rarest = next((character for character in _RARE_FIRST if character in form.hint), "")
        groups.setdefault(rarest, []).append((form.hint, form))
    return list(groups.items())


_GROUPS = _by_rarest_character()


def find_secret(text: str) -> str | None:
    """What kind of credential the text holds, such as "a GitHub token"."""
    # Positions must agree in both, and this is the one letter whose lower case is longer.
    lowered = text.replace("\u0130", "I").lower()
    for character, group in _GROUPS:
        if character in lowered:
            for hint, form in group:
                if hint in lowered and form.is_in(text, lowered):
                    return form.what
    for hint in HINTS:
        if hint in lowered and is_assigned(hint, text, lowered):
            return "a password or key"
    return None


def safe_to_quote(text: str) -> str:
    """A caller's own text for a message: short, printable, and never a credential."""
    # Enough to recognise any credential that begins in the part shown.
    if find_secret(text[:4096]):
        return "(withheld)"
    return repr(text if len(text) <= 60 else text[:57] + "...")
