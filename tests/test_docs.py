"""The manual's examples run, and it leaves out nothing that a user can reach."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from cairn.api.openapi import document
from cairn.cli.main import build
from cairn.contract import tools
from cairn.contract.errors import CODES
from cairn.contract.requests import Request
from cairn.contract.shapes import field_names, forms_of
from cairn.ingest import registry
from cairn.service.settings import Settings
from tests.support.machine import CAIRN, until
from tests.support.requests import values
from tests.support.sources import Reader

ROOT = Path(__file__).parent.parent


def page(name):
    return (ROOT / name).read_text()


def example(name, language, containing=""):
    [block] = [b for b in re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL) if containing in b]
    return block


def run(machine, *command, cwd=None):
    env = machine.env | {"PATH": f"{Path(CAIRN).parent}:{machine.env['PATH']}", "LOGNAME": "ana"}
    return subprocess.check_output(command, env=env, cwd=cwd or machine.work, text=True)


def timeless(text):
    return re.sub(r"\d{4}-\d\d-\d\d(\S+Z)?", "", text)


def test_the_quick_start_prints_what_the_readme_shows(machine):
    shop = machine.repository("shop", "git@github.com:acme/shop.git")
    printed = run(machine, "sh", "-ec", example("README.md", "sh", "cairn init"), cwd=shop)
    assert timeless(printed).endswith(timeless(example("README.md", "text")))
    assert run(machine, "sh", "-ec", example("docs/cli.md", "sh"), cwd=shop).count("ok: 4 events") == 2


def test_the_evidence_example_prints_what_it_shows(machine):
    shop = machine.repository("shop", "git@github.com:acme/shop.git")
    printed = run(machine, "sh", "-ec", example("docs/evidence.md", "sh", "cairn assert"), cwd=shop)
    assert timeless(printed).endswith(timeless(example("docs/evidence.md", "text")))


def test_the_notes_example_finds_only_the_new_version(machine):
    printed = run(machine, "sh", "-ec", example("docs/notes.md", "sh"))
    assert re.findall(r"reset on (\w+)", printed) == ["Mondays", "Sundays"]


def test_the_lessons_example_finds_its_fix(machine):
    remember, _, ask = example("docs/lessons.md", "sh", "cairn remember").partition("cairn lessons")
    run(machine, "sh", "-ec", remember)
    until(lambda: "same error" in run(machine, "sh", "-ec", f"cairn lessons{ask}"), what="the lesson")


def test_the_graph_example_prints_what_it_shows_and_its_extension_loads(machine):
    printed = run(machine, "sh", "-ec", example("docs/graph.md", "sh", "cairn define"))
    assert printed.endswith(example("docs/graph.md", "text"))
    (machine.work / "more.json").write_text(example("docs/graph.md", "json"))
    assert "Extended" in machine.run("schema", "--extend", "more.json").out
    assert "ON_CALL_FOR" in machine.run("schema").out
    assert "service:billing  (Service, also billing)" in machine.run("entities", "BILL").out
    assert "Ended 1 derived relation" in machine.run("unlink", "web-1", "hosted-on", "atlas").out
    machine.run("define", "ledger-v2", "Service")
    assert "cairn undo merge-" in machine.run("merge", "ledger-v2", "ledger").out


def test_the_review_example_prints_what_it_shows_and_each_decision_is_reached(machine):
    remember, ask = example("docs/review.md", "sh").splitlines()
    run(machine, "sh", "-ec", remember)
    until(lambda: run(machine, "sh", "-ec", ask).startswith(example("docs/review.md", "text")), what="the proposal")
    assert "open -> confirmed" in machine.run("review", "p-0001", "confirm").out
    assert "(Host)" in machine.run("feedback", "missed-entity", "atlas", "--class", "Host").out
    stated = machine.request(json.loads(example("docs/review.md", "json")))["relations"]
    assert [each["status"] for each in stated] == ["linked", "proposed"]


def test_the_example_source_reads_on_from_its_cursor(tmp_path):
    exec(example("docs/ingest.md", "python"), names := {})
    reader = Reader(names["Lines"], tmp_path, path=tmp_path / "log")
    for content, new in (("one\n\n", ["one"]), ("one\n\ntwo\n", ["two"])):
        (tmp_path / "log").write_text(content)
        assert [note["text"] for note in reader.run().notes.values()] == new


def test_the_python_example_runs(machine):
    printed = run(machine, sys.executable, "-c", example("docs/python.md", "python"))
    assert printed == "{'kind': 'text', 'text': 'make test'} fresh\nunknown-fact recall-first\n"


def test_the_contract_s_examples_are_true(machine):
    bodies = re.findall(r"-d '(.*?)'", example("docs/contract.md", "sh"), re.DOTALL)
    assert values([machine.request(body.encode()) for body in bodies][-1]) == ["make test"]
    misspelt = {"kind": "recall", "query": {"kind": "exact", "entity": "e", "atribute": "a"}}
    assert machine.request(misspelt, expect=1) == json.loads(example("docs/contract.md", "json"))


def variables():
    named = {
        name for path in (ROOT / "services").rglob("*.py") for name in re.findall(r'"(CAIRN_\w+)"', path.read_text())
    }
    return named | {f"CAIRN_{name.upper()}" for name in Settings.model_fields}


@pytest.mark.parametrize(
    ("name", "terms"),
    [
        ("docs/contract.md", [f"| `{kind}` |" for kind in forms_of(Request)]),
        ("docs/contract.md", field_names(Request)),
        ("docs/contract.md", [f"`{code}`" for code in CODES]),
        ("docs/contract.md", [f"`{m.upper()} {path}`" for path, item in document()["paths"].items() for m in item]),
        ("docs/mcp.md", [f"`{tool['name']}`" for tool in tools.TOOLS]),
        ("docs/cli.md", [f"| `cairn {command.name}" for command in build().registered_commands]),
        (
            "docs/cli.md",
            [
                f"`cairn {group.name} {command.name or command.callback.__name__.rstrip('_')}"
                for group in build().registered_groups
                for command in group.typer_instance.registered_commands
            ],
        ),
        ("docs/sources.md", [f"`{name}`" for name in registry.names()]),
        ("docs/settings.md", [f"`{variable}`" for variable in variables()]),
        ("README.md", [f"(docs/{path.name})" for path in (ROOT / "docs").glob("*.md")]),
    ],
)
def test_nothing_is_undocumented(name, terms):
    assert terms
    assert [term for term in terms if term not in page(name)] == []


def test_links_lead_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [path.parent / link for path in pages for link in re.findall(r"\]\(([\w/]+\.md)", path.read_text())]
    assert links
    assert [link for link in links if not link.exists()] == []
