"""How much search finds in the public sets, through a real server: python -m bench.retrieval DATA"""

import argparse
import os
import sys
import tempfile
from collections import Counter, defaultdict
from datetime import datetime
from functools import partial
from pathlib import Path
from statistics import mean

from bench import harness, sets, stores
from bench.baseline import PlainIndex
from tests.support.machine import until

# name: (file in DATA, its reader, k)
SETS = {
    "locomo": ("locomo*.json", sets.locomo, 10),
    "longmemeval": ("longmemeval*.json*", sets.longmemeval, 5),
    "hadoop": ("bugs-hadoop", sets.bugs, 5),
    "seamonkey": ("bugs-seamonkey", sets.bugs, 5),
    "german": ("xquad.de.json", partial(sets.squad, every_question=2), 1),
    "japanese": ("jsquad*.json", partial(sets.squad, every_question=10), 1),
}
MODES = {"keyword": {"mode": "keyword"}, "hybrid": {"mode": "hybrid"}, "reranked": {"mode": "hybrid", "rerank": True}}


def _plain(corpus, k):
    """For each question, the labels of the top k. A set that is searched by thread is indexed by thread."""
    units = defaultdict(list)
    for index, note in enumerate(corpus.notes):
        units[note["thread"] if corpus.group_by else index].append(index)
    units = list(units.values())
    notes = corpus.notes
    plain = PlainIndex("\n".join(f"{notes[i].get('title', '')}\n{notes[i]['text']}" for i in unit) for unit in units)
    for question in corpus.questions:
        found = [units[index][0] for index in plain.best(plain.expression(question.text))]
        if question.valid_at:
            latest = datetime.fromisoformat(question.valid_at)
            found = [index for index in found if datetime.fromisoformat(notes[index]["at"]) <= latest]
        yield {corpus.labels[index] for index in found[:k]}


def _searched(client, labels, corpus, k, options):
    for question in corpus.questions:
        found = stores.search(client, question, limit=k, group_by=corpus.group_by, **options)
        yield {label for hit in found["hits"] for label in labels[hit["id"]]}


def _graph(client):
    """Its size once extraction is done, so that the figures are those of a store that has one."""
    until(lambda: not client.stats()["indexing"]["pending"], seconds=3600, what="extraction", pause=0.25)
    stats = client.stats()
    return {name: stats[name] for name in ("entities", "relations")}


def measure(corpora, k, modes, folder):
    scores, refused, graph = defaultdict(list), 0, Counter()
    for number, corpus in enumerate(corpora):
        refused += sum(not stores.is_accepted(note) for note in corpus.notes)
        tops = {"plain BM25": list(_plain(corpus, k))}
        with stores.served(folder / str(number), corpus, modes != ["keyword"]) as (client, labels):
            graph.update(_graph(client))
            tops |= {mode: list(_searched(client, labels, corpus, k, MODES[mode])) for mode in modes}
        for mode, found in tops.items():
            pairs = zip(corpus.questions, found, strict=True)
            scores[mode] += [(bool(asked.relevant & top), asked.relevant <= top) for asked, top in pairs]
    return scores, refused, graph


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder of the sets. docs/search.md says where they are from.")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--modes", nargs="+", choices=MODES, default=["keyword", "hybrid"])
    parser.add_argument("--stores", type=Path, help="Keep the stores here, so that another run need not embed again.")
    options = parser.parse_args()
    if options.modes == ["keyword"]:
        os.environ["CAIRN_SEMANTIC"] = "off"

    print(harness.machine())
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.sets:
            pattern, read, k = SETS[name]
            if len(paths := list(options.data.glob(pattern))) != 1:
                parser.error(f"{options.data} must hold one {pattern}, and holds {len(paths)}")
            scores, refused, graph = measure(read(paths[0]), k, options.modes, (options.stores or Path(scratch)) / name)
            print(f"Extracted {graph['entities']} entities and {graph['relations']} relations.", file=sys.stderr)
            print(f"{name}: {len(scores['plain BM25'])} questions, {refused} notes refused; any@{k} / all@{k}")
            for mode, pairs in scores.items():
                print(
                    f"  {mode:<11}" + " / ".join(f"{100 * mean(side):.1f}" for side in zip(*pairs, strict=True)),
                    flush=True,
                )


if __name__ == "__main__":
    main()
