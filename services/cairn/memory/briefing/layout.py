"""Share a budget between the sections of a brief."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from cairn.contract.fencing import LEGEND, entry, fenced

_ABOUT = f"Cairn's brief. {LEGEND}"
_CUT = "… (cut)"
# So that the first entries of all sections fit together.
_ENTRY_SHARE, _ENTRY_BYTES_MIN = 9, 180


class Section(NamedTuple):
    heading: str
    noun: str
    weight: int


RULES = Section("Pinned rules:", "rules", 3)
FACTS = Section("Facts:", "facts", 3)
LAST = Section("Where your last conversation stopped:", "last conversation", 2)
CHANGES = Section("Changed since then:", "changes", 2)
DOUBTS = Section("Check again before you rely on these:", "to check", 2)
LESSONS = Section("Proven in other projects:", "lessons", 1)
SECTIONS = (RULES, FACTS, LAST, CHANGES, DOUBTS, LESSONS)


class Item(NamedTuple):
    id: str
    # The parts share the entry's room, so a long one does not push out the next.
    parts: Sequence[str]
    source: str
    trust: str
    freshness: str = "fresh"


class Layout(NamedTuple):
    text: str
    ids: list[str]
    left_out: str


def _size(line: str) -> int:
    return len(line.encode()) + 1


def _clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most].rstrip() + _CUT


def _line(item: Item, room: int) -> str:
    most = room
    while True:
        text = " ".join(_clipped(part, most) for part in item.parts if part)
        line = entry(item.id, text, item.source, item.trust, item.freshness)
        if _size(line) <= room or most <= 20:
            return line
        most = min(most, max(map(len, item.parts))) * 7 // 8


def _left_out(counts: Mapping[Section, int], is_partial: bool) -> str:
    said = [f"{section.noun} ({count})" for section, count in counts.items() if count]
    said += ["older memory"] * is_partial
    return f"Left out: {', '.join(said)}. Use cairn_recall, cairn_search or a larger budget." if said else ""


def _fill(items: Mapping[Section, Sequence[Item]], room: int, entry_room: int) -> dict[Section, list[tuple[str, str]]]:
    """The section that has had least for its weight goes next, and what one does not need goes to the others."""
    waiting: dict[Section, Iterator[Item]] = {section: iter(found) for section, found in items.items()}
    taken: dict[Section, list[tuple[str, str]]] = {section: [] for section in items}
    spent = dict.fromkeys(items, 0)
    while waiting:
        section = min(waiting, key=lambda each: spent[each] / each.weight)
        if item := next(waiting[section], None):
            line = _line(item, entry_room)
            size = _size(line) + (0 if taken[section] else _size(section.heading))
        if not item or size > room:
            del waiting[section]
            continue
        taken[section].append((item.id, line))
        spent[section] += size
        room -= size
    return taken


def lay_out(items: Mapping[Section, Sequence[Item]], room: int, is_partial: bool) -> Layout:
    """In at most `room` bytes. `is_partial` says that the store has more than was looked at."""
    entry_room = max(room // _ENTRY_SHARE, _ENTRY_BYTES_MIN)
    room -= _size(fenced(_ABOUT, []))
    counts = {section: len(found) for section, found in items.items()}
    footer = _size(_left_out(counts, is_partial))
    for kept_back in (footer,) if is_partial else (0, footer):
        taken = _fill(items, room - kept_back, entry_room)
        left_out = _left_out({section: counts[section] - len(taken[section]) for section in items}, is_partial)
        if not left_out:
            break
    ids = [name for shown in taken.values() for name, _ in shown]
    lines = [line for section, shown in taken.items() if shown for line in (section.heading, *dict(shown).values())]
    return Layout(fenced(_ABOUT, filter(None, [*lines, left_out])) if ids else "", ids, left_out)
