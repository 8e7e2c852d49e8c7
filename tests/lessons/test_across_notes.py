"""Lessons that take more than one note, in whichever order the notes arrive."""

from itertools import count

import pytest

KEY_ERROR = "KeyError: 'cart'"
NUMBERS = count()


def store(engine, notes, order=1):
    for note in notes[::order]:
        engine.remember(**note)
        engine.mine()


def told(lesson):
    return lesson["method"], [cited["source"] for cited in lesson["sources"]]


def commit(sha, message, day="2026-05-02", **metadata):
    text, fields = f"{message}\n\nFiles:\nshop/cart.py", {"sha": sha, "files": "shop/cart.py", **metadata}
    return {"text": text, "type": "commit", "source": f"git:{sha}", "at": day, "metadata": fields}


either_order = pytest.mark.parametrize("order", [1, -1])


@either_order
@pytest.mark.parametrize(
    ("problem", "fix"),
    [
        ("Problem: the thumbnail worker crashes on PNG uploads.", "Fixed the thumbnail worker by tiling PNG uploads."),
        ("問題: サムネイル生成で画像変換がクラッシュする。", "サムネイル生成の画像変換を分割して解決した。"),
    ],
)
def test_a_problem_is_paired_with_a_later_fix(engine, problem, fix, order):
    notes = [
        {"text": problem, "source": "problem", "at": "2026-05-01"},
        {"text": "Fixed the login redirect by clearing the cookie.", "source": "other", "at": "2026-05-02"},
        {"text": fix, "source": "fix", "at": "2026-05-20"},
    ]
    store(engine, notes, order)
    assert [told(each) for each in engine.lessons() if each["method"] == "notes"] == [("notes", ["problem", "fix"])]


@pytest.mark.parametrize("fields", [{"at": "2026-05-02"}, {"at": "2026-03-30"}, {"at": "2026-04-02", "project": "b"}])
def test_a_fix_that_is_too_late_too_early_or_elsewhere_is_not_paired(engine, fields):
    engine.remember("Problem: the thumbnail worker crashes on PNG uploads.", at="2026-04-01", project="a")
    engine.remember("Fixed the thumbnail worker by tiling PNG uploads.", **{"project": "a", **fields})
    assert [each for each in engine.lessons() if each["method"] == "notes"] == []


def test_a_fix_commit_is_a_lesson_until_it_is_reverted(engine):
    fix = commit("a1", "fix: NPE when user is null")
    store(engine, [fix, commit("b2", "fix(deps): crash in lodash") | {"confidence": 0.3}])
    [lesson] = engine.lessons("NullPointerException: user is null")
    assert (told(lesson), "shop/cart.py" in lesson["solution"]) == (("commit", ["git:a1"]), True)
    assert len(engine.lessons()) == 1
    store(engine, [commit("c3", "Revert it", reverts="a1")])
    assert engine.lessons() == []
    store(engine, [commit("d4", "Bring it back", reverts="c3")])
    assert [each["id"] for each in engine.lessons()] == [lesson["id"]]


def issue_and_closer(state="merged", **fields):
    issue = {"text": f"The cart is empty\n\n{KEY_ERROR}", "type": "issue", "source": "issues/1", "outsider": True}
    closer = {"text": "Create the cart on login\n\nCloses #1", "type": "pull-request", "source": "pull/2"}
    return [issue | fields, closer | {"metadata": {"state": state, "closes": "issues/1"}}]


@either_order
def test_an_issue_is_fixed_by_the_pull_request_that_closes_it(engine, order):
    store(engine, issue_and_closer(), order)
    [lesson] = engine.lessons(KEY_ERROR)
    assert (told(lesson), lesson["outsider"]) == (("pull-request", ["issues/1", "pull/2"]), True)
    assert lesson["solution"].startswith("Create the cart on login")
    engine.revise(lesson["sources"][1]["id"], tags=["released"])
    assert engine.lessons(KEY_ERROR) == [lesson | {"at": engine.lessons()[0]["at"]}]


@pytest.mark.parametrize("fields", [{"state": "closed"}, {"state": "open"}, {"tags": ["enhancement"]}])
def test_an_unmerged_pull_request_and_a_wish_teach_nothing(engine, fields):
    store(engine, issue_and_closer(**fields))
    assert engine.lessons() == []


def run(number, conclusion, sha, thread="tests/main"):
    metadata = {"conclusion": conclusion, "sha": sha, "commitMessage": f"Message of {sha}"}
    metadata |= {"error": KEY_ERROR} if conclusion == "failure" else {}
    fields = {"type": "ci-run", "source": f"runs/{number}", "thread": thread, "at": f"2026-05-0{number}"}
    return {"text": f"Run {number}: {conclusion}", "metadata": metadata, **fields}


