"""Read a workspace's export."""

import json
from typing import NamedTuple

from cairn.store import archive
from cairn.store.log import Record


class Log(NamedTuple):
    events: list
    # By key: the end of the log when it was answered, and the answer.
    receipts: dict


def read_log(file):
    log = Log([], {})
    for item in archive.read(file):
        if isinstance(item, Record):
            log.events.append(item.event())
        else:
            log.receipts[item.key] = item.position, json.loads(item.response)
    return log
