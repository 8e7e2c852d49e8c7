"""Relations that plain sentences state: a name, a verb and one or more names. Each is a guess."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from cairn.indexer.extracting.findings import Claim, Known, Thing
from cairn.indexer.extracting.rules import technologies, things, words
from cairn.indexer.extracting.rules.words import COMMON, VERBS, Verb

_SUBJECT_CHARS = 160
_REST_CHARS = 240
_OBJECTS_MAX = 8
_VERBS_MAX = 2000
# In a note this short, a bare word beside the verb is likelier a name than in a document.
_MEMO_CHARS = 500

_VERB = re.compile(f" (?:(?:{words.ADVERBS}) )?(?:{'|'.join(f'({verb.pattern})' for verb in VERBS)}) ")
# A wrapped line goes on. A list item, a heading, a cell or a line of a memo does not.
_WRAP = re.compile(r"\n(?<=[^\n]{50}\n)[ \t]*+(?![-*+#>|\n]|\d+[.)] )")
_START = re.compile(r".*(?:[.!?;] |\n)", re.DOTALL)
_END = re.compile(r"[.!?;](?!\S)|\n|\Z")
_TAIL = r"[\w+#]*+(?:[./-][\w+#]++)*+"
_NAME = re.compile(
    rf"(?P<article>(?:[Tt]he|[Oo]ur|[Mm]y|[Aa]n?|[Dd](?:er|ie|as|em)) )?"
    rf"(?:`(?P<code>[^\W\d_]{_TAIL})`|(?P<name>[A-ZÄÖÜ]{_TAIL}(?: [A-ZÄÖÜ]{_TAIL}){{0,3}}+|[^\W\d_]{_TAIL}))"
    rf"(?: (?P<kind>{words.LABELS}|{words.KINDS})\b)?"
)
_NEXT = re.compile(r",? (?:and|und) |, ")
_VERSION = re.compile(r" v?\d[\w.]*+")
_IDENTIFIER = re.compile(r"[_/]|\.(?!js$|io$|com$|org$|[A-Z]+\b)|^[a-z]+[A-Z]")


class Sentences:
    def __init__(self, prose: str, known: Known) -> None:
        self.text, self.known = _WRAP.sub(" ", prose), known
        self.is_memo = len(prose) <= _MEMO_CHARS

    @cached_property
    def _inner_words(self) -> set[str]:
        return set(re.findall(r"(?<=[a-z,] )\w++", self.text))

    def _is_name(self, match: re.Match[str], entity_class: str) -> bool:
        name, kind, article = match["code"] or match["name"], match["kind"], match["article"]
        if entity_class in ("Person", "Organization"):
            return not (kind or article) and (self.is_memo or name in self._inner_words or " " in name)
        if kind or words.PROGRAM.search(name) or ("-" in name and (match["code"] or not article)):
            return True
        if name.islower() or len(name) < 3 or article:
            return self.is_memo
        # Any word has a capital at the start of a sentence, so see how the note writes it elsewhere.
        return self.is_memo or " " in name or name in self._inner_words or name.lower() not in self._inner_words

    def _guess(self, match: re.Match[str], entity_class: str) -> Thing | None:
        name, kind = match["code"] or match["name"], match["kind"]
        is_deed = re.match(r"[A-Z]\w+ing ", name) and not (match["article"] or words.PROGRAM.search(name))
        if (match["article"] or "").lower() in ("a ", "an ") or name.lower().split()[0] in COMMON or is_deed:
            return None
        if stored := self.known.get(f"{name} {kind}") if kind else None:
            return stored
        if technologies.named(name):
            is_meant = not kind and (self.is_memo or not (technologies.is_ambiguous(name) and name.islower()))
            return things.technology(self.known, name) if is_meant else None
        # The billing service is billing, but the Stripe adapter is not Stripe.
        is_whole = not kind or bool(re.fullmatch(words.LABELS, kind))
        if is_whole and (stored := self.known.get(name)):
            return stored
        if _IDENTIFIER.search(name) or things.is_path(name) or not self._is_name(match, entity_class):
            return None
        if not is_whole or (kind and name.isalpha() and name.islower() and not (match["code"] or self.is_memo)):
            name = f"{name} {kind}"
        if entity_class == "Application" and kind in ("service", "microservice"):
            entity_class = "Service"
        is_abstract = name.isalpha() and not kind and words.ABSTRACT.search(name)
        return None if is_abstract else things.thing(self.known, name, entity_class)

    def _technology(self, rest: str, start: int, verb: Verb) -> tuple[Thing | None, int] | None:
        """A technology is used even if the sentence speaks of a part of it, as in "a managed Redis cluster"."""
        lead = words.QUALITIES.match(rest, start)
        if not (lead and (entry := technologies.at(rest, lead.end()))):
            return None
        if not (entry.care == "plain" or self.is_memo or rest.startswith(entry.spelling, lead.end())):
            return None
        end = lead.end() + len(entry.spelling) + lead[0].endswith("`")
        end = version.end() if (version := _VERSION.match(rest, end)) else end
        is_meant = words.DESCRIBED.match(rest, end) if verb.is_description else not words.OTHER.match(rest, end)
        return things.technology(self.known, entry.spelling) if is_meant else None, end

    def _object(self, rest: str, start: int, verb: Verb) -> tuple[Thing | None, int]:
        if found := self._technology(rest, start, verb):
            return found
        if verb.is_description or not (match := _NAME.match(rest, start)) or not words.AFTER.match(rest, match.end()):
            return None, start
        is_program = match["kind"] or words.PROGRAM.search(match[0])
        guess = self._guess(match, "Application" if is_program and verb.target == "Technology" else verb.target)
        if guess and not self.known.get(guess.name):
            # Anything can be used, and a function can be called.
            is_vague = verb.target == "Technology" and not (is_program or guess.name.istitle())
            if is_vague or (match["code"] and not is_program and not self.is_memo):
                guess = None
        return guess, match.end()

    def _objects(self, rest: str, verb: Verb) -> Iterator[Thing]:
        start = 0
        for index in range(_OBJECTS_MAX):
            found, end = self._object(rest, start, verb)
            if not found or words.ALTERNATIVE.match(rest, end) or (index and words.CLAUSE.match(rest, end)):
                return
            yield found
            if not (joint := _NEXT.match(rest, end)):
                return
            start = joint.end()

    def _subject(self, start: int, end: int) -> re.Match[str] | None:
        """All that lies between the start of a clause and its verb."""
        clauses = (opening.end() for opening in words.OPENING.finditer(self.text, start, end))
        lead = words.BULLET.match(self.text, start, end)
        starts = [lead.end() if lead else start, *clauses]
        return next(filter(None, (_NAME.fullmatch(self.text, each, end) for each in reversed(starts))), None)

    def claims(self) -> Iterator[Claim]:
        text = self.text
        for match in islice(_VERB.finditer(text), _VERBS_MAX):
            verb, reach = VERBS[(match.lastindex or 1) - 1], max(0, match.start() - _SUBJECT_CHARS)
            start = before.end() if (before := _START.match(text, reach, match.start())) else reach
            stop = _END.search(text, match.end(), match.end() + _REST_CHARS)
            if not stop or stop[0] == "?" or not (subject := self._subject(start, match.start())):
                continue
            if words.DOUBT.search(text, start, match.start()) or words.CONDITION.search(text, start, stop.start()):
                continue
            if origin := self._guess(subject, verb.origin):
                for target in self._objects(text[match.end() : stop.start()], verb):
                    if kind := _kind(verb, target):
                        yield Claim(origin, kind, target, text[start : stop.end()], False)


def _kind(verb: Verb, target: Thing) -> str | None:
    """Whatever a program does with a technology, it uses it. A program that it uses, it depends on."""
    if target.entity_class == "Technology":
        return None if verb.origin in ("Person", "Organization") or verb.type == "PART_OF" else "USES_TECHNOLOGY"
    if verb.type == "WORKS_ON" and target.entity_class in ("Application", "Service"):
        return "DEVELOPS"
    return "DEPENDS_ON" if verb.type == "USES_TECHNOLOGY" else verb.type
