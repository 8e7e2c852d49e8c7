"""Read one note."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from cairn.contract.stored import Note
from cairn.indexer.extracting.findings import Claim, Findings, Known, Thing
from cairn.indexer.extracting.rules import links, markup, structure, technologies, things
from cairn.indexer.extracting.rules.sentences import Sentences

MENTIONS_MAX = 100
CLAIMS_MAX = 50
LINKS_MAX = 200
PASSAGE_CHARS_MAX = 400
# What a turn of a conversation is about comes early. The rest is often pasted.
_TURN_CHARS = 2000


def _named(note: Note, body: markup.Body, known: Known) -> Iterator[Thing | None]:
    prose = f"{note['title'] or ''}\n{body.prose}"
    yield from (match.thing for match in known.find(prose) if things.is_meant(match, prose))
    spellings = dict.fromkeys(entry.spelling for entry in technologies.within(prose))
    yield from (things.technology(known, spelling) for spelling in spellings)
    yield from things.files_in(known, note["project"], prose, links.leaves_project(note, body))


def _tagged(tags: list[str], known: Known) -> Iterator[Thing | None]:
    return (known.get(tag) or things.technology(known, tag) for tag in tags if things.is_name(tag))


def _linked_files(note: Note, body: markup.Body, known: Known) -> Iterator[Thing | None]:
    """A linked page is a note, and so is among the links."""
    for written in dict.fromkeys(body.addresses) if note["source"] else ():
        path = links.relative(note, written)
        if things.is_path(path.rpartition("/")[2]) and not links.is_page(path):
            yield things.file(known, note["project"], path)


def _sure_ends(claims: list[Claim], known: Known) -> Iterator[Thing]:
    for claim in claims:
        for end in (claim.origin, claim.target):
            if isinstance(end, Thing) and (claim.is_stated or technologies.named(end.name) or known.get(end.name)):
                yield end


def _mentions(found: Iterable[Thing | None]) -> list[Thing]:
    return list({each.name.casefold(): each for each in found if each}.values())[:MENTIONS_MAX]


def _claims(found: Iterable[Claim]) -> list[Claim]:
    claims: dict[object, Claim] = {}
    for claim in found:
        if claim.origin != claim.target:
            passage = " ".join(claim.passage[:PASSAGE_CHARS_MAX].split())
            claims.setdefault(claim[:3], claim._replace(passage=passage))
            if len(claims) == CLAIMS_MAX:
                break
    return list(claims.values())


def _targets(found: Iterable[str], but: Iterable[str] = ()) -> list[str]:
    own = set(but)
    return list(islice((each for each in dict.fromkeys(found) if things.is_name(each) and each not in own), LINKS_MAX))


def _of_machine(note: Note, text: str, known: Known) -> Findings:
    """Conversations and logs are many, and much of them is tried and dropped, so they claim nothing."""
    found: list[Thing | None] = [*structure.files_of(note, known)]
    if note["type"] in ("prompt", "answer", "digest"):
        opening = text if len(text) <= _TURN_CHARS else text[:_TURN_CHARS].rpartition(" ")[0]
        found += _named(note, markup.read(opening), known)
    sha = note["metadata"].get("sha")
    return Findings(_mentions(found), [], _targets([links.commit(note["project"], sha)] if sha else []), [])


def extract(note: Note, text: str, known: Known) -> Findings:
    if note["type"] in ("prompt", "answer", "digest", "edit", "command", "ci-run"):
        return _of_machine(note, text, known)
    header, markdown = markup.parted(text)
    fields = structure.fields_of(note, header, markdown)
    stated: list[Claim | Thing]
    if note["type"] == "commit":
        markdown = markdown.removesuffix(f"\n\nFiles:\n{note['metadata'].get('files')}")
        stated = list(structure.of_commit(note, markdown, known))
    else:
        stated = [*structure.of_pull_request(note), *structure.of_fields(note, fields, known)]
    if note["type"] == "review-comment":
        stated += structure.files_of(note, known)
    # A bot pastes other projects' release notes.
    if note["type"] in ("commit", "pull-request", "comment") and "[bot]" in (note["author"] or ""):
        markdown = ""
    body = markup.read(markdown)
    body.wikilinks.extend(markup.wikilinks_in(header))

    guessed = Sentences(body.prose, known).claims()
    claims = _claims(chain((each for each in stated if isinstance(each, Claim)), guessed))
    mentions = chain(
        _sure_ends(claims, known),
        (each for each in stated if isinstance(each, Thing)),
        _tagged(note["tags"] or header.get("tags", []), known),
        _named(note, body, known),
        _linked_files(note, body, known),
    )
    called = _targets(links.called(note, [*header.get("title", []), *fields.get("aliases", [])]))
    return Findings(_mentions(mentions), claims, _targets(links.links_of(note, body), but=called), called)
