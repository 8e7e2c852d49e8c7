"""`stop`: ask once for what the turn taught, if it held something worth keeping and kept nothing."""

import os
import re

from cairn.contract.errors import CairnError
from cairn.harness.hooks import state
from cairn.harness.hooks.place import Place
from cairn.harness.hooks.protocol import Call, Json, as_object, text_in
from cairn.harness.hooks.showing import Say
from cairn.harness.hooks.transcripts import Turn

_SOURCES = {"claude-code": "claude-sessions", "codex": "codex-sessions", "cursor": "cursor-sessions"}
_CHARS_MAX = 4000
_TWIN_SECONDS = 3

_STORING_TOOLS = (
    *("cairn_assert", "cairn_remember", "cairn_retract"),
    *("store_memory", "update_memory", "update_fact", "capture_knowledge", "upload_document"),
)
_STORING_KINDS = ("assert", "remember", "revise", "confirm", "end", "retract", "batch", "define", "link")

# Compiled only when they are needed. A command is matched from its first word, so that `grep deploy` is none.
_STORES = r"(?:\S*/)?cairn (?:remember|assert|upload|confirm|retract|end)\b"
_COMMANDS = {
    "a commit": r"git (?:-[cC] \S+ |--\S+ )*commit(?!\S)",
    "a deploy": r"(?:kubectl (?:\S+ )*(?:apply|rollout restart)|helm (?:upgrade|install)|(?:terraform|tofu) apply"
    r"|pulumi up|twine upload|docker push|vercel .*--prod|(?:npm|pnpm|yarn|cargo|uv|poetry) publish"
    r"|(?:make|just|task|npm|pnpm|yarn|npx|fly|flyctl|gcloud|firebase|netlify|wrangler|cdk|sam|serverless|kamal|cap)"
    r" (?:\S+ ){0,2}deploy|(?:(?:ba)?sh )?(?:\S*/)?deploy(?:\.\w+)?(?!\S))",
}
_WORDS = {
    "a correction": r"^(?:no|nope|wrong)[,.!:]\s+(?!thanks|thank you|that's (?:fine|all)|it's fine)\S"
    r"|\b(?:that|this)(?:'s| is) (?:wrong|incorrect|not (?:right|correct|how))|\bi (?:already )?told you\b"
    r"|\bwe (?:don't|do not|no longer) use\b|^actually,? (?:we|it's|it is|use)\b",
    "a rule": r"\b(?:from now on|going forward|never again|new rule|standing order|remember (?:that|this))\b"
    r"|(?:^|[.!,:;]\s+|\b(?:please|we|you should|you must) )(?:always|never) (?!mind\b)\w",
    "a decision": r"\b(?:we|i)(?:'ve| have)? (?:decided|agreed|chose|settled on)\b|\b(?:let's|we'll|we will) go with\b"
    r"|\bwe(?:'re| are) (?:going with|(?:switching|migrating|moving) to)\b|\bdecision(?::| is\b)",
}


def _commands(given: Json) -> list[str]:
    """The simple commands of a script, without what only sets one up."""
    script = given.get("command") or given.get("cmd")
    if isinstance(script, list):
        words = list(map(str, script))
        script = words[-1] if words[1:2] in (["-c"], ["-lc"]) else " ".join(words)
    if not isinstance(script, str):
        return []
    bare = re.sub(r"""'[^']*'|"[^"]*\"""", "_", script[:_CHARS_MAX])
    parts = (" ".join(part.split()) for part in re.split(r"[;&|\n(]", bare))
    trying = ("--dry-run", "--help")
    return [
        re.sub(r"^(?:(?:\w+=\S*|sudo|env|time) )+", "", part) for part in parts if not any(x in part for x in trying)
    ]


def _is_storing(name: str, given: Json) -> bool:
    # Cursor calls every MCP tool through one of its own.
    name = text_in(given, "toolName") or name
    request = as_object((as_object(given.get("arguments")) or given).get("request"))
    return name.endswith(_STORING_TOOLS) or (name.endswith("cairn_request") and request.get("kind") in _STORING_KINDS)


def worth_storing(prompt: str, calls: list[tuple[str, Json]]) -> list[str]:
    """What the turn held. Nothing, if it stored something."""
    commands = [command for _, given in calls for command in _commands(given)]
    if any(_is_storing(*call) for call in calls) or any(re.match(_STORES, command) for command in commands):
        return []
    # Pasted code and questions state nothing.
    prose = "\n".join(prompt[:_CHARS_MAX].lower().replace("’", "'").split("```")[::2])
    stated = "\n".join(part for part in re.split(r"(?<=[.!?])\s+(?=\S+ )|\n", prose) if not part.endswith("?"))
    held = [name for name, pattern in _COMMANDS.items() if any(re.match(pattern, command) for command in commands)]
    return held + [name for name, pattern in _WORDS.items() if stated and re.search(pattern, stated, re.MULTILINE)]


def _ask(call: Call, say: Say) -> None:
    given = call.given
    if given.get("stop_hook_active") or given.get("loop_count") or given.get("status") in ("aborted", "error"):
        return
    turn = Turn(call.transcript)
    prompt = text_in(given, "prompt") or turn.prompt
    mark = text_in(given, "generation_id", "turn_id", "prompt_id") or turn.mark
    if (held := worth_storing(prompt, turn.calls)) and call.claims.take(f"asked {state.digest(mark, prompt)}"):
        say(
            f"Cairn: this turn held {' and '.join(held)}, and nothing was stored. If a later conversation would need "
            f'something from it, store that with cairn_remember or cairn_assert, with "session": "{call.session}". '
            "If not, just finish."
        )
    if turn.unread:
        raise CairnError(f"The transcript's last turn was read without {turn.unread} of its records: not JSON objects.")


def stop(call: Call, place: Place, say: Say, *, ingests: bool) -> None:
    try:
        _ask(call, say)
    finally:
        if ingests and call.client in _SOURCES and os.path.isfile(call.transcript) and place.takes_transcripts:
            state_of = state.digest(call.transcript, os.path.getsize(call.transcript))
            if call.claims.take(f"ingest {state_of}", seconds=_TWIN_SECONDS):
                place.in_background("ingest", _SOURCES[call.client], os.path.abspath(call.transcript))
