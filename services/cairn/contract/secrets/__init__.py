"""Recognise credentials by their form or by the name they are given to.

Randomness alone is never enough: commit hashes and UUIDs are what agents store all day.
"""

from collections.abc import Iterator

from cairn.contract.secrets.extents import Sighting
from cairn.contract.secrets.forms import FORMS
from cairn.contract.secrets.hints import Finder
from cairn.contract.secrets.named import HINTS, assigned, names_its_secret

__all__ = ["REDACTED", "find_secret", "names_its_secret", "redact", "redact_value", "safe_to_quote"]

REDACTED = "[REDACTED]"
# Removing one credential can uncover another. Only text built for it does so this often, and then all of it goes.
_PASSES_MAX = 8
_FINDER = Finder([*(form.hint for form in FORMS), *HINTS])


def _sightings(text: str) -> Iterator[Sighting]:
    # Positions must agree in both, and this is the one letter whose lower case is longer.
    lowered = text.replace("\u0130", "I").lower()
    if hints := _FINDER.hints_in(lowered):
        for form in FORMS:
            if form.hint in hints:
                yield from form.sightings(text, lowered)
        for hint in HINTS:
            if hint in hints:
                yield from assigned(hint, text, lowered)


def find_secret(text: str) -> str | None:
    """What kind of credential the text holds, such as "a GitHub token"."""
    for sighting in _sightings(text):
        return sighting.what
    return None


def _without(text: str, sightings: list[Sighting]) -> str:
    kept: list[str] = []
    done = 0
    for sighting in sorted(sightings, key=lambda each: (each.start, -each.seen)):
        # Following one that lies inside another to its end would read the same text again and again.
        if sighting.seen < done:
            continue
        if sighting.start >= done:
            kept += text[done : sighting.start], REDACTED
        done = max(done, sighting.end_in(text, sighting))
    return "".join(kept) + text[done:]


def redact(text: str) -> str:
    """The text with each credential replaced, whole, so that `find_secret` finds nothing. The same object if clean."""
    for _ in range(_PASSES_MAX):
        if not (sightings := list(_sightings(text))):
            return text
        text = _without(text, sightings)
    return REDACTED


def redact_value(name: str, value: str) -> str:
    """As `redact`, for a metadata entry or a fact, whose name may be all that shows it to be a credential."""
    redacted = redact(value)
    return REDACTED if names_its_secret(name, value) or names_its_secret(name, redacted) else redacted


def safe_to_quote(text: str) -> str:
    """A caller's own text for a message: short, printable, and never a credential."""
    # Enough to recognise any credential that begins in the part shown.
    if find_secret(text[:4096]):
        return "(withheld)"
    return repr(text if len(text) <= 60 else text[:57] + "...")
