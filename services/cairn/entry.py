"""The `cairn` command's way in. What an agent's client waits for is reached without the command line's imports."""

import gc
import sys
import time

_FIRST_COLLECTION = 50_000


def main() -> None:
    command, *arguments = sys.argv[1:] or [""]
    # Also with bad arguments, for which typer would exit with 2: to a client, that means "block the prompt".
    if (command == "hook" or (command == "status" and "--line" in arguments)) and "--help" not in arguments:
        started = time.monotonic()
        gc.disable()
        from cairn.harness.hooks.running import answer

        answer(command, arguments, started)
    # Imports make many objects and free few, so looking for garbage after every 700 is a fifth of their time.
    gc.set_threshold(_FIRST_COLLECTION)
    if command == "mcp" and arguments in ([], ["--tools", "knowmind"], ["--tools", "knowledgine"]):
        from cairn.cli.bridging import serve_mcp

        try:
            return serve_mcp(arguments[1] if arguments else "cairn")
        except KeyboardInterrupt:
            sys.exit(130)
    from cairn.cli.main import main as command_line

    return command_line()
