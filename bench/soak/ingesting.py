"""`cairn ingest`, again and again, over a folder of Markdown that grows and is edited."""

import random
import time

from bench.soak.calling import Fault
from tests.support.machine import CAIRN, until

PROJECT = "example.com/handbook"
_NEW_FILES, _EDITED_FILES = 30, 10
_PARTS = ["cart", "checkout", "invoice", "search", "login", "export", "billing", "catalogue", "queue", "gateway"]
_PAGE = """# The {0} of page {page}

Edition {edition}. The {0} reads from the {1}, and keeps what it has read in PostgreSQL.

Problem: the {0} times out when the {2} restarts, in case {page}
Fix: retry the call to the {2}, and raise the limit of the {1}
"""


class Ingester:
    def __init__(self, stack, line, journal, machine, seed):
        self._stack, self._line, self._journal, self._machine = stack, line, journal, machine
        self._chance = random.Random(f"{seed} ingest")

    def _edit(self):
        editions = self._journal.editions
        new = [f"page-{number}.md" for number in range(len(editions), len(editions) + _NEW_FILES)]
        for name in [*new, *self._chance.sample(list(editions), min(len(editions), _EDITED_FILES))]:
            editions[name] = editions.get(name, 0) + 1
            text = _PAGE.format(*self._chance.sample(_PARTS, 3), page=name[5:-3], edition=editions[name])
            (self._machine.work / name).write_text(text)

    def run(self):
        """Returns what it printed if it failed. When the gateway's port goes, the command is killed too."""
        url = self._line.url()
        process = self._machine.start(CAIRN, "ingest", "markdown", "--path", ".", "--project", PROJECT, CAIRN_URL=url)
        until(lambda: process.poll() is not None or self._stack.url != url, 600, "the ingest", pause=0.1)
        process.kill()
        return f"exit status {process.returncode}: {process.log.read_text()}" if process.wait() else None

    def work(self, finish):
        self._edit()
        began, failure = time.monotonic(), self.run()
        # It gives up when the stack stays away, and the next run goes on from its cursors.
        is_disturbed = any(at >= began for at, _ in self._journal.unavailable[-1:]) or not self._stack.url
        if failure and not failure.startswith("exit status -9") and ("Traceback" in failure or not is_disturbed):
            raise Fault(f"the ingest failed with {failure[:300]}")
        finish.wait(2)
