"""Turning SmolLM's published weights into the GGUF file that llama.cpp reads, without PyTorch.

A GGUF file holds the model's sizes, its tokenizer, a table of its tensors, and then their data.
The tensors are quantised, which means that each weight is stored in fewer bits.
"""

import ctypes
import json
import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as QuantType
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray
from xllamacpp import xllamacpp as engine

from reactloop.base.progress import progress_bar

PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe"}  # by architecture
THREADS = 8
ROWS_AT_ONCE = 256  # the embeddings, read whole, would take 1 GB as floats
BYTES_PER_WEIGHT = 2  # the publisher's weights are bfloat16

# The gguf package cannot write the types Q4_K and Q6_K. The engine's own C function can, but a
# wheel may hide it.
quantise_in_c: Any = getattr(ctypes.CDLL(engine.__file__), "ggml_quantize_chunk", None)


def quantised(weights: NDArray[Any], quant_type: QuantType) -> NDArray[Any]:
    """Return some rows of the publisher's bytes in the type in which they will be stored."""
    rows = gguf.dequantize(weights, QuantType.BF16)
    if quant_type not in (QuantType.Q4_K, QuantType.Q6_K):
        return gguf.quantize(rows, quant_type)
    count, width = rows.shape
    packed = np.empty(gguf.quant_shape_to_byte_shape(rows.shape, quant_type), np.uint8)
    quantise_in_c(
        int(quant_type),
        rows.ctypes,
        packed.ctypes,
        ctypes.c_int64(0),  # where to start
        ctypes.c_int64(count),
        ctypes.c_int64(width),
        None,  # no importance matrix
    )
    return packed


def convert(source: dict[str, Path], target: Path, quantisation: str) -> None:
    """Write a model to `target`, in Q8_0 or Q4_K_M. `source` holds its files by name."""
    config = json.loads(source["config.json"].read_bytes())
    writer = gguf.GGUFWriter(target, config["model_type"])
    add_sizes(writer, config)
    add_tokenizer(writer, config, json.loads(source["tokenizer.json"].read_bytes()))
    tokenizer_config = json.loads(source["tokenizer_config.json"].read_bytes())
    if "chat_template" in tokenizer_config:
        writer.add_chat_template(tokenizer_config["chat_template"])

    layers = config["num_hidden_layers"]
    tensors: dict[str, LocalTensor] = {}  # with names such as "model.layers.3.mlp.down_proj.weight"
    for name, path in source.items():
        if name.endswith(".safetensors"):
            tensors |= SafetensorsLocal(path).tensors
    gguf_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    for name, tensor in tensors.items():
        quant_type = type_for(name, quantisation, layers)
        shape = gguf.quant_shape_to_byte_shape(tensor.shape, quant_type)
        gguf_name = gguf_names.get_name(name, try_suffixes=(".weight",)) or name
        writer.add_tensor_info(gguf_name, shape, np.dtype(np.uint8), math.prod(shape), quant_type)

    with (
        closing(writer),
        ThreadPoolExecutor(THREADS) as pool,
        progress_bar("Converting", is_long=True) as show,
    ):
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, (name, tensor) in enumerate(tensors.items()):
            show(done, len(tensors))
            quantise = partial(quantised, quant_type=type_for(name, quantisation, layers))
            rows = np.concatenate(list(pool.map(quantise, batches_of(tensor))))
            writer.write_tensor_data(in_rotary_order(rows, name, config))


def batches_of(tensor: LocalTensor) -> list[NDArray[Any]]:
    """Return a tensor's bytes in batches of rows. They stay on disk until they are used."""
    rows = tensor.mmap_bytes().reshape(-1, BYTES_PER_WEIGHT * tensor.shape[-1])
    return [rows[first : first + ROWS_AT_ONCE] for first in range(0, len(rows), ROWS_AT_ONCE)]


def add_sizes(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    """Copy the numbers that describe the model's architecture."""
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]
) -> None:
    """Copy the tokenizer: its tokens in the order of their ids, their types, and its merges."""
    ids = dict(tokenizer["model"]["vocab"])
    types = {}
    for added in tokenizer["added_tokens"]:
        text = added["content"]
        ids[text] = added["id"]
        types[text] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    tokens = sorted(ids, key=lambda token: ids[token])
    # A merge is "a b" in older files, and ["a", "b"] in newer ones.
    merges = [
        merge if isinstance(merge, str) else " ".join(merge)
        for merge in tokenizer["model"]["merges"]
    ]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(PRE_TOKENIZERS[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types([types.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def type_for(name: str, quantisation: str, layers: int) -> QuantType:
    """Return the type in which a tensor is stored.

    Q4_K_M is llama.cpp's mix, as in the ready file: four bits, but six where four would hurt most.
    """
    if "norm" in name:  # these are vectors, and too small to be worth quantising
        return QuantType.F32
    if quantisation == "Q8_0":
        return QuantType.Q8_0
    if not quantise_in_c:
        return QuantType.Q8_0 if "embed" in name else QuantType.Q4_0
    if "embed" in name:
        return QuantType.Q6_K
    if "v_proj" in name or "down_proj" in name:
        # These get six bits in the first and the last eighth of the layers, and in every third
        # layer between them.
        layer = int(name.split(".")[2])
        eighth = layers // 8
        if layer < eighth or layer >= 7 * layers // 8 or (layer - eighth) % 3 == 2:
            return QuantType.Q6_K
    return QuantType.Q4_K


def in_rotary_order(rows: NDArray[Any], name: str, config: dict[str, Any]) -> NDArray[Any]:
    """Return a tensor's rows in the order that llama.cpp expects.

    Only queries and keys differ. Their rows are rotated in pairs. The publisher keeps a head's
    pairs in two halves (a1 a2 b1 b2), and llama.cpp keeps them side by side (a1 b1 a2 b2).
    """
    if ".q_proj." in name:
        heads = config["num_attention_heads"]
    elif ".k_proj." in name:
        heads = config["num_key_value_heads"]
    else:
        return rows
    halves = rows.reshape(heads, 2, -1, rows.shape[1])
    return halves.swapaxes(1, 2).reshape(rows.shape)
