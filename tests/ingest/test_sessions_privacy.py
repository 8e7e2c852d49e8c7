"""What is kept of commands and edits, and what never is."""

import subprocess

import pytest

from cairn.ingest.sessions.claude import ClaudeSessions
from tests.ingest.cases.sessions import ClaudeLog, outcomes, told
from tests.support.sources import Reader

KEY = "-----BEGIN PRIVATE KEY-----\n" + f"{'Canary0' * 9}\n" * 90 + "-----END PRIVATE KEY-----"
BRIEFING = "<cairn-memory>\n" + "Error: canary\n" * 900 + "</cairn-memory>"


@pytest.fixture
def log(tmp_path):
    shop = tmp_path / "shop"
    subprocess.run(["git", "init", "--quiet", shop], check=True)
    (shop / "artifacts").mkdir()
    (shop / ".gitignore").write_text("build/\nartifacts/\n.venv/\n*.log\nlocal.toml\n.claude/\n")
    (shop / ".cairnignore").write_text("clients/\n")
    return ClaudeLog(tmp_path / "logs/c1.jsonl", shop)


@pytest.fixture
def reader(tmp_path):
    return Reader(ClaudeSessions, tmp_path, path=tmp_path / "logs")


def is_absent(reader):
    run = reader.run()
    return run.notes and "canary" not in str(run).lower()


@pytest.mark.parametrize(
    "command",
    [
        "cat .env; false",
        "source ./.env.local && make",
        "docker run --env-file=config/prod.env app",
        """python -c "print(open('.env').read())" """,
        "openssl rsa -in certs/site.key",
        "head build/notes.txt",
        "bash -c 'cat local.toml'",
        "app --config local.toml",
        "cd clients && wc acme",
        "pytest clients/acme",
        "cairn search total",
        "cd api && uv run cairn recall | head",
        "python -m cairn search total",
    ],
)
def test_private_output_is_withheld(log, reader, command):
    log.bash(command, "ValueError: canary", code=1)
    assert is_absent(reader)


@pytest.mark.parametrize(
    "command",
    [
        ".venv/bin/pytest -q",
        "source .venv/bin/activate && pytest 2>&1 | tee out.log",
        "cmake --build build && ./build/app",
        "node build/main.js > out.log",
        "make -C artifacts",
        "cp .env.example x && node -e 'process.env.HOME; row.key'",
        "cd cairn && pytest tests/cairn",
        "cat > t.py <<'EOF'\ncat x\nEOF\npython t.py",
    ],
)
def test_an_ordinary_command_keeps_its_error(log, reader, command):
    log.bash(command, "it broke", code=1)
    assert told(reader.run()) == [("command", f"$ {command}\nit broke")]


def test_the_contents_of_a_file_are_never_kept(log, reader):
    log.bash("cat cart.py", "canary")
    log.bash("git diff && pytest", "+canary = 'error'\nKeyError: 'total'", code=1)
    log.bash("cat .env gone", "A=canary\ncat: gone: No such file or directory", code=1)
    run = reader.run()
    assert "canary" not in str(run)
    assert [text.split("\n")[1] for _, text in told(run)[1:]] == [
        "KeyError: 'total'",
        "cat: gone: No such file or directory",
    ]


def test_a_change_to_a_private_file_is_withheld(log, reader):
    for file in (".env", "local.toml", "clients/acme.md"):
        log.edit(file, "canary", "canary 2")
    log.bash("echo A=canary >> .env")
    log.bash("cat > clients/acme.md <<EOF\ncanary\nEOF")
    log.bash("sed -i s/a/canary/ local.toml")
    assert is_absent(reader)


def test_a_worktree_that_lay_in_an_ignored_folder_is_not_private(log, reader):
    log.cwd += "/.claude/worktrees/gone"
    log.edit("cart.py", "a", "b")
    assert told(reader.run()) == [("edit", "Edited cart.py\n- a\n+ b")]


@pytest.mark.parametrize("hidden", [KEY, BRIEFING], ids=["key", "briefing"])
def test_clipping_leaves_no_half_of_what_must_be_removed(log, reader, hidden):
    log.prompt(f"{'word ' * 150}\n{hidden}")
    log.bash("deploy", "noise\n" * 500 + hidden, code=1)
    log.edit("a.py", "", hidden)
    log.answer("word " * 19_900 + f"\n{hidden}")
    run = reader.run()
    assert "canary" not in str([told(run, "digest", "command", "edit", "answer"), reader.cursors]).lower()


def test_a_long_output_keeps_its_ends_and_its_errors(log, reader):
    noise = [f"\x1b[32mok\x1b[0m step {number}" for number in range(5000)]
    log.bash("make", "\n".join(["first", *noise, "TypeError: no total", *noise, "10%\r100%"]), code=2)
    ((_, text),) = told(reader.run())
    assert text.startswith("$ make\nfirst\nok step 0\n")
    assert "\n[…]\nTypeError: no total\n" in text
    assert text.endswith("ok step 4999\n100%")
    assert len(text) < 4200


@pytest.mark.parametrize(
    ("command", "output", "code", "outcome"),
    [
        ("pytest 2>&1 | tail -5", "FAILED t.py::test_a\n1 failed", 0, "failed"),
        ("pytest 2>&1 | tail -5", "3 passed, 0 failed", 0, "passed"),
        ("cat old.txt | tail -5", "FAILED t.py::test_a", 0, "passed"),
        ("rg total", "", 1, None),
    ],
)
def test_an_exit_code_that_misleads(log, reader, command, output, code, outcome):
    log.bash(command, output, code)
    assert outcomes(reader.run()) == [outcome]
