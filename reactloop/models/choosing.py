"""Choosing a model by its name, or else by the settings."""

import os
import sys
from functools import cache

from reactloop.base import settings
from reactloop.base.errors import InputError, ModelError, missing_extra
from reactloop.models.protocol import Model
from reactloop.models.providers import PROVIDERS, Provider

# The embedded model's addresses that `set_up_openai` has written to OPENAI_BASE_URL.
own_addresses: set[str] = set()


def model_named(name: str, temperature: float) -> Model:
    """Return the model for "local", "PROVIDER:MODEL" or a bare name. For "", the settings say."""
    name = name.strip() or settings.get("REACT_MODEL") or default_name()
    prefix, _, model_name = name.partition(":")
    prefix = prefix.lower().replace("llama.cpp", "llamacpp")
    if prefix == "local":
        from reactloop.models.local.embedded import EmbeddedModel

        return EmbeddedModel(model_name, temperature)
    if prefix in PROVIDERS:
        return hosted_model(PROVIDERS[prefix], model_name, temperature)
    if is_openai_set():
        return hosted_model(PROVIDERS["openai"], name, temperature)
    problem = (
        f"Unknown model {name!r}. Set REACT_MODEL to local, or to PROVIDER:MODEL with one of "
        f"{', '.join(PROVIDERS)}. A bare name needs OPENAI_API_KEY or OPENAI_BASE_URL."
    )
    raise ModelError(settings.with_origins(problem))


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
    """Return the model for a user who names none, and tell them of any key that goes unused."""
    for name, provider in PROVIDERS.items():
        if name != "openai" and settings.get(provider.key_name):
            print_once(f"{provider.key_name} is set but unused. To use it, set REACT_MODEL={name}.")
    return "openai" if is_openai_set() else "local"


def is_openai_set() -> bool:
    """Return whether the user has set OpenAI's key or its address."""
    address = settings.get("OPENAI_BASE_URL")
    return bool(address or settings.get("OPENAI_API_KEY")) and address not in own_addresses


@cache
def print_once(hint: str) -> None:
    """Print a hint to stderr, unless this process has printed it before."""
    print(hint, file=sys.stderr)


def set_up_openai() -> str:
    """Make `openai.OpenAI()` reach the chosen model, and return the name to pass as `model`."""
    model = model_named("", 0)
    address, key, name = model.for_openai()
    if model.name.startswith("local:"):
        own_addresses.add(address)
    if not PROVIDERS["openai"].is_address_in_environment(address):
        for variable in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_CUSTOM_HEADERS"):
            os.environ.pop(variable, None)
    if settings.is_loopback(address):  # a school's proxy cannot reach this machine
        os.environ["no_proxy"] = f"{os.environ.get('no_proxy', '')},localhost,127.0.0.1"
    os.environ.update(OPENAI_BASE_URL=address, OPENAI_API_KEY=key)
    return name
