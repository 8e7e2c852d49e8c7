"""The manual's examples run, and it leaves out nothing that a user can reach."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from cairn.api.openapi import document
from cairn.cli.main import build
from cairn.contract import tools
from cairn.contract.errors import CODES
from cairn.contract.requests import Request
from cairn.contract.shapes import field_names, forms_of
from cairn.ingest import registry
from cairn.service.settings import Settings
from tests.ingest.cases.documents import write
from tests.support.machine import CAIRN, is_healthy, until
from tests.support.manual import PAGES, ROOT, blocks, example, page
from tests.support.requests import values
from tests.support.sources import Reader


def run(machine, *command, cwd=None, **env):
    env |= machine.env | {"PATH": f"{Path(CAIRN).parent}:{machine.env['PATH']}", "LOGNAME": "ana"}
    return subprocess.check_output(command, env=env, cwd=cwd or machine.work, text=True)


def timeless(text):
    return re.sub(r"\d{4}-\d\d-\d\d(\S+Z)?", "", text)


def test_each_block_of_the_readme_is_run_by_some_test():
    here = [example("README.md", "sh", mark) for mark in ("make dev", "cairn sync", "git init")]
    by_test_install = example("README.md", "sh", "uv tool install")
    by_test_stack = example("docs/compose.md", "sh", "docker compose up")
    assert sorted(blocks("README.md", "sh")) == sorted([*here, by_test_install, by_test_stack])


def test_the_readme_s_make_targets_serve_and_test(machine):
    serve, test = example("README.md", "sh", "make dev").splitlines()
    # This environment is the one that `make install` made, so it is not made again.
    env = {"VENV": sys.prefix, "MAKEFLAGS": "INSTALLED="}
    server = machine.start("sh", "-ec", f"cd '{ROOT}'; {serve}", **env)
    announced = until(lambda: re.search(r"Desk: (\S+)/\n", server.log.read_text()) or server.poll(), what=serve)
    assert server.poll() is None, server.log.read_text()
    assert is_healthy(announced[1])
    assert f"{sys.prefix}/bin/pytest " in run(machine, "sh", "-ec", f"{test} --dry-run", cwd=ROOT, **env)


def test_the_readme_s_first_steps_fill_a_repository_s_memory(machine):
    shop = machine.repository("shop", "git@github.com:acme/shop.git")
    write(shop, {"README.md": "# Shop\n", "go.mod": "module shop\n", "Makefile": "test:\n\tgo test\n"})
    machine.git("add", ".", cwd=shop)
    machine.git("commit", "--message", "Open the shop", cwd=shop)
    (machine.home / ".claude").mkdir()

    printed = run(machine, "sh", "-ec", example("README.md", "sh", "cairn sync"), cwd=shop)

    assert "fresh] repo:acme/shop test.command = make test" in printed
    assert re.search(r"Open the shop .* n-\d+", printed)


def test_the_readme_s_example_prints_what_it_shows(machine):
    printed = run(machine, "sh", "-ec", example("README.md", "sh", "git init"))
    assert timeless(printed).endswith(timeless(example("README.md", "text")))
    assert run(machine, "sh", "-ec", example("docs/cli.md", "sh"), cwd=machine.work / "shop").count("ok: 4 events") == 2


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


def commands(group=None, prefix="cairn"):
    """Each command as it is typed, with its options."""
    found = {}
    for name, command in (group or typer.main.get_command(build())).commands.items():
        if hasattr(command, "commands"):
            found |= commands(command, f"{prefix} {name}")
        else:
            found[f"{prefix} {name}"] = {"--help"}.union(*(each.opts + each.secondary_opts for each in command.params))
    return found


def first_column(name, heading):
    """The code spans that begin the rows of each table with this heading."""
    tables = re.findall(rf"^\| {heading} \|.*\n((?:\|.*\n)+)", page(name), re.MULTILINE)
    cells = [row.split("|")[1] for table in tables for row in table.splitlines()]
    return {span for cell in cells for span in re.findall(r"`(.+?)`", cell)}


def variables(text):
    return set(re.findall(r"\bCAIRN_[A-Z_]*[A-Z]\b", text))


def test_the_contract_has_a_row_for_each_request_kind_and_no_other():
    assert first_column("docs/contract.md", "Request") == set(forms_of(Request))


def test_the_command_line_has_a_row_for_each_command_and_no_other():
    listed = first_column("docs/cli.md", r"[\w ]+ \| What")
    assert {re.match(r"cairn( [a-z]+)+", span)[0] for span in listed} == set(commands())


def test_each_setting_is_documented_and_each_that_is_documented_exists():
    code = "".join(path.read_text() for path in (ROOT / "services").rglob("*.py"))
    read = variables(" ".join(re.findall(r"[\"']CAIRN_\w+", code)))
    read |= {f"CAIRN_{name.upper()}" for name in Settings.model_fields}
    composed = variables(" ".join(re.findall(r"\$\{\w+", page("compose.yaml"))))

    assert read - variables(page("docs/settings.md")) == set()
    assert composed - variables(page("docs/compose.md") + page("docs/operations.md")) == set()
    assert variables("".join(map(page, PAGES))) - read - composed == set()


def test_each_command_that_is_shown_exists_with_its_options():
    known = commands()
    lines = [line for name in PAGES for block in blocks(name, "sh") for line in block.splitlines()]
    spans = [span for name in PAGES for span in re.findall(r"`(cairn [a-z][^`]*)`", page(name))]
    shown = re.findall(r"(?<!\S)cairn [a-z][^#&|\n]*", "\n".join(lines + spans))
    assert shown

    def is_possible(typed):
        options = set(re.findall(r"(?<!\S)--[a-z-]+", typed))
        return any(f"{typed} ".startswith(f"{name} ") and options <= taken for name, taken in known.items())

    assert [typed for typed in shown if not is_possible(typed)] == []


def test_each_field_of_a_request_is_named_in_the_contract():
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page("docs/contract.md")))))
    assert field_names(Request) - named == set()


@pytest.mark.parametrize(
    ("name", "terms"),
    [
        ("docs/contract.md", [f"`{code}`" for code in CODES]),
        ("docs/contract.md", [f"`{m.upper()} {path}`" for path, item in document()["paths"].items() for m in item]),
        ("docs/mcp.md", [f"`{tool['name']}`" for tool in tools.TOOLS]),
        ("docs/sources.md", [f"`{name}`" for name in registry.names()]),
        ("README.md", [f"({name})" for name in PAGES if name != "README.md"]),
    ],
)
def test_nothing_is_undocumented(name, terms):
    assert terms
    assert [term for term in terms if term not in page(name)] == []


def test_links_lead_to_a_file_and_a_heading():
    def leads_somewhere(name, path, anchor):
        target = (ROOT / name).parent / path if path else ROOT / name
        if not (anchor and target.exists()):
            return target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
        return anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

    links = [(name, *link) for name in PAGES for link in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page(name))]
    assert links
    assert [link for link in links if not leads_somewhere(*link)] == []
