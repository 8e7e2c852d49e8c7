"""A corpus in a store of its own, behind the server that users get."""

from contextlib import contextmanager

import cairn
from cairn.client import launcher
from cairn.contract.digests import digest
from cairn.contract.parse import parse_request
from tests.support.machine import until

_BATCH_NOTES = 200


def is_accepted(note):
    """Some sets hold blank turns, and credentials. Cairn refuses those, and a benchmark counts them as not found."""
    try:
        parse_request({"kind": "remember", "idempotencyKey": "k", "note": note})
    except cairn.Rejected:
        return False
    return True


def batches(notes):
    """Each under a key made from its content, so that loading a kept store again writes nothing."""
    for first in range(0, len(notes), _BATCH_NOTES):
        steps = [{"kind": "remember", "note": note} for note in notes[first : first + _BATCH_NOTES]]
        yield {"kind": "batch", "idempotencyKey": f"{first}-{digest(steps).hex()}", "requests": steps}


def load(client, notes):
    """Returns each note's id."""
    responses = [client.batch(batch["requests"], key=batch["idempotencyKey"]) for batch in batches(notes)]
    return [inner["note"]["id"] for response in responses for inner in response["responses"]]


def wait_until_embedded(client):
    def is_done():
        indexer = client.health()["components"]["indexer"]
        assert indexer["ok"], indexer["message"]
        indexing = client.stats()["indexing"]
        return indexing["model"] and not indexing["pending"]

    until(is_done, seconds=6 * 3600, what="the indexer", pause=0.25)


def search(client, question, **options):
    found = client.search(question.text, valid_at=question.valid_at, **options)
    # A model may decline a language. Any other fallback would make this the figure of another mode.
    assert all("this language" in notice for notice in found["notices"]), found["notices"]
    return found


@contextmanager
def served(home, corpus, embedded):
    """Yields a client, and the labels of each note by its id. Identical notes share an id."""
    accepted = [(note, label) for note, label in zip(corpus.notes, corpus.labels, strict=True) if is_accepted(note)]
    with cairn.Client(home) as client:
        try:
            labels = {}
            for note, (_, label) in zip(load(client, [note for note, _ in accepted]), accepted, strict=True):
                labels.setdefault(note, set()).add(label)
            if embedded:
                wait_until_embedded(client)
            yield client, labels
        finally:
            launcher.stop(client.target)
