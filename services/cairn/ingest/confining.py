"""What may go to a team's server when the person has not named it: only what belongs to this checkout."""

from pathlib import Path
from typing import TYPE_CHECKING

from cairn.checkout.project import find_project, git_project, repository_root, root_of
from cairn.client.target import Remote, Target
from cairn.ingest.feeds import Feed, recalled
from cairn.ingest.source import Piece

if TYPE_CHECKING:
    from cairn.contract.sources import KnownSource


def _is_a_teams(target: Target) -> bool:
    return isinstance(target, Remote) and target.token is not None


def may_refresh(target: Target, known: "KnownSource", folder: Path) -> bool:
    """Any teammate can have stored the options, and they would be followed with this person's files and keys."""
    if not _is_a_teams(target):
        return True
    options, root = recalled(known["options"]), root_of(folder.resolve())
    if options.repo:
        own = (git_project(root) or "").lower()
        if options.repo.lower() not in (own, own.partition("/")[2]):
            return False
    read = (options.path or options.folder).resolve()
    # With no repository, the root is wherever the command ran, which may be the home folder.
    return read.is_relative_to(root) and repository_root(read) == repository_root(root) and bool(find_project(root))


def began_here(target: Target, feed: Feed, folder: Path) -> bool:
    """A hook runs where its agent has got to, and one repository's opt-in is not another's."""
    if not _is_a_teams(target):
        return True
    own = find_project(folder) if repository_root(folder) else None
    pieces = (item for item in feed.source.read({}) if isinstance(item, Piece) and item.notes)
    return next((piece.project == own for piece in pieces), True)
