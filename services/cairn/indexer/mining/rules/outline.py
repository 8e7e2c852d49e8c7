"""Read Markdown or plain text as a flat run of headings, labels, sentences and code, and quote from it."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from cairn.indexer.mining.rules.finding import EXCERPT_CHARS
from cairn.indexer.mining.rules.matching import Roles, fold, has_cjk, words_of

Kind = Literal["heading", "label", "sentence", "code", "row"]

# A label ranks below every heading.
LABEL_LEVEL = 7
_NAME_CHARS = 48
_CODE_CHARS = 700
_SPAN_CHARS = 400
# A longer sentence is pasted output.
_WORDS_CHARS = 2000

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n\w[\w -]*+[:=].*?\n(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_UNSEEN = re.compile(
    r"<!--(?:(?!<!--).)*?-->|!\[[^\[\]\n]*+\]\([^()\n]*+\)|<(?:img|br|/?(?:div|details|summary|p))\b[^<>]{0,900}+>",
    re.DOTALL,
)
_BLOCK = re.compile(
    r"[ \t>]*+(?P<fence>`{3,}+(?=[^`]*+$)|~{3,}+)"
    r"| {0,3}(?P<heading>#{1,6})(?:[ \t]|(?=[^\x00-\x7f]))"
    r"|(?P<rule>[-=_*]{3,}+\s*+$|:::|\[[^\]]++\]: )"
    r"|[ \t]*+(?:(?P<row>\|)|(?P<item>[-*+>] |\d{1,3}[.)] ))"
    r"|(?P<indented> {4}|\t)"
)
# Not after "e.g." or the number of a list item.
_SENTENCE_END = re.compile(
    r"[.!?。！？\0](?:(?<=\0)|(?<=[。！？])(?![」）”])"
    r"|(?<=[.!?])(?<!\.[a-z].)(?<!^\d.)(?<!\0\d.)(?<!\bvs.)(?=\s++[^a-z]))\s*+"
)
_LABEL = re.compile(r"([^:：]{1,48}+)[:：](?![/:])[*_]*+\s*+|\W{0,4}[*【\[]([^*】\]]{1,48}+)[*】\]]++\s*+")
# A message as a program prints it, which keeps its first word.
_PRINTED = re.compile(r"`|(?:Error|ERROR|error): +\S")
_MARKER = re.compile(r"\s*+(?:(?:[-*+>]|\d{1,3}[.)]) ++)*+")
_ORNAMENT = re.compile(r"^(?:[\W\d_]|[一二三四五六七八九十]、)++|[(（].*|[\W\d_一二三①-⑨]++$")
_TRANSLATION = re.compile(r"\s[A-Za-z /]+$")
_LINK = re.compile(r"\[([^\[\]\n]{1,300}+)\]\((?:https?:|[./#])[^)\s]{0,600}+\)")
_FAILURE_LINE = re.compile(r"error|exception|fail|fatal|panic|denied|not found|cannot|invalid", re.IGNORECASE)
PLACEHOLDER = re.compile(
    r"\W*+(?:tbd|todo|n/?a|none|unknown|not yet|wip|_?no response_?|未定|なし|없음|暂无|待定|offen)?\W*+$"
    r"|\W{0,3}(?:[\[<({（][^\n]*[\]>)}）]\W{0,3}$|(?:please |briefly )?(?:describe|explain)\b|a clear and concise)"
    r"|.{0,60}(?:(?:作成|記載|記入|記述)してください|(?:작성|설명)(?:해 ?주세요|하세요)|请(?:描述|填写))",
    re.IGNORECASE,
)


class Unit(NamedTuple):
    kind: Kind
    text: str
    words: str = ""  # as cues read it; code has none
    role: str = ""  # of a heading or label with a known name
    level: int = 0  # of a heading or label
    opens: bool = True  # whether it begins a paragraph or a list item


def sentence(text: str) -> Unit:
    return Unit("sentence", text, words_of(text))


def role_of(name: str, roles: Roles) -> str:
    """The role that a heading or label names, whatever numbers, emoji or translation go with it."""
    if len(name) > _NAME_CHARS:
        return ""
    name = _ORNAMENT.sub("", name).rstrip("*_ ")
    words = fold(_TRANSLATION.sub("", name) if has_cjk(name) else name)
    return roles.named(words)


def _labelled(text: str, roles: Roles) -> tuple[str, str]:
    """The role named at its start, and what follows the name."""
    label = _LABEL.match(text)
    if label and not _PRINTED.match(text) and (role := role_of(label[1] or label[2], roles)):
        return role, text[label.end() :]
    return "", text


def _heading(text: str, level: int, roles: Roles) -> Iterator[Unit]:
    text = text.strip("# \t")
    role, rest = _labelled(text, roles)
    yield Unit("heading", text, words_of(text), role or role_of(text, roles), level)
    if role and rest:
        yield sentence(rest)


def _sentences(text: str) -> Iterator[str]:
    """None ends inside a span of code."""
    start = 0
    for end in _SENTENCE_END.finditer(text):
        if end.start() - start > _SPAN_CHARS or not text.count("`", start, end.start()) % 2:
            yield text[start : end.start() + (end[0][0] != "\0")]
            start = end.end()
    yield text[start:]


def _paragraph(lines: list[str], roles: Roles) -> Iterator[Unit]:
    """Wrapped lines are joined. A line that is a label, or is in a script that is not wrapped, stands alone."""
    text = lines[0]
    if len(lines) > 1:
        text = "".join(("\0" if _LABEL.match(line) or has_cjk(line) else "\n") + line for line in lines)[1:]
    opens = True
    for said in _sentences(text):
        start = _MARKER.match(said)
        bare = said[start.end() :] if start else said
        role, rest = _labelled(bare, roles)
        if not role and opens and len(bare) < 24 and bare[-1:] not in '.。"`' and (role := role_of(bare, roles)):
            rest = ""
        if role:
            yield Unit("label", bare[: len(bare) - len(rest)], "", role, LABEL_LEVEL, opens)
            said = bare = rest
        if bare:
            yield Unit("sentence", said, words_of(bare[:_WORDS_CHARS]), opens=opens or bool(role))
        opens = False


def _fenced(lines: Iterator[str], fence: str) -> str:
    body = []
    for line in lines:
        if fence in line and not line.strip(fence[0] + " \t>"):
            break
        body.append(line)
    return "\n".join(body)


def _blocks(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each block's kind and lines."""
    kind, held = "", list[str]()
    lines = iter(text.split("\n"))
    for line in lines:
        block = _BLOCK.match(line)
        new = (block.lastgroup or "") if block else "text" if line.strip() else "blank"
        if new == "item" and kind == "indented" and line.startswith(("    ", "\t")):
            new = kind
        if held and (new in ("text", "indented") if kind != "indented" else new == kind):
            held.append(line if kind == "indented" else line.strip())
            continue
        if new == "rule" and kind == "text" and len(held) == 1 and line[0] in "=-":
            yield "heading", [("# " if line[0] == "=" else "## ") + held[0]]
        elif held:
            yield kind, held
        kind, held = new, [line.rstrip()] if new in ("text", "item", "indented") and line.strip() else []
        if new in ("heading", "row"):
            yield new, [line.strip()]
        elif block and new == "fence":
            yield new, [_fenced(lines, block["fence"])]
    if held:
        yield kind, held


