"""What a note's author, fields and place in a history state."""

import re
from collections.abc import Iterator

from cairn.contract.names import repository_entity
from cairn.contract.stored import Note
from cairn.indexer.extracting.findings import Cited, Claim, Known, Thing
from cairn.indexer.extracting.rules import links, things
from cairn.indexer.extracting.rules.markup import key_of, unlinked

Fields = dict[str, list[str]]

# Each relation is a fact in the ledger, and a sweeping commit says little of any one file.
FILES_MAX = 20
_VALUES_MAX = 20
_LABELS_CHARS = 800

_CO_AUTHOR = re.compile(r"^co-authored-by: *+(.++)", re.IGNORECASE | re.MULTILINE)
_CLOSES = re.compile(rf"(?<![\w-])(?<!not )(?<!n't )(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +{links.NUMBER}", re.I)
_PULLED = [re.compile(rf"^Merge pull request {links.NUMBER}"), re.compile(rf"\({links.NUMBER}\)$")]
# As at the top of a decision record.
_LABEL = re.compile(r"^(?:[-*] )?\**+(Authors?|Deciders|Decision.makers|Reviewers?)\**+:\**+ (.++)", re.MULTILINE)

_AUTHORS = ("author", "authors")
_ASSIGNEES = ("assignee", "assignees", "assignedto")
_PEOPLE = {*_AUTHORS, *_ASSIGNEES, "reviewer", "reviewers", "reviewedby", "deciders", "decisionmakers", "consulted"}
_PEOPLE |= {"informed", "owner", "owners", "maintainer", "maintainers", "contributors", "attendees", "participants"}
# A page of this `type`, or a key of this name, says what the page is about.
_SUBJECTS = {"service": "Service", "app": "Application", "application": "Application", "project": "Project"}
_TYPES = _SUBJECTS | {"person": "Person", "organization": "Organization", "company": "Organization"}
_RELATIONS = {
    **dict.fromkeys(("dependson", "dependencies"), ("DEPENDS_ON", "Application")),
    **dict.fromkeys(("uses", "stack", "techstack", "technologies"), ("USES_TECHNOLOGY", "Technology")),
    **dict.fromkeys(("worksfor", "employer", "company", "org", "organization"), ("WORKS_FOR", "Organization")),
    "workson": ("WORKS_ON", "Project"),
    "deployedto": ("DEPLOYED_TO", "Container"),
    "integrateswith": ("INTEGRATES_WITH", "Application"),
    "partof": ("PART_OF", "Project"),
    "client": ("FOR_CLIENT", "Organization"),
}
_NAME = re.compile(r"[\w.][\w.+#&@/'-]*+(?: [\w.+#&'-]++){0,4}")


def fields_of(note: Note, header: Fields, body: str) -> Fields:
    """The metadata wins, since ingest has read the header with a real parser."""
    fields = {key_of(key): [value] for key, value in _LABEL.findall(body[:_LABELS_CHARS])} | header
    fields |= {key_of(key): value.splitlines() for key, value in note["metadata"].items()}
    if note["author"]:
        fields = {key: values for key, values in fields.items() if key not in _AUTHORS} | {"author": [note["author"]]}
    return {key: values[:_VALUES_MAX] for key, values in fields.items()}


def files_of(note: Note, known: Known) -> list[Thing]:
    paths = (note["metadata"].get("files") or note["metadata"].get("path") or "").splitlines()
    if len(paths) > FILES_MAX:
        return []
    return [found for path in paths if (found := things.file(known, note["project"], path))]


