"""The providers, as data. NAME_API_KEY holds a provider's key; NAME_BASE_URL moves its address."""

from dataclasses import dataclass

from reactloop.base import settings
from reactloop.base.errors import ModelError


@dataclass(frozen=True)
class Provider:
    """A company or a program that serves models, with its usual address and default model."""

    name: str
    url: str
    model: str = ""  # if empty, the first model that the server lists
    needs_key: bool = True
    silent_context: int = 0  # beyond this many tokens, the server drops messages with no error
    reply_tokens: int = 4096
    seconds: float = 180  # to wait for a reply

    @property
    def key_name(self) -> str:
        """Return the name of the setting that holds the key."""
        return "AZURE_OPENAI_API_KEY" if self.name == "azure" else f"{self.name.upper()}_API_KEY"

    @property
    def url_name(self) -> str:
        """Return the name of the setting that changes the address."""
        return f"{self.name.upper()}_BASE_URL"

    def address_and_key(self) -> tuple[str, str]:
        """Return the address and the key from the settings. Raise ModelError if either is bad."""
        url = settings.get(self.url_name, self.url)
        key = settings.get(self.key_name)
        if not url.startswith(("http://", "https://")):
            raise ModelError(
                f"Set {self.url_name} to an address that begins with http:// or https://."
            )
        if not key and self.needs_key and url == self.url:
            raise ModelError(
                f"{self.key_name} is not set. Put it in .env, "
                "or set REACT_MODEL=local, which needs no key."
            )
        if not (key.isascii() and key.isprintable()) or " " in key:
            raise ModelError(
                f"{self.key_name} holds a space or an odd character. Paste the key again."
            )
        return url, key or "no-key"  # with no key, the SDK would send OPENAI_API_KEY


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
            "gemini-flash-latest",
        ),
        Provider("openrouter", "https://openrouter.ai/api/v1", "openai/gpt-oss-120b"),
        Provider("deepseek", "https://api.deepseek.com", "deepseek-flash"),
        Provider("azure", ""),
        Provider("ollama", "http://localhost:11434/v1", needs_key=False, silent_context=4096),
        Provider("llamacpp", "http://127.0.0.1:9931/v1", needs_key=False),
        Provider("vllm", "http://localhost:8000/v1", needs_key=False),
    ]
}
