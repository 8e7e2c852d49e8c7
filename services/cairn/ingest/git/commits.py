"""A commit as a note."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from cairn.checkout.decoding import decode
from cairn.contract.errors import Rejected
from cairn.contract.limits import KIB
from cairn.contract.times import FOREVER, format_time
from cairn.ingest.source import NOISE_CONFIDENCE

if TYPE_CHECKING:
    from cairn.contract.notes import NoteDraft

FIELDS = ["%H", "%P", "%an", "%ae", "%at", "%B"]

_FILES_MAX = 100
# Under a quarter of a note's limit, since a character takes up to four bytes.
_MESSAGE_CHARS_MAX = 256 * KIB

_BOT = re.compile(r"\[bot\]|(?:^|[\s_.-])bot(?:$|@)|^(?:dependabot|renovate|greenkeeper|github.actions)\b", re.I)
_VERSION = r"v?\d+(?:\.\d+)+[\w.+-]*"
_BUMP = re.compile(
    rf"""(?:chore|build|ci)\((?:deps|deps-dev|release)\)
    | (?:(?:chore|build|ci|deps|release|fix\(deps\))(?:\([^)]*\))?!?:\s*)?
      (?: (?:(?:prepare|preparing)\s(?:for\s)?)?(?:releas(?:e|ed|ing)\s)?(?:version\s)?{_VERSION}(?:\srelease)?
        | (?:bump(?:ed|s)?|updated?|upgraded?)\s(?:\S+\s){{0,3}}?(?:from\s\S+\s)?to\s(?:version\s)?(?:{_VERSION}|v\d+)
          (?:\sin\s\S+)?
        | (?:bump(?:ed|s)?|updated?|upgraded?)\s(?:the\s|all\s)?(?:versions?(?:\snumber)?|deps|dependencies|lock\s?file)
        | bump\sversion:?\s{_VERSION}(?:\s\S+\s{_VERSION})?
        | version\sbump(?:\sto\s{_VERSION})?
      ) (?:\s*(?:\(\#\d+\)|\[[^\]]*\]))*\.?$""",
    re.I | re.X,
)
# What git or a forge wrote by itself, with nothing added but a list of conflicts.
_BARE_MERGE = re.compile(r"Merged? [^\n]*(?:\n+#? ?Conflicts:(?:\n#?\t[^\n]*)*)?")
_REVERT = re.compile(r"revert\b", re.I)
_REVERTED = re.compile(r"This reverts commit\s+([0-9a-f]{7,64})\b")


class Commit(NamedTuple):
    sha: str
    parents: str
    author: str
    email: str
    seconds: str
    message: str


def text_of(data: bytes) -> str:
    """git converts a commit that names its encoding, but old ones often do not."""
    try:
        return data.decode()
    except UnicodeError:
        try:
            return decode("commit", data).text
        except Rejected:
            return data.decode(errors="replace")


def _is_noise(commit: Commit, message: str, subject: str) -> bool:
    is_bare_merge = " " in commit.parents and _BARE_MERGE.fullmatch(message)
    return bool(is_bare_merge or _BOT.search(commit.author) or _BOT.search(commit.email) or _BUMP.match(subject[:200]))


def note_of(commit: Commit, files: list[str], full_sha: Callable[[str], str | None]) -> NoteDraft:
    message = commit.message.replace("\r\n", "\n").strip()[:_MESSAGE_CHARS_MAX] or "(no message)"
    subject = message.partition("\n")[0].rstrip()
    metadata = {"sha": commit.sha}
    note: NoteDraft = {"source": f"git:{commit.sha}", "type": "commit", "title": subject, "text": message}
    if commit.parents:
        metadata["parents"] = commit.parents
    if files:
        metadata["files"] = "\n".join(file.replace("\n", " ") for file in files[:_FILES_MAX])
        note["text"] += f"\n\nFiles:\n{metadata['files']}"
    if len(files) > _FILES_MAX:
        metadata["filesTotal"] = str(len(files))
    if author := commit.author or commit.email:
        note["author"] = author
    if commit.seconds.isdigit():
        note["at"] = format_time(min(int(commit.seconds) * 1000, FOREVER - 1))
    reverted = _REVERTED.search(message)
    if reverted and (sha := reverted[1] if len(reverted[1]) == len(commit.sha) else full_sha(reverted[1])):
        metadata["reverts"] = sha
    if reverted or _REVERT.match(subject):
        note["tags"] = ["revert"]
    elif _is_noise(commit, message, subject):
        note["confidence"] = NOISE_CONFIDENCE
    note["metadata"] = metadata
    return note
