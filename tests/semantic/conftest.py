from contextlib import closing

import pytest

pytest.register_assert_rewrite("tests.semantic.roles")

from tests.semantic.roles import Roles  # noqa: E402
from tests.support.models import Hub, embedder  # noqa: E402


@pytest.fixture
def hub(machine):
    with closing(Hub()) as started:
        started.models["acme/tiny"] = embedder() | {"config.json": b"{}", "README.md": b"Tiny"}
        machine.env |= {"CAIRN_SEMANTIC": "on", "CAIRN_MODEL": "acme/tiny", "HF_ENDPOINT": started.url}
        yield started


@pytest.fixture(scope="module")
def roles(shared_machine):
    with closing(Hub()) as hub, (started := Roles(shared_machine, hub)).client:
        yield started
