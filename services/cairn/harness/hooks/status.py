"""`cairn status`: whether the server answers, and how the project's facts stand."""

import os
import time
from contextlib import suppress

from cairn.client.bulk import pages
from cairn.client.quick import Asleep
from cairn.contract.errors import PASSING, CairnError, Rejected
from cairn.harness.hooks import state
from cairn.harness.hooks.place import REACH_OPTIONS, Place
from cairn.harness.hooks.protocol import Json, folder_of, read_input
from cairn.harness.hooks.running import Run, options, within

# Facts go stale with no write, as time passes and files change.
_COUNTS_SECONDS = 30
# More are counted in the background, while the line shows the last counts.
_COUNTED_AT_ONCE_MAX = 200
_INPUT_SECONDS = 0.1
_COLOURS = {"fresh": 32, "stale": 33, "disputed": 31, "unreachable": 31, "refused": 31}


def count(place: Place, position: int) -> dict[str, int]:
    """Each of the project's and the shared facts counts once. `position` is that of the log."""
    counts = {"fresh": 0, "stale": 0, "disputed": 0}
    # A recall of the present would count as a use of every fact, and one with a time does not.
    for page in pages(place.ask, {"kind": "recall", "query": {"kind": "all"}, "validAt": _soon()}):
        for belief in page["beliefs"]:
            counts["disputed" if belief["disputedBy"] else "fresh" if belief["freshness"] == "fresh" else "stale"] += 1
    with suppress(OSError):  # `failures` tells of a folder that cannot be written
        state.save(place.file_for("counts"), {"at": time.time(), "position": position, "counts": counts})
    return counts


def _soon() -> str:
    """Now, rounded up to a second."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 1))


def _line(*parts: str) -> str:
    def coloured(part: str) -> str:
        colour = _COLOURS.get(part.rpartition(" ")[2])
        return f"\x1b[{colour}m{part}\x1b[0m" if colour and not part.startswith("0") else part

    return "cairn: " + ", ".join(parts if os.environ.get("NO_COLOR") else map(coloured, parts))


def _counted(counts: dict[str, int]) -> list[str]:
    return [f"{number} {name}" for name, number in counts.items()]


def line(arguments: list[str], run: Run) -> None:
    run.output = _line("error")
    words, given = options(arguments, "--line", *REACH_OPTIONS)
    if words:
        raise CairnError("`cairn status` takes only options.")
    # A client says where it works. A shell's prompt says nothing, and its terminal is not ours to read.
    told: Json = {}
    if not os.isatty(0):
        within(_INPUT_SECONDS, lambda: told.update(read_input()))
    place = Place.told(folder_of(told), given, run.deadline, wakes=False)
    if state.is_off(place.folder):
        run.output = _line("off")
        return
    last = state.load(place.file_for("counts"))
    counts = _counted(last.get("counts", {}))
    run.output = _line("unreachable")
    try:
        stats = place.unchecked({"kind": "stats"})
    except Asleep:
        run.output = _line("idle", *counts)
        return
    except Rejected as rejection:
        run.output = _line("unreachable" if rejection.code in PASSING else "refused")
        raise
    run.output = _line("up", *counts)
    if last.get("position") != stats["position"] or not 0 <= time.time() - last["at"] < _COUNTS_SECONDS:
        if stats["facts"] > _COUNTED_AT_ONCE_MAX:
            place.in_background("count", every=_COUNTS_SECONDS)
        else:
            run.output = _line("up", *_counted(count(place, stats["position"])))
