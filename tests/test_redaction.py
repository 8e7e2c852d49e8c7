"""All of a credential goes, the text around it stays, and the server accepts the result."""

import json
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cairn.contract.secrets import REDACTED, find_secret, names_its_secret, redact, redact_value
from cairn.contract.secrets.forms import FORMS
from tests.test_secrets import (
    ALL_HINTS,
    BY_FORM,
    BY_NAME,
    BY_NAME_AND_VALUE,
    CANARY,
    GITHUB,
    HARMLESS,
    HOSTILE,
    LOGIN,
    UUID,
    hexadecimal,
    mixed,
    pem,
)

SAMPLES = Path(__file__).parents[2] / "shared/data/samples"
FORMED = [text for texts in BY_FORM.values() for text in texts]
SECRETS = [*FORMED, *(name.replace("@", CANARY) for name in BY_NAME), *map("".join, BY_NAME_AND_VALUE)]
BEGIN, END = pem("RSA PRIVATE KEY").split("\n")[::2]
KEY_LINES = [BEGIN, mixed(64), mixed(30) + "/+" + mixed(32), mixed(64), mixed(9) + "==", END]
PARTS = [mixed(216), mixed(216).upper(), hexadecimal(144), CANARY, LOGIN, UUID, "sunflower"]
FRAGMENTS = {part[start : start + 4] for part in PARTS for start in range(len(part) - 3)}


def test_every_form_has_an_example():
    assert [form for form in FORMS if not any(any(form.sightings(text, text.lower())) for text in FORMED)] == []


@pytest.mark.parametrize("secret", SECRETS, ids=lambda secret: secret[:30])
def test_no_part_of_a_credential_survives(secret):
    # Longer than any rule reads.
    for text in (secret, secret.replace(CANARY, CANARY + mixed(200))):
        redacted = redact(f"As agreed, use ({text}) from now on.")
        assert redacted.startswith("As agreed, use (")
        assert redacted.endswith(") from now on.")
        assert redacted.count(REDACTED) == 1
        assert not [fragment for fragment in FRAGMENTS if fragment in redacted]


@pytest.mark.parametrize("template", BY_NAME)
def test_the_name_stays(template):
    for secret in (CANARY, mixed(200) * 9):
        assert redact(template.replace("@", secret)) == template.replace("@", REDACTED)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("a § b", GITHUB + mixed(200)),
        ("a §. Next", "gl" + "pat-" + mixed(27) + ".01." + mixed(9)),
        ("§", "ATATT3" + mixed(60) + "=1A2B3C4D"),
        ("key §", "s" + "k_live_" + mixed(24)),
        ("Authorization: Bearer §\nAccept: */*", mixed(200) * 3),
        ("postgres://app:§@db.example/shop", "p4ss@w0rd@x"),
        ("DB_PASSWORD=§ psql", "a1b2c3,d;e&f'g<h\\i"),
        ("Server=db;Pwd=§;Database=shop", CANARY),
        ("{password: §,user: ana}", CANARY),
        ('password = "§" # staging', r"a1b2c3 and \" more"),
        (r"{\"password\": \"§\", \"user\": \"ana\"}", r"a1b2c3 and \\\" more"),
        (r'"export API_TOKEN=§\nmake ship"', CANARY),
        ("API_TOKEN=§ make", f"{CANARY}token={CANARY}"),
        ("curl -u 'ana:§' https://shop.example", "seven tall sunflowers"),
        ('sshpass -p "§" ssh shop', "seven tall sunflowers"),
        ("CREATE USER app IDENTIFIED BY '§';", "sun''flower"),
        ("Private-" + "Lines: 2\n§\nPrivate-MAC: 1", f"{mixed(64)}\n{mixed(8)}"),
    ],
    ids=lambda text: text[:20],
)
def test_a_credential_goes_whole_and_alone(template, secret):
    assert redact(template.replace("§", secret)) == template.replace("§", REDACTED)


