"""Find a model's files: in a folder, in the hub's cache, or by downloading them once."""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cairn.contract.errors import CairnError

# The smallest first. The quint8 file runs on any processor, whatever its name says.
_WEIGHTS = [
    f"{folder}{name}.onnx" for name in ("model_quantized", "model_quint8_avx2", "model") for folder in ("onnx/", "")
]
_TOKENIZER = "tokenizer.json"
_CONFIGURATION = ["config.json", "1_Pooling/config.json", "config_sentence_transformers.json"]

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


class ModelError(CairnError):
    """A model cannot be found, fetched or run."""


def _weights_among(name: str, files: Iterable[str]) -> str:
    held = set(files)
    if _TOKENIZER not in held:
        raise ModelError(f"The model {name} has no {_TOKENIZER}.")
    if weights := next((file for file in _WEIGHTS if file in held), None):
        return weights
    raise ModelError(
        f"The model {name} has no ONNX file, such as onnx/model.onnx. Export one to a folder and name that."
    )


def weights_in(folder: Path) -> Path:
    return folder / _weights_among(str(folder), (file for file in (_TOKENIZER, *_WEIGHTS) if (folder / file).is_file()))


def on_disk(name: str) -> Path | None:
    """The model's folder, if it needs no network."""
    folder = Path(name).expanduser()
    if folder.is_absolute():
        if not folder.is_dir():
            raise ModelError(f"The model folder {folder} does not exist.")
        return folder
    from huggingface_hub.constants import HF_HUB_CACHE

    # By the cache's documented layout: the library's own look-up imports all that a download needs.
    repository = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    with suppress(OSError, ValueError):
        folder = repository / "snapshots" / (repository / "refs" / "main").read_text()
        if (folder / _TOKENIZER).is_file() and any((folder / weights).is_file() for weights in _WEIGHTS):
            return folder
    from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

    try:
        validate_repo_id(name)
    except ValueError:
        raise ModelError(f"The model {name!r} is neither a folder nor a name on the hub.") from None
    return None


def _differs_from_its_name(blob: Path) -> bool:
    """The cache names a large file by its SHA-256, and a small one as git would."""
    if not (blob.is_file() and re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", blob.name)):
        return False
    digest = hashlib.sha256() if len(blob.name) == 64 else hashlib.sha1(b"blob %d\0" % blob.stat().st_size)
    with blob.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest() != blob.name


def is_damaged(name: str, folder: Path) -> bool:
    """Whether the cache's copy is not what the hub sent, so that fetching it again would help."""
    files = (*(folder / file for file in (*_CONFIGURATION, _TOKENIZER)), *folder.rglob("*.onnx*"))
    return not Path(name).expanduser().is_absolute() and any(_differs_from_its_name(file.resolve()) for file in files)


def fetch(name: str, *, show_progress: bool = False, again: bool = False) -> Path:
    import huggingface_hub
    from huggingface_hub.constants import HF_HUB_DOWNLOAD_TIMEOUT
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if not show_progress:
        disable_progress_bars()
    try:
        # Not `list_repo_files`, which would wait for ever on a hub that does not answer.
        listed = huggingface_hub.model_info(name, timeout=HF_HUB_DOWNLOAD_TIMEOUT).siblings or []
        files = [file.rfilename for file in listed]
        weights = _weights_among(name, files)
        # The weights come last: once they are there, so is the rest.
        for file in (*_CONFIGURATION, _TOKENIZER, f"{weights}_data", weights):
            if file in files:
                path = huggingface_hub.hf_hub_download(name, file, force_download=again)
    except ModelError:
        raise
    except Exception as error:  # the library's failures have no common base
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(f"Cannot fetch the model {name}: {cause.rstrip('.')}.") from None
    return Path(str(path).removesuffix(weights))
