"""From a reply to the text that agent.py's patterns read. A student's own format comes first."""

import json
import re
from collections.abc import Callable

from reactloop.base.messages import Reply
from reactloop.dialects import mentions, packaging
from reactloop.dialects.labels import find_labels
from reactloop.dialects.moves import first_move
from reactloop.dialects.reading import Move, Tidied

Pattern = re.Pattern[str]
MAX_REPLY_CHARS = 1_000_000
RUN_ON_CHARS = 20  # enough to show what the model went on to write
INVENTED = re.compile(r"^\W{0,4}Observation\b\W{0,6}\w", re.IGNORECASE | re.MULTILINE)
BARE_LABEL = re.compile(r"\AAction:\s*+(?:```\w*+\s*+)?")  # its call stands on the next line


def tidy(reply: str, thought: Pattern, action: Pattern, answer: Pattern) -> Tidied:
    """The thought and the first move. What the patterns already read stays as it is."""
    is_long = len(reply) > MAX_REPLY_CHARS
    text, had_thinking = packaging.unpack("" if is_long else reply)
    move = first_move(text)
    start, end, said, invented = move.start, move.end, move.said, move.invented
    line = respelled(move)
    if own := own_move(text, move, action, answer):
        start, end = own.start(), end_of(own, move, thought) if own.re is answer else own.end()
        line = text[start:end]
        invented = invented if invented in text[:start] else ""
        start = text.rfind("\n", 0, start) + 1
        line = text[start:end] if is_move(text[start:end], action, answer) else line
        said = move.said if invented and end == move.end else text[:end].strip()

    head = move.lead[:start]
    if move.thought and not thought.search(head):
        head = f"Thought: {move.thought}"
    head = re.sub(r"\n(?=Action:|Final Answer:)", "\n ", head)  # these are only quoted
    head = answer.split(action.split(head)[0])[0].rstrip()
    readable, rest = is_move(line, action, answer), text[end:] if line else ""
    went_on = find_labels(rest) or is_move(rest, action, answer)  # so the move is whole
    problem = "its format is not the one asked for" if line else move.problem
    return Tidied(
        text=f"{head}\n{line}".strip(),
        original=(said if readable else said[:400]) or "(empty reply)",  # providers refuse ""
        cut_off=isinstance(reply, Reply) and reply.cut_off and not went_on,
        invented=invented,
        problem=f"it is longer than {MAX_REPLY_CHARS:,} characters" if is_long else problem,
        written="" if own else move.written,
        respelled=readable and not own,
        dropped=({"think_block": ""} if had_thinking else {}) | named(invented, rest, action),
    )


def running_on(thought: Pattern, action: Pattern, answer: Pattern) -> Callable[[str], bool]:
    """A test for a reply that is still being written: is it past its move, so the rest is waste?"""

    def is_past_its_move(reply: str) -> bool:
        if not is_move(reply, action, answer) and not INVENTED.search(reply):
            return False
        text = packaging.unpack(reply)[0]
        # A reply that begins otherwise may yet turn out to be private thinking, and what
        # is in a fence to be a quotation.
        begins_well = any(pattern.match(text) for pattern in (thought, action, answer))
        if not begins_well or "```" in text:
            return False
        tidied = tidy(reply, thought, action, answer)
        rest = text.partition(tidied.original)[2].strip() if tidied.dropped else ""
        is_whole = find_labels(rest) or (action.search(tidied.text) and not tidied.respelled)
        return len(rest) >= RUN_ON_CHARS and bool(is_whole) and is_move(tidied.text, action, answer)

    return is_past_its_move


def respelled(move: Move) -> str:
    if move.tool:
        return f"Action: {move.tool}({json.dumps(move.argument, ensure_ascii=False)})"
    return f"Final Answer: {move.answer}" if move.answer else ""


def is_move(text: str, action: Pattern, answer: Pattern) -> bool:
    return bool(action.search(text) or answer.search(text))


def own_move(text: str, move: Move, action: Pattern, answer: Pattern) -> re.Match[str] | None:
    """The patterns' first match outside a quote, unless another move, whole or broken, is ahead."""
    quoted, at = mentions.quoted(text, find_labels(text)), 0
    for _ in range(mentions.MAX_TRIES):
        matches = [match for pattern in (answer, action) if (match := pattern.search(text, at))]
        if not matches:
            return None
        first = min(matches, key=re.Match.start)
        if first.start() not in quoted:
            break
        at = first.start() + 1
    else:
        return None
    if first.start() < move.start:
        return first
    readable = is_move(respelled(move), action, answer)
    if first.re is action and move.answer and readable:  # Action: Finish("Canberra")
        return None
    in_its_line = "\n" not in BARE_LABEL.sub("", text[move.start : first.start()].lstrip())
    is_unusable = bool(move.tool or move.answer) and not readable
    return first if in_its_line or (is_unusable and not INVENTED.search(text)) else None


def end_of(answer: re.Match[str], move: Move, thought: Pattern) -> int:
    """An answer's pattern takes all the rest of a reply, even a further step."""
    if answer.start() >= move.start and not move.tool:
        return min(answer.end(), move.end)
    further = thought.search(answer.string, answer.start() + 1)
    return min(answer.end(), further.start()) if further else answer.end()


def named(invented: str, rest: str, action: Pattern) -> dict[str, str]:
    """What was cut ahead of the move and after it, by the name of its note."""
    cuts = {}
    if invented or INVENTED.search(rest):
        cuts["invented_observation"] = invented or rest
    if action.search(rest) or any(label.kind in ("action", "json") for label in find_labels(rest)):
        cuts["second_action"] = rest
    elif re.search(r"\w", rest) and not INVENTED.search(rest):
        cuts["run_on"] = rest
    return cuts
