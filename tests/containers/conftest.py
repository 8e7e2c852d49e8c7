import os
from contextlib import closing

import pytest

pytest.register_assert_rewrite("tests.containers.stack", "tests.containers.recovery")

from tests.containers.stack import Stack, what_is_missing  # noqa: E402


@pytest.fixture(scope="session")
def lacking():
    def give_up(lack):
        if os.environ.get("CI"):
            pytest.fail(f"Container tests must run in CI, but {lack}.", pytrace=False)
        pytest.skip(lack)

    return give_up


@pytest.fixture(scope="session")
def docker(lacking):
    if lack := what_is_missing():
        lacking(lack)


@pytest.fixture(scope="module")
def _started(docker):
    with closing(Stack()) as started:
        started.start()
        yield started


@pytest.fixture
def stack(_started, request):
    """One stack for the file. Whatever the last test stopped is started again."""
    _started.resume()
    failed = request.session.testsfailed
    yield _started
    if request.session.testsfailed > failed:
        print(_started.compose("logs", "--tail", "15").out)
