"""Run a hook so that it cannot block: whatever happens, the process exits with 0, in time."""

import _thread
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from cairn.contract.errors import CairnError, Rejected

# Of the 1.5 s that a hook may take, Python's start and the record of a failure need some.
WORK_SECONDS = 1.1
_SERVER_SECONDS = 1.0
_LAST_WORDS_SECONDS = 0.1


def options(arguments: list[str], *known: str) -> tuple[list[str], dict[str, str]]:
    """The words and the options. One that takes a value is known as `--name=`."""
    words, found, rest = [], {}, iter(arguments)
    for argument in rest:
        name, has_value, value = argument.partition("=")
        if f"{name}=" in known:
            found[name] = value if has_value else next(rest, "")
            if not found[name]:
                raise CairnError(f"{name} needs a value.")
        elif argument in known:
            found[name] = ""
        elif argument.startswith("-"):
            # Not quoted: it may be a token.
            raise CairnError(f"An option is none of {', '.join(known).replace('=', '')}.")
        else:
            words.append(argument)
    return words, found


def cause_of(error: BaseException) -> str:
    """Fit to keep. A rejection's message, and that of a bug, may quote what the user typed."""
    if isinstance(error, Rejected):
        if error.code == "unauthorized":
            return "The server refused the request: unauthorized. It wants a valid token; `cairn login` saves one."
        if older := error.remedy.get("upgrade"):
            return f"The server is of another version, and refused the request. Upgrade the {older}."
        cause = error.message if error.code == "forbidden" else error.remedy.get("cause") or error.remedy.get("field")
        return f"The server refused the request: {error.code}" + (f" ({cause})." if cause else ".")
    if isinstance(error, CairnError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename or type(error).__name__}: {error.strerror}."
    place, trace = "", error.__traceback__
    while trace:
        place, trace = f"{os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}", trace.tb_next
    return f"A bug in Cairn: {type(error).__name__} at {place}."


def within(seconds: float, work: Callable[[], None]) -> BaseException | None:
    """What went wrong, if anything. A thread can be left behind in any call, on any platform; a signal cannot."""
    done, errors = _thread.allocate_lock(), list[BaseException]()

    def guarded() -> None:
        try:
            work()
        except BaseException as error:
            errors.append(error)
        done.release()

    done.acquire()
    _thread.start_new_thread(guarded, ())
    if not done.acquire(timeout=max(seconds, 0)):
        return CairnError(f"It gave up after {WORK_SECONDS} s, waiting for its input, a file, git or the server.")
    return errors[0] if errors else None


class Run:
    def __init__(self, event: str, started: float) -> None:
        self.event = event
        self._started = started
        self.deadline = started + _SERVER_SECONDS
        # What is printed in the end, even if the work then fails.
        self.output = ""

    def _last_words(self, error: BaseException | None) -> None:
        with suppress(OSError):
            data = f"{self.output}\n".encode(errors="replace") if self.output else b""
            while data:
                data = data[os.write(1, data) :]
        if error:
            with suppress(OSError):
                os.write(2, f"cairn {self.event}: {cause_of(error)}\n".encode(errors="replace"))
            from cairn.harness.hooks import state

            state.record_failure(self.event, cause_of(error))

    def finish(self, work: Callable[["Run"], None]) -> NoReturn:
        try:
            error = within(self._started + WORK_SECONDS - time.monotonic(), lambda: work(self))
            within(_LAST_WORDS_SECONDS, lambda: self._last_words(error))
        finally:
            os._exit(0)


def answer(command: str, arguments: list[str], started: float) -> NoReturn:
    """Be `cairn hook` or `cairn status --line`. The imports are guarded too."""

    def work(run: Run) -> None:
        if command == "hook":
            from cairn.harness.hooks.events import hook

            hook(arguments, run)
        else:
            from cairn.harness.hooks.status import line

            line(arguments, run)

    Run(command, started).finish(work)
