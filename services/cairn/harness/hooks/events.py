"""`cairn hook EVENT`. Each event imports its own module only."""

from cairn.client.quick import Asleep
from cairn.contract.errors import CairnError
from cairn.harness.hooks import state
from cairn.harness.hooks.place import Place
from cairn.harness.hooks.protocol import EVENTS, NAMES, Call, folder_of, read_input
from cairn.harness.hooks.running import Run, options


def hook(arguments: list[str], run: Run) -> None:
    run.event = next((word for word in arguments if word in EVENTS), run.event)
    words, given = options(arguments, "--client=", "--url=", "--ingest")
    if len(words) != 1 or words[0] not in EVENTS:
        raise CairnError(f"Name one event: {', '.join(EVENTS)}.")
    if given.get("--client") not in (None, *NAMES):
        raise CairnError(f"--client is one of {', '.join(NAMES)}.")
    call = Call(run.event, given.get("--client"), read_input())
    place = Place(folder_of(call.given), given.get("--url"), run.deadline)
    if state.is_off(place.folder) or not call.is_answerable:
        return

    def say(text: str) -> None:
        run.output = call.answer(text)

    try:
        if call.event == "session-start":
            from cairn.harness.hooks.starting import start

            start(call, place, say)
        elif call.event == "stop":
            from cairn.harness.hooks.stopping import stop

            stop(call, place, say, ingests="--ingest" in given)
        else:
            from cairn.harness.hooks.recalling import on_failure, on_prompt

            (on_prompt if call.event == "prompt" else on_failure)(call, place, say)
    except Asleep:
        # A server that is still starting is no failure. The job that starts it records one that is.
        return
