"""Tiny real ONNX models, and a hub on loopback that serves them."""

import hashlib
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from tests.support.machine import until

# To a stub, the words of a pair mean the same, and any other word means nothing.
SYNONYMS = [("car", "automobile"), ("doctor", "physician"), ("dog", "puppy"), ("boat", "ship")]
# The last has no row in a stub's table, so the model fails on it.
_WORDS = ["[UNK]", *(word for pair in SYNONYMS for word in pair), "unspeakable"]
_TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "normalizer": {"type": "Lowercase"},
    "pre_tokenizer": {"type": "Whitespace"},
    "model": {"type": "WordLevel", "vocab": {word: place for place, word in enumerate(_WORDS)}, "unk_token": "[UNK]"},
}


def _model(table, *nodes, weights="onnx/model.onnx"):
    nodes = [helper.make_node("Gather", ["table", "input_ids"], ["tokens"]), *nodes]
    given = helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "length"])
    made = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "stub", [given], [made], [numpy_helper.from_array(np.float32(table), "table")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 12)], ir_version=8)
    return {"tokenizer.json": json.dumps(_TOKENIZER).encode(), weights: model.SerializeToString()}


def embedder(dimensions=8, shift=0, scale=1):
    """A model's files. With `shift=1`, a car has the vector that a doctor has otherwise."""
    meanings = np.roll(np.eye(len(SYNONYMS), dimensions), shift, axis=1).repeat(2, axis=0)
    return _model(scale * np.vstack([np.zeros(dimensions), meanings]))


def reranker(liked, weights="onnx/model.onnx"):
    """It scores a pair by how often one word occurs."""
    total = helper.make_node("ReduceSum", ["tokens"], ["logits"], axes=[1], keepdims=0)
    return _model([[100 * (word == liked)] for word in _WORDS], total, weights=weights)


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return str(folder)


def wait_until_embedded(client):
    until(lambda: (state := client.stats()["indexing"])["model"] and not state["pending"], what="the indexer")


def texts(found):
    return [hit["text"] for hit in found["hits"]]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.requests.append((self.command, path))
        name, _, file = path.removeprefix("/api/models").strip("/").partition("/resolve/main/")
        files = hub.models.get(name, {})
        listing = json.dumps({"id": name, "siblings": [{"rfilename": held} for held in files]}).encode()
        body = files.get(file, b"") if file else listing
        self.send_response(200 if files and body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("X-Repo-Commit", "c0" * 20)
        self.end_headers()
        if self.command == "GET":
            with suppress(OSError):
                self.wfile.write(body[: len(body) // 2])
                if hub.stalls_in and path.endswith(hub.stalls_in):
                    hub.has_stalled.set()
                    hub.released.wait()
                self.wfile.write(body[len(body) // 2 :])

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Hub(ThreadingHTTPServer):
    """`models` maps names to files. An answer whose path ends in `stalls_in` stops halfway, until `released`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.models, self.requests, self.stalls_in = {}, [], None
        self.has_stalled, self.released = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def downloads(self):
        return [
            path.split("/resolve/main/")[1] for verb, path in self.requests if verb == "GET" and "/resolve/" in path
        ]

    def close(self):
        self.released.set()
        self.shutdown()
        self.server_close()
