"""One soak of a stack that is serving: the load, the kills, the calm, and then the checks."""

import json
import sys
import threading
import time
import traceback
from contextlib import ExitStack, closing, contextmanager

from bench.soak import judging
from bench.soak.agents import KINDS, Agent
from bench.soak.calling import Fault, Line
from bench.soak.gauges import Gauges
from bench.soak.ingesting import PROJECT, Ingester
from bench.soak.journal import Journal
from bench.soak.killing import Killer
from bench.soak.watching import Follower, Mover
from cairn.contract.caller import DEFAULT_WORKSPACE
from tests.containers.stack import SERVICES
from tests.support.machine import until
from tests.support.requests import asserting

_CATCH_UP_SECONDS = 600


@contextmanager
def _noting(journal):
    """A fault ends one piece of work, and the soak goes on."""
    try:
        yield
    except (Fault, AssertionError) as fault:
        journal.faults.append(str(fault))
    except Exception:
        journal.faults.append(f"the soak could not go on:\n{traceback.format_exc()}")


@contextmanager
def _working(journal, workers):
    finish = threading.Event()

    def keep_working(worker):
        while True:
            with _noting(journal):
                worker.work(finish)
            if finish.wait(0.05):
                return

    # Daemons, so that Ctrl-C need not wait for a round's end.
    threads = [threading.Thread(target=keep_working, args=[worker], daemon=True) for worker in workers]
    for thread in threads:
        thread.start()
    try:
        yield finish
    finally:
        finish.set()
    for thread in threads:
        thread.join()


def _wait_for_the_indexer(line):
    def has_caught_up():
        indexing = line.ask({"kind": "stats", "project": "soak"})["indexing"]
        return indexing["model"] and not indexing["pending"]

    until(has_caught_up, _CATCH_UP_SECONDS, "the indexer to load its model and catch up", pause=0.5)


def _settle(journal, line, ingester):
    with _noting(journal):
        if failure := ingester.run():
            raise Fault(f"the last ingest failed with {failure[:300]}")
    with _noting(journal):
        _wait_for_the_indexer(line)
    line.keep_log(DEFAULT_WORKSPACE)
    events = len(journal.logs[DEFAULT_WORKSPACE].events)
    with _noting(journal):
        until(lambda: len(journal.streamed) >= events, what="the event stream to catch up", pause=0.1)


def _judge(stack, journal, line, since):
    log = journal.logs[DEFAULT_WORKSPACE]
    yield from judging.of_kinds(journal.carried_out, KINDS)
    yield from judging.of_writes(journal.writes, journal.logs)
    workspaces = [each["name"] for each in line.ask({"kind": "workspaces"})["workspaces"]]
    yield from judging.of_access(journal.writes, line.ask({"kind": "tokens"})["tokens"], workspaces)
    yield from judging.of_ingest(journal.editions, log, PROJECT)
    yield from judging.of_stream(journal.streamed, log)
    yield from judging.of_breaks(journal.breaks, journal.outages)
    yield from judging.of_wal(journal.wal)
    if journal.calm_to - journal.calm_from >= judging.CALM_SECONDS_MIN:
        yield from judging.of_memory(journal.memory, SERVICES, journal.calm_from, journal.calm_to)
    for role in SERVICES:
        printed = stack.run("docker", "logs", "--since", str(since), stack.container(role))
        yield from judging.of_output(role, printed.out + printed.err)
    verified = stack.inside("writer", "cairn", "verify", "--json", expect=None)
    if verified.returncode or not json.loads(verified.out)["ok"]:
        yield f"`cairn verify` is not clean: {verified.out}{verified.err}"


def soak(stack, machine, *, seconds, agents, seed, pause):
    """Kills for half of the time, then none. Each agent rests for about `pause` seconds before each request."""
    journal, since = Journal(), time.time()

    def tell(phase):
        counts = f"{len(journal.carried_out):,} requests and {len(journal.faults)} faults so far"
        print(f"{time.time() - since:4.0f} s  {phase}: {counts}", file=sys.stderr, flush=True)

    with ExitStack() as lines:

        def connect(over_mcp=False):
            return lines.enter_context(closing(Line(stack, journal, over_mcp)))

        line, killer = connect(), Killer(stack, journal, seed)
        _wait_for_the_indexer(line)
        ingester = Ingester(stack, connect(), journal, machine, seed)
        workers = [Agent(number, connect(number % 3 == 1), seed, pause) for number in range(agents)]
        workers += [ingester, Mover(connect(), journal), Gauges(stack, journal)]
        with _working(journal, [Follower(connect(), journal)]) as stop_following:
            with _working(journal, workers):
                tell("Killing")
                with _noting(journal):
                    killer.go(seconds / 2)
                tell("No more kills")
                journal.calm_from = time.monotonic()
                time.sleep(seconds / 2)
                journal.calm_to = time.monotonic()
                tell("Ending the rounds")
            tell("Waiting for the ingest and the indexer")
            _settle(journal, line, ingester)
            # The follower looks up only when an event arrives.
            stop_following.set()
            stack.ask(asserting(entity="soak", attribute="ended"))
        tell("Checking")
        with _noting(journal):
            killer.look_for_deaths()
            journal.faults.extend(_judge(stack, journal, line, since))
    return journal
