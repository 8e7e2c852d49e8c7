"""The public retrieval sets, read from their official formats. No label, id or question type reaches a note."""

import csv
import json
import lzma
import re
import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

QUERY_CHARS = 2000


class Question(NamedTuple):
    text: str
    relevant: frozenset  # labels; none if the corpus holds no answer
    valid_at: str | None = None


class Corpus(NamedTuple):
    """What one fresh store holds, and what it is asked."""

    notes: list[dict]
    labels: list[str]  # one for each note
    questions: list[Question]
    group_by: str | None = None


def _json(path):
    return json.loads(lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes())


def _time(moment, seconds=0):
    return (moment.replace(tzinfo=moment.tzinfo or UTC) + timedelta(seconds=seconds)).isoformat()


def locomo(path: Path):
    for sample in _json(path):
        conversation, notes, labels = sample["conversation"], [], []
        for session in filter(re.compile(r"session_\d+").fullmatch, conversation):
            began = datetime.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
            for number, turn in enumerate(conversation[session]):
                text = f"{turn['text']} {turn.get('blip_caption', '')}".strip()
                notes.append({"text": text, "author": turn["speaker"], "thread": session, "at": _time(began, number)})
                labels.append(turn["dia_id"])
        questions = [
            Question(asked["question"], relevant)
            for asked in sample["qa"]
            if asked["category"] <= 4
            and (relevant := frozenset(re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))) & frozenset(labels))
        ]
        yield Corpus(notes, labels, questions)


def longmemeval(path: Path):
    for sample in _json(path):
        if sample["question_id"].endswith("_abs"):
            continue
        notes, labels = [], []
        sessions = zip(sample["haystack_session_ids"], sample["haystack_sessions"], strict=True)
        for thread, (label, turns) in enumerate(sessions):
            notes += [{"text": turn["content"], "author": turn["role"], "thread": f"t{thread}"} for turn in turns]
            labels += [label] * len(turns)
        yield Corpus(notes, labels, [Question(sample["question"], frozenset(sample["answer_session_ids"]))], "thread")


def conversations(data: Path):
    """Every haystack of LongMemEval as the notes of one large store, and its questions."""
    [path] = data.glob("longmemeval*.json*")
    corpora = list(longmemeval(path))
    notes = [
        {**note, "thread": f"{number}-{note['thread']}"} for number, each in enumerate(corpora) for note in each.notes
    ]
    return notes, [corpus.questions[0].text for corpus in corpora]


def bugs(folder: Path):
    """BEIR's layout: corpus.jsonl, queries.jsonl and qrels.tsv, each report with its `created` time."""

    def reports(name):
        return [json.loads(line) for line in (folder / name).read_bytes().splitlines()]

    with (folder / "qrels.tsv").open(encoding="utf-8") as file:
        links = list(csv.DictReader(file, delimiter="\t"))
    corpus = reports("corpus.jsonl")
    notes = [
        {
            "title": report["title"],
            "text": report["text"].strip() or report["title"],
            "at": _time(datetime.fromisoformat(report["created"])),
        }
        for report in corpus
    ]
    questions = [
        Question(
            f"{report['title']}\n{report['text']}"[:QUERY_CHARS],
            frozenset(link["corpus-id"] for link in links if link["query-id"] == report["_id"]),
            _time(datetime.fromisoformat(report["created"]), -1),
        )
        for report in reports("queries.jsonl")
    ]
    yield Corpus(notes, [report["_id"] for report in corpus], questions)


def squad(path: Path, every_question=1, every_article=1):
    notes, labels, questions = [], [], []
    for number, article in enumerate(_json(path)["data"]):
        for index, paragraph in enumerate(article["paragraphs"]):
            label, is_stored = f"{number}.{index}", number % every_article == 0
            if is_stored:
                notes.append({"text": paragraph["context"]})
                labels.append(label)
            questions += [Question(asked["question"], frozenset([label] * is_stored)) for asked in paragraph["qas"]]
    yield Corpus(notes, labels, questions[::every_question])


def til(folder: Path):
    """A folder of Markdown notes, asked the prompts of prompts.toml."""
    prompts = tomllib.loads(Path(__file__).with_name("prompts.toml").read_text(encoding="utf-8"))
    paths = sorted(folder.glob("*/*.md"))
    labels = [path.relative_to(folder).as_posix() for path in paths]
    assert set(prompts["answered"].values()) <= set(labels), f"{folder} lacks notes that prompts.toml names"
    questions = [Question(text, frozenset([label])) for text, label in prompts["answered"].items()]
    questions += [Question(text, frozenset()) for text in prompts["ordinary"]]
    yield Corpus([{"text": path.read_text(encoding="utf-8")} for path in paths], labels, questions)
