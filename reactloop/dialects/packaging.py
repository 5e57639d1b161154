"""Taking off what a model or its server leaves around a reply: private thinking, tags, tokens."""

import json
import re
from typing import NamedTuple

# In this pattern, only a closing tag matches a named group.
THINK_TAG = re.compile(
    r"""
      <(?P<slash>/)? (?:\w{1,12}:)? (?:think|thinking|thoughts?|reasoning|analysis|scratchpad) >
    | [\[◁] (?P<slash_in_brackets>/)? THINK [\]▷]
    | <\|channel> | (?P<end_of_channel><channel\|>)
    | <\| (?:start|begin|(?P<end>end)) _ (?:of_thought|thinking) \|>
    """,
    re.IGNORECASE | re.VERBOSE,
)
SIGN_OF_MOVE = re.compile(r"(?:action|answer|input)\W{0,3}:|\{\s?\"", re.IGNORECASE)
IN_SENTENCE_OR_STRING = re.compile(r'\w |["`]')
END_TOKEN = re.compile(
    r"""
    (?: <[|｜][\w▁]{1,24}[|｜]> (?<!tag\|>)     # <|im_end|>, but not <|python_tag|>
      | <end_of_turn> | <turn\|> | <eos> | </s>
    )
    (?=[ \t]*+(?:\n|<|\Z))                      # in mid-line, the reply only speaks of the token
    """,
    re.VERBOSE,
)
# <response> ... </response> around all of the reply, or around its move. Other tags, as in
# <p>Hello</p>, are a part of the answer, unless they hold JSON or a label.
OUTER_TAGS = re.compile(
    r"""
    ^< (?!tool_call|function)
    ( response | reply | output | (?:final_)?answer | sql\w* | query | code
    | \w{1,20} (?=>\W{0,9}(?:\{|(?:Thought|Action|Final[ ]Answer)\W{0,3}:))
    ) >
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)

# The gpt-oss models write in "channels": the private one is "analysis", the reply is "final".
# Some servers drop the tokens around these names, and leave "analysis...assistantfinal...".
OPENS_CHANNEL = re.compile(
    r"<\|(?:start|channel)\|>|analysis(?![a-z\s:])|(?:assistant)?final(?=[A-Z])"
)
PUBLIC_CHANNEL = re.compile(
    r"""
    (?:\A|assistant|<\|channel\|>)
    (?: final(?:<\|message\|>)?
      | (?:commentary|analysis)?[ ]?to=(?:functions\.)?(?P<tool>[\w-]++)[^{]{0,80}+     # a call
    )
    """,
    re.VERBOSE,
)
END_OF_CHANNEL = re.compile(r"<\|(?:end|return|call|start)\|>")


class Unpacked(NamedTuple):
    """A reply, and what was taken off it."""

    text: str
    had_thinking: bool
    markup: str  # the tags around it, and an end token with all that followed the token


def unpack(reply: str) -> Unpacked:
    """Return the reply without private thinking, an end token, or tags around all of it."""
    whole = re.sub(r"\r\n?", "\n", reply).lstrip("\ufeff").strip()
    text = without_thinking(whole).strip()
    had_thinking = text != whole

    markup = ""
    end_token = END_TOKEN.search(text, 1)
    if end_token and "<s>" not in text:  # with an <s> before it, </s> is HTML
        markup = text[end_token.start() :]
        text = text[: end_token.start()].rstrip()

    opening = OUTER_TAGS.search(text)
    # After a sign of a move, a tag belongs to the answer or to the argument.
    if opening and not SIGN_OF_MOVE.search(text, 0, opening.start()):
        closing = f"</{opening[1]}>"
        if text.endswith(closing):
            text = text.replace(opening[0], "", 1).removesuffix(closing).strip()
            markup = opening[0] + closing + markup
    return Unpacked(text, had_thinking, markup)


def without_thinking(text: str) -> str:
    """Drop the think blocks, also a block that never closes or that has no opening tag.

    The opening tag is missing when the server's chat template has written it for the model.
    """
    if OPENS_CHANNEL.match(text) or "<|channel|>final" in text or "assistantfinal" in text:
        return public_channel(text)

    kept: list[str] = []
    position = 0  # after the last tag that counted
    is_thinking = False
    plain_tags = set()  # those that an answer or an argument holds as text
    for tag in THINK_TAG.finditer(text):
        is_closing = tag.lastgroup is not None
        if not is_thinking:
            if tag[0].replace("/", "") in plain_tags or is_plain_text(tag, position):
                plain_tags.add(tag[0])
                continue
            began_as_thinking = is_closing and position == 0
            if not began_as_thinking:
                kept.append(text[position : tag.start()])
        position = tag.end()
        is_thinking = not is_closing

    if not is_thinking:
        kept.append(text[position:])
    return "".join(kept)


def is_plain_text(tag: re.Match[str], start: int) -> bool:
    """Return whether a think tag stands in a move, a sentence or a fence, from `start` on."""
    text = tag.string
    line_so_far = text[max(start, tag.start() - 300) : tag.start()].rpartition("\n")[2]
    is_in_move = bool(SIGN_OF_MOVE.search(line_so_far))
    if tag.lastgroup:  # it closes, and thinking may end with any words
        return is_in_move and not text.startswith("\n", tag.end())
    fences = text.count("```", start, tag.start()) + text.count('"""', start, tag.start())
    return is_in_move or fences % 2 == 1 or bool(IN_SENTENCE_OR_STRING.search(line_so_far))


def public_channel(text: str) -> str:
    """Return the first channel that is not private: the final one, or a call."""
    channel = PUBLIC_CHANNEL.search(text)
    if not channel:
        return ""
    content = END_OF_CHANNEL.split(text[channel.end() :])[0]
    if not channel["tool"]:
        return content
    return f'<tool_call>{{"name": {json.dumps(channel["tool"])}, "arguments": {content}}}'
