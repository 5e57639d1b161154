"""Any OpenAI-compatible endpoint. It adapts to the server's errors, never to a model's name."""

import json
import re
from functools import lru_cache, partial
from typing import Any

import openai

from reactloop.base import settings
from reactloop.base.errors import ContextOverflow, InputError, ModelError, ToolsRefused
from reactloop.base.messages import Message, Reply, Schema
from reactloop.base.notes import note
from reactloop.base.text import json_or_text
from reactloop.models.hosted import completions, faults
from reactloop.models.protocol import Model, OnText
from reactloop.models.providers import Provider

LEAST_REPLY_TOKENS = 300
# With tools, a DeepSeek that thinks wants all its earlier reasoning back, which the history drops.
NO_THINKING = {"thinking": {"type": "disabled"}}
RUNNING_COUNTS = {"timings_per_token": True}  # llama.cpp then counts a reply that we stop
OPTIONAL = ("stream_options", "max_completion_tokens", "max_tokens", "temperature", "stream")
NO_TOOLS = re.compile(
    "enable-auto-tool-choice|does not support tools|support tool use|requires --jinja"
)
Changes = dict[str, Any]  # parameters to send with another value; None leaves one out


@lru_cache(maxsize=16)
def connect(url: str, key: str, is_openai: bool) -> openai.OpenAI:
    """One client for each server, so that its connection serves every run."""
    client = openai.OpenAI(
        base_url=url,
        api_key=key,
        max_retries=0,  # the SDK's retries are silent, and retry a spent quota
        http_client=faults.http_client(openai, url),
    )
    if not is_openai:  # the SDK fills these from OPENAI_* variables, meant for OpenAI alone
        client.organization = client.project = None
        client._custom_headers = {}
    return client


@lru_cache(maxsize=64)
def learned(url: str, model: str) -> Changes:
    """What this server's errors have taught us, kept for the life of the process."""
    return {}


class CompatibleModel(Model):
    def __init__(
        self, provider: Provider, url: str, key: str, model: str, temperature: float
    ) -> None:
        self.provider, self.temperature, self.address = provider, temperature, url
        self.reply_tokens = int(settings.number("REACT_REPLY_TOKENS", provider.reply_tokens))
        self.client = connect(url, key, provider.name == "openai")
        self.timeout = openai.Timeout(
            settings.number("REACT_MODEL_TIMEOUT", provider.seconds), connect=5
        )
        self.model = model or faults.reaching(self.first_model, provider, "(default)")
        self.name = f"{provider.name}:{self.model}"
        self.changes = learned(url, self.model)
        self.native_tools = "tools" not in self.changes
        if provider.silent_context:
            self.observation_chars = 2000

    def for_openai(self) -> tuple[str, str, str]:
        return self.address, self.client.api_key, self.model

    def first_model(self) -> str:
        listed = self.client.get("/models", cast_to=object, options={"timeout": 10})
        if not isinstance(listed, dict) or not listed.get("data"):
            name = self.provider.name
            raise ModelError(f"{name} lists no model. Load one, and set REACT_MODEL={name}:NAME.")
        names = [str(model["id"]) for model in listed["data"]]
        return min(names, key=lambda name: "embed" in name.lower())  # those cannot chat

    def __call__(
        self,
        messages: list[Message],
        schemas: list[Schema] | None = None,
        on_text: OnText | None = None,
    ) -> Reply:
        if isinstance(messages, str):
            raise InputError('A model takes a list, such as [{"role": "user", "content": "Hi"}].')
        # No stop word is sent: it can fire inside a think block, and it would hide from the
        # student that the model invents Observations. `on_text` sees one begin, and stops it.
        body: dict[str, Any] = {
            "model": self.model,
            "messages": messages,
            "temperature": self.temperature,
            "max_tokens": self.reply_tokens,
        }
        if schemas:
            body["tools"] = [{"type": "function", "function": schema} for schema in schemas]
            body |= NO_THINKING if self.provider.name == "deepseek" else {}
        if on_text:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        if self.provider.name in ("local", "llamacpp"):
            body |= RUNNING_COUNTS
        self.refuse_silent_overflow(body)
        return faults.reaching(lambda: self.adapting(body, on_text), self.provider, self.model)

    def refuse_silent_overflow(self, body: dict[str, Any]) -> None:
        """Past its context, Ollama drops the oldest messages, and so the question, silently."""
        if self.provider.silent_context:
            setting = f"{self.provider.name.upper()}_CONTEXT_LENGTH"
            tokens = settings.number(setting, self.provider.silent_context)
            text = re.sub(r'"data:image/[^"]*', "", json.dumps(body, ensure_ascii=False))
            if len(text.encode()) / 3.5 > tokens - 300:
                raise ContextOverflow(
                    f"The conversation is too long for a context of {tokens:g} tokens. "
                    f"Raise {setting}, both on the server and here."
                )

    def adapting(self, wanted: dict[str, Any], on_text: OnText | None) -> Reply:
        while True:
            body = {k: v for k, v in (wanted | self.changes).items() if v is not None}
            try:
                return self.post(body, on_text)
            except (openai.APIError, faults.BadResponse) as error:
                if faults.pool_is_full(error):  # also in mid-stream
                    raise faults.BadResponse({"code": 503, "message": str(error)}) from None
                if faults.REJECTED_CALL.search(faults.words_of(error)):
                    note("rejected_call", "the server refused the model's own reply")
                    return completions.salvaged(error.body, body)
                if isinstance(error, faults.BadResponse):
                    raise
                if fewer := affordable(error, body):
                    note("parameter", f"the account allows only {fewer} tokens to reply in")
                    self.changes["max_tokens"] = fewer
                    continue
                if fewer := within_plan(error, body, wanted):
                    note("parameter", f"the plan's limit leaves {fewer} tokens to reply in")
                    wanted = wanted | {"max_tokens": fewer}
                    continue
                if type(error) is openai.APIError:  # it came in the middle of a stream
                    raise faults.BadResponse(error.body) from None
                if not (change := adaptation(error, body)):
                    raise
                note("parameter", f"the server refused the request; now sending {change}")
                self.changes.update(change)
                if "tools" in change:
                    self.native_tools = False
                    raise ToolsRefused(f"{self.name} takes no native tools. Run again.") from None

    def post(self, body: dict[str, Any], on_text: OnText | None) -> Reply:
        # Plain data, not the SDK's classes: servers stray from them, and they are slow.
        post = partial(self.client.post, "/chat/completions", body=body, cast_to=object)
        options: openai.RequestOptions = {"timeout": self.timeout}
        if not on_text or not body.get("stream"):
            return completions.reply_in(post(options=options), body)
        with post(options=options, stream=True, stream_cls=openai.Stream[object]) as chunks:
            if "event-stream" not in chunks.response.headers.get("content-type", "event-stream"):
                whole = chunks.response.read().decode("utf-8", "replace")  # it cannot stream
                return completions.reply_in(json_or_text(whole), body)
            if chunks.response.headers.get("server") == "llama.cpp":
                self.changes.update(RUNNING_COUNTS)
            return completions.streamed(chunks, body, on_text)  # closing it frees the server


