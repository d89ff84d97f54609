"""Finding a model's folder and reading what is in it, without loading weights."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from judgesmith.errors import InputError, Unavailable, require
from judgesmith.storage import digest, fingerprint

_NEEDED = ["*.json", "*.safetensors", "*.jinja", "*.model", "*.txt"]
_NOT_NEEDED = ["*/*", "consolidated*"]


def locate(model: str) -> Path:
    """The folder of a local model, or of a hub model after downloading it."""
    return Path(model).resolve() if Path(model).is_dir() else _download(model)


@cache
def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    # A mistyped local path is not sent to the hub.
    if (
        name.count("/") > 1
        or name.startswith((".", "/", "~"))
        or ("/" in name and Path(name).parent.is_dir())
    ):
        raise InputError(f"{name}: no such model folder")
    try:
        return Path(snapshot_download(name, allow_patterns=_NEEDED, ignore_patterns=_NOT_NEEDED))
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise Unavailable(
            f"{name}: not a folder, a baseline or an http:// URL, and the model hub did not give it: {cause}"
        ) from None


def portable_name(model: str) -> str:
    """A name for the model that holds from any working directory."""
    return str(Path(model).resolve()) if Path(model).is_dir() else model


def adapter_config(folder: Path) -> dict[str, Any] | None:
    """peft's settings, if the folder holds an adapter."""
    path = folder / "adapter_config.json"
    return json.loads(path.read_bytes()) if path.exists() else None


def weights_folder(folder: Path) -> Path:
    """Where the full weights are: the folder itself, or an adapter's base."""
    if adapter := adapter_config(folder):
        return locate(adapter["base_model_name_or_path"])
    if not (folder / "config.json").exists():
        hint = f"; the judge is {folder / 'merged'}" if (folder / "merged").is_dir() else ""
        raise InputError(f"{folder}: not a model folder (it has no config.json){hint}")
    return folder


def model_fingerprint(model: str) -> str:
    """A hub model's revision, or a hash of a folder's contents, and of an adapter's base."""
    folder = locate(model)
    own = digest(folder) if Path(model).is_dir() else folder.name
    adapter = adapter_config(folder)
    return fingerprint(own, adapter and model_fingerprint(adapter["base_model_name_or_path"]))


def load_tokenizer(folder: Path) -> Any:
    require("train", "transformers")
    from transformers import AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{folder}: its tokenizer does not load: {error}") from None
    if not tokenizer.chat_template:
        raise InputError(f"{folder}: the tokenizer has no chat template; use an instruction-tuned model")
    return tokenizer


def context_length(folder: Path) -> int | None:
    from transformers import AutoConfig

    weights = weights_folder(folder)
    try:
        config = AutoConfig.from_pretrained(weights, trust_remote_code=False)
    except (OSError, ValueError) as error:
        cause = "it needs code of its own, which is never run" if "custom code" in str(error) else error
        raise InputError(f"{weights}: its config does not load: {cause}") from None
    return getattr(config.get_text_config(), "max_position_embeddings", None)
