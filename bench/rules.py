"""How right and how complete the findings in rule files are: python -m bench.rules --clones DIR"""

import argparse
import hashlib
import itertools
import json
import subprocess
import tempfile
import time
import tomllib
from collections import Counter
from pathlib import Path

from cairn.checkout.rules.files import read_rules

LABELS = Path(__file__).parent / "labels" / "rules.toml"


def git(root, *arguments):
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    return subprocess.run(["git", "-C", root, *identity, *arguments], capture_output=True, text=True, check=True).stdout


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def key(finding):
    return digest(f"{finding.path}:{finding.line}:{finding.named}")


def victims(root, count):
    """Files and scripts that the root's rule files name, chosen without the reader under test.

    A file is named if its path has a folder and stands whole in the text; a script, if it follows its runner.
    """
    text = " ".join(path.read_text() for name in ("CLAUDE.md", "AGENTS.md") if (path := root / name).is_file())
    words = [word.strip("`'\"()[]*,:;@").removeprefix("./").rstrip(".`") for word in text.replace("](", " ").split()]
    tracked = set(git(root, "ls-files", "-z").split("\0"))
    files = {(word, None) for word in words if "/" in word and word in tracked}
    package = json.loads((root / "package.json").read_text()) if "package.json" in tracked else {}
    scripts = set()
    for before, word in itertools.pairwise(words):
        if before in ("run", "pnpm", "yarn") and word in package.get("scripts", {}):
            scripts.add(("package.json", word))
        manifest = {"make": "Makefile", "just": "justfile"}.get(before)
        if manifest in tracked and f"\n{word}:" in (root / manifest).read_text():
            scripts.add((manifest, word))
    return [each for kind in (files, scripts) for each in sorted(kind, key=lambda each: digest(str(each)))[:count]]


def remove(root, path, script, rename):
    file = root / path
    if script is None:
        file.rename(file.with_name("moved-away")) if rename else file.unlink()
    elif path == "package.json":
        data = json.loads(file.read_text())
        body = data["scripts"].pop(script)
        data["scripts"] |= {"moved-away": body} if rename else {}
        file.write_text(json.dumps(data, indent=2))
    else:
        file.write_text(file.read_text().replace(f"\n{script}:", "\nmoved-away:"))


def mutate(root, known, count, totals):
    """Half are deleted and half renamed; each is checked uncommitted, then committed, with and without a base."""
    start = git(root, "rev-parse", "HEAD").strip()
    for turn, (path, script) in enumerate(victims(root, count)):
        remove(root, path, script, rename=turn % 2)
        flagged = {"uncommitted": read_rules(root).broken}
        git(root, "add", "--all")
        git(root, "commit", "--no-verify", "-m", "Remove it")
        flagged |= {"committed, with base": read_rules(root, start).broken, "committed": read_rules(root).broken}
        git(root, "reset", "--hard", start)
        kind = "scripts" if script else "files"
        totals[kind] += 1
        for how, findings in flagged.items():
            hit = any((script or Path(path).name) in each.named for each in findings if key(each) not in known)
            totals[f"{kind} flagged, {how}"] += hit
            if not hit:
                print(f"  missed, {how}: {path} {script or ''}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True, help="holds a clone of each repository, as OWNER+NAME")
    parser.add_argument("--remove", type=int, default=0, help="how many files, and scripts, to remove from each")
    parser.add_argument("--shallow", action="store_true", help="with no history, as in CI")
    options = parser.parse_args()
    totals, slowest = Counter(), 0.0
    for name, labels in tomllib.loads(LABELS.read_text()).items():
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            git(root, "clone", "--shared", "--no-checkout", (options.clones / name.replace("/", "+")).resolve(), ".")
            git(root, "checkout", "--detach", labels["commit"])
            if options.shallow:
                (root / ".git" / "shallow").write_text(f"{labels['commit']}\n")
            began = time.perf_counter()
            findings = read_rules(root).broken
            slowest = max(slowest, time.perf_counter() - began)
            for each in findings:
                label = next((word for word in ("right", "wrong") if key(each) in labels.get(word, ())), "unlabelled")
                totals[label] += 1
                if label != "right":
                    print(f"{label} {key(each)} {name} {each.path}:{each.line} {each.message}")
            mutate(root, set(map(key, findings)), options.remove, totals)
    print(json.dumps(dict(sorted(totals.items())) | {"slowest, in seconds": round(slowest, 1)}, indent=2))


if __name__ == "__main__":
    main()
