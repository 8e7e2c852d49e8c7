import os
from contextlib import closing

import pytest

pytest.register_assert_rewrite("tests.containers.stack")

from tests.containers.stack import Stack, what_is_missing  # noqa: E402


@pytest.fixture(scope="module")
def _started():
    if lack := what_is_missing():
        if os.environ.get("CI"):
            pytest.fail(f"Container tests must run in CI, but {lack}.", pytrace=False)
        pytest.skip(lack)
    with closing(Stack()) as started:
        started.start()
        yield started


@pytest.fixture
def stack(_started):
    """One stack for the file. Whatever the last test stopped is started again."""
    _started.compose("start")
    _started.wait_until_serving()
    yield _started
    # pytest shows this when the test has failed.
    print(_started.compose("logs", "--tail", "15").out)
