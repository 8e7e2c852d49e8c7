"""Plain BM25: FTS5 with `porter unicode61`, the query's words joined by OR without stop words, bigrams for CJK."""

import re

import apsw

from cairn.memory.text.words import topical

_CJK = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]+")


def _bigrams(text):
    return _CJK.sub(lambda run: f" {' '.join(run[0][i : i + 2] for i in range(max(len(run[0]) - 1, 1)))} ", text)


class PlainIndex:
    def __init__(self, texts, path=":memory:"):
        self.db = apsw.Connection(str(path))
        with self.db:
            self.db.execute("CREATE VIRTUAL TABLE plain USING fts5 (text, tokenize = 'porter unicode61')")
            self.db.executemany("INSERT INTO plain (rowid, text) VALUES (?, ?)", enumerate(map(_bigrams, texts)))

    @staticmethod
    def expression(query):
        return " OR ".join(f'"{word}"' for word in re.findall(r"[^\W_]+", _bigrams(" ".join(topical(query)))))

    def best(self, expression, limit=-1):
        """The indexes of the texts that match, best first."""
        sql = "SELECT rowid FROM plain WHERE plain MATCH ? ORDER BY rank LIMIT ?"
        return [index for (index,) in self.db.execute(sql, (expression, limit))] if expression else []
