"""Starting the engine: llama.cpp's own server, which xllamacpp runs inside this process."""

import platform
import signal
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from reactloop.base.errors import ModelError
from reactloop.base.text import printable, shorten
from reactloop.models.local import machine, weights

TEMPLATE = Path(__file__).with_name("smollm3.jinja")
CONTEXT_TOKENS = 6144
BATCH_TOKENS = 64  # Ctrl-C is felt only between two batches
SPARE_PROMPTS_MB = 512  # for prompts that take turns, as the SQL agent's three do
ILLEGAL_INSTRUCTION = (-signal.SIGILL, 0xC000001D)  # its exit status on Unix, and on Windows
# The engine's wheels need these libraries, and do not include them.
RUNTIME_ADVICE = {
    "linux": "Install the libgomp1 package (libgomp on Fedora).",
    "win32": (
        "Install Microsoft's latest Visual C++ Redistributable. "
        "In a conda environment, also run conda update vc14_runtime."
    ),
}


class Server(Protocol):
    """llama.cpp's running server. It stops when nothing refers to it any more."""

    listening_address: str


def model_file(source: str) -> Path:
    """Return the GGUF file for a model. The engine is checked first, before any download."""
    check_engine()
    library()
    return weights.find(source)


def check_engine() -> None:
    """Raise ModelError unless the engine is installed, and has run in a process of its own."""
    if not find_spec("xllamacpp"):
        raise engine_error(
            "is not installed. It has wheels for Linux, Windows x64 and macOS 13 or later: "
            "there, run pip install xllamacpp. Elsewhere, use Ollama (REACT_MODEL=ollama)."
        )
    versions = [package.version for package in metadata.distributions(name="xllamacpp")]
    trial = machine.failed_trial(versions[0] if versions else "")
    if trial is None:
        return
    if trial.returncode in ILLEGAL_INSTRUCTION:
        raise ModelError(
            "This processor lacks instructions that the embedded model's engine needs, such as "
            f"AVX2. Use Ollama (REACT_MODEL=ollama). {weights.USE_A_KEY}"
        )
    error_lines = trial.stderr.decode("utf-8", "replace").strip().splitlines()
    if error_lines:
        raise loading_error(printable(shorten(error_lines[-1], 200)))
    raise loading_error(f"it crashed with exit status {trial.returncode}")


def library() -> ModuleType:
    """Import xllamacpp and return it. Only `check_engine` can tell that this will not crash."""
    try:
        import xllamacpp
    except (ImportError, OSError) as error:
        raise loading_error(str(error)) from None
    module: ModuleType = xllamacpp
    return module


def loading_error(cause: str) -> ModelError:
    """Return the error for an engine that is installed, but lacks a library that it needs."""
    advice = RUNTIME_ADVICE.get(sys.platform, "Install it again.")
    return engine_error(f"is installed but does not load: {cause}. {advice}")


def engine_error(problem: str) -> ModelError:
    """Return an error about the engine, which also says how to do without it."""
    return ModelError(f"The embedded model's engine, xllamacpp, {problem} {weights.USE_A_KEY}")


def start(path: Path, key: str, **more_options: object) -> Server:
    """Load a model, and serve it on loopback to those who have the key.

    `more_options` are further options of llama.cpp. A GPU is used if the engine's wheel has one.
    """
    llama = library()
    options = llama.CommonParams()
    options.model.path = str(path)
    options.api_keys = [key]
    options.ui = False
    options.verbosity = -1
    options.n_ctx = CONTEXT_TOKENS
    options.cache_ram_mib = SPARE_PROMPTS_MB
    options.load_mode = llama.llama_load_mode.LLAMA_LOAD_MODE_NONE  # mapped files write slower
    if not has_gpu(llama):
        tune_for_cpu(llama, options)
    threads = machine.allowed_threads()
    if threads:
        options.cpuparams.n_threads = threads
        options.cpuparams_batch.n_threads = threads
    # An agent copies much of what it writes, so guessing from earlier text saves passes.
    # On two slow cores, checking the guesses costs as much as that saves. Longer ones cost more.
    options.speculative.types = [llama.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
    options.speculative.ngram_simple.size_n = 3
    options.speculative.ngram_simple.size_m = 3
    if is_smollm3(path):
        options.chat_template = TEMPLATE.read_text(encoding="utf-8")
        # The publisher's advice, for a client of `serve` that asks for nothing else.
        options.sampling.temp = 0.6
        options.sampling.top_p = 0.95
        options.sampling.top_k = 0
        options.sampling.min_p = 0
    for name, value in more_options.items():
        setattr(options, name, value)
    try:
        server: Server = llama.Server(options)
    except RuntimeError:
        raise ModelError(
            f"llama.cpp cannot load {path}. Free some memory; if the file is damaged, delete it."
        ) from None
    return server


def has_gpu(llama: ModuleType) -> bool:
    """Return whether any device is a GPU. On an Intel Mac, the BLAS library is a device too."""
    types = llama.ggml_backend_dev_type
    gpu_types = (types.GGML_BACKEND_DEVICE_TYPE_GPU, types.GGML_BACKEND_DEVICE_TYPE_IGPU)
    return any(device["type"] in gpu_types for device in llama.get_device_info())


def tune_for_cpu(llama: ModuleType, options: Any) -> None:
    """Set the options that make a CPU faster."""
    options.fit_params = False  # sharing the layers out among devices would waste a second
    # Flash attention writes slower on a CPU, once the context holds a prompt.
    options.flash_attn_type = llama.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    # On x64, weights that are not repacked load sooner, and a faster kernel reads with them.
    options.no_extra_bufts = platform.machine().lower() in ("x86_64", "amd64")
    options.n_batch = BATCH_TOKENS
    options.n_ubatch = BATCH_TOKENS


def is_smollm3(path: Path) -> bool:
    """Return whether a model is SmolLM3. A GGUF file begins with its architecture's name."""
    with path.open("rb") as file:
        return b"smollm3" in file.read(100)
