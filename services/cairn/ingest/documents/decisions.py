"""Recognise a decision record, in Nygard's form or as MADR, and read its status."""

import re
from typing import NamedTuple

from cairn.ingest.documents.front_matter import Fields, scalar, scalars
from cairn.ingest.documents.prose import plain, sections

TYPES = {"adr", "madr", "decision", "decision record", "architecture decision record"}

_DECISION = {"decision", "decisions", "entscheidung", "決定", "決定事項", "决策", "决定", "결정"}
_ENGLISH = re.compile(r"decision(?:s| outcome)?[^\w\n]*+\n")
_TRANSLATED = _DECISION - {"decision", "decisions"}
_CONTEXT = {"context", "context and problem statement", "kontext", "コンテキスト", "背景", "배경", "맥락"}
_STATUS = ["status", "ステータス", "状態", "状态", "상태"]
_NUMBERED = re.compile(r"(?:^|/)(?:(?:adrs?|decisions|decision-records)/(?:[^/]+/)?|adr[-_ ]?)\d+[^/]*$")
_LABEL = r"^[ \t*_|-]*(?:{})[ \t*_]*[:：|][ \t*_]*([^\n]*)"
_STATUS_LINE = re.compile(_LABEL.format("|".join(_STATUS)), re.I | re.M)
_DATE_LINE = re.compile(_LABEL.format("date|datum|日付|日期|날짜"), re.I | re.M)
_SUCCESSOR = re.compile(r"(?:super[sc]eded|replaced)[*_]*+ by\b[*_: ]*+([^\n]+)", re.I)
# A record that lists its history is in the first of these that it names.
_STATES = {
    "amended": r"part(?:ly|ially) super[sc]eded",
    "superseded": r"super[sc]eded|replaced|ersetzt|abgelöst|置き換え|已取代|대체",
    "deprecated": r"deprecated|obsolete|retired|veraltet|廃止|非推奨|已弃用|폐기",
    "rejected": r"rejected|declined|withdrawn|not (?:accepted|approved)|abgelehnt|却下|已拒绝|거부",
    "accepted": r"accepted|approved|adopted|decided|agreed|akzeptiert|angenommen|承認済|採用|已接受|승인",
    "proposed": r"proposed|pending|(?:in|under) review|vorgeschlagen|提案|提议|제안",
    "draft": r"draft|entwurf",
    "deferred": r"deferred|postponed|on hold",
}
# At the start of a line, or after a date or an arrow.
_STATE = re.compile(
    r"(?:^|->|→)[\W\d_]*+(?:" + "|".join(f"(?P<{state}>{words})" for state, words in _STATES.items()) + ")", re.I | re.M
)


class Decision(NamedTuple):
    status: str
    written_status: str
    successor: str  # as written, often a link
    date: str


def status_of(written: str) -> str:
    """One word where it is a known one. Nothing for the list of choices in a template."""
    written = re.sub(r"~~[^~]*~~", "", written).strip()
    if re.match(r"[{<]|[^\n]*\w \| \w[^\n]* \| \w", written):
        return ""
    named = {found.lastgroup for found in _STATE.finditer(written)}
    if _SUCCESSOR.search(written):
        named.add("superseded")
    first = plain(written.partition("\n")[0]).strip("*_. ").lower()
    return next((state for state in _STATES if state in named), first if len(first) <= 30 else "")


def decision_in(source: str, fields: Fields, body: str) -> Decision | None:
    is_named = scalar(fields.get("type")).lower() in TYPES
    is_numbered = _NUMBERED.search(source.lower())
    lower = body.lower()
    # Most files need not be split into sections to be ruled out.
    if not (is_named or is_numbered or _ENGLISH.search(lower) or any(map(lower.__contains__, _TRANSLATED))):
        return None
    found = list(sections(body))
    parts = dict(reversed(found))
    # Labelled lines stand above the first section, under the title if there is one.
    top = "".join(text for _, text in found[:2])[:2000] + parts.get("status", "")
    written = "\n".join(scalars(fields.get("status"))) or next((parts[name] for name in _STATUS if name in parts), "")
    written = (written.strip() or _labelled(_STATUS_LINE, top))[:1000]
    has_decision = not _DECISION.isdisjoint(parts)
    is_shaped = "decision outcome" in parts or (has_decision and (written or not _CONTEXT.isdisjoint(parts)))
    if not (is_named or is_shaped or (is_numbered and (written or has_decision))):
        return None
    status = status_of(written)
    successor = _SUCCESSOR.search(written) if status else None
    date = _labelled(_DATE_LINE, top) or parts.get("date", "").strip().partition("\n")[0]
    return Decision(status, written, successor[1].strip() if successor else "", date)


def _labelled(line: re.Pattern[str], text: str) -> str:
    return found[1].strip(" \t*_|") if (found := line.search(text)) else ""
