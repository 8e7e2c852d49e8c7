import pytest

from cairn.indexer.mining.rules.commits import fix_in
from cairn.indexer.mining.rules.finding import EXCERPT_CHARS, Finding


def test_a_subject_alone():
    assert fix_in("fix: NPE when user is null") == Finding("NPE when user is null", "", "fix: NPE when user is null")


@pytest.mark.parametrize(
    ("message", "problem"),
    [
        ("fix(cart)!: total ignores the discount (#12)", "total ignores the discount"),
        ("Fixed rounding of negative prices", "rounding of negative prices"),
        ("[BUGFIX] Empty cart cannot be saved", "Empty cart cannot be saved"),
        ("SHOP-12 Fix the order of refunds", "the order of refunds"),
        ("queue: avoid a deadlock on shutdown", "deadlock on shutdown"),
        ("Prevent buffer overflow when formatting a date", "buffer overflow"),
        ("Correctly quote paths with spaces", "paths with spaces"),
        ("ci: fix the build on Alpine", "the build on Alpine"),
        ("Don't drop the last row, fixes #7", "drop the last row"),
        (
            "Close the reader before the file is renamed, as otherwise the\nserver crashes on Windows.",
            "crashes on Windows",
        ),
        ("Merge pull request #4 from ana/cart\n\nFix crash on an empty cart", "crash on an empty cart"),
        ('Revert "Cache prices"\n\nThis reverts commit 0123abc.\n\nIt broke the checkout.', "broke the checkout"),
        ("Make the export work on Windows", "export work on Windows"),
        ("Fix crash in the comment parser", "crash in the comment parser"),
        ("fix(cart): keep the total when a comment is added", "keep the total"),
        ("Update the parser\n\nThis should fix the failures on empty carts.", "failures on empty carts"),
        ("Absturz beim Speichern behoben", "Absturz beim Speichern"),
        ("Der Rabatt wurde nicht übernommen", "Rabatt"),
        ("保存時に落ちる不具合を修正", "保存時に落ちる"),
        ("fix: 장바구니가 저장되지 않는 문제 수정", "저장되지 않는"),
        ("修复购物车无法保存的问题", "购物车无法保存"),
    ],
)
def test_repairs(message, problem):
    found = fix_in(message)
    assert problem in found.problem
    assert found.solution


def test_a_body_that_explains_a_bug_under_a_neutral_subject():
    found = fix_in(
        "Take the lock before reading\r\n\r\nTwo workers could crash on one job. Both read the row before\r\n"
        "either wrote it.\r\n\r\nUse one transaction for both.\r\n\r\nFixes #9\r\nSigned-off-by: Ana <ana@example.com>"
    )
    assert found == Finding(
        "Two workers could crash on one job.",
        "Both read the row before\neither wrote it.",
        "Take the lock before reading\nUse one transaction for both.",
    )


def test_a_pull_request_with_sections():
    found = fix_in(
        "Fix the export\n\n<!-- Say why. -->\n## Problem\n\nRows come twice.\n\n## Cause\n\nPages overlap.\n\n"
        "## Solution\n\nPage by id.\n\n- [x] This is a bug fix"
    )
    assert found == Finding("the export\nRows come twice.", "Pages overlap.", "Fix the export\nPage by id.")


@pytest.mark.parametrize(
    "message",
    [
        "",
        "fix",
        "Fix bug",
        "fix tests",
        "Some minor fixes",
        "Fixes #12",
        "Fix typo in the cart",
        "fix: lint errors",
        "docs: fix the crash example",
        "fix(deps): update left-pad to 2.0",
        "feat: add error page",
        "Add a prefix to fixtures",
        "Add export, fixes #3",
        "Add regression test for the crash",
        "Use a fixed seed",
        "refactor: split the parser",
        "test: check that totals are rounded correctly",
        "Fix shellcheck errors",
        "Fix integration tests",
        "fix: add a test for refunds",
        "Add a CSV export\n\nPreviously only JSON could be written.",
        "Speed up the import",
        "Bump left-pad from 1.0 to 1.1\n\nFixes a crash on empty strings.",
        "Merge branch 'fix/crash' into main",
        'Revert "Fix crash on an empty cart"\n\nThis reverts commit 0123abc.',
        "Tippfehler behoben",
        "誤字を修正",
        "ボタンの色を修正",
        "fix: 버튼 위치 변경",
        "修复bug",
    ],
)
def test_not_repairs(message):
    assert fix_in(message) is None


def test_a_huge_message_gives_short_excerpts():
    found = fix_in("Fix crash in " + "the parser " * 500 + "\n\n" + "It crashed. " * 100_000)
    assert max(map(len, found)) <= EXCERPT_CHARS
