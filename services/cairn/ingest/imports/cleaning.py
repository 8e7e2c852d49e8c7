"""Another tool's names and texts, made fit for a request. Each change is reported."""

import re
import unicodedata
from typing import NamedTuple

from cairn.contract.limits import FACT_TEXT_BYTES_MAX, NAME_CHARS_MAX
from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX
from cairn.contract.secrets import redact, redact_value
from cairn.ingest.imports.report import Report

_NOT_TEXT = re.compile(r"[\x00-\x07\x0e-\x1a\x1c-\x1f\x7f]")
_NOT_IN_NAMES = re.compile(r"[\x00-\x1f\x7f-\x9f]+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNRESERVED = "imported."


class Cleaner(NamedTuple):
    """For one record. `place` names it in the report."""

    report: Report
    place: str

    def notice(self, cause: str) -> None:
        self.report.notice(self.place, cause)

    def text(self, given: str, *, of: str = "", bytes_max: int = FACT_TEXT_BYTES_MAX) -> str:
        """`of` is the attribute that it is the value of."""
        readable = _NOT_TEXT.sub(" ", _SURROGATE.sub("\ufffd", given))
        if readable != given:
            self.notice("Characters that are not text were replaced.")
        if (text := redact_value(of, readable)) != readable:
            self.notice("A credential was redacted.")
        if len(data := text.encode()) <= bytes_max:
            return text
        self.report.failure(self.place, f"A text of {len(data):,} bytes was cut to the limit, {bytes_max:,}.")
        # With room for a mark, because a cut can turn harmless text into what looks like a credential.
        return redact(data[: bytes_max - 32].decode(errors="ignore"))

    def name(self, given: str) -> str:
        line = _NOT_IN_NAMES.sub(" ", given)
        name = self.text(unicodedata.normalize("NFC", line))
        if len(name) > NAME_CHARS_MAX or line != given:
            self.notice(f"A name was made one line of at most {NAME_CHARS_MAX} characters.")
        return redact(name[: NAME_CHARS_MAX - 32]) if len(name) > NAME_CHARS_MAX else name

    def attribute(self, given: str) -> str:
        if not given.startswith(RESERVED_ATTRIBUTE_PREFIX):
            return self.name(given)
        name = self.name(_UNRESERVED + given)
        self.notice(f"Attributes that begin with {RESERVED_ATTRIBUTE_PREFIX!r} are reserved, so its own is {name!r}.")
        return name
