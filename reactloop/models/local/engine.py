"""Starting llama.cpp's own server inside this process."""

import platform
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from reactloop.base.errors import ModelError
from reactloop.models.local import machine, weights

TEMPLATE = Path(__file__).with_name("smollm3.jinja")
CONTEXT_TOKENS = 6144
BATCH_TOKENS = 64  # Ctrl-C is felt only between two batches
SPARE_PROMPTS_MB = 512  # for prompts that take turns, as the SQL agent's three do
RUNTIMES = {  # its wheels link to these, and do not bundle them
    "linux": "Install the libgomp1 package (libgomp on Fedora).",
    "win32": "Install Microsoft's Visual C++ Redistributable.",
}


def library() -> ModuleType:
    try:
        import xllamacpp
    except (ImportError, OSError) as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "xllamacpp":
            problem = (
                "is not installed. It has wheels for Linux, Windows x64 and macOS 13 or later: "
                "there, run pip install xllamacpp. Elsewhere, use Ollama (REACT_MODEL=ollama)."
            )
        else:
            cure = RUNTIMES.get(sys.platform, "Install it again.")
            problem = f"is installed but does not load: {error}. {cure}"
        raise ModelError(
            f"The embedded model's engine, xllamacpp, {problem} {weights.USE_A_KEY}"
        ) from None
    module: ModuleType = xllamacpp
    return module


def model_file(source: str) -> Path:
    if not machine.runs_engine(getattr(library(), "__version__", "")):  # before any download
        raise ModelError(
            "This processor lacks instructions that the embedded model's engine needs, such as "
            f"AVX2. Use Ollama (REACT_MODEL=ollama). {weights.USE_A_KEY}"
        )
    return weights.find(source)


def start(path: Path, key: str, **chosen: Any) -> Any:
    """`chosen` are further options of llama.cpp. It uses a GPU where the wheel has one."""
    llama = library()
    options = llama.CommonParams()
    options.model.path = str(path)
    options.api_keys, options.ui, options.verbosity = [key], False, -1
    options.n_ctx, options.cache_ram_mib = CONTEXT_TOKENS, SPARE_PROMPTS_MB
    options.load_mode = llama.llama_load_mode.LLAMA_LOAD_MODE_NONE  # mapped, it writes slower
    if len(llama.get_device_info()) == 1:  # a CPU alone
        options.fit_params = False  # sharing the layers out among devices is a second wasted
        # Flash attention writes slower here, once the context holds a prompt.
        options.flash_attn_type = llama.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        # On x64, weights that are not repacked load sooner, and a faster kernel reads with them.
        options.no_extra_bufts = platform.machine().lower() in ("x86_64", "amd64")
        options.n_batch = options.n_ubatch = BATCH_TOKENS
    if threads := machine.allowed_threads():
        options.cpuparams.n_threads = options.cpuparams_batch.n_threads = threads
    # An agent copies much of what it writes, so guessing from earlier text saves passes.
    # On two slow cores, checking the guesses costs as much as that saves. Longer ones cost more.
    options.speculative.types = [llama.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
    options.speculative.ngram_simple.size_n = options.speculative.ngram_simple.size_m = 3
    with path.open("rb") as file:
        if b"smollm3" in file.read(100):  # a GGUF file begins with its architecture's name
            options.chat_template = TEMPLATE.read_text(encoding="utf-8")
            # Its publisher's advice, for a client of `serve` that asks for nothing else.
            sampling = options.sampling
            sampling.temp, sampling.top_p, sampling.top_k, sampling.min_p = 0.6, 0.95, 0, 0
    for name, value in chosen.items():
        setattr(options, name, value)
    try:
        return llama.Server(options)
    except RuntimeError:
        raise ModelError(
            f"llama.cpp cannot load {path}. Free some memory; if the file is damaged, delete it."
        ) from None
