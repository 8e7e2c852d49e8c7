"""Kill containers at random, and start them again."""

import random
import time

from bench.soak.journal import Outage
from tests.containers.stack import SERVICES


class Killer:
    def __init__(self, stack, journal, seed):
        self._stack, self._journal = stack, journal
        self._chance = random.Random(f"{seed} kills")
        self._restarts = self._restart_counts(SERVICES)

    def _restart_counts(self, roles):
        containers = map(self._stack.container, roles)
        counts = self._stack.run("docker", "inspect", "--format", "{{.RestartCount}}", *containers).out.split()
        return dict(zip(roles, map(int, counts), strict=True))

    def look_for_deaths(self, roles=SERVICES):
        """Docker restarts a process that dies by itself, which would otherwise pass unseen."""
        for role, count in self._restart_counts(roles).items():
            if count > self._restarts[role]:
                self._journal.faults.append(f"{role} died without being killed")

    def _kill(self, roles, seconds):
        stack, containers = self._stack, [*map(self._stack.container, roles)]
        self.look_for_deaths(roles)
        began = time.monotonic()
        stack.run("docker", "kill", "--signal", "KILL", *containers)
        if "gateway" in roles:
            stack.url = None
        dead = time.monotonic()
        stack.run("docker", "wait", *containers)
        time.sleep(seconds)
        stack.run("docker", "start", *containers)
        self._restarts |= dict.fromkeys(roles, 0)
        try:
            stack.wait_until_serving()
        finally:
            self._journal.outages += [Outage(role, began, dead, time.monotonic()) for role in roles]

    def go(self, seconds):
        """In passes that each kill every role once, alone or with others. A short soak has time for two groups."""
        chance, deadline, longest = self._chance, time.monotonic() + seconds, max(seconds / 60, 1)
        while True:
            order = chance.sample(SERVICES, len(SERVICES))
            groups = chance.randint(3, len(order)) if seconds >= 60 else 2
            for first in range(groups):
                time.sleep(chance.uniform(0.5, longest))
                self._kill(order[first::groups], chance.uniform(0, longest))
                if time.monotonic() > deadline and len(self._journal.outages) >= len(SERVICES):
                    return
