"""Sample each role's memory and each write-ahead log's size."""

import time
from contextlib import suppress

from bench.harness import family, memory_mib
from bench.soak.journal import Sample
from cairn.contract.limits import MIB
from tests.containers.stack import SERVICES

_SECONDS_BETWEEN = 3


class Gauges:
    def __init__(self, stack, journal):
        self._stack, self._journal = stack, journal

    def _memory(self, pids):
        """Anonymous memory: the pages of mapped files come and go with the kernel's needs."""
        return {role: sum(memory_mib(each, "RssAnon") for each in family(pid)) for role, pid in pids.items()}

    def work(self, finish):
        stack = self._stack
        found = stack.run("docker", "inspect", "--format", "{{.State.Pid}}", *map(stack.container, SERVICES))
        pids = {role: int(pid) for role, pid in zip(SERVICES, found.out.split(), strict=True) if int(pid)}
        # A process may be killed meanwhile. The judging minds too few samples.
        with suppress(FileNotFoundError, ProcessLookupError):
            self._journal.memory.append(Sample(time.monotonic(), self._memory(pids)))

        for role in pids.keys() - {"gateway"}:
            listed = stack.inside(role, "sh", "-c", "cd /data && stat -c '%n %s' *-wal", expect=None)
            if not listed.returncode:
                sizes = {name: int(size) / MIB for name, size in map(str.split, listed.out.splitlines())}
                self._journal.wal.append(Sample(time.monotonic(), sizes))
                break
        finish.wait(_SECONDS_BETWEEN)
