"""What the rules find in one note."""

import re

import pytest

from cairn.indexer.extracting.findings import Cited, Match, Thing
from cairn.indexer.extracting.rules import reading

SHOP = "github.com/acme/shop"
SHA = "3f2a9c1d" * 5


class Known:
    def __init__(self, extracted=False, **classes):
        self.things, self.extracted = {name.lower(): Thing(name, kind) for name, kind in classes.items()}, extracted

    def get(self, name):
        return self.things.get(name.lower())

    def find(self, text):
        found = ((word, self.get(word[0])) for word in re.finditer(r"\w+", text))
        return (Match(*word.span(), thing, self.extracted) for word, thing in found if thing)


def found(text, known=None, **fields):
    note = dict.fromkeys(("title", "source", "author", "thread", "type")) | {"tags": [], "metadata": {}}
    return reading.extract(note | {"project": SHOP} | fields, text, known or Known())


def names(text, known=None, **fields):
    return {thing.name for thing in found(text, known, **fields).mentions}


def said(text, known=None, stated=False, **fields):
    claims = found(text, known, **fields).claims
    ends = ((each.origin or ["note"], each.type, each.target) for each in claims if each.is_stated == stated)
    return [f"{origin[0]} {kind} {target[0]}" for origin, kind, target in ends]


def commit(message, files=("src/pay.py",), author="Ana Silva"):
    listed = "\n".join(files)
    return {
        "text": f"{message}\n\nFiles:\n{listed}",
        "type": "commit",
        "author": author,
        "metadata": {"sha": SHA, "files": listed},
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We moved from postgres to MariaDB on k8s.", {"PostgreSQL", "MariaDB", "Kubernetes"}),
        ("It runs in GitHub Actions, with Node.js and C++.", {"GitHub Actions", "Node.js", "C++"}),
        ("A Redis-backed queue, on MySQL/SQLite.", {"Redis", "MySQL", "SQLite"}),
        ("The worker is written in Go, and the page in React.", {"Go", "React"}),
        ("Go home. Make tea. React calmly to rust, then thank Ruby Tanaka for a swift reply.", set()),
        ("See https://redis.io, `redis.conf`, my-docker-fork and\n\n```\npython x\n```\n<!-- Kafka -->", set()),
    ],
)
def test_technologies(text, expected):
    assert names(text) == expected


def test_a_tag_counts_only_if_it_is_known():
    assert names("Done.", Known(billing="Service"), tags=["golang", "billing", "urgent"]) == {"Go", "billing"}


def test_the_store_has_the_last_word_on_names_and_classes():
    assert found("It is in postgres.", Known(Postgres="Service")).mentions == [Thing("Postgres", "Service")]


def test_a_name_that_only_extraction_defined_must_look_like_one():
    text = "Checkout is slow, so checkout a branch."
    assert names(text, Known(Checkout="Project")) == {"Checkout"}
    assert names(text, Known(True, Checkout="Project")) == set()
    assert names("We shipped Checkout today.", Known(True, Checkout="Project")) == {"Checkout"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("billing depends on ledger", ["billing DEPENDS_ON ledger"]),
        ("billing calls ledger", ["billing DEPENDS_ON ledger"]),
        ("The billing service depends on `ledger` and auth.", ["billing DEPENDS_ON ledger", "billing DEPENDS_ON auth"]),
        ("Ana works for Acme.", ["Ana WORKS_FOR Acme"]),
        ("Acme is a client of Initech.", ["Acme CLIENT_OF Initech"]),
        ("api uses Redis and Postgres", ["api USES_TECHNOLOGY Redis", "api USES_TECHNOLOGY PostgreSQL"]),
        ("api uses Redis and shop uses Kafka", ["api USES_TECHNOLOGY Redis", "shop USES_TECHNOLOGY Kafka"]),
        (
            "- shop is deployed to web-1\n- shop runs on Heroku",
            ["shop DEPLOYED_TO web-1", "shop USES_TECHNOLOGY Heroku"],
        ),
        ("[[Shop]] is a **Django** app.", ["Shop USES_TECHNOLOGY Django"]),
        ("billing hängt von ledger ab. Ana arbeitet bei Acme.", ["billing DEPENDS_ON ledger", "Ana WORKS_FOR Acme"]),
        ("billing does not depend on ledger. shop no longer uses Redis. shop never uses Kafka.", []),
        ("If billing depends on ledger, stop. shop uses Redis unless told. billing depends on ledger?", []),
        ("It uses Redis. She works for Acme. This depends on ledger. Performance depends on load.", []),
        ("shop uses Redis or Valkey. shop uses caution. shop nutzt Redis nicht.", []),
        ("```\nbilling depends on ledger\n```", []),
    ],
)
def test_sentences(text, expected):
    assert said(text) == expected


def test_a_guess_has_its_sentence_and_defines_nothing():
    mentions, [claim], *_ = found("Good news. Ana works for Acme. More soon.")
    assert claim == (Thing("Ana", "Person"), "WORKS_FOR", Thing("Acme", "Organization"), "Ana works for Acme.", False)
    assert mentions == []


def test_a_long_document_needs_more_than_a_bare_word():
    text = "Nothing is said here. " * 30 + "latency depends on distance. The Orders API talks to the Stock API."
    assert said(text) == ["Orders API DEPENDS_ON Stock API"]


