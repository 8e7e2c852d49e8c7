"""Run in a library's own environment: `python library.py NAME FOLDER`. Calls it for each line, and times that."""

import json
import sys
import time


class Cairn:
    def __init__(self, folder):
        import cairn

        self._client = cairn.Client()

    def write(self, **note):
        return self._client.remember(note)["note"]["id"]

    def search(self, query, limit):
        found = self._client.search(query, limit=limit)
        assert found["mode"] == "hybrid", found["notices"]
        return [hit["id"] for hit in found["hits"]]

    def count(self):
        return self._client.stats()["notes"]


class Mem0:
    def __init__(self, folder):
        from mem0 import Memory

        vectors = {"path": f"{folder}/qdrant", "on_disk": True, "embedding_model_dims": 384}
        self._memory = Memory.from_config(
            {
                "embedder": {"provider": "fastembed", "config": {"model": "sentence-transformers/all-MiniLM-L6-v2"}},
                "vector_store": {"provider": "qdrant", "config": vectors},
                # It wants a key even though `infer=False` calls no LLM.
                "llm": {"provider": "openai", "config": {"api_key": "unused"}},
                "history_db_path": f"{folder}/history.db",
            }
        )

    def write(self, text):
        return self._memory.add(text, user_id="bench", infer=False)["results"][0]["id"]

    def search(self, query, limit):
        return [hit["id"] for hit in self._memory.search(query, top_k=limit, filters={"user_id": "bench"})["results"]]

    def count(self):
        return len(self._memory.get_all(filters={"user_id": "bench"}, top_k=100_000)["results"])


def main(name, folder):
    answers, sys.stdout = sys.stdout, sys.stderr
    library = {"cairn": Cairn, "mem0": Mem0}[name](folder)
    print("null", file=answers, flush=True)
    for line in sys.stdin:
        method, arguments = json.loads(line)
        began = time.perf_counter()
        result = getattr(library, method)(**arguments)
        print(json.dumps([time.perf_counter() - began, result]), file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
