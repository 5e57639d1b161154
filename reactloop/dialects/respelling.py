"""Turning a model's reply into the text that agent.py's patterns read."""

import json
import re
from collections.abc import Callable, Collection
from dataclasses import replace

from reactloop.base.messages import Reply
from reactloop.dialects import packaging
from reactloop.dialects.labels import find_labels
from reactloop.dialects.moves import first_move
from reactloop.dialects.patterns import MADE_UP_OBSERVATION, Pattern, Patterns, own_move
from reactloop.dialects.reading import Move, Tidied

MAX_REPLY_CHARS = 1_000_000
MAX_UNREADABLE_CHARS = 400  # how much of an unreadable reply stays in the conversation
RUN_ON_CHARS = 20  # enough to show, in a note, what the model went on to write
EMPTY_REPLY = "(empty reply)"  # providers refuse a message with no text
OPENS_FENCE = re.compile(r'```|^~~~|^"""', re.MULTILINE)
UNFINISHED_TAG = re.compile(r"[<\[◁]\S{0,30}\Z")  # such as "</thi"


def tidy(reply: str, thought: Pattern, action: Pattern, answer: Pattern) -> Tidied:
    """Return the reply's thought and its first move, in a form that the three patterns read.

    This reply                                  becomes this text:
        <think>Hm.</think>
        **Thought:** I need its length.             Thought: I need its length.
        Action: search_web[Nile]                    Action: search_web("Nile")
        Observation: 7,000 km
    """
    if len(reply) > MAX_REPLY_CHARS:
        return Tidied("", EMPTY_REPLY, f"it is longer than {MAX_REPLY_CHARS:,} characters")
    patterns = Patterns(thought, action, answer)
    # run.ask() returns a Reply, which is a string that also knows these two things.
    tools = reply.tool_names if isinstance(reply, Reply) else ()
    met_output_limit = isinstance(reply, Reply) and reply.cut_off

    # 1. Drop private thinking and end tokens.
    text, had_thinking, markup = packaging.unpack(as_if_streamed(reply, patterns))

    # 2. Find the first move and the thought before it. All that follows the move is dropped.
    move = find_move(text, patterns, tools)
    thought_text = text_before(move, patterns)
    rest = text[move.end :] if move.text else ""

    # 3. Say what was changed, so that the step can get its notes.
    is_readable = patterns.has_move(move.text)
    thought_was_respelled = bool(thought.search(thought_text)) and not thought.search(text)
    move_is_whole = bool(find_labels(rest)) or patterns.has_move(rest)
    original = move.said if is_readable else move.said[:MAX_UNREADABLE_CHARS]
    return Tidied(
        text=f"{thought_text}\n{move.text}".strip(),
        original=original or EMPTY_REPLY,
        problem="its format is not the one asked for" if move.text else move.problem,
        cut_off=met_output_limit and not move_is_whole,
        invented=move.invented,
        written=move.written,
        respelled=is_readable and (move.respelled or thought_was_respelled),
        dropped=dropped_parts(had_thinking, move.invented, rest + markup, patterns),
    )


def find_move(text: str, patterns: Patterns, tools: Collection[str] = ()) -> Move:
    """Return the first move: as it is if the patterns read it, and otherwise respelled."""
    move = first_move(text, tools)
    move = replace(move, text=in_taught_format(move), respelled=True)
    return own_move(text, move, patterns) or move


def in_taught_format(move: Move) -> str:
    """Write a move as prompt.md teaches it. Return "" if it is no call and no answer."""
    if move.tool:
        return f"Action: {move.tool}({json.dumps(move.argument, ensure_ascii=False)})"
    if move.answer:
        return f"Final Answer: {move.answer}"
    return ""


def text_before(move: Move, patterns: Patterns) -> str:
    """Return the text before the move, with its thought in a form that the pattern reads."""
    text = move.lead
    if move.thought and not patterns.thought.search(text):
        text = f"Thought: {move.thought}"
    # Any label in here is only quoted. An indent hides it from the patterns,
    text = re.sub(r"\n(?=Action:|Final Answer:)", "\n ", text)
    # and if a student's pattern finds it even so, the text is cut there.
    text = patterns.action.split(text)[0]
    text = patterns.answer.split(text)[0]
    return text.rstrip()


def dropped_parts(
    had_thinking: bool, invented: str, rest: str, patterns: Patterns
) -> dict[str, str]:
    """Return each part that was cut from the reply, under the name of its note."""
    rest_has_observation = MADE_UP_OBSERVATION.search(rest)
    rest_has_call = any(label.kind in ("action", "json") for label in find_labels(rest))
    dropped = {}
    if had_thinking:
        dropped["think_block"] = ""  # the thinking is private, so the note does not quote it
    if invented or rest_has_observation:
        dropped["invented_observation"] = invented or rest
    if rest_has_call or patterns.action.search(rest):
        dropped["second_action"] = rest
    elif re.search(r"\w", rest) and not rest_has_observation:
        dropped["run_on"] = rest
    return dropped


def running_on(thought: Pattern, action: Pattern, answer: Pattern) -> Callable[[str], bool]:
    """Return a test that says whether a reply, still being written, has gone past its move.

    tidy() would drop all that comes after that, so the model can be stopped there.
    """
    patterns = Patterns(thought, action, answer)
    return lambda reply: is_past_its_move(reply, patterns)


def is_past_its_move(reply: str, patterns: Patterns) -> bool:
    """Return whether the reply has a whole move, and has gone on after it."""
    if not patterns.has_move(reply) and not MADE_UP_OBSERVATION.search(reply):
        return False  # the usual case, and the quickest to see
    text = packaging.unpack(reply).text
    if not patterns.match_start_of(text):
        return False  # it may yet turn out to be private thinking

    move = find_move(text, patterns)
    if patterns.answer.search(move.text):
        # An answer ends at a further move, and half a line may only look like one.
        text = text.rpartition("\n")[0]
        move = find_move(text, patterns)
    if not patterns.has_move(move.text):
        return False
    if OPENS_FENCE.search(text, 0, move.end):
        return False  # a move in a fence may yet turn out to be a quotation

    rest = UNFINISHED_TAG.sub("", text[move.end :]).strip()
    # A call such as `search_web: tides` has no closing bracket. Only a label shows its end.
    is_taught_call = not move.respelled and bool(patterns.action.search(move.text))
    has_ended = is_taught_call or bool(find_labels(rest))
    return has_ended and len(rest) >= RUN_ON_CHARS


def as_if_streamed(reply: str, patterns: Patterns) -> str:
    """Cut the reply at its first think tag, if a stream would have been stopped before that.

    A late </think> makes all before it private. A stream that was stopped never shows that tag,
    and a reply must mean the same whether it comes streamed or whole.
    """
    tag = packaging.THINK_TAG.search(reply)
    if tag and is_past_its_move(reply[: tag.start()], patterns):
        return reply[: tag.start()]
    return reply
