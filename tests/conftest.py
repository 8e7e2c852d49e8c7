import os
import signal
from contextlib import closing

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support.engine import Engine  # noqa: E402
from tests.support.machine import Machine  # noqa: E402

# A shell's background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _no_settings_of_the_developer(monkeypatch):
    for name in [name for name in os.environ if name.startswith("CAIRN_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def engine(tmp_path):
    with closing(Engine(tmp_path / "store")) as opened:
        yield opened


@pytest.fixture
def machine(tmp_path):
    with closing(Machine(tmp_path)) as made:
        yield made


@pytest.fixture(scope="module")
def shared_machine(tmp_path_factory):
    """For the tests of one file that can share a server."""
    with closing(Machine(tmp_path_factory.mktemp("shared"))) as made:
        yield made


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"
