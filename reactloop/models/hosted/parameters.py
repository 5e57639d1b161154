"""Changing a request that a server has refused, by what its error says.

A model's name is never used for this, because names change faster than this file can.
In a dict of changes, None leaves a parameter out.
"""

from reactloop.base import retry
from reactloop.models.hosted.connection import Json
from reactloop.models.hosted.faults import PLAN_LIMIT, is_overflow, says

LEAST_REPLY_TOKENS = 300  # a shorter reply is of no use
MARGIN_TOKENS = 50
THINKING_FACTOR = 4  # a model that thinks needs this many times the tokens, as its thoughts count
# With tools, a DeepSeek that thinks wants all its earlier reasoning back, which the history drops.
NO_THINKING: Json = {"thinking": {"type": "disabled"}}
NO_STREAM: Json = {"stream": None, "stream_options": None}
# A request works without any of these. If an error names several, the first is left out first.
OPTIONAL = ("stream_options", "max_completion_tokens", "max_tokens", "temperature", "stream")

TOOLS_REFUSED = (
    "enable-auto-tool-choice"  # vLLM
    "|does not support tools"  # Ollama
    "|support tool use"  # OpenRouter
    "|requires --jinja"  # llama.cpp
)
# The most tokens of reply: for OpenRouter's credit, and in one of Groq's minutes.
ACCOUNT_LIMIT = r"(?:can only afford|OTPM\W+Limit) (\d+)"


def change(request: Json, changes: Json) -> None:
    """Make the changes in a request."""
    request.update(changes)
    for name, value in changes.items():
        if value is None:
            del request[name]


def lasting_changes(error: Exception, request: Json) -> Json:
    """Return what to change in this request and in all later ones, or {} if nothing would help."""
    reply_tokens = request.get("max_tokens", 0)
    limit = says(error, ACCOUNT_LIMIT)
    if limit:
        return shorter_reply(request, int(limit[1]) * 4 // 5)
    names_effort = says(error, "reasoning_effort")
    has_effort = "reasoning_effort" in request
    if "tools" in request and (says(error, TOOLS_REFUSED) or (names_effort and has_effort)):
        return {"tools": None, "reasoning_effort": None}
    if retry.status_of(error) not in (400, 422):
        return {}
    if says(error, "reasoning_content.*passed back") and "thinking" not in request:
        return NO_THINKING
    if names_effort and not has_effort:  # some of OpenAI's models take tools only with this
        return {"reasoning_effort": "none"}
    if is_overflow(error):  # vLLM counts the room that is reserved for the reply
        blames_reply = says(error, "in the completion|output tokens|max_tokens")
        if reply_tokens and blames_reply and says(error, str(reply_tokens)):
            return {"max_tokens": None}
        return {}
    if reply_tokens and says(error, r"use \W*max_completion_tokens"):
        return {"max_tokens": None, "max_completion_tokens": THINKING_FACTOR * reply_tokens}
    for name in (getattr(error, "param", None), *OPTIONAL):
        if name in OPTIONAL and name in request and says(error, rf"\b{name}\b"):
            return NO_STREAM if name == "stream" else {name: None}
    return {}


def changes_for_once(error: Exception, request: Json) -> Json:
    """Return the change with which one long request fits Groq's plan, or {} if there is none.

    Groq counts the room that is reserved for the reply as part of the request.
    """
    counts = says(error, PLAN_LIMIT)
    if not counts or not is_overflow(error):
        return {}
    excess = int(counts["requested"]) - int(counts["limit"])
    return shorter_reply(request, request.get("max_tokens", 0) - excess - MARGIN_TOKENS)


def shorter_reply(request: Json, tokens: int) -> Json:
    """Return the change that limits the reply to `tokens`, or {} if that would not help."""
    if LEAST_REPLY_TOKENS <= tokens < request.get("max_tokens", 0):
        return {"max_tokens": tokens}
    return {}
