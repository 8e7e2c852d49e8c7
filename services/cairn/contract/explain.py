"""Turn a validation failure into a rejection that names the field and the cause."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from rapidfuzz import fuzz, process, utils

from cairn.contract.errors import Rejected, invalid, too_large
from cairn.contract.secrets import safe_to_quote
from cairn.contract.shapes import bare, fields_of, forms_of

Path = Sequence[str | int]

_QUOTES = "'\""
_CAUSES = {
    "missing": "is required",
    "string_type": "must be a string",
    "string_too_short": "must not be blank",
    "int_type": "must be a whole number",
    "bool_type": "must be true or false",
    "list_type": "must be a list",
    "too_short": "must not be empty",
    "dict_type": "must be an object",
    "model_attributes_type": "must be an object",
}


def field_name(path: Path) -> str:
    text = "".join(f"[{step}]" if isinstance(step, int) else f".{safe_to_quote(step).strip(_QUOTES)}" for step in path)
    return text.removeprefix(".") or "body"


def located(rejection: Rejected, path: Path) -> Rejected:
    """Give a failure inside a batch its index."""
    if len(path) > 1 and path[0] == "requests" and isinstance(path[1], int):
        rejection.index = path[1]
    return rejection


def nearest(name: str, known: Iterable[str]) -> str | None:
    by_folded = {choice.lower(): choice for choice in known}
    matches = get_close_matches(name[:60].lower().replace("_", ""), by_folded, n=1, cutoff=0.4)
    return by_folded[matches[0]] if matches else None


def nearest_few(name: str, known: Iterable[str], most: int = 5, least: float = 0) -> list[str]:
    """`least` is how alike they must be, of 100."""
    scorer, tidy = fuzz.WRatio, utils.default_process
    return [
        found[0]
        for found in process.extract(name, sorted(known), scorer=scorer, processor=tidy, limit=most, score_cutoff=least)
    ]


def choices(name: Any, known: Iterable[str]) -> str:
    guess = nearest(name, known) if isinstance(name, str) else None
    return (f"did you mean {guess!r}? " if guess else "") + f"Choose from: {', '.join(known)}"


def _follow(shape: Any, location: Path) -> tuple[list[str | int], Any, Any]:
    """The path without pydantic's union tags, the type that holds its last step, and the type at its end."""
    path: list[str | int] = []
    holder = shape
    for step in location:
        if isinstance(step, str) and step in forms_of(shape):
            shape = forms_of(shape)[step]
            continue
        path.append(step)
        holder = bare(shape)
        arguments = get_args(holder)
        shape = arguments[-1] if arguments else fields_of(holder).get(str(step))
    return path, holder, shape


def _part_with(name: str, holder: Any) -> str | None:
    """The field of the holder that has one of this name, for a caller who left out a level."""
    for part, shape in fields_of(holder).items():
        if any(name in fields_of(form) for form in (bare(shape), *forms_of(shape).values())):
            return part
    return None


def _rejection(error: ErrorDetails, path: Path, holder: Any, shape: Any) -> Rejected:
    field, kind, given = field_name(path), error["type"], error["input"]
    details = error.get("ctx", {})
    if kind == "extra_forbidden":
        name, known = str(path[-1]), fields_of(holder)
        if name in ("idempotencyKey", "context") and path[0] == "requests":
            return invalid(field, "belongs on the batch, not on the requests inside it")
        if part := _part_with(name, holder):
            return invalid(field, f"is not a known field here; it belongs in {part}", nearest=f"{part}.{name}")
        return invalid(field, f"is not a known field; {choices(name, known)}", nearest=nearest(name, known))
    if (forms := forms_of(shape)) and (kind == "missing" or not isinstance(given, dict)):
        cause = "is required:" if kind == "missing" else "must be"
        return invalid(field, f"{cause} an object whose kind is one of: {', '.join(forms)}")
    if kind == "union_tag_not_found" and not isinstance(given, dict):
        return invalid(field, "must be an object")
    if kind in ("union_tag_not_found", "union_tag_invalid"):
        tag = given.get("kind")
        cause = "is required" if tag is None else f"{safe_to_quote(str(tag))} is not known here"
        return invalid(field_name([*path, "kind"]), f"{cause}; {choices(tag, forms_of(shape))}")
    if kind == "literal_error":
        return invalid(field, f"must be {details['expected']}")
    if kind in ("string_too_long", "too_long"):
        unit = "characters" if isinstance(given, str) else "items"
        return too_large(field, f"has {len(given):,} {unit}; the limit is {details['max_length']:,}")
    if kind == "too_large":
        return too_large(field, error["msg"])
    if kind == "value_error":
        return invalid(field, str(details["error"]))
    return invalid(field, _CAUSES.get(kind) or error["msg"].replace("Input should", "must"))


def explain(failure: ValidationError, shape: Any) -> Rejected:
    """For a failure to validate `tuple[shape]`."""
    errors = failure.errors(include_url=False)
    error = errors[0]
    if error["type"] == "missing":
        # A misspelt field is both missing and unknown, and the second is the useful half.
        beside = (e for e in errors if e["type"] == "extra_forbidden" and e["loc"][:-1] == error["loc"][:-1])
        error = next(beside, error)
    path, holder, shape = _follow(shape, error["loc"][1:])
    return located(_rejection(error, path, holder, shape), path)
