"""Cite random lines at an old commit, check them 200 commits later, and compare with git's own line tracking.

The reference is `git blame --first-parent -w -M OLD..NEW` on every file of NEW, which follows renames. A line is
unchanged if git traces some line of NEW back to it. A false alarm is an unchanged line that does not hold, and a miss
is any other line that does. Each repository is cloned, so the one named is left as it is.
"""

import argparse
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

from cairn.checkout.evidence.tree import Tree
from cairn.contract.errors import CairnError

COMMITS = 200
LINES = 500
TIMED_LINES = 1000
ROUNDS = 15


def git(root, *arguments):
    return subprocess.check_output(["git", "-c", "core.quotePath=false", "-C", root, *arguments])


def text_files(root):
    """Regular files that git takes for text."""
    names = git(root, "grep", "-I", "-l", "-z", "").decode().split("\0")[:-1]
    return [name for name in names if not (root / name).is_symlink()]


def cite(root, seed):
    """Drawn evenly from all non-blank lines. One that cannot be captured is kept, and will not hold."""
    lines = [
        (name, number)
        for name in text_files(root)
        for number, line in enumerate((root / name).read_bytes().split(b"\n"), 1)
        if line.strip()
    ]
    tree = Tree(root)
    cited = [{"path": name, "lines": [n, n]} for name, n in random.Random(seed).sample(lines, TIMED_LINES)]
    for each in cited:
        try:
            each["captured"] = tree.capture(each)
        except CairnError as error:
            print(f"  Not captured: {error}")
    return cited


def surviving(root, old):
    """The path and number, at `old`, of each line that git traces back to it."""
    lines = set()
    for name in text_files(root):
        blame = git(root, "blame", "--first-parent", "-w", "-M", "--line-porcelain", f"{old}..HEAD", "--", name)
        entries = re.findall(rb"^([0-9a-f]{40,}) (\d+) .*\n(?:[^\t].*\n)*?filename (.*)\n\t", blame, re.MULTILINE)
        lines |= {(path.decode(), int(number)) for commit, number, path in entries if commit.decode() == old}
    return lines


def seconds(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def speed(root, cited):
    """Medians of rounds that take turns. Each check starts with a new tree, which has read nothing."""
    paths = [root / name for name in {outcome.path for outcome in Tree(root).check(cited)} if (root / name).is_file()]

    def baseline():
        git(root, "status")
        for path in paths:
            path.read_bytes()

    # Until the index is newer than the files, `git status` reads them all.
    time.sleep(1.1)
    baseline()
    rounds = [(seconds(lambda: Tree(root).check(cited)), seconds(baseline)) for _ in range(ROUNDS)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    return f"{ours * 1000:.1f} ms / {theirs * 1000:.1f} ms = {ours / theirs:.1f}"


def judge(root, cited, kept, is_verbose):
    counts = Counter()
    for each, outcome in zip(cited, Tree(root).check(cited), strict=True):
        is_kept = (each["path"], each["lines"][0]) in kept
        counts["unchanged" if is_kept else "changed"] += 1
        if is_kept != (outcome.status == "holds"):
            counts[error := "false alarms" if is_kept else "misses"] += 1
            if is_verbose:
                text = each.get("captured", {}).get("text")
                print(f"  {error}: {each['path']}:{each['lines'][0]} {text!r}: {outcome.lines} {outcome.message}")
    return counts


def summary(counts):
    total = counts["unchanged"] + counts["changed"]
    return "; ".join(
        f"{error} {counts[error]}: {counts[error] / total:.1%} of {total}, "
        f"{counts[error] / max(counts[kind], 1):.1%} of {counts[kind]} {kind}"
        for error, kind in [("false alarms", "unchanged"), ("misses", "changed")]
    )


def measure(repository, root, options):
    git(".", "clone", "--quiet", "--no-checkout", repository, root)
    commits = git(root, "rev-list", "--first-parent", "HEAD").decode().split()[::COMMITS]
    total = Counter()
    for new, old in list(pairwise(commits))[: options.stretches]:
        print(f"{repository} {old[:8]}..{new[:8]}")
        git(root, "checkout", "--quiet", "--force", old)
        cited = cite(root, options.seed)
        unchanged = speed(root, cited)
        git(root, "checkout", "--quiet", "--force", new)
        counts = judge(root, cited[:LINES], surviving(root, old), options.verbose)
        print(f"  {summary(counts)}\n  Unchanged tree: {unchanged}; {COMMITS} commits later: {speed(root, cited)}")
        total += counts
    print(f"{repository} in all: {summary(total)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--stretches", type=int, default=3, help=f"how many runs of {COMMITS} commits, back from HEAD")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--verbose", action="store_true", help="show each disagreement")
    options = parser.parse_args()
    for repository in options.repositories:
        with tempfile.TemporaryDirectory() as scratch:
            measure(repository, Path(scratch), options)


if __name__ == "__main__":
    main()
