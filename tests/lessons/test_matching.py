"""What `lessons` returns for a query, and for how long."""

import pytest

from cairn.memory.text.errors import errors_in


def solved(engine, error, fix="Pin the version.", **fields):
    return engine.remember(f"## Problem\n\n```\n{error}\n```\n\n## Solution\n\n{fix}", **fields)


@pytest.mark.parametrize(
    ("seen", "again"),
    [
        (
            "FileNotFoundError: [Errno 2] No such file or directory: '/home/ana/shop/config.yaml'",
            'Traceback (most recent call last):\n  File "x.py", line 3\n'
            "FileNotFoundError: [Errno 2] No such file or directory: 'C:\\\\app\\\\settings.yaml'",
        ),
        (
            "Error: connect ECONNREFUSED 127.0.0.1:5432",
            "2026-03-01T10:00:00Z Error: connect ECONNREFUSED 10.0.0.7:6543",
        ),
        (
            "E   TimeoutError: lock wait exceeded after 30s",
            "\x1b[31mTimeoutError: lock wait exceeded after 4.5s\x1b[0m",
        ),
        ("panic: bad pointer at 0xc000123456", "panic: bad pointer at 0x7ffee1"),
        ("src/a.ts(3,1): error TS2307: Cannot find module 'zod'", "b.ts:9:2 - error TS2307: Cannot find module 'zod'"),
        ("./main.go:12:2: undefined: parseConfig", "./cmd/x.go:40:9: undefined: parseConfig"),
        ("thread 'main' panicked at src/a.rs:4:5:\nattempt to divide by zero", "panic: attempt to divide by zero"),
        ('ERROR: relation "users" does not exist', 'psycopg2.errors.UndefinedTable: relation "users" does not exist'),
        ("zsh: command not found: jq", "./run.sh: line 4: jq: not found"),
        (
            "socket.gaierror: [Errno -2] Name or service not known",
            "x\nsocket.gaierror: [Errno 8] Name or service not known",
        ),
        ('ERROR: relation "users" does not exist', 'ERROR:  relation "users" does not exist at character 15'),
        ("TimeoutError: no reply on Mon Jan 5 10:00:01 2026", "TimeoutError: no reply on Tue Feb 10 11:00:01 2026"),
        ("error: failed to push some refs to '/srv/a.git'", "error: failed to push some refs to 'github.com:a/b.git'"),
        ("bash: line 1: pnpm: command not found", "/bin/sh: 4: pnpm: command not found"),
        (
            "ERROR: job 0f8fad5b-d9cb-469f-a165-70867728950e lost its lease at 10:00:01",
            "[worker] ERROR: job 7c9e6679-7425-40de-944b-e07fc1f90ae7 lost its lease at 23:59:59",
        ),
    ],
)
def test_an_error_is_known_again_by_its_signature(engine, seen, again):
    solved(engine, "KeyError: 'cart'", "Something else.")
    source = solved(engine, seen)
    assert [(each["match"], each["solution"], each["source"]) for each in engine.lessons(again)] == [
        ("signature", "Pin the version.", source)
    ]


@pytest.mark.parametrize(
    "unseen",
    [
        "ModuleNotFoundError: No module named 'requests'",
        "KeyError: 'yaml'",
        "TypeError: Cannot read properties of undefined (reading 'length')",
        "TypeError: fetch is not a function",
        "Error: connect ETIMEDOUT 127.0.0.1:5432",
        "error[E0499]: cannot borrow `cart` twice\nerror: could not compile `shop` due to previous error",
        "Error: Process completed with exit code 1.",
        "bash: yarn: command not found",
        "Error: Cannot find module './utils'",
        "Error: Cannot find module 'react-dom/client'",
        "AxiosError: Request failed with status code 503",
        "TypeError: 5",
        "TypeError: Cannot read properties of null (reading 'map')",
        "the printer is on fire",
        "",
        '" ( NOT *',
    ],
)
def test_an_error_never_seen_returns_nothing(engine, unseen):
    for error in (
        "ModuleNotFoundError: No module named 'yaml'",
        "TypeError: Cannot read properties of undefined (reading 'map')",
        "Error: connect ECONNREFUSED 127.0.0.1:5432\nError: Process completed with exit code 1.",
        "error[E0382]: use of moved value\nerror: could not compile `shop` due to previous error",
        "bash: pnpm: command not found",
        "Error: Cannot find module 'lodash/fp'",
        "AxiosError: Request failed with status code 401",
    ):
        solved(engine, error)
    assert len(engine.lessons()) == 7
    assert engine.lessons(unseen) == []


def test_an_error_quoted_in_prose_has_its_signature():
    prose = "The page showed `TypeError: cart.items is not iterable` whenever it was empty."
    assert errors_in(prose)[0].signature == errors_in("Uncaught TypeError: cart.items is not iterable")[0].signature


def test_words_find_a_lesson_after_those_with_the_signature(engine):
    worded = engine.remember("Problem: the upload quota is exceeded for big files\nFix: compress them")
    exact = solved(engine, "Error: upload quota exceeded")
    found = engine.lessons("error: upload quota exceeded")
    assert [(each["source"], each["match"]) for each in found] == [(exact, "signature"), (worded, "search")]
    assert [each["source"] for each in engine.lessons("why can't we upload big files?")] == [worded]


def test_this_project_s_lesson_comes_first_and_a_repeated_one_once(engine):
    own = solved(engine, "KeyError: 'cart'", "Ours.", project="host/shop")
    for name in "ab":
        solved(engine, "KeyError: 'cart'", "Theirs.", project=f"host/{name}")
    assert [each["solution"] for each in engine.lessons("KeyError: 'cart'", project="host/shop")] == [
        "Ours.",
        "Theirs.",
    ]
    assert [each["source"] for each in engine.lessons(project="host/shop")] == [own]


@pytest.mark.parametrize("query", [None, "KeyError: 'cart'"])
def test_pages_hold_every_lesson_once(engine, query):
    for number in range(7):
        solved(engine, "KeyError: 'cart'", f"Take step {number}.")
    engine.mine()
    pages = list(engine.pages({"kind": "lessons", "query": query, "limit": 3}))
    assert [each["solution"] for page in pages for each in page["lessons"]] == [
        f"Take step {number}." for number in reversed(range(7))
    ]


def test_a_lesson_follows_its_note_through_an_edit_an_undo_and_a_forget(engine):
    def fixes():
        return [(each["id"], each["solution"]) for each in engine.lessons("KeyError: 'cart'")]

    note = solved(engine, "KeyError: 'cart'", "Old way.", source="a.md")
    assert fixes() == [("l-0001", "Old way.")]
    solved(engine, "KeyError: 'cart'", "New way.", source="a.md", session="editor")
    # Even before it is mined again.
    assert engine.send({"kind": "lessons"})["lessons"] == []
    assert fixes() == [("l-0001", "New way.")]
    engine.write("undo", session="editor")
    assert fixes() == [("l-0001", "Old way.")]
    engine.write("forget", noteId=note)
    assert fixes() == []


def test_mining_again_appends_nothing(engine):
    solved(engine, "KeyError: 'cart'")
    engine.mine()
    position = engine.position
    assert engine.send({"kind": "changes"})["events"][-1]["lessons"][0]["solution"] == "Pin the version."
    engine.ledger._db.execute("DELETE FROM mining; DELETE FROM clues")
    engine.mine()
    assert engine.position == position