@pytest.mark.parametrize("count", [2, 4, 5, 6], ids=["one line", "cut", "no end line", "whole"])
@pytest.mark.parametrize(
    "saved",
    [
        "\n".join,
        "\r\n".join,
        lambda lines: textwrap.indent("\n".join(lines), "    ").lstrip(),
        lambda lines: json.dumps("\n".join(lines))[1:-1].replace("/", r"\/"),
        lambda lines: json.dumps(json.dumps("\n".join(lines))[1:-1])[1:-1],
        lambda lines: "\n    12\t".join(lines),
        lambda lines: "\n+".join(lines),
        lambda lines: "\n2026-03-01T09:30:00.1234567Z ".join(lines),
        lambda lines: "\n".join([lines[0], "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,1A2B", "", *lines[1:]]),
    ],
    ids=["plain", "windows", "indented", "json", "json twice", "numbered", "diff", "log", "encrypted"],
)
def test_a_private_key_goes_to_its_last_line(saved, count):
    key = saved(KEY_LINES[:count])
    assert redact(f"Before: {key}\n\nThen we deploy.") == f"Before: {REDACTED}\n\nThen we deploy."


def test_text_between_two_keys_stays():
    cut, whole = "\n".join(KEY_LINES[:3]), "\n".join(KEY_LINES)
    assert redact(f"{cut}\nand the other:\n{whole}\nDone") == f"{REDACTED}\nand the other:\n{REDACTED}\nDone"


def test_harmless_text_is_the_same_object():
    for text in (*HARMLESS, "DATABASE_URL=postgres://db.example/shop API_URL=https://shop.example/v2?page=2"):
        assert redact(text) is text


def test_a_name_can_be_all_that_gives_a_value_away():
    assert redact_value("db.password", CANARY) == REDACTED
    assert redact_value("command", f"export DB_PASSWORD={CANARY}") == f"export DB_PASSWORD={REDACTED}"
    for name, value in (("db.password", "${DB_PASSWORD}"), ("release.commit", hexadecimal(40)), ("note", CANARY)):
        assert redact_value(name, value) is value


GLUE = [*" \n\"'`=:,;@&<>()[]\\/-_.İ", "\\n", " is ", " -p", " -u ", BEGIN, END, REDACTED, CANARY, mixed(24), "a1"]
PIECES = st.sampled_from(GLUE) | st.sampled_from(ALL_HINTS) | st.sampled_from(SECRETS) | st.text(max_size=3)
CUT_PIECES = st.builds(lambda piece, start, stop: piece[start:stop], PIECES, st.integers(0, 20), st.integers(10, 80))


@settings(max_examples=400, deadline=None, database=None)
@given(st.lists(PIECES | CUT_PIECES, max_size=12).map("".join))
def test_nothing_is_found_in_what_was_redacted(text):
    redacted = redact(f"Kept words. {text}")
    assert find_secret(redacted) is None
    assert redact(redacted) is redacted
    assert redacted.startswith("Kept words. ")
    value = redact_value("db.password", text)
    assert not (find_secret(value) or names_its_secret("db.password", value))


@pytest.mark.skipif(not SAMPLES.exists(), reason="no samples")
def test_real_files_are_accepted_and_lose_little():
    texts = [path.read_text(errors="replace") for path in SAMPLES.rglob("*") if path.is_file()]
    changed = [(text, redacted) for text in texts if (redacted := redact(text)) is not text]
    assert 0 < len(changed) < len(texts) // 20
    for text, redacted in changed:
        assert find_secret(redacted) is None
        assert len(text) - len(redacted) < 2000 * redacted.count(REDACTED)


# Each is found again and again, and invites a search for its end to run on.
ENDLESS = [
    GITHUB + "-",
    f"token={CANARY}",
    f'password="{CANARY} ',
    f"password=\\'{CANARY} secret=`{CANARY} \\",
    f"://a:{CANARY}@a" + "@a" * 100,
    f"bearer {mixed(20)},",
    BEGIN + "\n",
    BEGIN + "\n" + "- " * 200,
    "Private-" + "Lines: 1\n" + mixed(24) + "\\" * 300,
]


@pytest.mark.parametrize("unit", ENDLESS + HOSTILE[:3], ids=lambda unit: unit[:20])
def test_hostile_text_takes_linear_time(unit):
    def seconds(size):
        text, start = unit * (size // len(unit)), time.process_time()
        assert find_secret(redact(text)) is None
        return time.process_time() - start

    small, large = seconds(2**13), seconds(2**18)
    # 32 times the text. Quadratic work would take 1,000 times as long.
    assert large < 150 * small + 0.05


def test_it_imports_nothing_heavy():
    script = "import sys, cairn.contract.secrets; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