def outline(text: str, roles: Roles) -> list[Unit]:
    """Front matter, comments and images are left out."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if header := _FRONT_MATTER.match(text):
        text = text[header.end() :]
    units: list[Unit] = []
    for kind, lines in _blocks(_UNSEEN.sub("", text) if "<" in text or "![" in text else text):
        if kind == "heading":
            units += _heading(lines[0], len(lines[0]) - len(lines[0].lstrip("#")), roles)
        elif kind == "row":
            units.append(Unit("row", lines[0]))
        elif kind not in ("fence", "indented"):
            units += _paragraph(lines, roles)
        elif (code := "\n".join(lines)).strip():
            units.append(Unit("code", code.strip("\n")))
    return units


def section_end(units: list[Unit], start: int) -> int:
    """Where what stands under this heading or label ends: at the next of its rank, or the next with another role."""
    head = units[start]
    for index in range(start + 1, len(units)):
        unit = units[index]
        if unit.level and (unit.level <= head.level or unit.role not in ("", head.role)):
            return index
    return len(units)


def is_placeholder(body: list[Unit]) -> bool:
    """Whether a section is empty, or still holds its template's prompt."""
    return bool(PLACEHOLDER.match(next((unit.text for unit in body if not unit.level), "")[:300]))


def clipped(text: str, most: int = EXCERPT_CHARS) -> str:
    if len(text) <= most:
        return text
    cut = max(text.rfind(" ", most // 2, most - 1), text.rfind("\n", most // 2, most - 1))
    return text[: cut if cut > 0 else most - 1].rstrip() + "…"


def _telling_lines(text: str, most: int) -> str:
    """Of output that is too long, the first line and the lines that name a failure."""
    if len(text) <= most:
        return text
    lines = text.split("\n")
    failures = [line for line in dict.fromkeys(lines[1:]) if _FAILURE_LINE.search(line)]
    return "\n…\n".join(clipped(line, most // 2) for line in [lines[0][:120], *failures[:-1][:2], *failures[-1:]])


def _shown(unit: Unit, room: int, is_output: bool) -> str:
    text = unit.text
    if unit.kind == "code":
        room = min(room, _CODE_CHARS)
        if is_output and _FAILURE_LINE.search(text):
            text = _telling_lines(text, room - 8)
        return f"```\n{clipped(text, room - 8)}\n```"
    if is_output and "\n" in text and _FAILURE_LINE.search(text):
        text = _telling_lines(text, room)
    return clipped(_LINK.sub(r"\1", text[: 4 * EXCERPT_CHARS]).strip(), room)


def excerpt(units: Iterable[Unit], is_output: bool = False) -> str:
    """As many of them as fit, without the names of their sections. Long output keeps its failures, code its start."""
    text = ""
    for unit in units:
        room = EXCERPT_CHARS - len(text) - 1
        if room < 60:
            break
        if not unit.role:
            text += ("\n" if unit.opens else "" if text[-1:] in "。！？" else " ") + _shown(unit, room, is_output)
    return text.strip()
