import subprocess

import pytest

from cairn.ingest.git.commits import Commit, note_of
from cairn.ingest.git.history import GitHistory
from cairn.ingest.source import Options, SourceError
from tests.ingest.cases.documents import checked, write
from tests.support.sources import Reader


class Repository:
    def __init__(self, machine):
        self.machine, self.root = machine, machine.work / "shop"
        machine.git("init", self.root)
        self.reader = Reader(GitHistory, self.root)

    def git(self, *arguments):
        return self.machine.git(*arguments, cwd=self.root)

    def commit(self, message, *files, day="2025-03-04"):
        write(self.root, dict.fromkeys(files, message))
        self.git("add", "-f", ".")
        self.git("commit", "--allow-empty", "--allow-empty-message", "-m", message, f"--date={day}T12:00:00+02:00")
        return self.git("rev-parse", "HEAD")

    def load(self, commits):
        """Pairs of a branch and a message, in bytes."""
        entry = b"commit refs/heads/%b\ncommitter A <a@example.com> %d +0000\ndata %d\n%b\n"
        stream = b"".join(entry % (branch, 1e9 + n, len(text), text) for n, (branch, text) in enumerate(commits))
        subprocess.run(["git", "fast-import", "--quiet"], input=stream, cwd=self.root, env=self.machine.env, check=True)

    def titles(self, **options):
        reader = Reader(GitHistory, self.root, **options)
        reader.cursors = self.reader.cursors
        self.reader = reader
        return [note["title"] for note in checked(reader.run()).values()]


@pytest.fixture
def repo(machine):
    return Repository(machine)


def test_a_commit_is_a_note(repo):
    first = repo.commit("Start", "a.py")
    sha = repo.commit("Fix the retry\n\nIt never slept.", "src/é b.py", "a.py")
    notes = checked(repo.reader.run())
    assert notes[f"git:{first}"]["metadata"] == {"sha": first, "files": "a.py"}
    assert notes[f"git:{sha}"] == {
        "source": f"git:{sha}",
        "type": "commit",
        "title": "Fix the retry",
        "text": "Fix the retry\n\nIt never slept.\n\nFiles:\na.py\nsrc/é b.py",
        "author": "Test",
        "at": "2025-03-04T10:00:00.000Z",
        "metadata": {"sha": sha, "parents": first, "files": "a.py\nsrc/é b.py"},
    }
    assert repo.reader.run() == ([], [])


def test_an_empty_repository_has_nothing_and_a_folder_is_refused(repo):
    assert repo.reader.run() == ([], [])
    assert GitHistory.fits(repo.root)
    assert not GitHistory.fits(repo.root.parent)
    with pytest.raises(SourceError, match="not in a git repository"):
        Reader(GitHistory, repo.root.parent).run()
    (repo.root / ".git/HEAD").write_text("damaged")
    with pytest.raises(SourceError, match="git cannot read"):
        repo.reader.run()


def test_branches_tags_and_remotes_are_read_but_no_stash_or_git_note(repo):
    repo.commit("Start", "HEAD")
    for ref in ("heads/side", "tags/v1", "remotes/origin/theirs"):
        repo.git("update-ref", f"refs/{ref}", repo.git("commit-tree", "-p", "main", "-m", ref, "main^{tree}"))
    repo.git("notes", "add", "-m", "A note", "main")
    write(repo.root, {"HEAD": "edited"})
    repo.git("stash")
    assert sorted(repo.titles()) == ["Start", "heads/side", "remotes/origin/theirs", "tags/v1"]


def test_no_setting_changes_a_note(repo, monkeypatch):
    repo.commit("Größe", "a.py", "z/ü.py")
    repo.git("mv", "a.py", "b.py")
    write(repo.root, {".mailmap": "Other <test@example.com>", "order": "z/*"})
    repo.commit("Move")
    plain = repo.reader.run().notes
    repo.git("notes", "add", "-m", "A note")
    repo.git("replace", "--graft", "HEAD")
    settings = "color.ui=always log.showRoot=false log.showSignature=true log.decorate=full log.date=relative"
    settings += " i18n.logOutputEncoding=UTF-16 format.pretty=oneline diff.renames=copies diff.orderFile=order"
    for setting in f"{settings} log.mailmap=true log.abbrevCommit=true core.pager=false log.follow=true".split():
        repo.git("config", *setting.split("="))
    monkeypatch.setenv("GIT_DIR", "/nowhere")
    assert Reader(GitHistory, repo.root / "z").run().notes == plain


def test_odd_messages_are_read(repo):
    repo.load(
        [(b"main", b""), (b"main", "Größe ändern\r\n".encode("latin-1")), (b"main", b"Long\n" + b"x" * 3_000_000)]
    )
    assert repo.titles() == ["(no message)", "Größe ändern", "Long"]


