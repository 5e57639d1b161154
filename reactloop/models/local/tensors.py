"""Reading a model's tensors, and quantising them: storing each weight in fewer bits."""

import ctypes
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as QuantType
from numpy.typing import NDArray

ROWS_AT_ONCE = 256  # the embeddings, read whole, would take 1 GB as floats
BYTES_PER_WEIGHT = 2  # the publisher's weights are bfloat16


@dataclass(frozen=True)
class Tensor:
    """A matrix or a vector of weights, which stays on disk until its rows are read."""

    name: str  # such as "model.layers.3.mlp.down_proj.weight"
    shape: tuple[int, ...]
    file: Path
    offset: int

    def row_batches(self) -> list[range]:
        """Return the numbers of all rows, in batches that fit in memory."""
        rows = range(int(np.prod(self.shape[:-1])))
        return [rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE)]

    def read(self, rows: range) -> NDArray[np.float32]:
        """Return some rows as floats. NumPy has no bfloat16, which is a float32's upper half."""
        width = self.shape[-1]
        start = self.offset + BYTES_PER_WEIGHT * rows.start * width
        bits = np.fromfile(self.file, np.uint16, len(rows) * width, offset=start)
        return (bits.astype(np.uint32) << 16).view(np.float32).reshape(-1, width)


def tensors_in(path: Path) -> list[Tensor]:
    """Return the tensors of a safetensors file: its header's length, a JSON header, then data."""
    with path.open("rb") as file:
        header_length = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(header_length))
        data_start = file.tell()
    header.pop("__metadata__", None)
    return [
        Tensor(name, tuple(entry["shape"]), path, data_start + entry["data_offsets"][0])
        for name, entry in header.items()
    ]


def type_for(tensor: Tensor, quantisation: str, layers: int) -> QuantType:
    """Return the type in which a tensor is stored.

    Q4_K_M is llama.cpp's mix, as in the ready file: four bits, but six where four would hurt most.
    """
    if len(tensor.shape) == 1:
        return QuantType.F32
    if quantisation == "Q4_K_M" and not engine_quantiser():
        quantisation = "Q4_0"
    if quantisation != "Q4_K_M":
        return QuantType.Q8_0 if "embed" in tensor.name else QuantType[quantisation]

    if "embed" in tensor.name:
        return QuantType.Q6_K
    if "v_proj" in tensor.name or "down_proj" in tensor.name:
        # These get six bits in the first and the last eighth of the layers, and in every third
        # layer between them.
        layer = int(tensor.name.split(".")[2])
        eighth = layers // 8
        if layer < eighth or layer >= 7 * layers // 8 or (layer - eighth) % 3 == 2:
            return QuantType.Q6_K
    return QuantType.Q4_K


@cache
def engine_quantiser() -> Callable[..., int] | None:
    """Return the engine's own C function for quantising, or None if its wheel hides it.

    The gguf package cannot write the types Q4_K and Q6_K.
    """
    from xllamacpp import xllamacpp as engine

    return getattr(ctypes.CDLL(engine.__file__), "ggml_quantize_chunk", None)


def quantise(tensor: Tensor, quant_type: QuantType, row_numbers: range) -> NDArray[Any]:
    """Return some rows of a tensor, packed in the given type."""
    rows = tensor.read(row_numbers)
    quantise_in_c = engine_quantiser() if quant_type in (QuantType.Q4_K, QuantType.Q6_K) else None
    if quantise_in_c is None:
        return gguf.quantize(rows, quant_type)
    packed = np.empty(gguf.quant_shape_to_byte_shape(rows.shape, quant_type), np.uint8)
    row_count, row_length = rows.shape
    quantise_in_c(
        int(quant_type),
        ctypes.c_void_p(rows.ctypes.data),
        ctypes.c_void_p(packed.ctypes.data),
        ctypes.c_int64(0),  # where to start
        ctypes.c_int64(row_count),
        ctypes.c_int64(row_length),
        None,  # no importance matrix
    )
    return packed
