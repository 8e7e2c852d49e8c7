"""Bounds on work, made small enough to reach."""

import pytest

from cairn.contract import limits
from cairn.service.shown import ShownQueue


def test_a_page_of_tidy_examines_only_so_much(engine, monkeypatch):
    monkeypatch.setattr(limits, "TIDY_EXAMINED_MAX", 2)
    engine.remember_all(["one", "two", "three", "four", "five"])
    assert [page["found"] for page in engine.pages({"kind": "tidy"})] == [[], [], []]


def test_a_page_of_cursors_is_bounded(engine, monkeypatch):
    monkeypatch.setattr(limits, "CURSORS_A_PAGE", 2)
    engine.ingest(cursors=dict.fromkeys("abc", "x"))
    pages = engine.pages({"kind": "cursors", "source": "files", "place": "/notes", "limit": 10**15})
    assert [len(page["cursors"]) for page in pages] == [2, 1]


@pytest.mark.anyio
async def test_what_waits_for_the_writer_is_bounded_and_the_loss_is_told(monkeypatch):
    monkeypatch.setattr("cairn.service.shown.SHOWN_PENDING_MAX", 2)
    sent = []

    class Link:
        async def ask(self, op, message, seconds):
            sent.append(message)

    queue = ShownQueue(Link())
    for number in range(5):
        queue.add("default", [(f"f-{number}", "s-1")], [])
    await queue.close()
    assert [(len(shown), lost) for _, shown, lost, _ in sent] == [(2, 3)]
