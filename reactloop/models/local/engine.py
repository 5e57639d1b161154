"""The engine: llama.cpp's own server, which xllamacpp runs inside this process."""

import os
import platform
import secrets
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import openai

from reactloop.base import settings, threads
from reactloop.base.errors import ModelError
from reactloop.base.files import replacing
from reactloop.base.text import printable, shorten
from reactloop.models.hosted.connection import Connection, Json
from reactloop.models.local import weights
from reactloop.models.providers import Provider

PROVIDER = Provider("local", "", reply_tokens=320, seconds=3600)
TEMPLATE = Path(__file__).with_name("smollm3.jinja")
CONTEXT_TOKENS = 6144
BATCH_TOKENS = 64  # Ctrl-C is felt only between two batches
SPARE_PROMPTS_MB = 512  # for prompts that take turns, as the SQL agent's three do

TRIAL = "import xllamacpp; xllamacpp.get_device_info()"
ILLEGAL_INSTRUCTION = (-signal.SIGILL, 0xC000001D)  # its exit status on Unix, and on Windows
# The engine's wheels need these libraries, and do not include them.
RUNTIME_ADVICE = {
    "linux": "Install the libgomp1 package (libgomp on Fedora).",
    "win32": (
        "Install Microsoft's latest Visual C++ Redistributable. "
        "In a conda environment, also run conda update vc14_runtime."
    ),
}
CGROUP = Path("/sys/fs/cgroup")
# Where Linux gives a container's CPU quota: two numbers, the time allowed and the period.
QUOTA_FILES = (
    ["cpu.max"],  # cgroups version 2
    ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"],  # version 1
)


class Engine:
    """A model that is in memory, behind a random key. It stops when nothing refers to it.

    The engine keeps each conversation in a slot. A slot's state (its KV cache) is the result of
    reading a text, and it can be saved in `folder`, so that a long prompt is read only once. For
    the next request the engine compares tokens, keeps the state of the beginning that is the same,
    and reads the rest. So a stale or missing state costs time, and changes no reply.
    """

    def __init__(self, source: str, folder: Path, **options: object) -> None:
        check_engine()  # before any download
        self.path = weights.find(source)
        self.folder = folder
        self.key = secrets.token_hex(16)
        self.server = start(self.path, self.key, slot_save_path=f"{folder}/", **options)
        self.address: str = self.server.listening_address
        self.connection = Connection(openai, PROVIDER, self.address, self.key)

    def act_on_slot(self, slot: int, action: str, **details: str) -> None:
        """Erase, save or restore a slot's state."""
        self.connection.post(f"/slots/{slot}?action={action}", details).close()

    def restore(self, slot: int, file: Path) -> bool:
        """Replace a slot's state with a saved one. Return False if the file is missing or bad."""
        try:
            self.act_on_slot(slot, "restore", filename=file.name)
        except openai.APIError:
            return False
        return True

    def read_and_save(
        self, slot: int, prompt: Json, file: Path, show: Callable[[int, int], None] | None = None
    ) -> None:
        """Make a slot read a prompt, and save its state. `prompt` is a request with no question.

        A failure is ignored. If the prompt itself is at fault, the real request reports that.
        """
        empty_question = {"role": "user", "content": ""}  # some chat templates insist on one
        request = prompt | {
            "messages": [*prompt["messages"], empty_question],
            "id_slot": slot,
            "max_tokens": 1,
            "stream": True,
            "return_progress": True,
        }
        with suppress(Exception):
            with closing(self.connection.post("/v1/chat/completions", request)) as incoming:
                for event in incoming.events():
                    threads.raise_if_cancelled()
                    incoming.restart_clock()
                    progress = event.get("prompt_progress")
                    if progress and show:
                        show(progress["processed"], progress["total"])
            with replacing(file) as draft:
                self.act_on_slot(slot, "save", filename=draft.name)


