"""Read a file of the working tree, and nothing outside it."""

import json
import os
import stat
from pathlib import Path

from cairn.contract.errors import CairnError

FILE_BYTES_MAX = 4 * 1024 * 1024
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp932", "euc_jp", "gb18030", "big5", "cp949", "koi8_r", "cp1253"]


class Uncheckable(CairnError):
    """Something is there, but it cannot be read as text. The message is the end of a sentence about it."""


def tidy(path: str) -> str:
    """As git spells it."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    if path.startswith(("/", "\\")) or ".." in parts or "\0" in path or "\n" in path:
        raise Uncheckable("is not a path inside the checkout")
    return "/".join(parts) or "."


def as_utf8(data: bytes, expected: str = "") -> bytes:
    """With LF line ends. A legacy code page is told by the `expected` text, and is otherwise Windows-1252."""
    encoding = json.detect_encoding(data)
    if encoding != "utf-8" or not data.isascii():
        try:
            data = data.decode(encoding).encode()
        except UnicodeError:
            words = [word for word in expected.split() if not word.isascii()]
            readings = (data.decode(page, "replace") for page in _CODE_PAGES[: None if words else 1])
            # UTF-8 is among them for a file with a few damaged bytes.
            readings_ = [*readings, data.decode(errors="replace")]
            data = max(readings_, key=lambda text: sum(word in text for word in words)).encode()
        if encoding[:6] in ("utf-16", "utf-32") and data and b"\n" not in data and b" " not in data:
            raise Uncheckable("is binary")
    if b"\0" in data:
        raise Uncheckable("is binary")
    if b"\r" in data:
        return data.replace(b"\r\n", b"\n") if b"\n" in data else data.replace(b"\r", b"\n")
    return data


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
