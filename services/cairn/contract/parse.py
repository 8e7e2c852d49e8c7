"""From decoded JSON to a request that is well formed and holds no credential."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, Generic, TypeVar, cast

from pydantic import ConfigDict, TypeAdapter, ValidationError

from cairn.contract.errors import Rejected, invalid, too_large
from cairn.contract.explain import Path, explain, field_name, located
from cairn.contract.fields import without_piles
from cairn.contract.limits import FACT_TEXT_BYTES_MAX, JSON_DEPTH_MAX
from cairn.contract.requests import Lessons, Request, Search
from cairn.contract.secrets import find_secret, names_its_secret
from cairn.contract.shapes import field_names, forms_of
from cairn.contract.team import access

T = TypeVar("T")

_EXACT_INTEGER_MAX = 2**53
# The library describes all faults or none, at about a kilobyte each.
_FAULTS_DESCRIBED_MAX = 20_000
_SESSIONLESS = (
    "remember",
    "revise",
    "forget",
    "define",
    "unlink",
    "merge",
    "extend",
    "record",
    "review",
    "feedback",
    "sweep",
    "purge",
    "push",
)
_BULKY = ("batch", "ingest", "merge", "extend", "record", "feedback", "sweep", "undo", "purge", "push")


class Parser(Generic[T]):
    """Validates JSON against one type, by the rules that hold for every request."""

    def __init__(self, shape: Any, *, keep_nulls: bool = False, known: set[str] | None = None) -> None:
        self._shape = shape
        self._known = set() if keep_nulls else known or field_names(shape)
        # Wrapped in a tuple, because a config reaches typed dictionaries only from an outer type.
        self._adapter: TypeAdapter[tuple[T]] = TypeAdapter(tuple[shape], config=ConfigDict(extra="forbid", strict=True))

    def parse(self, data: Any) -> T:
        if not isinstance(data, dict):
            raise invalid("body", "must be a JSON object")
        texts: list[str] = []
        tidy = self._tidy(data, texts, 1)
        try:
            parsed = self._adapter.validate_python((tidy,))[0]
        except ValidationError as failure:
            if (faults := failure.error_count()) > _FAULTS_DESCRIBED_MAX:
                raise invalid("body", f"has {faults:,} faults; send a part of it to be told the first") from None
            rejection = explain(failure, self._shape)
            # Screening megabytes takes seconds, and this rejection quotes nothing.
            if rejection.code != "too-large":
                _screen(tidy, texts)
            raise rejection from None
        _screen(tidy, texts)
        return parsed

    def _tidy(self, value: Any, texts: list[str], depth: int) -> Any:
        """A copy without null fields and with 2.0 as 2. Collects every string on the way."""
        if isinstance(value, float) and value.is_integer() and abs(value) <= _EXACT_INTEGER_MAX:
            return int(value)
        if isinstance(value, str):
            texts.append(value)
        if not isinstance(value, dict | list):
            return value
        if depth > JSON_DEPTH_MAX:
            raise too_large("body", f"is nested more than {JSON_DEPTH_MAX} deep")
        if isinstance(value, list):
            return [self._tidy(item, texts, depth + 1) for item in value]
        fields = {}
        for name, item in value.items():
            if name not in self._known:
                texts.append(name)
            elif item is None:
                continue
            if isinstance(item, str):
                texts.append(item)
                fields[name] = item
            else:
                fields[name] = self._tidy(item, texts, depth + 1)
        return fields


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _strings(value: Any, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _strings(item, (*path, index))
    elif isinstance(value, dict):
        for name, item in value.items():
            yield path, name
            yield from _strings(item, (*path, name))


def _screen(data: Any, texts: list[str]) -> None:
    # One pass over all the text is quick; only a hit pays for finding the field.
    if _is_unicode(joined := "\n".join(texts)) and not find_secret(joined):
        return
    for path, text in _strings(data, ()):
        if not _is_unicode(text):
            raise located(invalid(field_name(path), "is not valid Unicode: it holds a lone surrogate"), path)
        if what := find_secret(text):
            raise _secret(path, what)


def _secret(path: Path, what: str) -> Rejected:
    field = field_name(path)
    message = f"{field}: holds what looks like {what}. Store where it is kept, or a placeholder such as ${{TOKEN}}."
    return located(Rejected("secret-detected", message, field=field), path)


def _check_note(note: Mapping[str, Any], path: Path) -> None:
    for name, value in note.get("metadata", {}).items():
        if names_its_secret(name, value):
            raise _secret((*path, "metadata", name), "a password or key")
    if note.get("outsider") and note.get("trust", "unverified") != "unverified":
        raise located(invalid(field_name((*path, "trust")), "must be unverified for an outsider's text"), path)


def _check_step(step: Mapping[str, Any], path: Path, has_session: bool) -> None:
    """The rules that span fields."""
    _check_note(step.get("note", {}), (*path, "note"))
    if step["kind"] in _SESSIONLESS:
        return
    draft = step.get("draft", {})
    if draft:
        # Parsed times have one width and zone, so they sort as text.
        if "validTo" in draft and draft["validTo"] <= draft.get("validFrom", ""):
            raise located(invalid(field_name((*path, "draft", "validTo")), "must be later than validFrom"), path)
        if names_its_secret(draft["attribute"], draft["value"].get("text", "")):
            raise _secret((*path, "draft", "value", "text"), "a password or key")
    provenance = draft.get("provenance") or step.get("provenance", {})
    if not (has_session or "session" in step or "session" in provenance):
        holder = ("draft", "provenance") if draft else ("provenance",) if provenance else ()
        field = field_name((*path, *holder, "session"))
        raise located(invalid(field, "is required, here or as context.session"), path)


_FORMS = forms_of(Request)


@cache
def _parser(kind: str | None) -> Parser[Request]:
    """Made when first needed: validators for all kinds would be a fifth of a server's start."""
    return Parser(_FORMS[kind] if kind else Request, known=_known_fields())


