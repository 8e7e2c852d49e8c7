"""Cited text is found again through moves and reformatting, and not through a change of meaning."""

import json
import os

import pytest
from pydantic import TypeAdapter

from cairn.checkout.evidence.files import FILE_BYTES_MAX
from cairn.checkout.evidence.tree import Tree
from cairn.contract.errors import CairnError
from cairn.contract.evidence import Evidence
from cairn.contract.secrets import find_secret

PAY = """import time

RETRIES = 3
HOSTS = ["eu", "us"]


def charge(card):
    if card.is_blocked:
        return None
    return gateway.charge(card, retries=RETRIES)


def refund(payment):
    if payment.is_refunded:
        return None
    return gateway.refund(payment)
"""
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


def cite(root, path="pay.py", **what):
    cited = {"path": path, **what}
    cited["captured"] = Tree(root).capture(cited)
    assert TypeAdapter(Evidence).validate_python(cited) == cited
    return cited


def check(root, cited):
    [outcome] = Tree(root).check([cited])
    return outcome


def after(root, before, now, path="pay.py", **what):
    (root / path).write_text(before)
    cited = cite(root, path, **what)
    (root / path).write_bytes(now.encode())
    return check(root, cited)


@pytest.mark.parametrize("what", [{"quote": "RETRIES = 3"}, {"lines": [3, 3]}])
@pytest.mark.parametrize(
    ("now", "line"),
    [
        ("# Payments\n\n" + PAY, 5),
        (PAY.replace("RETRIES = 3\n", "") + "RETRIES = 3\n", 16),
        (PAY.replace("RETRIES = 3\n", "import os\n") + "RETRIES = 3\n", 17),
        (PAY.replace("RETRIES = 3", "\tRETRIES=3  # enough"), 3),
        (PAY.replace("\n", "\r\n"), 3),
        ('QUOTES = \'"""\'\n' + PAY + '"""The end."""\n', 4),
    ],
)
def test_moved_and_reformatted_text_holds(tmp_path, what, now, line):
    assert after(tmp_path, PAY, now, **what)[:3] == ("holds", "pay.py", (line, line))


@pytest.mark.parametrize("what", [{"quote": "RETRIES = 3"}, {"lines": [3, 3]}])
@pytest.mark.parametrize(
    "now",
    [
        "RETRIES = 5",
        "RETRIES = 30",
        "RETRIES = 3.5",
        "RETRIES = 3 * 10",
        "RETRIES = 3, 4",
        "MAX_RETRIES = 3",
        "# RETRIES = 3",
        "RETRIES = 5  # was RETRIES = 3",
        '"""\nRETRIES = 3\n"""',
    ],
)
def test_changed_text_says_what_stands_there_now(tmp_path, what, now):
    outcome = after(tmp_path, PAY, PAY.replace("RETRIES = 3", now), **what)
    assert (outcome.status, outcome.now, outcome.is_elsewhere) == ("changed", now, False)
    assert " ".join(now.split()) in outcome.message


@pytest.mark.parametrize(
    ("path", "now", "holds"),
    [
        ("a.go", "// retries = 3", False),
        ("a.go", "/*\nretries = 3\n*/", False),
        ("a.go", 'glob = "src/*"\nretries = 3\n/* end */', True),
        ("a.js", 'url = "http://a"; retries = 3', True),
        ("a.sql", "-- retries = 3", False),
        ("a.md", "<!-- retries = 3 -->", False),
        ("a.md", "# retries = 3", True),
        ("Makefile", "#retries = 3", False),
        ("a.toml", "max-retries = 3", False),
    ],
)
def test_a_quote_with_no_capture_is_checked_too(tmp_path, path, now, holds):
    (tmp_path / path).write_text(now)
    assert (check(tmp_path, {"path": path, "quote": "retries = 3"}).status == "holds") == holds


def test_bare_lines_with_no_capture_are_unknown(tmp_path):
    (tmp_path / "pay.py").write_text(PAY)
    assert check(tmp_path, {"path": "pay.py", "lines": [3, 3]}).status == "unknown"
    assert check(tmp_path, {"path": "gone.py", "lines": [3, 3]}).status == "missing"


def test_wrapping_commas_and_quote_style_hold_both_ways(tmp_path):
    wrapped = PAY.replace('["eu", "us"]', "[\n    'eu',\n    'us',\n]")
    assert after(tmp_path, PAY, wrapped, lines=[4, 4])[:3] == ("holds", "pay.py", (4, 7))
    assert after(tmp_path, wrapped, PAY, lines=[5, 5])[:3] == ("holds", "pay.py", (4, 4))
    assert after(tmp_path, PAY, PAY.replace('"eu",', '"eu"'), lines=[4, 4]).status == "changed"


def test_a_quoted_comment_holds_when_it_is_wrapped_anew(tmp_path):
    before, quote = "# Never retry a refund.\n" + PAY, "Never retry a refund."
    assert after(tmp_path, before, "# Never retry\n# a refund.\n" + PAY, quote=quote).status == "holds"
    assert after(tmp_path, before, "# Never retry\n# a charge.\n" + PAY, quote=quote).status == "changed"