def of_commit(note: Note, message: str, known: Known) -> Iterator[Claim]:
    subject, project = message.partition("\n")[0].strip(), note["project"]
    for written in [note["author"] or "", *_CO_AUTHOR.findall(message)[:_VALUES_MAX]]:
        if author := things.person(known, written):
            yield Claim(None, "AUTHORED_BY", author, subject, True)
            if project and (repository := things.thing(known, repository_entity(project), "Repository")):
                yield Claim(author, "WORKS_ON", repository, subject, True)
    yield from (Claim(None, "TOUCHES", file, subject, True) for file in files_of(note, known))
    # A revert quotes the subject of what it undoes.
    if not subject.lower().startswith("revert"):
        for match in filter(None, (pattern.search(subject) for pattern in _PULLED)):
            yield Claim(None, "PART_OF", Cited(links.numbered(note, match)), subject, True)
        for match in _CLOSES.finditer(message):
            yield Claim(None, "SOLVES", Cited(links.numbered(note, match)), match[0], True)


def of_pull_request(note: Note) -> Iterator[Claim]:
    """Until it is merged it has solved nothing."""
    metadata, title = note["metadata"], note["title"] or "Merged"
    if metadata.get("state") == "merged":
        for target in filter(None, map(links.address, metadata.get("closes", "").splitlines())):
            yield Claim(None, "SOLVES", Cited(target), f"{title}: closes {target}", True)
        if sha := metadata.get("mergeCommit"):
            yield Claim(Cited(links.commit(note["project"], sha)), "PART_OF", None, title, True)


def _named(known: Known, values: list[str], entity_class: str) -> list[Thing]:
    names = [name for value in values for part in unlinked(value).split(",") if _NAME.fullmatch(name := part.strip())]
    is_software = entity_class in ("Application", "Technology", "Container")
    found = ((is_software and things.technology(known, n)) or things.thing(known, n, entity_class) for n in names)
    return [each for each in found if each]


def _titles(note: Note, fields: Fields) -> list[str]:
    return fields.get("name") or fields.get("title") or [note["title"] or ""]


def subject_of(note: Note, fields: Fields, known: Known) -> Thing | None:
    """The entity that a page is about, if its header says so."""
    names = _titles(note, fields)
    entity_class = _TYPES.get(unlinked("".join(fields.get("type") or [note["type"] or ""])).lower())
    is_template = (note["title"] or "").lower().endswith("template")
    if entity_class and not is_template and (found := _named(known, names, entity_class)):
        return found[0]
    named = (found for key, kind in _SUBJECTS.items() for found in _named(known, fields.get(key, []), kind))
    return next(named, None)


def _relations(note: Note, key: str, fields: Fields, known: Known) -> Iterator[Claim | Thing]:
    kind, entity_class = _RELATIONS[key]
    stated = subject_of(note, fields, known)
    # That the title names what the header speaks of is a guess, unless the store knows the name.
    titles = _titles(note, fields)
    is_of_person = kind.startswith("WORKS")
    subject = stated or next(iter(_named(known, titles, "Person" if is_of_person else "Application")), None)
    is_stated = bool(stated or (subject and known.get(subject.name)))
    if key in ("company", "org", "organization", "client", "dependencies") and not is_stated:
        return
    for target in _named(known, fields[key], entity_class):
        is_technology = target.entity_class == "Technology"
        if things.technology(known, target.name):
            yield target
        if subject:
            passage = f"{key}: {', '.join(fields[key])}"
            yield Claim(subject, "USES_TECHNOLOGY" if is_technology else kind, target, passage, is_stated)


def of_fields(note: Note, fields: Fields, known: Known) -> Iterator[Claim | Thing]:
    if subject := subject_of(note, fields, known):
        yield subject
    for key, values in fields.items():
        passage = f"{key}: {', '.join(values)}"
        if key in _PEOPLE:
            for person in things.people(known, "\n".join(map(unlinked, values))):
                if key in _AUTHORS or key in _ASSIGNEES:
                    yield Claim(None, "AUTHORED_BY" if key in _AUTHORS else "ASSIGNED_TO", person, passage, True)
                else:
                    yield person
        elif key in ("project", "projects"):
            yield from (Claim(None, "PART_OF", each, passage, True) for each in _named(known, values, "Project"))
        elif key in _RELATIONS:
            yield from _relations(note, key, fields, known)