def check_engine() -> None:
    """Raise ModelError unless the engine is installed, and has run in a process of its own.

    On the wrong processor, or with an old runtime library, the engine kills its process with no
    message. A trial that has passed is remembered, for this machine and this version.
    """
    try:
        version = metadata.version("xllamacpp")
    except metadata.PackageNotFoundError:
        raise engine_error(
            "is not installed. It has wheels for Linux, Windows x64 and macOS 13 or later: "
            "there, run pip install xllamacpp."
        ) from None
    passed = settings.folder("machines") / f"{platform.node()}-{version}"
    if not passed.exists():
        trial = subprocess.run([sys.executable, "-P", "-c", TRIAL], capture_output=True)
        if trial.returncode in ILLEGAL_INSTRUCTION:
            raise engine_error("cannot run. This processor lacks instructions such as AVX2.")
        if trial.returncode != 0:
            last_line = trial.stderr.decode("utf-8", "replace").strip().rpartition("\n")[2]
            raise loading_error(last_line or f"it crashed with exit status {trial.returncode}")
        passed.touch(0o600)
    try:
        import_module("xllamacpp")
    except (ImportError, OSError) as error:
        raise loading_error(str(error)) from None


def loading_error(cause: str) -> ModelError:
    """Return the error for an engine that is installed, but lacks a library that it needs."""
    advice = RUNTIME_ADVICE.get(sys.platform, "Install it again.")
    cause = printable(shorten(cause, 200))
    return engine_error(f"is installed but does not load: {cause}. {advice}")


def engine_error(problem: str) -> ModelError:
    """Return an error about the engine, which also says how to do without it."""
    return ModelError(
        f"The embedded model's engine, xllamacpp, {problem} "
        f"Ollama (REACT_MODEL=ollama) can take its place. {weights.USE_A_KEY}"
    )


def start(path: Path, key: str, **more_options: object) -> Any:
    """Load a model, serve it on loopback to those who have the key, and return the server.

    `more_options` are further options of llama.cpp. A GPU is used if the engine's wheel has one.
    """
    import xllamacpp as llama

    options = llama.CommonParams()
    options.model.path = str(path)
    options.api_keys = [key]
    options.ui = False
    options.verbosity = -1
    options.n_ctx = CONTEXT_TOKENS
    options.cache_ram_mib = SPARE_PROMPTS_MB
    options.load_mode = llama.llama_load_mode.LLAMA_LOAD_MODE_NONE  # mapped files write slower
    # On an Intel Mac, the BLAS library is a device too, but no GPU.
    if not any(device["type"].name.endswith("GPU") for device in llama.get_device_info()):
        options.fit_params = False  # sharing the layers out among devices would waste a second
        # Flash attention writes slower on a CPU, once the context holds a prompt.
        options.flash_attn_type = llama.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        # On x64, weights that are not repacked load sooner, and a faster kernel reads with them.
        options.no_extra_bufts = platform.machine().lower() in ("x86_64", "amd64")
        options.n_batch = BATCH_TOKENS
        options.n_ubatch = BATCH_TOKENS
    cores = allowed_cores()
    if cores:
        options.cpuparams.n_threads = cores
        options.cpuparams_batch.n_threads = cores
    # An agent copies much of what it writes, so guessing from earlier text saves passes.
    # On two slow cores, checking the guesses costs as much as that saves. Longer ones cost more.
    options.speculative.types = [llama.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
    options.speculative.ngram_simple.size_n = 3
    options.speculative.ngram_simple.size_m = 3
    with path.open("rb") as file:
        is_smollm3 = b"smollm3" in file.read(100)  # a GGUF file begins with its architecture
    if is_smollm3:
        options.chat_template = TEMPLATE.read_text(encoding="utf-8")
        # The publisher's advice, for a client of `serve` that asks for nothing else.
        options.sampling.temp = 0.6
        options.sampling.top_p = 0.95
        options.sampling.top_k = 0
        options.sampling.min_p = 0
    for name, value in more_options.items():
        setattr(options, name, value)
    try:
        return llama.Server(options)
    except RuntimeError:
        raise ModelError(
            f"llama.cpp cannot load {path}. Free some memory; if the file is damaged, delete it."
        ) from None


def allowed_cores() -> int | None:
    """Return how many cores this process may use, or None if it may use all of the machine's.

    llama.cpp counts the whole machine's cores, and stalls if a container gives it fewer.
    """
    if sys.platform != "linux":
        return None
    allowed = len(os.sched_getaffinity(0))
    for files in QUOTA_FILES:
        with suppress(OSError, ValueError):  # there is no such file, or the quota is "max"
            numbers = " ".join((CGROUP / file).read_text() for file in files).split()
            quota, period = map(int, numbers)
            if quota > 0:
                allowed = min(allowed, max(1, quota // period))
    return None if allowed == os.cpu_count() else allowed
