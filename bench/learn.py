"""How many of the facts that `cairn learn` derives are right: python -m bench.learn --clones DIR

DIR holds a clone of each repository, as OWNER+NAME, at the commit that the labels name.
"""

import argparse
import hashlib
import sys
import tomllib
from collections import Counter
from pathlib import Path

from bench.extraction import wilson
from cairn.checkout.evidence.tree import Tree
from cairn.checkout.git import ask
from cairn.ingest.learning.deriving import derive
from cairn.ingest.learning.reading import Files

LABELS = Path(__file__).parent / "labels" / "learn.toml"


def judged(clone, labels, shows):
    """Each fact's label. A fact whose own evidence cannot be found is wrong, whatever its label."""
    tree = Tree(clone)
    for (folder, attribute), claim in derive(Files(clone)).items():
        key = hashlib.sha256(f"{folder}\n{attribute}\n{claim.value}".encode()).hexdigest()[:6]
        label = next((name for name in ("right", "wrong") if key in labels.get(name, "").split()), "unlabelled")
        if any(outcome.status != "holds" for outcome in tree.check(claim.evidence)):
            label = "wrong"
        if shows and label != "right":
            print(f"  {label} {key} {folder or '.'} {attribute} = {claim.value}")
        yield label


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--show", action="store_true", help="print the facts that are wrong or have no label")
    arguments = parser.parse_args()
    total = Counter()
    for name, labels in tomllib.loads(LABELS.read_text()).items():
        clone = (arguments.clones / name.replace("/", "+")).resolve()
        if not clone.is_dir() or ask(clone, "rev-parse", "HEAD") != labels["commit"]:
            sys.exit(f"{clone} must be a clone of {name} at {labels['commit']}.")
        counts = Counter(judged(clone, labels, arguments.show))
        print(f"{name}: {counts['right']} right, {counts['wrong']} wrong, {counts['unlabelled']} unlabelled")
        total += counts
    low, high = wilson(total["right"], total.total())
    share = total["right"] / total.total()
    print(f"{total['right']} of {total.total()} are right: {share:.1%} (95% interval {low:.1%} to {high:.1%})")


if __name__ == "__main__":
    main()
