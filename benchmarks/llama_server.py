"""A `llama-server` of your own, with the embedded model's file and settings.

It must be on the PATH, and built for this processor (cmake -DGGML_NATIVE=ON), since a portable
build may be many times slower.
"""

import re
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

from reactloop.models.local import engine

SETTINGS = (
    f"-c {engine.CONTEXT_TOKENS} -np 1 --flash-attn off --load-mode none --spec-type ngram-simple "
    "--spec-ngram-simple-size-n 3 --spec-ngram-simple-size-m 3 --fit off --no-repack "
    f"-b {engine.BATCH_TOKENS} -ub {engine.BATCH_TOKENS} --metrics"
).split()


@contextmanager
def llama_server(model: Path, *flags: str) -> Iterator[str]:
    """Yield the server's address, and end it afterwards. Of two flags, the later one holds."""
    if not shutil.which("llama-server"):
        raise SystemExit("This benchmark needs llama-server on the PATH. Build it from llama.cpp.")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    command = ["llama-server", "-m", str(model), "--chat-template-file", str(engine.TEMPLATE)]
    command += ["--port", str(port), *SETTINGS, *flags]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while process.poll() is None:
            with suppress(requests.ConnectionError):
                if requests.get(f"{address}/health").ok:
                    break
            time.sleep(0.05)
        else:
            raise SystemExit(f"llama-server did not start. To see why, run: {' '.join(command)}")
        yield address
    finally:
        process.kill()
        process.wait()


def counters(address: str) -> dict[str, float]:
    """Return what the server has read and written so far. Cached tokens are not read."""
    text = requests.get(f"{address}/metrics").text
    totals = dict(re.findall(r"^llamacpp:(\w+) (\S+)", text, re.MULTILINE))
    return {
        "read": float(totals["prompt_tokens_total"]),
        "written": float(totals["tokens_predicted_total"]),
        "reading_seconds": float(totals["prompt_seconds_total"]),
        "writing_seconds": float(totals["tokens_predicted_seconds_total"]),
    }
