"""JSON from outside, read strictly: nothing ambiguous is let through."""

import json
import re
from collections import Counter
from typing import Any

from cairn.contract.errors import invalid, too_large
from cairn.contract.limits import BODY_BYTES_MAX, JSON_DEPTH_MAX, JSON_VALUES_MAX
from cairn.contract.secrets import safe_to_quote

# Outside strings, one of these marks comes before each value.
_MARKS = ",[{"
_CROWDED = rf'(?s)(?:(?:[^",\[{{]++|"(?:[^"\\]++|\\.)*+")*+[,\[{{]){{{JSON_VALUES_MAX}}}+'


def repeated_name(pairs: list[tuple[str, Any]]) -> str:
    """For the fields of a JSON object that names one twice."""
    return Counter(name for name, _ in pairs).most_common(1)[0][0]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) != len(pairs):
        raise invalid("body", f"the field {safe_to_quote(repeated_name(pairs))} is given twice")
    return fields


def _constant(name: str) -> Any:
    raise invalid("body", f"{name} is not a JSON number")


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=_constant)


def check_size(size: int) -> None:
    if size > BODY_BYTES_MAX:
        raise too_large("body", f"is over the limit of {BODY_BYTES_MAX:,} bytes")


def check_values(text: str) -> None:
    """Before it is parsed."""
    if len(text) > JSON_VALUES_MAX and sum(map(text.count, _MARKS)) >= JSON_VALUES_MAX and re.match(_CROWDED, text):
        raise too_large("body", f"holds more than {JSON_VALUES_MAX:,} values")


def decode_json(raw: bytes) -> Any:
    """Read UTF-8, or the UTF-16 and byte-order marks that Windows tools write."""
    check_size(len(raw))
    try:
        check_values(text := raw.decode(json.detect_encoding(raw)))
        return _DECODER.decode(text)
    except UnicodeDecodeError as error:
        raise invalid("body", f"is not valid {error.encoding.upper()} at byte {error.start}") from None
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            raise invalid("body", "is empty; send a JSON object") from None
        raise invalid("body", f"is not JSON: {error.msg} at line {error.lineno}, column {error.colno}") from None
    except RecursionError:
        raise too_large("body", f"is nested more than {JSON_DEPTH_MAX} deep") from None
    except ValueError:
        raise invalid("body", "holds a number with too many digits") from None
