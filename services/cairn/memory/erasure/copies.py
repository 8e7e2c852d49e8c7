"""What a purge cannot reach, in plain words."""

import os
from pathlib import Path

import orjson

from cairn.contract.limits import SUMMARY_ITEMS_MAX
from cairn.contract.team.erasure import Backup
from cairn.contract.times import format_time
from cairn.store.paths import BACKUPS_NAME

_BY_DESIGN = (
    "The log keeps each erased event's time, kind, ids, actor, project and sessions; receipts keep their keys.",
    "So that ingest can hold a note back, the store keeps salted digests of its source and, "
    "from 40 characters up, of its text.",
    "Other facts and notes that say the same in their own words stay. Search for them.",
    "Out of reach: the source itself, exports, laptops' own stores and caches, agents' transcripts, "
    "and the freed blocks of this disk and of memory.",
)


def backups_in(home: Path, notices: list[str]) -> list[Backup]:
    path, found = home / BACKUPS_NAME, list[Backup]()
    try:
        for line in filter(bytes.strip, path.read_bytes().splitlines()):
            entry = orjson.loads(line)
            found.append({"at": str(entry["at"]), "path": str(entry["path"])})
    except FileNotFoundError:
        pass
    except (OSError, ValueError, LookupError, TypeError) as error:
        notices.append(f"Cannot read all of {path} ({error!r}), so there may be more backups.")
    for folder in sorted(home.glob("*.replaced-*")):
        notices.append(f"{folder} holds the store that a restore replaced, text and all, until you delete it.")
    if len(found) > SUMMARY_ITEMS_MAX:
        notices.append(f"`backups` shows the last {SUMMARY_ITEMS_MAX} of {len(found):,}. {path} has all.")
    return found[-SUMMARY_ITEMS_MAX:]


def replica_until(now: int) -> str | None:
    """The writer's settings have checked the variable."""
    try:
        return format_time(now + round(float(os.environ["CAIRN_REPLICA_HOURS"]) * 3_600_000))
    except (KeyError, ValueError):
        return None


def stays(backups: list[Backup], until: str | None) -> list[str]:
    kept = "The backups listed hold what was stored before them until you delete them. Restoring one brings it back."
    replica = f"The replica, and Litestream's folder beside the store, hold it until {until}, if Litestream runs."
    return [
        *_BY_DESIGN,
        kept if backups else "`cairn backup` has recorded no backup. A copy made in another way still holds it.",
        replica if until else "This server has no replica.",
    ]
