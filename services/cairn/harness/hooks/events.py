"""`cairn hook EVENT`. Each event imports its own module only."""

from cairn.client.quick import Asleep
from cairn.contract.errors import CairnError
from cairn.harness.hooks import state
from cairn.harness.hooks.place import REACH_OPTIONS, Place
from cairn.harness.hooks.protocol import EVENTS, NAMES, Call, folder_of, read_input
from cairn.harness.hooks.running import Run, options

# A server that hangs must not hold up every tool call.
_RETRY_SECONDS = 30


def hook(arguments: list[str], run: Run) -> None:
    run.event = next((word for word in arguments if word in EVENTS), run.event)
    words, given = options(arguments, "--client=", *REACH_OPTIONS, "--ingest")
    if len(words) != 1 or words[0] not in EVENTS:
        raise CairnError(f"Name one event: {', '.join(EVENTS)}.")
    if given.get("--client") not in (None, *NAMES):
        raise CairnError(f"--client is one of {', '.join(NAMES)}.")
    call = Call(run.event, given.get("--client"), read_input())
    place = Place.told(folder_of(call.given), given, run.deadline)
    if state.is_off(place.folder) or not call.is_answerable:
        return

    late = ""

    def say(text: str) -> None:
        run.output = call.answer(f"{late}\n{text}".strip())

    try:
        if call.event == "session-start":
            from cairn.harness.hooks.starting import start

            start(call, place, say)
        elif call.event == "stop":
            from cairn.harness.hooks.stopping import stop

            stop(call, place, say, ingests="--ingest" in given)
        else:
            from cairn.harness.hooks.recalling import on_failure, on_prompt

            if call.late_brief.exists() and call.claims.take("late brief", seconds=_RETRY_SECONDS):
                from cairn.harness.hooks.starting import catch_up

                late = catch_up(call, place, say)
            (on_prompt if call.event == "prompt" else on_failure)(call, place, say)
    except Asleep:
        # A server that is still starting is no failure. The job that starts it records one that is.
        return
