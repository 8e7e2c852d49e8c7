"""The embedder and the cross-encoder, on ONNX Runtime."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from cairn.indexer.hub import ModelError, weights_in
from cairn.indexer.languages import Languages
from cairn.memory.search.catalog import Floats
from cairn.service.settings import Settings

# A passage fits, and the cost of more grows with its square.
_TOKENS_MAX = 256
_PAIR_TOKENS_MAX = 320
# Raise it when the limit above, the texts that stand for a passage or the stored form change.
_FORMAT = 1
_POOLING_FLAGS = {"cls": "pooling_mode_cls_token", "last": "pooling_mode_lasttoken"}
# How similar these are to one another is what the model gives for chance: near 0 for some, 0.7 for others.
_UNRELATED = [
    "The build fails when the cache is cold.",
    "My sister planted tomatoes last spring.",
    "Who composed this symphony?",
    "Interest rates rose by half a point.",
    "How long should rice be boiled?",
    "The goalkeeper saved two penalties.",
]


class Usage(NamedTuple):
    pooling: str = "mean"
    query_prefix: str = ""
    passage_prefix: str = ""


# Families whose ONNX copies do not say how they were trained to be used, by a word of their name.
_FAMILIES = {
    "e5": Usage("mean", "query: ", "passage: "),
    "nomic-embed": Usage("mean", "search_query: ", "search_document: "),
    "bge": Usage("cls"),
    "arctic-embed": Usage("cls", "Represent this sentence for searching relevant passages: "),
}


@contextmanager
def _failing_as(action: str, folder: Path) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # both libraries raise bare exceptions
        raise ModelError(f"Cannot {action} the model in {folder}: {str(error).strip().rstrip('.')}.") from error


def _configuration(folder: Path, name: str) -> dict[str, Any]:
    return dict(json.loads((folder / name).read_bytes())) if (folder / name).is_file() else {}


def _usage(folder: Path, settings: Settings) -> Usage:
    """The settings, else the model's own files, else what its family does."""
    names = f"{Path(settings.model).name} {_configuration(folder, 'config.json').get('_name_or_path')}"
    names = names.lower().replace("_", "-")
    family = next((usage for part, usage in _FAMILIES.items() if re.search(rf"\b{part}\b", names)), Usage())
    flags = _configuration(folder, "1_Pooling/config.json")
    pooling = next((name for name, flag in _POOLING_FLAGS.items() if flags.get(flag)), "mean" if flags else None)
    prompts = _configuration(folder, "config_sentence_transformers.json").get("prompts") or {}
    return Usage(
        settings.model_pooling or pooling or family.pooling,
        settings.query_prefix or prompts.get("query") or family.query_prefix,
        settings.passage_prefix or prompts.get("passage") or prompts.get("document") or family.passage_prefix,
    )


class _Network:
    """One text a run, on the caller's thread. A quantised model's output would depend on the rest of a batch."""

    def __init__(self, folder: Path, tokens: int) -> None:
        self.folder, self.weights = folder, weights_in(folder)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # It would keep what the longest text needed, on each thread.
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 4
        with _failing_as("load", folder):
            self._session = onnxruntime.InferenceSession(self.weights, options, providers=["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
            positions = _configuration(folder, "config.json").get("max_position_embeddings", tokens)
            self._truncation = Truncation(min(tokens, positions))
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [made.name for made in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self.languages = Languages(self._tokenizer)

    def run(self, text: str | tuple[str, str]) -> Floats:
        with _failing_as("run", self.folder):
            encoded = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
            known = {
                "input_ids": encoded.ids,
                "attention_mask": encoded.attention_mask,
                "token_type_ids": encoded.type_ids,
                "position_ids": range(len(encoded)),
            }
            feed = {name: np.array([known[name]], np.int64) for name in self._inputs}
            return np.asarray(self._session.run([self._output], feed)[0][0], np.float32)


class Embedder(_Network):
    def __init__(self, folder: Path, settings: Settings) -> None:
        super().__init__(folder, _TOKENS_MAX)
        with _failing_as("load", folder):
            self._usage = _usage(folder, settings)
        # Of all that decides a passage's vector, so that a model is the same wherever its files are.
        recipe = hashlib.sha256(json.dumps([self._usage.pooling, self._usage.passage_prefix, _FORMAT]).encode())
        for path in (folder / "tokenizer.json", *sorted(self.weights.parent.glob(f"{self.weights.name}*"))):
            with path.open("rb") as file:
                recipe.update(hashlib.file_digest(file, "sha256").digest())
        self.fingerprint = recipe.hexdigest()
        among = np.array([self.query(text) for text in _UNRELATED]) @ np.array([*map(self.passage, _UNRELATED)]).T
        self.chance = min(float(among[~np.eye(len(among), dtype=bool)].mean()), 0.95)
        self.dimensions = len(self.query(_UNRELATED[0]))
        if not np.isfinite(self.run(_UNRELATED[0])).all():
            raise ModelError(f"The model in {folder} gives no finite numbers, so it would find nothing.")
        if self.dimensions < 2:
            raise ModelError(f"The model in {folder} gives one number for a text, so it is no embedding model.")

    def _embed(self, text: str) -> Floats:
        vector = self.run(text)
        if not len(vector):  # no tokens, from a tokenizer that adds none of its own
            return np.zeros(vector.shape[-1], np.float32)
        if vector.ndim > 1:
            pooling = self._usage.pooling
            vector = vector.mean(0) if pooling == "mean" else vector[0 if pooling == "cls" else -1]
        vector = np.nan_to_num(vector, posinf=0, neginf=0)
        return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-12), np.float32)

    def query(self, text: str) -> Floats:
        return self._embed(self._usage.query_prefix + text)

    def passage(self, text: str) -> Floats:
        return self._embed(self._usage.passage_prefix + text)


class Reranker(_Network):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, _PAIR_TOKENS_MAX)
        if self.run(("a", "b")).shape not in ((1,), (2,)):
            raise ModelError(f"The model in {folder} gives no score for a pair of texts, so it is no cross-encoder.")

    def logit(self, query: str, text: str) -> float:
        *against, towards = self.run((query, text)).tolist()
        return float(towards - sum(against))
