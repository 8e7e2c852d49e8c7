"""Answer `brief`."""

import posixpath
import re
import unicodedata
from itertools import chain, zip_longest

from cairn.contract import limits
from cairn.contract.briefing import Brief, Briefed
from cairn.contract.caller import Caller
from cairn.contract.checking import Citation
from cairn.contract.names import fact_number
from cairn.contract.scope import project_of, session_of
from cairn.contract.stored import Belief
from cairn.contract.times import parse_time
from cairn.memory.briefing import items
from cairn.memory.briefing.finding import RULE_PREFIXES, Finder, packages
from cairn.memory.briefing.layout import CHANGES, DOUBTS, FACTS, LAST, LESSONS, RULES, SECTIONS, Item, Section, lay_out
from cairn.memory.facts.spans import Span
from cairn.memory.freshness import Judge
from cairn.memory.notes.projection import OUTDATED
from cairn.memory.notes.tables import Version
from cairn.memory.paging import Page
from cairn.memory.search.hits import BYTES_A_TOKEN
from cairn.memory.tiers.tables import marks_on
from cairn.store.database import Database

# About three times as many facts are judged as would fit.
_TOKENS_A_CANDIDATE, _CANDIDATES_MIN = 12, 48
_NO_PROJECT = "A brief is of one project. None was named, so this one holds only shared memory."


def _in_turn(*lists: list[Item]) -> list[Item]:
    return list(filter(None, chain.from_iterable(zip_longest(*lists))))


class _Briefing:
    def __init__(self, db: Database, request: Brief, now: int, budget: int) -> None:
        self._db, self._request = db, request
        self._reviewed, self._for_file = request.get("reviewedOnly", False), request.get("forFile", False)
        self._read = {unicodedata.normalize("NFC", posixpath.normpath(path)) for path in request.get("alreadyRead", ())}
        self._project = project_of(request) or ""
        self._packages = packages(self._project, request.get("context", {}).get("folder", "")) if self._project else []
        self._judge = Judge.of(db, Page({}, db, now).moment, request)
        most = max(budget // _TOKENS_A_CANDIDATE, _CANDIDATES_MIN)
        self.finder = Finder(
            db, self._judge.moment, self._project, most, shared=not self._for_file, reviewed=self._reviewed
        )
        self._outsiders = items.Outsiders(db)
        self._noted: set[int] = set()
        self.sections: dict[Section, list[Item]] = {section: [] for section in SECTIONS}
        self.to_check: list[Citation] = []

    def _notes(self, versions: list[Version], *, as_lesson: bool = False) -> list[Item]:
        """The fresh ones. The others are to be checked, if they are this project's."""
        fresh = []
        for version in versions:
            note = version.fields
            is_wrong = marks_on(self._db, version.note, version.position, self._judge.moment.known)
            is_unreviewed = self._reviewed and note.get("trust") != "human-reviewed"
            if is_wrong or is_unreviewed or note.get("status") in OUTDATED or version.note in self._noted:
                continue
            self._noted.add(version.note)
            reasons, citations = self._judge.note(version)
            item = items.of_note(self._db, version, reasons, is_terse=self._reviewed, as_lesson=as_lesson)
            if self._for_file:
                item = item._replace(source="note")  # its own may be a path in someone's home
            if not as_lesson:
                self.to_check += citations
            if not reasons:
                fresh.append(item)
            elif not as_lesson:
                self.sections[DOUBTS].append(item)
        return fresh

    def _may_show(self, belief: Belief) -> bool:
        fact = belief["current"]
        if "markedWrong" in belief or (self._reviewed and belief["assurance"]["trust"] != "human-reviewed"):
            return False
        return not (self._for_file and fact["entity"].startswith("person:")) and not self._outsiders.are_behind(fact)

    def _rank(self, belief: Belief) -> tuple[bool, int, str, int]:
        """What people stated before what a file says, and then the nearest to the working folder."""
        fact, path = belief["current"], items.rule_file(belief["current"])
        entity = fact["entity"]
        if path and self._project:
            # The rules in `web/.cursor/rules` are those of `web`.
            entity = packages(self._project, re.sub(r"(^|/)\..*", "", posixpath.dirname(path)))[0]
        distance = self._packages.index(entity) if entity in self._packages else len(self._packages)
        return bool(path), distance, path or "", (fact_number(fact["id"]) or 0) if path else 0

    def _beliefs(self, spans: list[Span]) -> list[Belief]:
        beliefs = {}
        for span in spans:
            belief, citations = self._judge.answer(span)
            self.to_check += citations
            if self._may_show(belief):
                beliefs[belief["current"]["id"]] = belief
        return sorted(beliefs.values(), key=self._rank)

    def _section_of(self, belief: Belief, since: int | None) -> Section | None:
        fact = belief["current"]
        if belief["reasons"] or belief["disputedBy"]:
            return DOUBTS
        if fact["attribute"].startswith(RULE_PREFIXES):
            return None if items.rule_file(fact) in self._read else RULES
        is_new = since is not None and parse_time(fact.get("movedFrom", fact)["assertedAt"]) > since
        return CHANGES if is_new else FACTS

    def gather(self, actor: str) -> None:
        finder, sections = self.finder, self.sections
        last = None if self._for_file else finder.last_conversation(actor, session_of(self._request) or "")
        since = last.at if last else None
        for belief in self._beliefs(finder.facts(self._packages, since)):
            if section := self._section_of(belief, since):
                sections[section].append(items.of_fact(belief, is_terse=self._reviewed, is_nameless=self._for_file))
        sections[RULES] = _in_turn(self._notes(finder.pinned()), sections[RULES])
        if last:
            sections[LAST] = self._notes([last])
            decisions, commits = (self._notes(finder.since(last.at, kind)) for kind in ("decision", "commit"))
            sections[CHANGES] = _in_turn(sections[CHANGES], decisions, commits)
        if self._for_file:
            sections[DOUBTS] = []
        else:
            sections[LESSONS] = self._notes(finder.proven(), as_lesson=True)


def brief(db: Database, request: Brief, now: int, actor: str = Caller().actor) -> Briefed:
    budget = min(request.get("budget", limits.BRIEF_TOKENS_DEFAULT), limits.BRIEF_TOKENS_MAX)
    briefing = _Briefing(db, request, now, budget)
    briefing.gather(actor)
    text, ids, left_out = lay_out(briefing.sections, budget * BYTES_A_TOKEN, briefing.finder.is_partial)
    notices = [] if project_of(request) else [_NO_PROJECT]
    if not text and any(briefing.sections.values()):
        notices.append(f"Nothing fits in {budget:,} tokens. {left_out}")
    return {"kind": "briefed", "text": text, "ids": ids, "toCheck": briefing.to_check, "notices": notices}
