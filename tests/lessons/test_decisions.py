from pathlib import Path

import pytest

from cairn.indexer.mining.rules.decisions import DECISIONS_MAX, decisions_in
from cairn.indexer.mining.rules.finding import Finding

SAMPLES = Path(__file__).parents[3] / "shared/data/samples/adr"

MADR = """---
status: accepted
---
# Pick a queue

## Context and Problem Statement

Where do jobs wait?

## Considered Options

* Redis
* Redis Streams
* [Kafka](https://example.com) - run by another team

## Decision Outcome

Chosen option: "Redis Streams", because {reason}

### Consequences

* Bad, because it needs Redis 5.

## Pros and Cons of the Options

### Redis

* Good, because it is simple.

### Redis Streams

* Good, because jobs survive a crash.
* Bad, because it is new to us.
"""


@pytest.mark.parametrize(
    ("reason", "cause"),
    [("we run it.", "because we run it."), ("comes out best (see below).", "* Good, because jobs survive a crash.")],
)
def test_madr(reason, cause):
    assert decisions_in("Pick a queue", MADR.format(reason=reason), True) == [
        Finding("Where do jobs wait?", cause, '"Redis Streams"', ("Redis", "Kafka - run by another team"))
    ]


def test_nygard():
    text = (
        "# 3. Queue\n\n## Status\n\nAccepted\n\n## Context\n\nJobs get lost.\n\n## Decision\n\n"
        "We will use Postgres instead of Redis. This is because we back it up.\n\n## Consequences\n\nMore load."
    )
    choice, reason = "We will use Postgres instead of Redis.", "This is because we back it up."
    assert decisions_in("Queue", text, True) == [Finding("Jobs get lost.", reason, f"{choice} {reason}", ("Redis",))]


@pytest.mark.parametrize(
    "names",
    [
        ("Background", "Decision", "Rationale", "Alternatives considered"),
        ("Kontext", "Entscheidung", "Begründung", "Alternativen"),
        ("背景", "決定", "理由", "代替案"),
        ("배경", "결정", "근거", "대안"),
        ("背景", "决策", "理由", "备选方案"),
    ],
)
@pytest.mark.parametrize("form", ["## {}\n\n{}\n\n", "{}: {}\n"])
def test_a_note_that_is_laid_out_as_a_decision(names, form):
    text = "".join(map(form.format, names, ("Jobs get lost.", "Postgres", "It has backups.", "Kafka")))
    assert decisions_in("", text, False) == [Finding("Jobs get lost.", "It has backups.", "Postgres", ("Kafka",))]


def test_an_option_is_not_called_rejected_if_it_may_be_the_chosen_one():
    [found] = decisions_in("Queue", "## Options\n\n- Redis\n- Kafka\n\n## Decision\n\nThe second.", True)
    assert found == Finding("Queue", "", "The second.")


def test_an_empty_record():
    assert decisions_in("Title", "## Context\n\n{Describe it}\n\n## Decision\n\n{What was chosen}", True) == []


@pytest.mark.parametrize(
    ("text", "reason", "rejected"),
    [
        ("We chose Postgres over Redis because it has backups.", "because it has backups.", ("Redis",)),
        ("Decided to use Postgres instead of Redis.", "", ("Redis",)),
        ("All done. I went with Postgres, since we run it already.", "since we run it already.", ()),
        ("We opted for Postgres rather than Redis. The reason is cost.", "The reason is cost.", ("Redis",)),
        ("We chose Postgres because it has backups. We rejected Redis since it has none.", "backups", ("Redis",)),
        ("We chose Postgres. Redis was ruled out.", "", ("Redis",)),
        ("Wir haben uns für Postgres statt Redis entschieden, weil es Backups hat.", "weil es Backups", ("Redis",)),
        ("運用が楽なので、RedisではなくPostgresを採用した。", "運用が楽", ("Redis",)),
        ("백업이 쉽기 때문에 Redis 대신 Postgres를 선택했다.", "백업이", ("Redis",)),
        ("我们选择了 Postgres 而不是 Redis，因为它有备份。", "有备份", ("Redis",)),
    ],
)
def test_statements(text, reason, rejected):
    [found] = decisions_in("", text, False)
    assert "Postgres" in found.solution
    assert reason in found.cause
    assert found.rejected == rejected


@pytest.mark.parametrize(
    "text",
    [
        "We chose Postgres.",
        "Have we decided to use Postgres instead of Redis?",
        "If we chose Postgres over Redis, it would cost more.",
        "We haven't decided on Postgres, because nobody asked.",
        "I decided to try Postgres, since it was raining.",
        "The user picked a file instead of a folder.",
        "Selected rows are blue because the theme says so.",
        "```\nWe chose Postgres over Redis because it has backups.\n```",
        "顺序由样式表决定，而不是由属性决定。",
    ],
)
def test_not_decisions(text):
    assert decisions_in("", text, False) == []


def test_a_note_gives_a_bounded_number():
    text = "".join(f"We chose plan {n} over the rest because it is cheap.\n\n" for n in range(500))
    assert len(decisions_in("", text, False)) == DECISIONS_MAX


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the sample records are absent")
def test_sample_records():
    paths = sorted(SAMPLES.glob("*/0*.md"))
    assert len(paths) == 57
    for path in paths:
        [found] = decisions_in("", path.read_text(), True)
        assert found.problem and found.solution, path
        if path.parent.name == "madr":
            assert found.cause and found.rejected, path
            assert found.solution.strip("\"'") not in found.rejected, path
