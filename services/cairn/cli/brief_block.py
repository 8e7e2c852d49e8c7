"""The brief as a marked block in a rules file, all of whose other bytes stay as they are."""

import codecs
import os
import re
from pathlib import Path

from cairn.checkout.decoding import decode
from cairn.contract.errors import invalid
from cairn.contract.injected import BRIEF_BEGIN, BRIEF_END
from cairn.store.files import replacing

_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_MARK = re.compile(rf"(?:\A\ufeff?|(?<=[\r\n]))({BRIEF_BEGIN}|{BRIEF_END})(?=[ \t]*(?:[\r\n]|\Z))")


def _encodings(name: str, data: bytes) -> tuple[str, str]:
    """One that gives the same bytes back, which a code page may not, and the one that the file is in."""
    text, guessed = decode(name, data)
    if guessed:
        return "latin-1", guessed
    if b"\0" not in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-8", "utf-8"
    # `decode` does not name the one that it found.
    first = ("\ufeff", "\r", text[:1])
    wide = next((each for each in _WIDE if any(data.startswith(char.encode(each)) for char in first if char)), "utf-8")
    return wide, wide


def _with_block(name: str, text: str, block: str, newline: str) -> str:
    marks = list(_MARK.finditer(text))
    if [mark[1] for mark in marks] == [BRIEF_BEGIN, BRIEF_END]:
        return text[: marks[0].start(1)] + block + text[marks[1].end(1) :]
    if marks:
        found = ", ".join(f"{mark[1]} on line {len(text[: mark.end()].splitlines())}" for mark in marks[:4])
        raise invalid(name, f"has {found}, but a block is one BEGIN and then one END. Mend or remove those marks")
    gap = "" if not text.lstrip("\ufeff") else newline if text.endswith(("\r", "\n")) else newline * 2
    return text + gap + block + newline


def keep_block(path: Path, brief: str) -> bool:
    """Whether the file changed. An empty brief empties the block, and adds none."""
    try:
        data = path.read_bytes() if path.exists() else b""
        faithful, encoding = _encodings(str(path), data)
        text = data.decode(faithful)
        newline = found[0] if (found := re.search(r"\r\n|\n|\r", text)) else "\n"
        block = newline.join([BRIEF_BEGIN, *brief.splitlines(), BRIEF_END])
        # What a code page lacks becomes a character reference, which Markdown understands.
        block = block.encode(encoding, "xmlcharrefreplace").decode(faithful)
        written = _with_block(str(path), text, block, newline).encode(faithful)
        if written == data or not (brief or _MARK.search(text)):
            return False
        # Replacing it would get round its mode.
        if path.exists() and not os.access(path, os.W_OK):
            raise invalid(str(path), "cannot be written: it is read-only")
        with replacing(path, 0o644) as file:
            file.write(written)
    except UnicodeError:
        raise invalid(str(path), "is in an encoding that cannot be kept; save it as UTF-8") from None
    except OSError as error:
        raise invalid(str(path), f"cannot be written: {error.strerror}") from None
    return True
