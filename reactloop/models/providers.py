"""The providers, as data. NAME_API_KEY holds a provider's key; NAME_BASE_URL moves its address."""

from dataclasses import dataclass

from reactloop.base import settings
from reactloop.base.errors import ModelError


@dataclass(frozen=True)
class Provider:
    name: str
    url: str
    model: str = ""  # none: the first that the server lists
    needs_key: bool = True
    silent_context: int = 0  # tokens beyond which the server drops messages without a word
    reply_tokens: int = 4096
    seconds: float = 180  # to wait for a reply

    @property
    def key_name(self) -> str:
        return "AZURE_OPENAI_API_KEY" if self.name == "azure" else f"{self.name.upper()}_API_KEY"

    @property
    def url_name(self) -> str:
        return f"{self.name.upper()}_BASE_URL"

    def address_and_key(self) -> tuple[str, str]:
        url, key = settings.get(self.url_name, self.url), settings.get(self.key_name)
        if not url.startswith(("http://", "https://")):
            raise ModelError(
                f"Set {self.url_name} to an address that begins with http:// or https://."
            )
        if not key and self.needs_key and url == self.url:
            raise ModelError(
                f"{self.key_name} is not set. Put it in .env, or set "
                "REACT_MODEL=local to need no key."
            )
        if not (key.isascii() and key.isprintable()) or " " in key:
            raise ModelError(
                f"{self.key_name} holds a space or an odd character. Paste the key again."
            )
        return url, key or "no-key"  # given none, the SDK would send another provider's key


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
