"""Ask again with what the working tree says of an answer's evidence. It needs no HTTP client, for the hooks' sake."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from cairn.checkout.checking import Checking
from cairn.contract.scope import with_context

# An answer with verdicts may hold other results, and so other evidence.
_ROUNDS_MAX = 3


def verified(
    ask: Callable[[Mapping[str, Any]], dict[str, Any]],
    request: Mapping[str, Any],
    response: dict[str, Any],
    root: Path,
    origins: Sequence[str | None],
) -> tuple[dict[str, Any], list[str]]:
    """The answer as it is in this checkout, and notices on what could not be checked."""
    checking = Checking(root, origins)
    for _ in range(_ROUNDS_MAX):
        if not checking.learns_from(response.get("toCheck", [])):
            break
        response = ask(with_context(request, {"verdicts": checking.verdicts()}))
    return response, checking.notices(response.get("toCheck", []))
