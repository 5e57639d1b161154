"""A text as 384 numbers, close to those of texts that mean the same (all-MiniLM-L6-v2)."""

import os
from functools import cache
from importlib.util import find_spec
from typing import Any

from filelock import FileLock

from reactloop.base import settings
from reactloop.base.errors import InputError, ModelError
from reactloop.base.text import shorten


def is_installed() -> bool:
    return all(map(find_spec, ("onnxruntime", "tokenizers")))


@cache
def load() -> tuple[Any, Any]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import
    import onnxruntime
    from tokenizers import Padding, Tokenizer, Truncation

    from reactloop.models.local import hub, pinned

    folder = settings.folder("models") / pinned.ENCODER.replace("/", "--")
    try:
        with FileLock(f"{folder}.lock"):
            for file in pinned.ENCODER_FILES:
                if not (target := folder / file.name).exists():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    hub.download(file, folder).replace(target)
    except (OSError, ModelError) as error:
        cause = shorten(settings.without_keys(str(error)), 160)
        raise InputError(f"Cannot fetch {pinned.ENCODER} (24 MB): {cause}") from None
    words, weights = (str(folder / file.name) for file in pinned.ENCODER_FILES)
    tokenizer = Tokenizer.from_file(words)
    tokenizer.truncation, tokenizer.padding = Truncation(max_length=256), Padding()
    return tokenizer.compile(), onnxruntime.InferenceSession(weights)


def embed(text: str) -> list[float]:
    import numpy as np

    tokenizer, model = load()
    ids = np.array([tokenizer.encode_batch([text])[0].ids], dtype=np.int64)
    inputs = {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "token_type_ids": np.zeros_like(ids),
    }
    vector = model.run(None, inputs)[0][0].mean(axis=0)
    return [float(x) for x in vector / np.linalg.norm(vector)]
