"""Files are followed through git's history, and other branches' evidence is told from what has gone stale."""

import shutil

import pytest

from cairn.checkout.evidence.tree import Tree
from tests.checkout.test_evidence import PAY, check, cite

FAST = PAY + "FAST = True\n"


class Shop:
    def __init__(self, machine):
        self.machine, self.root = machine, machine.repository("shop")
        self.commit(PAY)

    def git(self, *arguments):
        return self.machine.git(*arguments, cwd=self.root)

    def write(self, text, path="pay.py"):
        (self.root / path).write_text(text)

    def commit(self, text=None, path="pay.py"):
        if text:
            self.write(text, path)
        self.git("add", "--all")
        self.git("commit", "-m", "Change")

    def clone(self, *options):
        self.machine.git("clone", *options, self.root.as_uri(), "clone")
        return self.machine.work / "clone"

    def state(self, cited, root=None):
        outcome = check(root or self.root, cited)
        return "elsewhere" if outcome.is_elsewhere else outcome.status


@pytest.fixture
def shop(machine):
    return Shop(machine)


def test_what_is_in_place_needs_no_git(shop, monkeypatch):
    cited = cite(shop.root, quote="RETRIES = 3")
    assert (cited["captured"]["commit"], cited["captured"]["branch"]) == (shop.git("rev-parse", "HEAD"), "main")
    shop.write("import os\n" + PAY)
    monkeypatch.setenv("PATH", "")
    assert shop.state(cited) == "holds"
    (shop.root / "pay.py").unlink()
    assert "git cannot say" in check(shop.root, cited).message


def test_a_file_is_followed_through_each_kind_of_move(shop):
    cited = cite(shop.root, quote="def refund")
    (shop.root / "pay.py").rename(shop.root / "a b.py")
    assert check(shop.root, cited)[:2] == ("holds", "a b.py")
    shop.git("add", "--all")
    assert check(shop.root, cited)[:2] == ("holds", "a b.py")
    shop.commit()
    shop.git("mv", "a b.py", "é.py")
    shop.commit()
    (shop.root / "é.py").rename(shop.root / "last.py")
    assert check(shop.root, cited)[:2] == ("holds", "last.py")
    shop.commit(PAY.partition("def refund")[0], "last.py")
    assert check(shop.root, cited)[:2] == ("missing", "last.py")


def test_a_deleted_file_is_not_mistaken_for_its_older_copy(shop):
    shop.commit(PAY, "copy.py")
    cited = cite(shop.root, quote="def refund")
    (shop.root / "pay.py").unlink()
    assert shop.state(cited) == "missing"
    shop.commit()
    assert shop.state(cited) == "missing"


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize("merge", [["merge", "--no-ff", "--no-commit"], ["merge", "--squash"], ["cherry-pick", "-n"]])
def test_a_branch_is_elsewhere_until_it_is_merged(shop, merge, is_committed):
    shop.git("switch", "-c", "fast")
    shop.write(FAST)
    shop.write("Use --fast.\n", "fast.md")
    if is_committed:
        shop.commit()
    cited = [cite(shop.root, quote="FAST = True"), cite(shop.root, "fast.md")]
    if not is_committed:
        shop.commit()
    shop.git("switch", "main")
    shop.commit("Shop\n", "README")
    assert [shop.state(each) for each in cited] == ["elsewhere"] * 2
    shop.git(*merge, "fast")
    shop.commit()
    assert [shop.state(each) for each in cited] == ["holds"] * 2
    shop.git("branch", "-D", "fast")
    (shop.root / "fast.md").unlink()
    shop.commit(FAST.replace("True", "False"))
    for root in (shop.root, shop.clone()):
        assert [shop.state(each, root) for each in cited] == ["changed", "missing"]


def test_what_a_branch_only_inherited_goes_stale_on_main(shop):
    shop.git("switch", "-c", "fast")
    shop.commit(FAST)
    cited = cite(shop.root, quote="RETRIES = 3")
    shop.git("switch", "main")
    shop.commit(PAY.replace("= 3", "= 5"))
    assert shop.state(cited) == "changed"


