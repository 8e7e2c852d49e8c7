"""Settings of the interpreter and of glibc's allocator, for a process that holds a model and many threads."""

import ctypes
import sys

# A request changes threads several times, and waits this long at each while mining holds the GIL. The default is 5 ms.
_SWITCH_SECONDS = 0.0005
_M_ARENA_MAX = -8
_ARENAS = 2


def _glibc(function: str, *arguments: int) -> None:
    """Other C libraries lack these, and have less need of them."""
    if found := getattr(ctypes.CDLL(None), function, None):
        found(*arguments)


def tune() -> None:
    """Before threads start: each would get an arena of its own, and keep all that it had ever freed."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    _glibc("mallopt", _M_ARENA_MAX, _ARENAS)


def release_memory() -> None:
    """Give what has been freed back to the system."""
    _glibc("malloc_trim", 0)