def affordable(error: openai.APIError, body: Changes) -> int:
    """A length of reply well under the limit that the server names; 0 if that is no help."""
    said = faults.words_of(error)
    limit = faults.AFFORDED.search(said) or faults.REPLY_LIMIT.search(said)
    fewer = int(limit[1]) * 4 // 5 if limit else 0
    return fewer if LEAST_REPLY_TOKENS <= fewer < body.get("max_tokens", 0) else 0


def within_plan(error: openai.APIError, body: Changes, wanted: Changes) -> int:
    """Groq counts the room that we reserve for the reply. How much would fit; 0 if too little."""
    counts = faults.PLAN_LIMIT.search(faults.words_of(error))
    if not counts or not faults.overflowed(error) or body.get("max_tokens") != wanted["max_tokens"]:
        return 0
    fewer: int = wanted["max_tokens"] - max(1, int(counts[2]) - int(counts[1])) - 50
    return fewer if fewer >= LEAST_REPLY_TOKENS else 0


def adaptation(error: openai.APIError, body: dict[str, Any]) -> Changes:
    """What to change in a request that was refused for one of its parameters."""
    said = faults.words_of(error)
    if "tools" in body and (
        NO_TOOLS.search(said) or ("reasoning_effort" in body and "reasoning_effort" in said)
    ):
        return {"tools": None, "reasoning_effort": None}
    if getattr(error, "status_code", None) not in (400, 422):
        return {}
    if re.search("reasoning_content.*passed back", said) and "thinking" not in body:
        return NO_THINKING
    if "reasoning_effort" in said and "reasoning_effort" not in body:
        return {"reasoning_effort": "none"}
    if faults.overflowed(error):  # vLLM counts the room that we reserve for the reply
        reserves = "max_tokens" in body and str(body["max_tokens"]) in said
        counted = re.search(r"in the completion|output tokens|max_tokens", said)
        return {"max_tokens": None} if reserves and counted else {}
    named = [name for name in OPTIONAL if name in body and re.search(rf"\b{name}\b", said)]
    match error.param if error.param in named else next(iter(named), None):
        case None:
            return {}
        case "max_tokens" if re.search(r"[Uu]se \W*max_completion_tokens", said):
            return {
                "max_tokens": None,
                "max_completion_tokens": 4 * body["max_tokens"],
            }  # it thinks
        case "stream":
            return {"stream": None, "stream_options": None}
        case name:
            return {str(name): None}
