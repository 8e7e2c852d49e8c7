"""The evidence in a request, and what a client captured of it. Standard library only."""

from collections.abc import Iterator, Mapping
from typing import Any


def citing_steps(request: Mapping[str, Any]) -> Iterator[tuple[Mapping[str, Any], dict[str, Any]]]:
    """Each piece of evidence with its step. The request need not be well formed."""
    inner = request.get("requests")
    for step in inner if isinstance(inner, list | tuple) else [request]:
        holders = (step, step.get("draft"), step.get("note")) if isinstance(step, Mapping) else ()
        for evidence in (holder.get("evidence") for holder in holders if isinstance(holder, Mapping)):
            if isinstance(evidence, list | tuple):
                yield from ((step, cited) for cited in evidence if isinstance(cited, dict))


def as_written(cited: Mapping[str, Any]) -> tuple[str, str | None, tuple[int, ...]]:
    return cited["path"], cited.get("quote"), tuple(cited.get("lines") or ())


def adopt_captures(request: Mapping[str, Any]) -> None:
    """Move them from the context, where a retry may differ, into the evidence that is stored."""
    context = request.get("context", {})
    if given := context.get("captured"):
        origin = {"project": context["checkout"]} if "checkout" in context else {}
        captures = {as_written(cited): cited["captured"] | origin for cited in given if "captured" in cited}
        for _, cited in citing_steps(request):
            if as_written(cited) in captures:
                cited.setdefault("captured", captures[as_written(cited)])


def without_captures(value: Any) -> Any:
    """A response for a model, to which they are only noise."""
    if isinstance(value, list):
        return list(map(without_captures, value))
    if not isinstance(value, dict):
        return value
    kept = (name for name in value if name != "captured" or not isinstance(value[name], dict))
    return {name: without_captures(value[name]) for name in kept}
