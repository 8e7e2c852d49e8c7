"""Read a file of the working tree, and nothing outside it."""

import os
import stat
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

from cairn.checkout.decoding import decode
from cairn.contract.errors import CairnError, Rejected

FILE_BYTES_MAX = 4 * 1024 * 1024
_SNIFFED_BYTES = 8000


class Uncheckable(CairnError):
    """Something is there, but it cannot be read as text. The message is the end of a sentence about it."""


def tidy(path: str) -> str:
    """As git spells it."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    if path.startswith(("/", "\\")) or ".." in parts or "\0" in path or "\n" in path:
        raise Uncheckable("is not a path inside the checkout")
    return "/".join(parts) or "."


def as_utf8(data: bytes) -> bytes:
    """With LF line ends."""
    if data.isascii() and b"\0" not in data and b"\r" not in data:
        return data
    # As for git, a stray NUL far into a file does not make it binary.
    if data.find(b"\0") >= _SNIFFED_BYTES and not data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        data = data.replace(b"\0", b"?")
    try:
        return decode("file", data).text.encode()
    except Rejected:
        raise Uncheckable("is binary, or its text is damaged") from None


class Files:
    def __init__(self, root: Path) -> None:
        self._root = os.path.join(os.path.realpath(root), "")
        self._folders = {"": self._root}

    def _resolved(self, place: str) -> str:
        real = os.path.realpath(place)
        if not (real + os.sep).startswith(self._root):
            raise Uncheckable("leads out of the checkout through a symbolic link, so it is not read")
        return real

    def _find(self, path: str) -> tuple[str, os.stat_result] | None:
        folder, _, name = path.rpartition("/")
        try:
            if folder not in self._folders:
                self._folders[folder] = os.path.join(self._resolved(self._root + folder), "")
            place = self._folders[folder] + name
            found = os.lstat(place)
            if stat.S_ISLNK(found.st_mode):
                place = self._resolved(place)
                found = os.stat(place)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise Uncheckable(f"cannot be read ({error.strerror})") from None
        return place, found

    def exists(self, path: str) -> bool:
        return self._find(path) is not None

    def stored_as(self, path: str) -> str | None:
        """The path under which git keeps its text, past any link. None inside a submodule, whose history is its own."""
        parts = self._resolved(self._root + path)[len(self._root) :].split(os.sep)
        if any(self.exists("/".join([*parts[:depth], ".git"])) for depth in range(1, len(parts) + 1) if parts[0]):
            return None
        return "/".join(parts) or "."

    def read(self, path: str) -> bytes | None:
        """None if there is no such file, or a folder in its place."""
        found = self._find(path)
        if found is None or stat.S_ISDIR(found[1].st_mode):
            return None
        place, status = found
        if ".git" in place[len(self._root) :].lower().split(os.sep):
            raise Uncheckable("is one of git's own files, so it is not read")
        if not stat.S_ISREG(status.st_mode):
            raise Uncheckable("is not a regular file")
        if status.st_size > FILE_BYTES_MAX:
            raise Uncheckable(f"is over {FILE_BYTES_MAX >> 20} MiB")
        try:
            with open(place, "rb", buffering=0) as file:
                return file.readall()
        except OSError as error:
            raise Uncheckable(f"cannot be read ({error.strerror})") from None

    def walk(self, most: int) -> list[str]:
        """For a folder with no git to list it."""
        paths: list[str] = []
        for folder, folders, names in os.walk(self._root):
            folders[:] = sorted(name for name in folders if name[0] != "." and name != "node_modules")
            paths += (os.path.join(folder, name)[len(self._root) :].replace(os.sep, "/") for name in names)
            if len(paths) > most:
                break
        return paths
