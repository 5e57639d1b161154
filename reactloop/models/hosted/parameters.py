"""Changing a request that a server has refused, by what its error says.

A model's name is never used for this, because names change faster than this file can.
"""

import re
from typing import Any

import openai

from reactloop.models.hosted import faults
from reactloop.models.hosted.completions import Json

Changes = dict[str, Any]  # parameters to send with another value; None leaves a parameter out

LEAST_REPLY_TOKENS = 300  # a shorter reply is of no use
MARGIN_TOKENS = 50
THINKING_FACTOR = 4  # a model that thinks needs this many times the tokens, as its thoughts count
# With tools, a DeepSeek that thinks wants all its earlier reasoning back, which the history drops.
NO_THINKING: Changes = {"thinking": {"type": "disabled"}}
NO_STREAM: Changes = {"stream": None, "stream_options": None}
NO_TOOLS: Changes = {"tools": None, "reasoning_effort": None}
# A request works without any of these. If an error names several, the first is left out first.
OPTIONAL = ("stream_options", "max_completion_tokens", "max_tokens", "temperature", "stream")

TOOLS_REFUSED = re.compile(
    "enable-auto-tool-choice"  # vLLM
    "|does not support tools"  # Ollama
    "|support tool use"  # OpenRouter
    "|requires --jinja"  # llama.cpp
)
CREDIT_LIMIT = re.compile(r"can only afford (\d+)")  # OpenRouter's credit, in tokens of reply
OUTPUT_LIMIT = re.compile(r"OTPM\W+Limit (\d+)")  # Groq's output tokens per minute


def with_changes(request: Json, changes: Changes) -> Json:
    """Return a copy of a request in which the changes are made."""
    return {name: value for name, value in (request | changes).items() if value is not None}


def affordable_tokens(error: Exception, request: Json) -> int | None:
    """Return a `max_tokens` well under the account's limit, or None if that would not help."""
    words = faults.words_of(error)
    limit = CREDIT_LIMIT.search(words) or OUTPUT_LIMIT.search(words)
    if not limit:
        return None
    tokens = int(limit[1]) * 4 // 5
    return tokens if LEAST_REPLY_TOKENS <= tokens < request.get("max_tokens", 0) else None


def tokens_within_plan(error: Exception, request: Json) -> int | None:
    """Return a `max_tokens` with which a request fits Groq's plan, or None if there is none.

    Groq counts the room that is reserved for the reply as part of the request.
    """
    counts = faults.PLAN_LIMIT.search(faults.words_of(error))
    if not counts or not faults.is_overflow(error):
        return None
    excess = max(1, int(counts["requested"]) - int(counts["limit"]))
    tokens: int = request.get("max_tokens", 0) - excess - MARGIN_TOKENS
    return tokens if tokens >= LEAST_REPLY_TOKENS else None


def changes_for(error: openai.APIError, request: Json) -> Changes:
    """Return what to change in a request that was refused for a parameter, or {} if nothing."""
    words = faults.words_of(error)
    names_effort = "reasoning_effort" in words
    effort_was_sent = "reasoning_effort" in request
    if "tools" in request and (TOOLS_REFUSED.search(words) or (names_effort and effort_was_sent)):
        return NO_TOOLS
    if getattr(error, "status_code", None) not in (400, 422):
        return {}
    if re.search("reasoning_content.*passed back", words) and "thinking" not in request:
        return NO_THINKING
    if names_effort and not effort_was_sent:  # some of OpenAI's models take tools only with this
        return {"reasoning_effort": "none"}
    if faults.is_overflow(error):
        return {"max_tokens": None} if blames_reply_room(words, request) else {}

    named = [name for name in OPTIONAL if name in request and re.search(rf"\b{name}\b", words)]
    if not named:
        return {}
    refused = error.param if error.param and error.param in named else named[0]
    if refused == "max_tokens" and re.search(r"[Uu]se \W*max_completion_tokens", words):
        tokens = THINKING_FACTOR * request["max_tokens"]
        return {"max_tokens": None, "max_completion_tokens": tokens}
    if refused == "stream":
        return NO_STREAM
    return {refused: None}


def blames_reply_room(words: str, request: Json) -> bool:
    """Return whether an overflow counts the room that is reserved for the reply, as vLLM's does."""
    if "max_tokens" not in request or str(request["max_tokens"]) not in words:
        return False
    return bool(re.search("in the completion|output tokens|max_tokens", words))
