"""Pointing the plain `openai` package at the model that the settings choose."""

import os

from reactloop.base import settings
from reactloop.models import load_model


def set_up_openai() -> str:
    """Make `openai.OpenAI()` reach the chosen model, and return the name to pass as `model`."""
    model = load_model()
    address, key, name = model.for_openai()
    if not model.name.startswith("openai:"):  # these are meant for OpenAI alone
        for variable in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_CUSTOM_HEADERS"):
            os.environ.pop(variable, None)
    if settings.is_loopback(address):  # a school's proxy cannot reach this machine
        os.environ["no_proxy"] = f"{os.environ.get('no_proxy', '')},localhost,127.0.0.1"
    os.environ.update(OPENAI_BASE_URL=address, OPENAI_API_KEY=key)
    return name