@cache
def _known_fields() -> set[str]:
    return field_names(Request)


def _parse(data: Any) -> Request:
    kind = data.get("kind") if isinstance(data, dict) else None
    return _parser(kind if isinstance(kind, str) and kind in _FORMS else None).parse(data)


def is_bulky(request: Mapping[str, Any]) -> bool:
    """Whether it may take long to parse and to write. It need not be well formed."""
    note = request.get("note")
    text = note.get("text") if isinstance(note, dict) else None
    return request.get("kind") in _BULKY or (isinstance(text, str) and len(text) > FACT_TEXT_BYTES_MAX)


def _parse_query(data: dict[str, Any]) -> Search | Lessons:
    """Any string is a valid query, such as an error that holds a token: it is never stored or repeated."""
    query = data["query"].encode(errors="replace").decode()
    request = cast(Search | Lessons, _parse({**data, "query": " " * len(query)}))
    request["query"] = without_piles(query)
    return request


def parse_request(data: Any) -> Request:
    if isinstance(data, dict) and data.get("kind") in ("search", "lessons") and isinstance(data.get("query"), str):
        return _parse_query(data)
    request = _parse(data)
    has_session = "session" in request or "session" in request.get("context", {})
    if request["kind"] == "batch":
        for index, step in enumerate(request["requests"]):
            _check_step(step, ("requests", index), has_session)
    elif request["kind"] == "ingest":
        for index, item in enumerate(request.get("notes", ())):
            _check_note(item["note"], ("notes", index, "note"))
    elif request["kind"] in ("undo", "purge", "push"):
        if "idempotencyKey" not in request and not request.get("dryRun"):
            raise invalid("idempotencyKey", "is required")
    elif "idempotencyKey" in request and request["kind"] not in access.KINDS:
        _check_step(request, (), has_session)
    return request
