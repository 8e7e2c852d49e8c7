"""Each limit holds under a cap on memory and processor time, and the server answers afterwards."""

import re
import sys
from pathlib import Path

import pytest

from cairn.contract import limits
from tests.limits.cases import CASES, ELSEWHERE
from tests.support.requests import inferred, noting, step

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")

TESTS = Path(__file__).parents[1]
ALL = {f"{case.limit or row}-{n}": case for row, cases in CASES.items() for n, case in enumerate(cases)}


@pytest.fixture(scope="module")
def capped(shared_machine):
    from tests.limits.capped import Capped

    at = Capped(shared_machine)
    facts = [step("x", entity="crowd", attribute=f"{n:04}") for n in range(5001)]
    for fact in facts[1:102]:
        fact["draft"]["provenance"] = inferred("f-0001")
    facts.append(step(entity="other"))
    for start in range(0, len(facts), 500):
        assert at.write("batch", requests=facts[start : start + 500])["kind"] == "batched"
    return at


@pytest.mark.parametrize("case", ALL.values(), ids=ALL)
def test_input_far_over_a_limit(capped, case):
    capped.allow_time()
    said = str(case.act(capped))
    assert re.search(case.said, said, re.DOTALL), said[:3000]
    assert capped.write(**noting("Still here"))["kind"] == "remembered"
    assert "Traceback" not in capped.server.log.read_text()


def test_every_limit_has_a_case():
    code = "".join(path.read_text() for path in Path(limits.__file__).parent.rglob("*.py"))
    named = set(re.findall(r"\b[A-Z][A-Z_]*_MAX\b", code))
    assert named - {case.limit for case in ALL.values()} - set(ELSEWHERE) == set()
    table = (TESTS.parent / "docs/contract.md").read_text().partition("\n## Limits\n")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| (?!What \|)(.+?) \|", table, re.MULTILINE)
    assert [row for row in rows if not row.startswith((*CASES, *ELSEWHERE))] == []
    assert [start for start in CASES if not any(row.startswith(start) for row in rows)] == []
    for file, _, test in (place.partition("::") for place in ELSEWHERE.values()):
        assert f"def {test}(" in (TESTS / file).read_text()
