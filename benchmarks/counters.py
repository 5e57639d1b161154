"""What a llama.cpp server has read and written, by its own count. Cached tokens are not read."""

import re

import requests

NAMES = {
    "read": "prompt_tokens_total",
    "written": "tokens_predicted_total",
    "reading": "prompt_seconds_total",
    "writing": "tokens_predicted_seconds_total",
}


def counters(server: str, key: str = "none") -> dict[str, float]:
    """Return a server's tokens and seconds so far. It must have been started with metrics on."""
    text = requests.get(f"{server}/metrics", headers={"Authorization": f"Bearer {key}"}).text
    totals = dict(re.findall(r"^llamacpp:(\w+) (\S+)", text, re.MULTILINE))
    return {kind: float(totals[name]) for kind, name in NAMES.items()}
