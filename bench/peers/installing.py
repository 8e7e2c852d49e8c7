"""Each system in an environment of its own, and one model for all."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from huggingface_hub import snapshot_download

from cairn.service.settings import Settings

_NAME = Settings.model_fields["model"].default
_WEIGHTS = "onnx/model_quantized.onnx"
_UV = Path(sys.executable).with_name("uv")


def environment(folder, requirements, python):
    """The folder of its programs."""
    if not (mark := folder / "installed").exists() or mark.read_text() != repr((requirements, python)):
        subprocess.run([_UV, "venv", "--quiet", "--clear", "--python", python, folder], check=True)
        install = [_UV, "pip", "install", "--quiet", "--compile-bytecode", "--python", folder]
        subprocess.run([*install, *requirements], check=True)
        mark.write_text(repr((requirements, python)))
    return folder / "bin"


def model(folder):
    """Cairn's default. The peers' own copies of it have 32-bit weights, which would make them slower and larger."""
    if not folder.exists():
        fetched = Path(snapshot_download(_NAME, allow_patterns=["*.json", _WEIGHTS]))
        shutil.copytree(fetched, folder, ignore=shutil.ignore_patterns("onnx"))
        shutil.copy(fetched / _WEIGHTS, folder / "model.onnx")
        # Or a peer that takes the file at its word would pad every text to 128 tokens.
        tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
        tokenizer["padding"], tokenizer["truncation"]["max_length"] = None, 256
        (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


def hub_cache(folder, model):
    """A cache of the hub in which Cairn and fastembed each find that model, under the name that they look for."""
    for name in (_NAME, "Qdrant/all-MiniLM-L6-v2-onnx"):
        repository, revision = folder / f"models--{name.replace('/', '--')}", "0" * 40
        if not repository.exists():
            shutil.copytree(model, repository / "snapshots" / revision)
            (repository / "refs").mkdir()
            (repository / "refs" / "main").write_text(revision)
    return folder
