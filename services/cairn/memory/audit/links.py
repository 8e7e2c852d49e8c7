"""Check the access log against itself."""

import hashlib

import orjson

from cairn.contract.errors import StoreError
from cairn.contract.times import DAY_MS, format_time
from cairn.store import access_chain as chain
from cairn.store.access_chain import Link, Pruning
from cairn.store.database import Database, column


def _terms(link: Link) -> set[str]:
    try:
        if link.type == chain.BATCH:
            return chain.terms_of(orjson.loads(link.body))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise chain.unreadable(link) from None
    return {chain.GAP} if link.type == chain.GAP else set()


def _fault(link: Link, last: Link) -> str | None:
    after = f", after {format_time(last.at)}," if last.position else ""
    if link.position != last.position + 1:
        return f"Link {last.position + 1} of the access log{after} is missing or out of order."
    if link.previous != last.hash or link.hash != link.true_hash() or link.at < last.at:
        return f"Link {link.position} of the access log{after} was altered or moved: it does not match the chain."
    if link.digest != hashlib.sha256(link.body.encode()).digest():
        return f"Link {link.position} of the access log{after} was altered: its body does not match its digest."
    return None


def _pruned_early(pruning: Pruning, days: float, now: int) -> str | None:
    """Anybody who can write the file can record a pruning. So what counts is the age of what is gone."""
    last = pruning.last
    if last.hash != last.true_hash():
        return f"Link {pruning.link.position} of the access log was altered: it misstates what was pruned."
    if last.at <= now - days * DAY_MS:
        return None
    return (
        f"The access log up to link {last.position}, of {format_time(last.at)}, was removed before its {days:g} days "
        f"were over. If the retention really was shorter, verify with CAIRN_ACCESS_DAYS={pruning.days:g}."
    )


def first_fault(db: Database, days: float, now: int) -> str | None:
    """`days` is the retention that the operator means to have."""
    if (pages := column(db, "PRAGMA integrity_check(1)")) != ["ok"]:
        return f"The access log's file is damaged: {' '.join(pages[0].split())}"
    try:
        pruning = chain.last_pruning(db)
        last, checksum = pruning.last if pruning else Link(), 0
        for link in map(Link._make, db.execute("SELECT * FROM links ORDER BY position")):
            if fault := _fault(link, last):
                return fault
            last, checksum = link, checksum + sum(hash((word, link.position)) for word in _terms(link))
    except StoreError as error:
        return str(error)
    if pruning and (fault := _pruned_early(pruning, days, now)):
        return fault
    db.execute("CREATE VIRTUAL TABLE temp.looked_up USING fts5vocab(main, lookup, instance)")
    if checksum != sum(map(hash, db.execute("SELECT term, doc FROM temp.looked_up"))):
        return "The access log's index differs from its links, so a filter may miss entries."
    return None
