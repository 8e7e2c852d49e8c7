"""Settings of the interpreter and of glibc's allocator, for a process that lives long and has many threads."""

import ctypes
import gc
import sys

# A request changes threads several times, and waits this long at each while mining holds the GIL. The default is 5 ms.
_SWITCH_SECONDS = 0.0005
_M_ARENA_MAX = -8
_ARENAS = 2
# More than a request holds at once. Far more, and the cycles of finished requests would pile up for minutes.
_CONTAINERS_BETWEEN_COLLECTIONS = 2000


def _glibc(function: str, *arguments: int) -> None:
    """Other C libraries lack these, and have less need of them."""
    if found := getattr(ctypes.CDLL(None), function, None):
        found(*arguments)


def tune() -> None:
    """Before threads start: each would get an arena of its own, and keep all that it had ever freed."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    _glibc("mallopt", _M_ARENA_MAX, _ARENAS)


def collect_often() -> None:
    """Once the modules are loaded, which no collection then walks."""
    gc.freeze()
    gc.set_threshold(_CONTAINERS_BETWEEN_COLLECTIONS)


def release_memory() -> None:
    """Give what has been freed back to the system."""
    _glibc("malloc_trim", 0)