@either_order
def test_a_red_run_is_fixed_by_the_commit_that_turned_it_green(engine, order):
    runs = [run(1, "success", "a"), run(2, "failure", "b"), run(3, "success", "x", "tests/other")]
    store(engine, [*runs, run(4, "cancelled", "c"), run(5, "success", "d"), run(6, "success", "e")], order)
    [lesson] = engine.lessons(KEY_ERROR)
    assert (told(lesson), "Message of d" in lesson["solution"]) == (("ci", ["runs/2", "runs/5"]), True)
    store(engine, [commit("d", "Seed the cart")])
    assert [told(each) for each in engine.lessons()] == [("ci", ["runs/2", "git:d", "runs/5"])]


def test_a_run_that_passes_unchanged_is_called_flaky(engine):
    store(engine, [run(1, "failure", "a"), run(2, "success", "a")])
    assert [each["solution"] for each in engine.lessons()] == ["It passed when it was run again."]


def turn(kind, text, **metadata):
    return {"text": text, "type": kind, "thread": "claude:1", "source": f"t{next(NUMBERS)}", "metadata": metadata}


def ran(command, output=None, outcome=None):
    outcome = outcome or ("failed" if output else "passed")
    return turn("command", f"$ {command}\n{output or ''}", command=command, outcome=outcome)


def test_each_error_of_a_command_gets_the_steps_that_ended_it(engine):
    missing = "ModuleNotFoundError: No module named 'yaml'"
    turns = [
        ran("pytest -q", missing),
        ran("pip install yaml", "ERROR: No matching distribution found for yaml"),
        ran("cat setup.py"),
        ran("pip install pyyaml"),
        ran("pytest -q", KEY_ERROR),
        turn("edit", "Edited shop/views.py"),
        ran("pytest -q", KEY_ERROR),
        turn("edit", "Edited shop/cart.py"),
        ran("cd shop && pytest -q 2>&1 | tail -5"),
        turn("digest", "Request: mend the tests"),
        turn("answer", "The cart is now created on login."),
        ran("pytest -q"),
    ]
    store(engine, turns)
    assert len(engine.lessons()) == 2
    assert [each["solution"] for each in engine.lessons(missing)] == ["$ pip install pyyaml"]
    assert [each["solution"] for each in engine.lessons(KEY_ERROR)] == [
        "Edited shop/cart.py\nThe cart is now created on login."
    ]


def test_what_was_said_stands_in_for_steps_that_are_not_on_record(engine):
    error, said = "fatal error: openssl/ssl.h is missing", "I installed libssl-dev."
    store(engine, [ran("npm test", error), turn("answer", said), ran("npm run test")])
    assert [(each["match"], said in each["solution"]) for each in engine.lessons(error)] == [("signature", True)]
    store(engine, [ran("make", KEY_ERROR), turn("answer", said), ran("make")])
    assert [each["solution"] for each in engine.lessons(KEY_ERROR)] == [said]


def test_a_changed_command_is_its_own_fix(engine):
    error = "npm ERR! ERESOLVE unable to resolve dependency tree"
    store(engine, [ran("npm install", error), ran("npm install --legacy-peer-deps")])
    assert [each["solution"] for each in engine.lessons(error)] == ["$ npm install --legacy-peer-deps"]


@pytest.mark.parametrize(
    "then",
    [
        ran("pytest tests/other.py"),
        ran("pytest --version"),
        ran("pytest tests/cart.py", KEY_ERROR),
        ran("pytest tests/cart.py | tail", KEY_ERROR, "passed"),
        ran("pytest tests/cart.py") | {"thread": "claude:2"},
    ],
)
def test_a_command_that_never_passed_teaches_nothing(engine, then):
    store(engine, [ran("pytest tests/cart.py", KEY_ERROR), turn("edit", "Edited a.py"), then])
    assert engine.lessons() == []


def remark(pull, text, **fields):
    return {"text": text, "type": "review-comment", "thread": f"pull/{pull}", "source": f"r{next(NUMBERS)}", **fields}


def test_a_remark_in_three_pull_requests_becomes_a_proposed_rule(engine):
    store(engine, [remark(pull, "Looks good to me, thanks!") for pull in range(4)])
    store(engine, [remark(pull, "Coverage dropped below the threshold.", confidence=0.3) for pull in range(4)])
    said = ["Use the logger instead of print.", "Please use the logger here, not print", "nit: print → logger"]
    store(engine, [remark(1, said[0]), remark(1, said[0] + " Again."), remark(2, said[1])])
    assert engine.lessons() == []
    store(engine, [remark(3, said[2]), remark(4, "This loop is quadratic."), remark(5, "No print, the logger.")])
    [rule] = engine.lessons("logger", type="rule")
    assert (rule["status"], len(rule["sources"]), "4 pull requests" in rule["problem"]) == ("proposed", 5, True)
    assert engine.lessons(type="fix") == []
