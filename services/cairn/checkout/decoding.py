"""A file's bytes as text, however it was saved."""

import codecs
import re
from contextlib import suppress
from typing import NamedTuple

from cairn.contract.errors import invalid

# The longer marks first: UTF-32's begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_FORMATS = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a ZIP or Office file",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
}
_CODE_PAGES = ["cp932", "euc_jp", "gb18030", "big5", "cp949", "cp1251", "koi8_r", "cp1253", "cp1255", "cp1256", "cp874"]


class Decoded(NamedTuple):
    text: str
    guessed: str | None = None  # the code page, if it was not Unicode


def _unmarked_utf16(data: bytes) -> str | None:
    """Spaces, digits and line ends have a zero byte, always on the same side."""
    even, odd = data[::2].count(0), data[1::2].count(0)
    if len(data) % 2 or max(even, odd) <= 8 * min(even, odd) or max(even, odd) < max(len(data) // 20, 2):
        return None
    return "utf-16-be" if even > odd else "utf-16-le"


def _is_utf8(data: bytes) -> bool:
    """Even with a few damaged bytes, for which a code page would garble all the rest."""
    with suppress(UnicodeDecodeError):
        data.decode()
        return True
    text = data.decode(errors="surrogateescape")
    damaged = len(re.findall("[\udc80-\udcff]+", text))
    return len(re.findall("[^\0-\x7f\udc80-\udcff]", text)) > 4 * damaged


def _code_page(data: bytes) -> str:
    # Western text has its accents alone or in twos; other scripts have long runs of such bytes.
    runs = re.findall(rb"[\x80-\xff]+", data)
    if sum(len(run) for run in runs if len(run) > 2) > sum(map(len, runs)) / 3:
        from charset_normalizer import from_bytes

        if best := from_bytes(data, cp_isolation=_CODE_PAGES).best():
            return best.encoding
    return "cp1252"


def _as_text(name: str, data: bytes, encoding: str) -> str:
    try:
        text = data.decode(encoding)
    except LookupError:
        raise invalid("encoding", f"{encoding!r} is not the name of a text encoding") from None
    except UnicodeError as error:
        place = f" at byte {error.start}" if isinstance(error, UnicodeDecodeError) else ""
        raise invalid(name, f"is binary data, or text that is not valid {encoding}{place}") from None
    if "\0" in text:
        raise invalid(name, "is binary data, not text: it holds NUL")
    # DOS editors end a file with Ctrl-Z.
    text = text.lstrip("\ufeff").removesuffix("\x1a")
    return re.sub(r"\r+\n|\r", "\n", text) if "\r" in text else text


def decode(name: str, data: bytes, encoding: str | None = None) -> Decoded:
    """With no byte-order mark, and with every line end as LF. `name` is for a rejection."""
    if kind := next((kind for start, kind in _FORMATS.items() if data.startswith(start)), None):
        raise invalid(name, f"is {kind}, which is binary data; convert it to text or Markdown first")
    encoding = encoding or next((marked for mark, marked in _MARKS.items() if data.startswith(mark)), None)
    if encoding or b"\0" in data:
        return Decoded(_as_text(name, data, encoding or _unmarked_utf16(data) or "latin-1"))
    guessed = None if _is_utf8(data) else _code_page(data)
    return Decoded(_as_text(name, data, guessed or "utf-8"), guessed)
