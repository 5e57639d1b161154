"""Choosing a model from a name, a function or the settings.

A provider's SDK is slow to import, so it is imported only when that provider is chosen.
"""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from reactloop.base import settings
from reactloop.base.errors import InputError, ModelError, missing_extra
from reactloop.models.functions import FunctionModel
from reactloop.models.protocol import Model
from reactloop.models.providers import PROVIDERS, Provider

LLM = str | Callable[..., Any] | None


def load_model(name: LLM = None, temperature: float = 0) -> Model:
    """Return a model: a function from a list of {"role", "content"} messages to a string.

    `name` is "local", "PROVIDER:MODEL" or a function. With no name, the settings choose.
    """
    if isinstance(name, Model):
        return name
    if callable(name):
        return FunctionModel(name)
    if name is not None and not isinstance(name, str):
        raise InputError(
            "A model is a name or a function. For a list of replies, use ScriptedModel."
        )
    name = (name or "").strip() or settings.get("REACT_MODEL") or default_name()
    prefix, _, model_name = name.partition(":")
    prefix = prefix.lower().replace("llama.cpp", "llamacpp")
    if prefix == "local":
        from reactloop.models.local.embedded import EmbeddedModel

        return EmbeddedModel(model_name, temperature)
    if prefix in PROVIDERS:
        return hosted_model(PROVIDERS[prefix], model_name, temperature)
    if default_name() == "openai":
        return hosted_model(PROVIDERS["openai"], name, temperature)
    raise ModelError(
        f"Unknown model {name!r}. Set REACT_MODEL to local, or to PROVIDER:MODEL with one of "
        f"{', '.join(PROVIDERS)}. A bare name needs OPENAI_API_KEY or OPENAI_BASE_URL."
    )


def hosted_model(provider: Provider, model_name: str, temperature: float) -> Model:
    """Return a provider's model. With an empty name, it is the provider's default model."""
    url, key = provider.address_and_key()
    if temperature and provider.name in ("anthropic", "gemini"):  # Gemini would ignore it
        raise InputError(f"The API of {provider.name} takes no temperature. Leave that option out.")
    if provider.name == "anthropic":
        try:
            from reactloop.models.hosted.claude import ClaudeModel
        except ImportError:
            raise ModelError(missing_extra("anthropic")) from None
        return ClaudeModel(provider, url, key, model_name or provider.model)

    from reactloop.models.hosted.compatible import CompatibleModel

    model = CompatibleModel(provider, url, key, model_name or provider.model, temperature)
    if not model_name and provider.model and url != provider.url:
        # llama-server answers to any name, so our default name may not be the model that replies.
        model.name += f", or whatever {provider.url_name} serves under that name"
    return model


def default_name() -> str:
    """Return "openai" if its key or its address is set, and otherwise "local"."""
    for provider in PROVIDERS.values():
        if provider.name != "openai" and settings.get(provider.key_name):
            print_once(
                f"{provider.key_name} is set but unused. "
                f"To use it, set REACT_MODEL={provider.name}."
            )
    if settings.get("OPENAI_API_KEY") or settings.get("OPENAI_BASE_URL"):
        return "openai"
    return "local"


@cache
def print_once(hint: str) -> None:
    """Print a hint to stderr, unless this process has printed it before."""
    print(hint, file=sys.stderr)
