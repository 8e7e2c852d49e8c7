"""How often `confident` is true, with and without an answer in the store: python -m bench.confidence DATA TIL"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

from bench import harness, sets, stores
from bench.sets import Corpus, Question

MODES = ("keyword", "hybrid")


def _unanswered(questions):
    return [Question(question.text, frozenset()) for question in questions]


def half(options, name="xquad.en.json", every_question=1):
    """Every second article is stored, and all are asked about."""
    return sets.squad(options.data / name, every_question, every_article=2)


def alone(options):
    """A store for one paragraph of each article, asked its own questions and some about other articles."""
    [whole] = sets.squad(options.data / "xquad.en.json")
    for index, label in enumerate(whole.labels):
        article, _, paragraph = label.partition(".")
        if paragraph == "0":
            others = [
                asked for asked in whole.questions[index % 97 :: 97] if min(asked.relevant).split(".")[0] != article
            ]
            own = [asked for asked in whole.questions if label in asked.relevant]
            yield Corpus([whole.notes[index]], [label], own + _unanswered(others))


def crowded(options):
    """`half`, among every conversation of LongMemEval."""
    [corpus] = half(options)
    crowd = sets.conversations(options.data)[0]
    yield Corpus(crowd + corpus.notes, [""] * len(crowd) + corpus.labels, corpus.questions)


def crossed(options):
    """Each project's reports, asked about its own duplicates and about the other project's."""
    pair = [next(sets.bugs(options.data / name)) for name in ("bugs-hadoop", "bugs-seamonkey")]
    for own, other in (pair, pair[::-1]):
        yield own._replace(questions=own.questions + _unanswered(other.questions))


CASES = {
    "xquad": half,
    "xquad-alone": alone,
    "xquad-crowded": crowded,
    "german": lambda options: half(options, "xquad.de.json", 2),
    "japanese": lambda options: half(options, "jsquad-valid.json", 10),
    "bugs": crossed,
    "prompts": lambda options: sets.til(options.til),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder of the sets. docs/search.md says where they are from.")
    parser.add_argument("til", type=Path, help="A checkout of simonw/til.")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--stores", type=Path, help="Keep the stores here, so that another run need not embed again.")
    options = parser.parse_args()

    print(harness.machine())
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.cases:
            said = defaultdict(list)
            for number, corpus in enumerate(CASES[name](options)):
                home = (options.stores or Path(scratch)) / f"confidence-{name}" / str(number)
                with stores.served(home, corpus, embedded=True) as (client, _):
                    for asked in corpus.questions:
                        for mode in MODES:
                            found = stores.search(client, asked, mode=mode)
                            said[mode, bool(asked.relevant)].append(found["confident"])
            shares = (f"{mode} {mean(said[mode, True]):.1%}, {mean(said[mode, False]):.1%}" for mode in MODES)
            counts = f"{len(said['keyword', True])} answerable, {len(said['keyword', False])} not"
            print(f"{name} ({counts}): {'; '.join(shares)}", flush=True)


if __name__ == "__main__":
    main()
