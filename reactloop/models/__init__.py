"""Choosing a model from a name, a function or the settings. SDKs are imported on first use."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from reactloop.base import settings
from reactloop.base.errors import InputError, ModelError, missing_extra
from reactloop.models.functions import FunctionModel
from reactloop.models.protocol import Model
from reactloop.models.providers import PROVIDERS

LLM = str | Callable[..., Any] | None


def load_model(name: LLM = None, temperature: float = 0) -> Model:
    """A function from a list of {"role", "content"} messages to the reply, a string."""
    if isinstance(name, Model):
        return name
    if callable(name):
        return FunctionModel(name)
    if name is not None and not isinstance(name, str):
        raise InputError(
            "A model is a name or a function. For a list of replies, use ScriptedModel."
        )
    name = (name or "").strip() or settings.get("REACT_MODEL") or default_name()
    prefix, _, model = name.partition(":")
    prefix = prefix.lower().replace("llama.cpp", "llamacpp")
    if prefix == "local":
        from reactloop.models.local.embedded import EmbeddedModel

        return EmbeddedModel(model, temperature)
    if prefix not in PROVIDERS:
        if default_name() == "local":
            raise ModelError(
                f"Unknown model {name!r}. Set REACT_MODEL to local, "
                "or to PROVIDER:MODEL with one of "
                f"{', '.join(PROVIDERS)}; a bare name needs OPENAI_API_KEY or OPENAI_BASE_URL."
            )
        prefix, model = "openai", name
    provider = PROVIDERS[prefix]
    url, key = provider.address_and_key()
    if temperature and prefix in ("anthropic", "gemini"):  # Gemini would ignore it in silence
        raise InputError(f"The API of {prefix} takes no temperature. Leave that option out.")
    if prefix == "anthropic":
        try:
            from reactloop.models.hosted.claude import ClaudeModel
        except ImportError:
            raise ModelError(missing_extra("anthropic")) from None
        return ClaudeModel(provider, url, key, model or provider.model)
    from reactloop.models.hosted.compatible import CompatibleModel

    chosen = CompatibleModel(provider, url, key, model or provider.model, temperature)
    if not model and provider.model and url != provider.url:
        # llama-server answers to any name, so our default must not pass for its model.
        chosen.name += f", or whatever {provider.url_name} serves under that name"
    return chosen


def default_name() -> str:
    for provider in PROVIDERS.values():
        if provider.name != "openai" and settings.get(provider.key_name):
            mention(
                f"{provider.key_name} is set but unused. To use it, "
                f"set REACT_MODEL={provider.name}."
            )
    return (
        "openai" if settings.get("OPENAI_API_KEY") or settings.get("OPENAI_BASE_URL") else "local"
    )


@cache  # once is enough
def mention(hint: str) -> None:
    print(hint, file=sys.stderr)
