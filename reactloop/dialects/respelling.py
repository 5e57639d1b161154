"""Turning a model's reply into the text that agent.py's patterns read."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from reactloop.base.messages import Reply
from reactloop.dialects import packaging
from reactloop.dialects.calls import NO_MOVE, Move
from reactloop.dialects.labels import find_labels, section
from reactloop.dialects.moves import MOVE_KINDS, Pattern, Patterns, first_move, without_quotations

MAX_REPLY_CHARS = 1_000_000
MAX_UNREADABLE_CHARS = 400  # how much of an unreadable reply stays in the conversation
RUN_ON_CHARS = 20  # enough to show, in a note, what the model went on to write
EMPTY_REPLY = "(empty reply)"  # providers refuse a message with no text
# "Observation: 42" or "**Observation** 42", but not the label with nothing after it.
OBSERVATION = re.compile(r"^\W{0,4}Observation\b\W{0,6}\w", re.IGNORECASE | re.MULTILINE)
OPENS_FENCE = re.compile(r'```|^~~~|^"""', re.MULTILINE)
UNFINISHED_TAG = re.compile(r"[<\[◁]\S{0,30}\Z")  # such as "</thi"


@dataclass(eq=False, repr=False)
class Tidied(Reply):
    """A reply, as a string for agent.py's patterns, with what the guards need to know of it.

    run.ask() returns one in which nothing has been changed, so the loop also runs without tidy().
    """

    original: str = EMPTY_REPLY  # in the model's own spelling, for the conversation
    problem: str = NO_MOVE  # why the patterns find no move in it, if they find none
    invented: str = ""  # an Observation that the model wrote before its move
    move: str = ""  # the Action or the Final Answer, as the model wrote it
    written: str = ""  # a call's arguments, as the model wrote them: city="Oslo", days=2
    read_as: str = ""  # the part that tidy() has respelled, in its new spelling
    dropped: dict[str, str] = field(default_factory=dict)  # each cut part, by its note's name


def untouched(reply: Reply) -> Tidied:
    """Return the reply just as the model wrote it."""
    invented = ""
    if OBSERVATION.search(reply):
        answers = [label.start for label in find_labels(reply) if label.kind == "answer"]
        _, invented = section(reply[: min(answers, default=0)], "observation")
    return Tidied(**vars(reply), original=reply.strip() or EMPTY_REPLY, invented=invented)


def tidy(reply: str, thought: Pattern, action: Pattern, answer: Pattern) -> Tidied:
    """Return the reply's thought and its first move, in a form that the three patterns read.

    This reply                                  becomes this text:
        <think>Hm.</think>
        **Thought:** I need its length.             Thought: I need its length.
        Action: search_web[Nile]                    Action: search_web("Nile")
        Observation: 7,000 km
    """
    if len(reply) > MAX_REPLY_CHARS:
        return Tidied("", problem=f"it is longer than {MAX_REPLY_CHARS:,} characters")
    if not isinstance(reply, Tidied):
        reply = Tidied(reply)
    patterns = Patterns(thought, action, answer)

    # 1. Drop private thinking and end tokens.
    text, had_thinking, markup = packaging.unpack(as_if_streamed(reply, patterns))

    # 2. Find the first move, and split the reply there. The rest is dropped.
    move = first_move(text, patterns, reply.tool_names)
    head, written, rest = text[: move.start], text[move.start : move.end], text[move.end :]
    thought_text = thought_in(head, move, patterns)
    observation, invented = section(without_quotations(text)[: move.start], "observation")
    original = text[: move.end].replace(observation, "", 1).strip()

    # 3. Say what was changed, so that the step can get its notes.
    read_as = ""
    if not patterns.has_move(move.text):
        original = original[:MAX_UNREADABLE_CHARS]
    elif move.text != written:
        read_as = move.text
    elif thought.search(thought_text) and not thought.search(text):
        read_as = thought_text
    move_is_whole = find_labels(rest) or patterns.has_move(rest)
    return replace(
        reply,
        text=f"{thought_text}\n{move.text}".strip(),
        original=original or EMPTY_REPLY,
        problem="its format is not the one asked for" if move.text else move.problem,
        cut_off=reply.cut_off and not move_is_whole,
        invented=invented,
        move=written.strip(),
        written=move.written,
        read_as=read_as,
        dropped=dropped_parts(had_thinking, invented, rest + markup, patterns),
    )


def thought_in(head: str, move: Move, patterns: Patterns) -> str:
    """Return the text before the move, with its thought in a form that the pattern reads."""
    stops = (*MOVE_KINDS, "observation")
    ends = [label.start for label in find_labels(without_quotations(head)) if label.kind in stops]
    text = head[: min(ends, default=len(head))]
    if not patterns.thought.search(text):
        thought = section(head, "thought")[1] or move.thought
        text = f"Thought: {thought}" if thought else ""
    # Any label in here is only quoted. An indent hides it from the patterns,
    text = re.sub(r"\n(?=Action:|Final Answer:)", "\n ", text)
    # and if a student's pattern finds it even so, the text is cut there.
    text = patterns.action.split(text)[0]
    return patterns.answer.split(text)[0].rstrip()


def dropped_parts(
    had_thinking: bool, invented: str, rest: str, patterns: Patterns
) -> dict[str, str]:
    """Return each part that was cut from the reply, under the name of its note."""
    rest_has_observation = OBSERVATION.search(rest)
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

    Nothing that comes after the move is used, so the model can be stopped there.
    """
    patterns = Patterns(thought, action, answer)
    return lambda reply: is_past_its_move(reply, patterns)


def is_past_its_move(reply: str, patterns: Patterns) -> bool:
    """Return whether the reply has a whole move, and has gone on after it."""
    if not patterns.has_move(reply) and not OBSERVATION.search(reply):
        return False  # the usual case, and the quickest to see
    text = packaging.unpack(reply).text
    if not any(pattern.match(text) for pattern in patterns):
        return False  # it may yet turn out to be private thinking

    move = first_move(text, patterns)
    if patterns.answer.search(move.text):
        # An answer ends at a further move, and half a line may only look like one.
        text = text.rpartition("\n")[0]
        move = first_move(text, patterns)
    if not patterns.has_move(move.text) or OPENS_FENCE.search(text, 0, move.end):
        return False  # a move in a fence may yet turn out to be a quotation

    rest = UNFINISHED_TAG.sub("", text[move.end :]).strip()
    # A call such as `search_web: tides` has no closing bracket. Only a label shows its end.
    has_ended = patterns.action.search(move.said) or find_labels(rest)
    return bool(has_ended) and len(rest) >= RUN_ON_CHARS


def as_if_streamed(reply: str, patterns: Patterns) -> str:
    """Cut the reply at its first think tag, if a stream would have been stopped before that.

    A late </think> makes all before it private. A stream that was stopped never shows that tag,
    and a reply must mean the same whether it comes streamed or whole.
    """
    tag = packaging.THINK_TAG.search(reply)
    if tag and is_past_its_move(reply[: tag.start()], patterns):
        return reply[: tag.start()]
    return reply