def test_files_are_bounded_and_honour_cairnignore(repo):
    sha = repo.commit("Add", "private/plan.md", *(f"src/{n}.py" for n in range(120)))
    assert "private" in repo.reader.run().notes[f"git:{sha}"]["text"]
    write(repo.root, {".cairnignore": "private/", ".gitignore": "src"})
    note = repo.reader.run().notes[f"git:{sha}"]
    assert "private" not in str(note)
    assert (len(note["metadata"]["files"].split()), note["metadata"]["filesTotal"]) == (100, "120")


@pytest.mark.parametrize("length", [9, 40])
def test_a_revert_names_its_commit(repo, length):
    sha = repo.commit("Cache prices")
    revert = repo.commit(f"Stop caching\n\nThis reverts commit {sha[:length]}.")
    note = repo.reader.run().notes[f"git:{revert}"]
    assert (note["tags"], note["metadata"]["reverts"]) == (["revert"], sha)


@pytest.mark.parametrize(
    ("author", "parents", "message", "is_noise"),
    [
        ("dependabot[bot]", "a", "Anything", True),
        ("Renovate Bot", "a", "Anything", True),
        ("Talbot", "a", "Fix the bot", False),
        ("Ana", "a", "Bump lodash from 4.17.1 to 4.17.2 (#12)", True),
        ("Ana", "a", "chore(deps): update all", True),
        ("Ana", "a", "Bump version to 1.2.0", True),
        ("Ana", "a", "chore: release v2.0.0-rc.1", True),
        ("Ana", "a", "1.4.2", True),
        ("Ana", "a", "Bump the timeout to 30", False),
        ("Ana", "a", "Upgrade httpx to 0.28 to fix the proxy leak", False),
        ("Ana", "a", "Release the lock before retrying", False),
        ("Ana", "a b", "Merge branch 'main' into fix\n\n# Conflicts:\n#\ta.py", True),
        ("Ana", "a b", "Merge pull request #3 from ana/fix\n\nRetry on 503", False),
        ("Ana", "a", "Merge the two caches", False),
    ],
)
def test_noise_weighs_less(author, parents, message, is_noise):
    note = note_of(Commit("0" * 40, parents, author, "a@example.com", "0", message), [], None)
    assert note.get("confidence") == (0.3 if is_noise else None)


def test_a_killed_run_resumes_on_every_branch(repo):
    repo.load([(b"b%d" % (n % 3), b"Commit %d" % n) for n in range(90)])
    first = [note["title"] for note in repo.reader.run(stop_after=2).notes.values()]
    assert 0 < len(first) < 90
    assert first + repo.titles() == [f"Commit {n}" for n in range(90)]
    repo.git("checkout", "-q", "b0")
    repo.git("merge", "--allow-unrelated-histories", "-m", "Join", "b1")
    assert repo.titles() == ["Join"]
    assert set(repo.reader.cursors) == {"scope", *repo.git("rev-parse", "b0", "b2").split()}


def test_rewritten_history_is_read_even_after_the_old_is_pruned(repo):
    repo.commit("Start")
    repo.commit("Typo")
    repo.titles()
    repo.git("commit", "--amend", "--allow-empty", "-m", "Amended")
    assert repo.titles() == ["Amended"]
    repo.git("commit", "--amend", "--allow-empty", "-m", "Again")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("prune")
    assert repo.titles() == ["Start", "Again"]
    assert (repo.titles(), len(repo.reader.cursors)) == ([], 2)


def test_an_earlier_since_reads_what_was_left_out(repo):
    for year in ("2021", "2023", "2019", "2025"):
        repo.commit(year, day=f"{year}-03-04")
    assert repo.titles(since="2024-01-01T00:00:00.000Z") == ["2025"]
    assert repo.titles(since="2024-06-01T00:00:00.000Z") == []
    assert repo.titles(since="2022-01-01T00:00:00.000Z") == ["2023", "2025"]
    assert repo.titles() == ["2021", "2023", "2019", "2025"]
    assert repo.titles() == []


def test_a_shallow_clone_gives_only_notes_that_a_full_one_would(machine, repo):
    shas = [repo.commit(name, name) for name in "abc"]
    full = repo.reader.run().notes
    machine.git("clone", "--depth=2", repo.root.as_uri(), "shallow")
    reader = Reader(GitHistory, machine.work / "shallow")
    run = reader.run()
    assert run.notes == {f"git:{shas[2]}": full[f"git:{shas[2]}"]}
    assert [(problem.name, problem.is_failure) for problem in run.problems] == [(f"commit {shas[1][:12]}", False)]
    assert reader.run() == ([], [])
    machine.git("fetch", "--depth=3", cwd=machine.work / "shallow")
    assert reader.run().notes == full


def test_a_worktree_watches_the_refs_that_it_shares(machine, repo):
    repo.commit("Start")
    repo.git("worktree", "add", "../fix")
    assert repo.root / ".git/refs" in GitHistory(Options(machine.work / "fix")).watched
