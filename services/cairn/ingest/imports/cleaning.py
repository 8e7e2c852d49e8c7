"""Another tool's names and texts, made fit for a request. Each change is reported."""

import unicodedata
from typing import NamedTuple

from cairn.contract.limits import FACT_TEXT_BYTES_MAX, NAME_CHARS_MAX
from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX
from cairn.contract.secrets import redact, redact_value
from cairn.ingest.cleaning import cut, one_line, printable
from cairn.ingest.imports.report import Report

_UNRESERVED = "imported."


class Cleaner(NamedTuple):
    """For one record. `place` names it in the report."""

    report: Report
    place: str

    def notice(self, cause: str) -> None:
        self.report.notice(self.place, cause)

    def text(self, given: str, *, of: str = "", bytes_max: int = FACT_TEXT_BYTES_MAX) -> str:
        """`of` is the attribute that it is the value of."""
        readable = printable(given)
        if readable != given:
            self.notice("Characters that are not text were removed or replaced.")
        if (text := redact_value(of, readable)) != readable:
            self.notice("A credential was redacted.")
        if len(data := text.encode()) <= bytes_max:
            return text
        self.report.failure(self.place, f"A text of {len(data):,} bytes was cut to the limit, {bytes_max:,}.")
        # With room for a mark, because a cut can turn harmless text into what looks like a credential.
        return redact(data[: bytes_max - 32].decode(errors="ignore"))

    def name(self, given: str) -> str:
        line = one_line(given)
        name = self.text(unicodedata.normalize("NFC", line))
        if len(name) > NAME_CHARS_MAX or line != given:
            self.notice(f"A name was made one line of at most {NAME_CHARS_MAX} characters.")
        return cut(name, NAME_CHARS_MAX)

    def attribute(self, given: str) -> str:
        if not given.startswith(RESERVED_ATTRIBUTE_PREFIX):
            return self.name(given)
        name = self.name(_UNRESERVED + given)
        self.notice(f"Attributes that begin with {RESERVED_ATTRIBUTE_PREFIX!r} are reserved, so its own is {name!r}.")
        return name
