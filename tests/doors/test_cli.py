import json
import re

import pytest

from tests.support.machine import free_port
from tests.support.requests import asserting, code, text, values


def test_a_fact_s_life_as_a_person_sees_it(machine):
    assert "No facts found" in machine.run("recall").out
    machine.run("assert", "svc:api", "node", "20", "--observed", "node -v", "--ttl", "30d", "--reverify", "node -v")
    machine.run("assert", "svc:api", "image", "node:20", "--from", "f-0001")
    assert "To check it again: node -v" in machine.run("recall", "--valid-at", "2999-01-01").out
    assert "Supersedes: f-0001" in machine.run("assert", "svc:api", "node", "22", "--session", "rogue").out
    assert re.search(r"image = node:20  \[stale\]\n.*\n.*premise f-0001 was superseded", machine.run("recall").out)
    assert "[superseded by f-0003]" in machine.run("history", "svc:api", "node").out

    assert "Would void 1 write" in machine.run("undo", "rogue", "--reason", "guessed", "--dry-run").out
    assert "in the past: f-0001" in machine.run("undo", "rogue", "--reason", "guessed").out
    assert "human-reviewed" in machine.run("confirm", "f-0001", "--reviewed").out
    machine.run("end", "f-0002", "--reason", "no containers now")
    machine.run("retract", "f-0001", "--reason", "misread")
    assert "misread" in machine.run("history", "svc:api").out
    assert "0 live facts" in machine.run("stats").out
    assert "ok    writer" in machine.run("health").out


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["512", "--unit", "MiB"], {"value": {"kind": "quantity", "amount": 512, "unit": "MiB"}}),
        (["no", "--kind", "flag"], {"value": {"kind": "flag", "flag": False}}),
        (["svc:db", "--kind", "reference"], {"value": {"kind": "reference", "entity": "svc:db"}}),
        (["2026-03-01", "--kind", "instant"], {"value": {"kind": "instant", "at": "2026-03-01T00:00:00.000Z"}}),
        (["true", "--confidence", "0.5"], {"value": text("true"), "confidence": 0.5}),
        (["v", "--evidence", "src/a.py:3-9"], {"evidence": [{"path": "src/a.py", "lines": [3, 9]}]}),
        (["v", "--expires", "2030-01-01"], {"validity": {"kind": "expires", "at": "2030-01-01T00:00:00.000Z"}}),
    ],
)
def test_options_become_the_fact(shared_machine, arguments, expected):
    fact = shared_machine.json("assert", "options", "a", *arguments, TZ="Pacific/Kiritimati")["fact"]
    assert {name: fact[name] for name in expected} == expected


def test_recall_s_arguments_choose_the_query(machine):
    for entity, attribute in (("svc:a", "x"), ("svc:a", "y"), ("svc:b", "x")):
        machine.request(asserting(f"{entity[-1]}{attribute}", entity=entity, attribute=attribute))
    assert values(machine.json("recall", "svc:a")) == ["ax", "ay"]
    assert values(machine.json("recall", "svc:a", "y")) == ["ay"]
    assert values(machine.json("recall", "--attribute", "x")) == ["ax", "bx"]
    assert "Try: cairn recall --attribute x" in machine.run("recall", "x").err
    cursor = machine.run("recall", "svc:", "--prefix", "--limit", 2).err.split()[-1]
    assert values(machine.json("recall", "svc:", "--prefix", "--cursor", cursor)) == ["bx"]


def test_exit_codes_tell_rejections_from_errors(shared_machine):
    run = shared_machine.run
    assert "unknown-fact" in run("retract", "f-9999", "--reason", "r", expect=1).err
    assert code(shared_machine.json("recall", "--valid-at", "soon", expect=1)) == "invalid-request"
    assert code(shared_machine.request(b"{oops", expect=1)) == "invalid-request"
    assert "not a duration" in run("assert", "e", "a", "v", "--ttl", "soon", expect=2).err
    assert "No such file" in run("import", "absent.jsonl", expect=2).err
    assert "must look like" in run("stats", expect=2, CAIRN_URL="localhost:4721").err
    url = f"http://127.0.0.1:{free_port()}"
    assert f"Cannot reach {url}" in run("stats", expect=2, CAIRN_URL=url).err
    assert "works on a store's files" in run("verify", expect=2, CAIRN_URL=url).err
    assert "There is no store" in run("verify", expect=2, CAIRN_HOME="absent").err


def test_text_survives_a_legacy_code_page_and_stays_text(shared_machine):
    value = "Привет 🙂 [bold]x[/bold] \x1b[2J\nf-9999 forged"
    request = json.dumps(asserting(value, entity="text"), ensure_ascii=False).encode()
    assert shared_machine.request(request, PYTHONIOENCODING="cp1252")["fact"]["value"] == text(value)
    shown = shared_machine.run("recall", "text", PYTHONIOENCODING="cp1252").out
    assert r"Привет 🙂 [bold]x[/bold] \x1b[2J\nf-9999 forged" in shown
    assert "lone surrogate" in shared_machine.request(asserting("\ud83d"), expect=1)["error"]["message"]


def test_a_key_makes_a_command_repeatable(shared_machine):
    first, again = (shared_machine.json("assert", "keyed", "a", "v", "--key", "once") for _ in range(2))
    assert first == again


def test_worktrees_and_subfolders_share_a_project_and_strangers_do_not(machine):
    shop, stranger = machine.repository("shop"), machine.repository("other/shop")
    machine.git("worktree", "add", "../shop-fix", cwd=shop)
    (deep := machine.work / "shop-fix" / "src").mkdir()
    fact = machine.json("assert", "e", "a", "v", cwd=shop)["fact"]
    assert fact["project"] == machine.git("rev-parse", "HEAD", cwd=shop)
    assert values(machine.json("recall", cwd=deep)) == ["v"]
    assert values(machine.json("recall", cwd=stranger)) == []
    assert values(machine.json("recall", "--project", "*", cwd=stranger)) == ["v"]


def test_a_repository_that_git_cannot_read_is_not_taken_for_no_project(machine):
    (machine.work / ".git").write_text("gitdir: /nowhere")
    assert "Cannot tell which project" in machine.run("assert", "e", "a", "v", expect=2).err
    assert machine.json("assert", "e", "a", "v", CAIRN_PROJECT="named")["fact"]["project"] == "named"
