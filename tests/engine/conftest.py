import pytest

from cairn.memory import maintenance
from tests.support.graph import Graph


@pytest.fixture
def graph(engine):
    yield Graph(engine)
    assert maintenance.verify(engine.paths.main).findings == []