def test_a_branch_that_brings_back_an_old_value_is_elsewhere(shop):
    shop.commit(PAY.replace("= 3", "= 5"))
    shop.git("switch", "-c", "back")
    shop.commit(PAY)
    cited = cite(shop.root, quote="RETRIES = 3")
    shop.git("switch", "main")
    assert shop.state(cited) == "elsewhere"


def test_a_commit_that_has_not_been_pulled_is_elsewhere(shop):
    behind = shop.clone()
    shop.commit(FAST)
    assert shop.state(cite(shop.root, quote="FAST = True"), behind) == "elsewhere"


def test_an_edit_made_here_is_stale_once_undone_unless_a_branch_took_it(shop):
    shop.write(FAST)
    cited = cite(shop.root, quote="FAST = True")
    shop.write(PAY)
    assert shop.state(cited) == "missing"
    shop.git("switch", "-c", "fast")
    shop.commit(FAST)
    shop.git("switch", "main")
    assert shop.state(cited) == "elsewhere"


def test_a_shallow_clone_with_a_detached_head(shop):
    cited = [cite(shop.root, quote=quote) for quote in ("def refund", "RETRIES = 3")]
    shop.git("switch", "-c", "fast")
    shop.commit(FAST)
    cited.append(cite(shop.root, quote="FAST = True"))
    shop.git("switch", "main")
    shop.git("mv", "pay.py", "money.py")
    shop.commit(PAY.replace("= 3", "= 5"), "money.py")
    root = shop.clone("--depth=1")
    shop.machine.git("switch", "--detach", cwd=root)
    assert [shop.state(each, root) for each in cited] == ["holds", "changed", "elsewhere"]
    assert "shallow" in check(root, cited[2]).message
    assert "branch" not in cite(root, "money.py")["captured"]


def test_a_repository_with_no_commit(shop):
    shutil.rmtree(shop.root / ".git")
    shop.git("init")
    cited = cite(shop.root, quote="RETRIES = 3")
    (shop.root / "pay.py").rename(shop.root / "money.py")
    assert shop.state(cited) == "holds"
    shop.commit(PAY.replace("= 3", "= 5"), "money.py")
    assert shop.state(cited) == "changed"


def test_a_submodule_is_read_if_it_is_checked_out(shop, machine):
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", machine.repository("lib"), "lib")
    shop.commit(PAY, "lib/pay.py")
    cited = cite(shop.root, "lib/pay.py", quote="RETRIES = 3")
    assert "submodule lib" in check(shop.clone(), cited).message
    shop.git("switch", "-c", "other")
    shop.write(PAY.replace("= 3", "= 5"), "lib/pay.py")
    assert shop.state(cited) == "changed"


def test_stored_text_is_never_an_option_or_a_pattern(shop):
    written = shop.root / "written"
    cited = [
        {"path": path, "quote": "RETRIES = 3", "captured": {"commit": commit}}
        for path in (f"--output={written.name}", ":(glob)*.py", "*.py", ":!a")
        for commit in (f"--output={written}", "HEAD", "0" * 40)
    ]
    assert {outcome[0::5] for outcome in Tree(shop.root).check(cited)} == {("missing", True)}
    assert not written.exists()


def test_text_cited_through_a_link_has_the_history_of_its_target(shop):
    (shop.root / "link.py").symlink_to("pay.py")
    shop.commit()
    cited = cite(shop.root, "link.py", quote="RETRIES = 3")
    shop.git("switch", "--detach")
    shop.write(PAY.replace("= 3", "= 5"))
    assert shop.state(cited) == "changed"


def test_a_file_that_was_once_deleted_is_still_followed(shop):
    cited = cite(shop.root, quote="def refund")
    (shop.root / "pay.py").unlink()
    shop.commit()
    shop.commit(PAY)
    shop.git("mv", "pay.py", "money.py")
    assert check(shop.root, cited)[:2] == ("holds", "money.py")
