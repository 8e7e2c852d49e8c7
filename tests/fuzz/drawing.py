"""How long a target runs, and what its inputs are made of."""

import os

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

_ASKED = int(os.environ.get("FUZZ_EXAMPLES") or 0)
_PROFILE = settings(
    max_examples=_ASKED or 20,
    derandomize=not _ASKED,
    database=None,
    deadline=None,
    phases=[Phase.generate, Phase.shrink],
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)
# Each is a space, a line end, a digit or a letter to one part of Python and not to another.
ODD = [*"\t\r\x0b\x0c\x1c\x85\xa0\u2028\ufeff\u0301\u200d٣²İſßﷺ认🙂"]


def fuzzed(*strategies):
    """The same few inputs in every run, or as many new ones as FUZZ_EXAMPLES says."""
    return lambda target: _PROFILE(given(*strategies)(target))


def texts(pieces, most=12):
    """Random characters alone would seldom get past a parser's first rule."""
    piece = st.sampled_from([*pieces, *pieces, *ODD]) | st.characters(codec="utf-8")
    return st.lists(piece, max_size=most).map("".join)


def values(strings):
    """Any JSON."""
    plain = strings | st.sampled_from([None, True, 0, 1, -1, 2**64, 0.5, 1e308])
    return st.recursive(
        plain, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(strings, inner, max_size=3), max_leaves=4
    )


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


def mutate(value, changes):
    """Each change is a number that picks a place in the JSON, and what to put there. `...` removes it."""
    for number, new in changes:
        if places := list(_places(value)):
            holder, key = places[number % len(places)]
            if new is ...:
                del holder[key]
            else:
                holder[key] = new
    return value


def changes(strings):
    return st.lists(st.tuples(st.integers(0, 255), values(strings) | st.just(...)), min_size=1, max_size=3)
