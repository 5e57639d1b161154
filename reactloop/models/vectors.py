"""Embeddings: a text as 384 numbers, which are close to those of texts that mean the same.

The encoder is all-MiniLM-L6-v2. It is downloaded on first use.
"""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Generic, TypeVar

from filelock import FileLock

from reactloop.base import settings
from reactloop.base.errors import InputError, ModelError
from reactloop.base.notes import announce
from reactloop.base.text import shorten
from reactloop.models.local import pinned

MAX_TOKENS = 256  # the encoder was trained on no longer texts, so the rest is cut off
MANY_TEXTS = 500  # these take about five seconds
DIMENSIONS = 384
NUMBER_TYPE = "<f4"  # floats of four bytes, in the same byte order on every machine

Key = TypeVar("Key")


def is_installed() -> bool:
    """Return whether the packages that run the encoder are installed."""
    return all(find_spec(package) for package in ("onnxruntime", "tokenizers"))


def is_downloaded() -> bool:
    """Return whether the encoder is on disk, so that `embed` will make no request."""
    return all((encoder_folder() / file.name).exists() for file in pinned.ENCODER_FILES)


def encoder_folder() -> Path:
    """Return the folder that holds the encoder's files."""
    return settings.folder("models") / pinned.ENCODER.replace("/", "--")


def download_encoder() -> None:
    """Download those files of the encoder that are missing. Raise InputError if that fails."""
    from reactloop.models.local import hub  # it imports requests, which is slow

    folder = encoder_folder()
    try:
        with FileLock(f"{folder}.lock"):
            for file in pinned.ENCODER_FILES:
                target = folder / file.name
                if not target.exists():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    hub.download(file, folder).replace(target)
    except (OSError, ModelError) as error:
        cause = shorten(settings.without_keys(str(error)), 160).rstrip(".")
        raise InputError(
            f"Cannot fetch {pinned.ENCODER} (24 MB): {cause}. "
            "Check the network, and HF_ENDPOINT if you have set it."
        ) from None


@cache
def load() -> tuple[Any, Any]:
    """Return the encoder's tokenizer and its ONNX session. Neither package has types."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads this when it is imported
    import onnxruntime
    from tokenizers import Padding, Tokenizer, Truncation

    if not is_downloaded():
        download_encoder()
    tokenizer_file, weights_file = (encoder_folder() / file.name for file in pinned.ENCODER_FILES)
    tokenizer = Tokenizer.from_file(str(tokenizer_file))
    tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
    tokenizer.padding = Padding()
    return tokenizer.compile(), onnxruntime.InferenceSession(str(weights_file))


def embed(text: str) -> bytes:
    """Return a text's vector, as bytes that can be stored. Its length is 1."""
    import numpy as np

    tokenizer, session = load()
    token_ids = np.array([tokenizer.encode_batch([text])[0].ids], dtype=np.int64)
    inputs = {
        "input_ids": token_ids,
        "attention_mask": np.ones_like(token_ids),
        "token_type_ids": np.zeros_like(token_ids),
    }
    token_vectors = session.run(None, inputs)[0][0]
    vector = token_vectors.mean(axis=0)
    return bytes((vector / np.linalg.norm(vector)).astype(NUMBER_TYPE))


def embed_all(texts: Sequence[str]) -> list[bytes]:
    """Return the vector of each text. If that takes long, say so."""
    if len(texts) > MANY_TEXTS:
        announce("index", f"reading {len(texts):,} passages for their meaning, once")
    return [embed(text) for text in texts]


class Collection(Generic[Key]):
    """Vectors to search among. Each has a key, such as its text or the number of its row."""

    def __init__(self, vectors: Mapping[Key, bytes]) -> None:
        import numpy as np

        self.keys = list(vectors)
        self.matrix = np.frombuffer(b"".join(vectors.values()), (NUMBER_TYPE, DIMENSIONS))

    def nearest(self, text: str, count: int, least_similarity: float) -> list[Key]:
        """Return the keys of the vectors that are most like a text's, the best first."""
        import numpy as np

        # For vectors of length 1, the dot product is the cosine of the angle between them.
        similarities = self.matrix @ np.frombuffer(embed(text), NUMBER_TYPE)
        best = (-similarities).argsort()[:count]
        return [self.keys[row] for row in best if similarities[row] >= least_similarity]
