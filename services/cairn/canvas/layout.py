"""canvas.json: where each pod lies."""

from pathlib import Path

import orjson

from cairn.contract.canvas import Layout, LayoutChange
from cairn.contract.decode import decode_json
from cairn.contract.errors import Rejected, StoreError, too_large
from cairn.contract.limits import BODY_BYTES_MAX, CANVAS_PODS_MAX
from cairn.contract.parse import Parser
from cairn.store.files import replacing
from cairn.store.lock import exclusive

_LAYOUTS: Parser[Layout] = Parser(Layout)
_TURN_SECONDS = 10


def load(path: Path) -> Layout:
    try:
        return _LAYOUTS.parse(decode_json(path.read_bytes()))
    except FileNotFoundError:
        return {"version": 1, "pods": {}}
    except (OSError, Rejected) as error:
        raise StoreError(f"Cannot read {path} ({error}). It was left untouched; mend or remove it.") from None


def move(path: Path, change: LayoutChange) -> Layout:
    """Merged under a lock, so that two people who move different pods lose neither move."""
    try:
        with exclusive(path.with_name(f"{path.name}.lock"), _TURN_SECONDS):
            pods = {key: place for key, place in (load(path)["pods"] | change["pods"]).items() if place is not None}
            layout: Layout = {"version": 1, "pods": pods}
            text = orjson.dumps(layout, option=orjson.OPT_APPEND_NEWLINE)
            if len(pods) > CANVAS_PODS_MAX or len(text) > BODY_BYTES_MAX:
                raise too_large("pods", f"a layout holds up to {CANVAS_PODS_MAX:,} pods; set some to null")
            with replacing(path) as file:
                file.write(text)
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}.") from None
    return layout
