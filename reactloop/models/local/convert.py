"""Turning SmolLM's published weights into the GGUF file that llama.cpp reads, without PyTorch.

A GGUF file holds the model's sizes, its tokenizer, a table of its tensors, and then their data.
"""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from reactloop.base.progress import progress_bar
from reactloop.models.local.tensors import Tensor, quantise, tensors_in, type_for

PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe"}  # by architecture
MAX_THREADS = 8


def convert(source: dict[str, Path], target: Path, quantisation: str) -> None:
    """Write a model to `target`, in Q8_0, Q4_0 or Q4_K_M. `source` holds its files by name."""
    config = read_json(source["config.json"])
    writer = gguf.GGUFWriter(target, config["model_type"])
    add_sizes(writer, config)
    add_tokenizer(writer, config, read_json(source["tokenizer.json"]))
    tokenizer_config = read_json(source["tokenizer_config.json"])
    if "chat_template" in tokenizer_config:
        writer.add_chat_template(tokenizer_config["chat_template"])

    layers = config["num_hidden_layers"]
    tensors: list[Tensor] = []
    for name, path in source.items():
        if name.endswith(".safetensors"):
            tensors += tensors_in(path)
    types = {tensor: type_for(tensor, quantisation, layers) for tensor in tensors}
    gguf_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    for tensor in tensors:
        shape = gguf.quant_shape_to_byte_shape(tensor.shape, types[tensor])
        name = gguf_names.get_name(tensor.name, try_suffixes=(".weight",)) or tensor.name
        writer.add_tensor_info(name, shape, np.dtype(np.uint8), int(np.prod(shape)), types[tensor])

    pool = ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1))
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        with progress_bar("Converting") as show:
            for done, tensor in enumerate(tensors):
                show(done, len(tensors))
                parts = pool.map(partial(quantise, tensor, types[tensor]), tensor.row_batches())
                rows = np.concatenate(list(parts))
                writer.write_tensor_data(in_rotary_order(rows, tensor, config))
    finally:
        pool.shutdown(cancel_futures=True)
        writer.close()


def read_json(path: Path) -> dict[str, Any]:
    """Return the object in a JSON file."""
    content: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    return content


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


def in_rotary_order(rows: NDArray[Any], tensor: Tensor, config: dict[str, Any]) -> NDArray[Any]:
    """Return a tensor's rows in the order that llama.cpp expects.

    Only queries and keys differ. Their rows are rotated in pairs. The publisher keeps a head's
    pairs in two halves (a1 a2 b1 b2), and llama.cpp keeps them side by side (a1 b1 a2 b2).
    """
    if ".q_proj." in tensor.name:
        heads = config["num_attention_heads"]
    elif ".k_proj." in tensor.name:
        heads = config["num_key_value_heads"]
    else:
        return rows
    halves = rows.reshape(heads, 2, -1, rows.shape[1])
    return halves.swapaxes(1, 2).reshape(rows.shape)
