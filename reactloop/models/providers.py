"""The providers, as data. NAME_API_KEY holds a provider's key; NAME_BASE_URL moves its address."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from reactloop.base import settings
from reactloop.base.errors import InputError, ModelError


@dataclass(frozen=True)
class Provider:
    """A company or a program that serves models, with its usual address and default model."""

    name: str
    url: str
    model: str = ""  # if empty, the first model that the server lists
    needs_key: bool = True
    silent_context: int = 0  # beyond this many tokens, the server drops messages with no error
    reply_tokens: int = 4096
    seconds: float = 180  # to wait for text

    @property
    def key_name(self) -> str:
        """Return the name of the setting that holds the key."""
        return "AZURE_OPENAI_API_KEY" if self.name == "azure" else f"{self.name.upper()}_API_KEY"

    @property
    def url_name(self) -> str:
        """Return the name of the setting that changes the address."""
        return f"{self.name.upper()}_BASE_URL"

    def access(self) -> settings.Access:
        """Return the address in the settings, and the key that was set with it."""
        try:
            return settings.access(self.url_name, self.url, self.key_name)
        except InputError as error:
            raise ModelError(str(error)) from None

    def address_and_key(self) -> tuple[str, str]:
        """Return the address and the key to use. Raise ModelError if either is bad."""
        url, key, key_advice = self.access()
        if not url.startswith(("http://", "https://")):
            problem = f"Set {self.url_name} to an address that begins with http:// or https://."
            raise ModelError(settings.with_origins(problem))
        if not key and self.needs_key and url == self.url:
            raise ModelError(
                f"{self.name} needs a key, but {key_advice} Or set REACT_MODEL=local, "
                "which needs no key."
            )
        if not self.needs_key and not urlsplit(url).path:
            url += "/v1"  # other libraries write Ollama's address without it
        return url, key or "no-key"  # with no key, the SDK would send the one in the environment

    def is_address_in_environment(self, url: str) -> bool:
        """Return whether the SDK's own variables, such as OPENAI_ORG_ID, were set for this url."""
        return url == settings.address_in(os.environ, self.url_name, self.url)


PROVIDERS = {
    provider.name: provider
    for provider in [
        Provider("openai", "https://api.openai.com/v1", "gpt-6-luna"),
        Provider("anthropic", "https://api.anthropic.com", "claude-haiku-5-5"),
        Provider("groq", "https://api.groq.com/openai/v1", "openai/gpt-oss-120b"),
        Provider("mistral", "https://api.mistral.ai/v1", "ministral-14b-latest"),
        Provider(
            "gemini",
            "https://generativelanguage.googleapis.com/v1beta/openai",
            "gemini-flash-lite-latest",  # a free key has far more requests a day than for Flash
        ),
        Provider("openrouter", "https://openrouter.ai/api/v1", "openai/gpt-oss-120b"),
        Provider("deepseek", "https://api.deepseek.com", "deepseek-flash"),
        Provider("azure", ""),
        Provider("ollama", "http://localhost:11434/v1", needs_key=False, silent_context=4096),
        Provider("llamacpp", "http://127.0.0.1:9931/v1", needs_key=False),
        Provider("vllm", "http://localhost:8000/v1", needs_key=False),
    ]
}
