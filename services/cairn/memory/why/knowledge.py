"""The decisions, lessons, notes and facts that bear on a change or a file."""

import re
from collections.abc import Iterator
from itertools import islice

from cairn.contract.checking import Citation
from cairn.contract.evidence import Evidence
from cairn.contract.lessons import Lesson
from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX, note_number
from cairn.contract.why import Item
from cairn.contract.wording import statement
from cairn.memory.facts.spans import AT_MOMENT, Span
from cairn.memory.facts.tables import confirmations, evidence_of, get_fact
from cairn.memory.lessons.reading import lessons
from cairn.memory.notes.tables import Version, visible
from cairn.memory.why.finding import TYPE, Finder, excerpt, words_of
from cairn.store.database import as_array, rows

_EXAMINED_MAX = 50
# These record a change or a turn, and name files all the time.
_WRITTEN = f"""{TYPE} NOT IN ('commit', 'pull-request', 'issue', 'comment', 'review', 'review-comment', 'ci-run',
    'prompt', 'answer', 'command', 'edit', 'digest')"""


def _lessons_of(finder: Finder, note: Version) -> list[Lesson]:
    now = finder.judge.moment.valid
    return lessons(finder.db, {"kind": "lessons", "noteId": note.fields["id"]}, now, [])["lessons"]


def _lesson_item(finder: Finder, lesson: Lesson, reason: str, commit: str | None) -> Iterator[Item]:
    """A lesson cannot be read, so its id is that of its first note."""
    if first := visible(finder.db, note_number(lesson["sources"][0]["id"]) or 0, *finder.judge.moment):
        parts = [lesson["solution"], lesson["cause"]]
        if lesson["type"] != "decision":
            parts = [lesson["problem"], lesson["solution"]]
        text = " — ".join(dict.fromkeys(excerpt(part, 135) for part in parts if part))
        item = finder.item(first, "decision" if lesson["type"] == "decision" else "lesson", reason, commit, text)
        item["freshness"] = lesson["freshness"]
        if lesson["outsider"]:
            item["outsider"] = True
        yield item


def mined_from(finder: Finder, notes: list[Version], commit: str) -> Iterator[Item]:
    for note in notes:
        for lesson in _lessons_of(finder, note):
            # It would only repeat the message.
            if lesson["method"] != "commit" or lesson["type"] != "fix" or len(lesson["sources"]) > 1:
                yield from _lesson_item(finder, lesson, f"Mined from {note.fields['id']}.", commit)


def _naming(finder: Finder, words: str, pattern: str, reason: str, commit: str | None = None) -> Iterator[Item]:
    named = re.compile(pattern)
    for note, text in islice(finder.saying(words, named, _WRITTEN), _EXAMINED_MAX):
        if note.fields["type"] == "decision":
            yield finder.item(note, "decision", reason, commit, text)
            continue
        # A long page names many files, so its lesson must do so itself.
        is_page = note.fields["type"] == "document" or note.fields["passages"] > 1
        found = [
            lesson
            for lesson in _lessons_of(finder, note)
            if not is_page or named.search(f"{lesson['problem']}\n{lesson['cause']}\n{lesson['solution']}")
        ]
        for lesson in found:
            yield from _lesson_item(finder, lesson, reason, commit)
        if not found and (commit or note.fields["type"] != "document"):
            yield finder.item(note, "note", reason, commit, text)


def naming_file(finder: Finder, path: str) -> Iterator[Item]:
    start = rf"(?:(?<![\w./-])(?:\.\.?/)*|(?i:{re.escape(finder.project)})/blob/[^/\s]+/)"
    # A name such as `build` is also a word.
    is_word = path.isalpha() and path.islower()
    pattern = rf"(?:`|(?<![\w./])\./){path}(?![\w./-])" if is_word else rf"{start}{re.escape(path)}(?![\w/-]|\.\w)"
    return _naming(finder, words_of(path), pattern, f"It names {path}.")


def naming_change(finder: Finder, sha: str, pull: int | None) -> Iterator[Item]:
    names = "|".join(sha[:length] for length in range(7, len(sha) + 1))
    # Seven digits may be any number, and the index may have stemmed a hash with no digit.
    if not sha[:7].isdigit():
        yield from _naming(finder, f'"{sha[:7]}"*', rf"\b(?:{names})\b", "It names the commit.", sha)
    if pull:
        # A bare `#3` may be the third of anything.
        pattern = rf"(?i:(?:\bPR|\bpull request) ?#?|{re.escape(finder.project)}/pull/){pull}(?![\w-]|\.\d)"
        yield from _naming(finder, f'"{pull}"', pattern, "It names the pull request.", sha)


def _lines(cited: Evidence) -> list[int] | None:
    return cited.get("lines") or cited.get("captured", {}).get("lines")


def facts(finder: Finder, paths: list[str], line: int | None) -> Iterator[tuple[Item, list[Citation]]]:
    """Those that cite the line come first. A confirmation may have replaced a fact's own evidence."""
    sql = f"""SELECT fact, spans.valid_from, spans.valid_to
              FROM slots CROSS JOIN spans INDEXED BY spans_by_slot ON spans.slot = slots.id
              CROSS JOIN facts f ON f.id = fact
              WHERE project = :project AND attribute NOT GLOB '{RESERVED_ATTRIBUTE_PREFIX}*' AND {AT_MOMENT}
              AND (EXISTS (SELECT 1 FROM marks m WHERE m.fact = f.id AND cites) OR EXISTS (
                  SELECT 1 FROM json_each(f.document, '$.evidence') e
                  WHERE e.value ->> 'path' IN (SELECT value FROM json_each(:paths))))"""
    db, found = finder.db, []
    spellings = [*paths, *(f"./{path}" for path in paths)]
    for span in map(Span._make, rows(db, sql, finder.bindings | {"paths": as_array(spellings)})):
        evidence = evidence_of(db, get_fact(db, span.fact), confirmations(db, span.fact, finder.judge.moment.known))
        if cited := [each for each in evidence if each["path"] in spellings]:
            covering = [each for each in cited if line and (lines := _lines(each)) and lines[0] <= line <= lines[1]]
            found.append((not covering, -span.fact, span, (covering or cited)[0]))
    for *_, span, first in sorted(found)[:_EXAMINED_MAX]:
        belief, citations = finder.judge.answer(span)
        fact, lines = belief["current"], _lines(first)
        place = first["path"] + (f":{'-'.join(map(str, dict.fromkeys(lines)))}" if lines else "")
        said = [f"Its evidence cites {place}.", *(each["message"] for each in belief["reasons"][:1])]
        item: Item = {
            "id": fact["id"],
            "type": "fact",
            "reason": excerpt(belief["standsIn"]["message"] if "standsIn" in belief else " ".join(said)),
            "commit": None,
            "title": None,
            "excerpt": excerpt(statement(fact)),
            "source": None,
            "author": None,
            "at": fact["assertedAt"],
            "freshness": belief["freshness"],
        }
        yield item, citations