def test_a_common_line_is_told_from_its_twins(tmp_path):
    what = {"quote": "return None", "lines": [15, 15]}
    assert after(tmp_path, PAY, "import os\n" + PAY, **what)[:3] == ("holds", "pay.py", (16, 16))
    raising = PAY.replace("refunded:\n        return None", "refunded:\n        raise Twice")
    assert after(tmp_path, PAY, raising, **what).now == "        raise Twice"
    assert after(tmp_path, PAY, PAY.partition("def refund")[0], **what).status == "missing"
    assert after(tmp_path, PAY, PAY.replace("blocked:\n        return None", "blocked: pass"), **what).status == "holds"
    copied = PAY.replace("RETRIES = 3", "RETRIES = 5") + "class Slow:\n    RETRIES = 3\n"
    assert after(tmp_path, PAY, copied, quote="RETRIES = 3").now == "RETRIES = 5"


def test_a_symbol_is_followed_with_its_file_until_it_is_deleted(tmp_path):
    (tmp_path / "pay.py").write_text(PAY)
    cited, name = cite(tmp_path, quote="def refund"), cite(tmp_path)
    (tmp_path / "pay.py").rename(tmp_path / "money.py")
    assert check(tmp_path, cited)[:3] == ("holds", "money.py", (13, 13))
    assert check(tmp_path, name).status == "missing"
    (tmp_path / "money.py").write_text(PAY.partition("def refund")[0])
    assert check(tmp_path, cited)[:2] == ("missing", "money.py")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings(tmp_path, encoding):
    (tmp_path / "a.ini").write_bytes("city = Zürich\r\nport = 80\r\n".encode(encoding))
    cited = cite(tmp_path, "a.ini", lines=[1, 1])
    assert cited["captured"]["text"] == "city = Zürich"
    (tmp_path / "a.ini").write_bytes("city = Genève\r\nport = 80\r\n".encode(encoding))
    assert check(tmp_path, cited).now == "city = Genève"


def test_a_stray_nul_far_into_a_file_leaves_it_text(tmp_path):
    text = PAY + "# Padding\n" * 1000 + "END = '\0'\n"
    assert after(tmp_path, text, "import os\n" + text, lines=[3, 3]).status == "holds"


KEY = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + f"{TOKEN[4:]}QUJDREVGR0hJSktMTU5PUFFSU1RV\n" * 20


@pytest.mark.parametrize(
    ("text", "line"), [(f'a = 1\ntoken = "{TOKEN}"\nb = 2\n', 2), (KEY + "-----END RSA PRIVATE KEY-----\n", 12)]
)
def test_a_credential_is_never_kept_or_shown(tmp_path, text, line):
    (tmp_path / "pay.py").write_text(text)
    cited = [cite(tmp_path, lines=[number, number]) for number in (line - 1, line, line + 1)]
    (tmp_path / "pay.py").write_text("import os\n" + text)
    assert {outcome.status for outcome in Tree(tmp_path).check(cited)} == {"holds"}
    (tmp_path / "pay.py").write_text(text.replace("aB3", "zZ9"))
    outcomes = Tree(tmp_path).check(cited)
    assert outcomes[1].status != "holds"
    assert TOKEN[8:20] not in json.dumps([cited, outcomes])
    assert not any(find_secret(each["captured"]["text"]) for each in cited)
    assert not any(find_secret(outcome.message) for outcome in outcomes)


def test_a_long_range_is_kept_small_and_checked_whole(tmp_path):
    text = "".join(f"value_{number} = {number}\n" for number in range(5000))
    (tmp_path / "pay.py").write_text(text)
    assert len(json.dumps(cite(tmp_path, lines=[2, 4900]))) < 3000
    assert after(tmp_path, text, "import os\n" + text, lines=[2, 4900])[:3] == ("holds", "pay.py", (3, 4901))
    assert after(tmp_path, text, text.replace("= 4000", "= 1"), lines=[2, 4900]).status == "changed"


@pytest.mark.parametrize(
    ("what", "cause"),
    [
        ({"path": "gone.py"}, "does not exist"),
        ({"path": "../pay.py"}, "inside the checkout"),
        ({"path": ".", "quote": "a"}, "is a folder"),
        ({"path": "pay.py", "quote": "TRIES = 3"}, "does not hold the quote"),
        ({"path": "pay.py", "lines": [16, 17]}, "ends at line 16"),
        ({"path": "pay.py", "lines": [5, 6]}, "blank"),
    ],
)
def test_what_is_not_there_cannot_be_captured(tmp_path, what, cause):
    (tmp_path / "pay.py").write_text(PAY)
    with pytest.raises(CairnError, match=cause):
        Tree(tmp_path).capture(what)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("image", "binary"),
        ("huge", "over 4 MiB"),
        ("pipe", "not a regular file"),
        ("link", "out of the checkout"),
        ("up/outside", "out of the checkout"),
        ("loop", "cannot be read"),
        (".git/config", "git's own"),
    ],
)
def test_what_cannot_be_read_is_unknown(tmp_path, path, cause):
    root = tmp_path / "shop"
    (root / ".git").mkdir(parents=True)
    for place in (tmp_path / "outside", root / ".git/config"):
        place.write_text("RETRIES = 777\n")
    (root / "image").write_bytes(bytes(range(256)))
    (root / "huge").write_bytes(b"a" * (FILE_BYTES_MAX + 1))
    os.mkfifo(root / "pipe")
    for name, target in {"link": "../outside", "up": "..", "loop": "loop"}.items():
        (root / name).symlink_to(target)
    outcome = check(root, {"path": path, "quote": "RETRIES = 3"})
    assert (outcome.status, outcome.now) == ("unknown", None)
    assert cause in outcome.message
    with pytest.raises(CairnError, match=cause):
        cite(root, path, lines=[1, 1])
