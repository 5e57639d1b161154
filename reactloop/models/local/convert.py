"""Turn SmolLM's published weights into the GGUF file that llama.cpp reads, without PyTorch."""

import ctypes
import json
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind
from numpy.typing import NDArray

from reactloop.base.progress import progress_bar

PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe"}  # by architecture
ROWS_AT_ONCE = 256  # the embeddings, whole, would take 1 GB as floats


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    file: Path
    offset: int

    def parts(self) -> list[range]:
        rows = range(int(np.prod(self.shape[:-1])))
        return [rows[start : start + ROWS_AT_ONCE] for start in rows[::ROWS_AT_ONCE]]

    def read(self, rows: range) -> NDArray[np.float32]:
        """NumPy has no bfloat16: it is the upper half of a float32."""
        width = self.shape[-1]
        start = self.offset + 2 * rows.start * width
        bits = np.fromfile(self.file, np.uint16, len(rows) * width, offset=start)
        return (bits.astype(np.uint32) << 16).view(np.float32).reshape(-1, width)


def convert(source: dict[str, Path], target: Path, quantisation: str) -> None:
    """Write the model whose files `source` holds by name to `target`, in Q8_0, Q4_0 or Q4_K_M."""
    config, tokenizer, chat = (
        json.loads(source[f"{name}.json"].read_text(encoding="utf-8"))
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(target, config["model_type"])
    describe(writer, config, tokenizer)
    if "chat_template" in chat:
        writer.add_chat_template(chat["chat_template"])

    layers = config["num_hidden_layers"]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    plan = [(t, kind_of(t, quantisation, layers)) for t in tensors_in(source)]
    for tensor, kind in plan:
        size = gguf.quant_shape_to_byte_shape(tensor.shape, kind)
        name = names.get_name(tensor.name, try_suffixes=(".weight",)) or tensor.name
        writer.add_tensor_info(name, size, np.dtype(np.uint8), int(np.prod(size)), kind)
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    pool = ThreadPoolExecutor(min(8, os.cpu_count() or 1))
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        with progress_bar("Converting") as show:
            for done, (tensor, kind) in enumerate(plan):
                show(done, len(plan))
                data = np.concatenate(
                    list(pool.map(partial(quantise, tensor, kind), tensor.parts()))
                )
                if count := heads.get(tensor.name.split(".")[-2]):  # llama.cpp's rotary order
                    data = (
                        data.reshape(count, 2, -1, data.shape[1]).swapaxes(1, 2).reshape(data.shape)
                    )
                writer.write_tensor_data(data)
    finally:
        pool.shutdown(cancel_futures=True)
        writer.close()


def describe(writer: gguf.GGUFWriter, config: Any, tokenizer: Any) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    added = tokenizer["added_tokens"]
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    kinds = {
        token["content"]: gguf.TokenType["CONTROL" if token["special"] else "USER_DEFINED"]
        for token in added
    }
    tokens, merges = sorted(ids, key=ids.get), tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(PRE_TOKENIZERS[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def tensors_in(source: dict[str, Path]) -> Iterator[Tensor]:
    for path in (path for name, path in source.items() if name.endswith(".safetensors")):
        with path.open("rb") as file:
            header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            start = file.tell()
        header.pop("__metadata__", None)
        for name, tensor in header.items():
            yield Tensor(name, tuple(tensor["shape"]), path, start + tensor["data_offsets"][0])


def kind_of(tensor: Tensor, quantisation: str, layers: int) -> Kind:
    """Q4_K_M is llama.cpp's mix, as in the ready file: six bits where four would hurt most."""
    if len(tensor.shape) == 1:
        return Kind.F32
    if quantisation != "Q4_K_M" or not engines_quantiser():
        return Kind.Q8_0 if "embed" in tensor.name else Kind[quantisation.replace("K_M", "0")]
    if "v_proj" in tensor.name or "down_proj" in tensor.name:
        layer, edge = int(tensor.name.split(".")[2]), layers // 8
        if layer < edge or layer >= 7 * layers // 8 or (layer - edge) % 3 == 2:
            return Kind.Q6_K
    return Kind.Q6_K if "embed" in tensor.name else Kind.Q4_K


@cache
def engines_quantiser() -> Any:
    """The gguf package cannot write the K kinds. None where the engine's wheel hides its own."""
    from xllamacpp import xllamacpp as engine

    return getattr(ctypes.CDLL(engine.__file__), "ggml_quantize_chunk", None)


def quantise(tensor: Tensor, kind: Kind, part: range) -> NDArray[Any]:
    rows = tensor.read(part)
    if kind not in (Kind.Q4_K, Kind.Q6_K):
        return gguf.quantize(rows, kind)
    packed = np.empty(gguf.quant_shape_to_byte_shape(rows.shape, kind), np.uint8)
    addresses = (ctypes.c_void_p(array.ctypes.data) for array in (rows, packed))
    engines_quantiser()(int(kind), *addresses, *map(ctypes.c_int64, (0, *rows.shape)), None)
    return packed
