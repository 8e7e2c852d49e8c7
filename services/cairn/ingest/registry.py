"""The sources that are installed, ours among them."""

from functools import cache
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path

from cairn.ingest.source import Options, Source, SourceError

GROUP = "cairn.sources"


@cache
def _installed() -> EntryPoints:
    """Each look reads every installed package's metadata."""
    return entry_points(group=GROUP)


def names() -> list[str]:
    return sorted(_installed().names)


def load(name: str) -> type[Source]:
    found = _installed()
    if name not in found.names:
        raise SourceError(f"There is no source called {name!r}. Choose from: {', '.join(sorted(found.names))}.")
    try:
        kind = found[name].load()
    except Exception as error:
        raise SourceError(f"Cannot load the source {name} from {found[name].value}: {error}") from error
    if not (isinstance(kind, type) and issubclass(kind, Source)):
        raise SourceError(f"Cannot load the source {name}: {found[name].value} is no subclass of Source.")
    return kind


def create(name: str, options: Options, *, is_rerun: bool = False) -> Source:
    kind = load(name)
    given = [option for option, value in options._asdict().items() if value and option != "folder"]
    if refused := [option for option in given if option not in kind.takes]:
        known = ", ".join(f"--{option}" for option in sorted(kind.takes)) or "no options"
        raise SourceError(f"{name} has no use for --{refused[0]}; it takes {known}.")
    if not (path := options.path or options.folder).exists() and not (
        is_rerun and options.path and kind.outlives(path)
    ):
        raise SourceError(f"{path} does not exist.")
    return kind(options)


def fitting(path: Path) -> tuple[list[str], list[SourceError]]:
    """The sources that suit a folder, and why any could not be asked."""
    kinds, broken = {}, []
    for name in names():
        try:
            if (kind := load(name)).fits(path):
                kinds[name] = kind
        except SourceError as error:
            broken.append(error)
    return [name for name in kinds if not any(name in kind.replaces for kind in kinds.values())], broken