@pytest.mark.parametrize(
    "header",
    [
        "---\nservice: billing\nauthor: Ana Silva <a@x.io>\ndepends_on: [ledger, redis]\n"
        "reviewers:\n  - '[[Bo Li]]'\n---",
        '+++\r\nservice = "billing"\r\nauthor = "Ana Silva"\r\n'
        'dependsOn = ["ledger", "redis"]\r\nreviewer = "Bo Li"\r\n+++',
    ],
)
def test_front_matter_in_the_text(header):
    expected = ["note AUTHORED_BY Ana Silva", "billing DEPENDS_ON ledger", "billing USES_TECHNOLOGY Redis"]
    assert said(f"{header}\nText.", stated=True) == expected
    assert names(f"{header}\nText.") == {"billing", "ledger", "Redis", "Ana Silva", "Bo Li"}


def test_that_a_title_names_the_subject_is_a_guess():
    fields = {"title": "billing", "metadata": {"uses": "Kafka"}}
    assert said("Text.", **fields) == ["billing USES_TECHNOLOGY Kafka"]
    assert said("Text.", Known(billing="Service"), stated=True, **fields) == ["billing USES_TECHNOLOGY Kafka"]


@pytest.mark.parametrize("author", ["dependabot[bot]", "Release Bot", "assistant", "Claude", "{{name}}", "e-0001", " "])
def test_no_person(author):
    assert names("Text.", author=author) == set()


def test_a_commit():
    message = "Round cents (#14)\n\nFixes #12.\n\nCo-authored-by: Claude <noreply@example.com>"
    assert said(stated=True, **commit(message)) == [
        "note AUTHORED_BY Ana Silva",
        "Ana Silva WORKS_ON repo:acme/shop",
        "note TOUCHES repo:acme/shop/src/pay.py",
        f"note PART_OF {SHOP}#14",
        f"note SOLVES {SHOP}#12",
    ]


def test_a_sweeping_commit_touches_nothing():
    assert names(**commit("Format", [f"src/f{number}.py" for number in range(21)], "ci")) == set()


@pytest.mark.parametrize(("state", "cited"), [("merged", [Cited(f"{SHOP}#12")]), ("open", [])])
def test_only_a_merged_pull_request_solves(state, cited):
    metadata = {"state": state, "closes": f"{SHOP}/issues/12"}
    assert [claim.target for claim in found("Text.", type="pull-request", metadata=metadata).claims] == cited


def test_a_file_has_one_name():
    name = "repo:acme/shop/src/pay.py"
    assert name in names(**commit("Round"))
    assert names("Edited", type="edit", metadata={"files": "src/pay.py\n/etc/hosts"}) == {name}
    assert names("See `./src/pay.py:12`, `setup.py`, `/etc/a.conf` and `path/to/x.py`.") == {name}
    assert names("See [it](../src/pay.py).", source="docs/a.md") == {name}
    assert names("See `src/pay.py`.", project=None) == {"src/pay.py"}
    assert names("In https://github.com/other/lib, see `src/pay.py`.") == set()


PAGE = {"source": "docs/Pay Flow.md", "title": "Paying", "metadata": {"aliases": "Till"}}
ISSUE = {"source": f"{SHOP}/issues/12", "type": "issue"}


@pytest.mark.parametrize(
    ("text", "other", "is_local"),
    [
        ("[[pay flow#Steps|this]]", PAGE, True),
        ("[[Paying]]", PAGE, True),
        ("---\nup: '[[Till]]'\n---\n", PAGE, True),
        ("[this](../docs/Pay%20Flow.md#steps)", PAGE, True),
        (f"https://{SHOP}/blob/main/docs/Pay%20Flow.md", PAGE, False),
        ("As in #12.", ISSUE, True),
        ("As in acme/shop#12.", ISSUE, False),
        (f"<https://{SHOP}/issues/12#issuecomment-1>", ISSUE, False),
        (f"Since `{SHA[:9]}`.", {"type": "commit", "metadata": {"sha": SHA}}, True),
        ("See http://www.example.com/a/.", {"source": "https://example.com/a"}, False),
    ],
)
def test_a_link_meets_what_it_names(text, other, is_local):
    called = set(found("Text.", **other).called)
    assert called & set(found(text, source="notes/a.md").links)
    assert bool(called & set(found(text, source="notes/a.md", project="github.com/acme/web").links)) != is_local


def test_memos_and_conversations_are_quiet():
    assert found("A memo.").called == []
    text = "api uses Redis, see #12"
    assert found(text, type="prompt", author="user", source="claude:1#a") == (
        [Thing("Redis", "Technology")],
        [],
        [],
        [],
    )
    assert found(text, type="command") == ([], [], [], [])


def test_output_is_bounded():
    lines = (f"app-{n} depends on lib-{n}, see `src/f{n}.py` and [[page {n}]] {'x' * 600}." for n in range(300))
    mentions, claims, links, _ = found("\n\n".join(lines))
    assert (len(mentions), len(claims), len(links)) == (reading.MENTIONS_MAX, reading.CLAIMS_MAX, reading.LINKS_MAX)
    assert max(len(claim.passage) for claim in claims) <= reading.PASSAGE_CHARS_MAX
    assert found(f"[[{'x' * 600}]] https://example.com/{'x' * 600} `a/{'x' * 600}.py`") == ([], [], [], [])


@pytest.mark.parametrize("unit", ["-", ".", "[", "[[a](", "`", "<a ", "<!--", "a/", "\n", "A uses Redis, "])
def test_a_long_run_of_one_mark_is_read_to_its_end(unit):
    """A pattern that backtracks would take hours over this."""
    assert "Kafka" in names(f"a{unit * (500_000 // len(unit))} --> It is in Kafka.")
