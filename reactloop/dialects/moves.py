"""Finding a reply's move, in one pass over its labels. agent.py's own patterns come first."""

import re
from collections.abc import Collection
from typing import NamedTuple

from reactloop.dialects import answers, calls
from reactloop.dialects.arguments import Unreadable
from reactloop.dialects.calls import NO_MOVE, Move
from reactloop.dialects.json_calls import ARGUMENT_KEYS
from reactloop.dialects.labels import CALL_TAGS, Label, find_labels

Pattern = re.Pattern[str]
MOVE_KINDS = ("action", "answer", "weak_answer", "json")
DECIDING_KINDS = ("action", "answer", "observation", "weak_answer")
MAX_TRIES = 10  # each try may scan the whole reply, so their number has a limit
NOTHING = re.compile("(?!)")

# A fence, a line that begins with >, or a label in ticks, as in "`Final Answer:` comes later".
QUOTATION = re.compile(r'^(```|~~~|""").*?^\1|^>[^\n]*|^`[\w ]++:`', re.MULTILINE | re.DOTALL)
CALL_IN_JSON = re.compile(rf"""{CALL_TAGS}|["'](?:{"|".join(ARGUMENT_KEYS)})["']""")
QUOTED_IN_LINE = re.compile(r"""["“«`][^"”»`]*+\Z|(?<!\S)['‘](?:[^'’]|['’]\w)*+\Z""")


class Patterns(NamedTuple):
    """THOUGHT, ACTION and FINAL_ANSWER, as agent.py defines them."""

    thought: Pattern = NOTHING
    action: Pattern = NOTHING
    answer: Pattern = NOTHING

    def has_move(self, text: str) -> bool:
        """Return whether the patterns find an Action or a Final Answer in the text."""
        return bool(self.action.search(text) or self.answer.search(text))


NO_PATTERNS = Patterns()


def first_move(text: str, patterns: Patterns = NO_PATTERNS, tools: Collection[str] = ()) -> Move:
    """Return the first move in the text. If there is none, the Move's `problem` says why.

    `tools` are the names of the agent's tools. Finish[Canberra] is read as an answer, unless the
    agent has a tool of that name.
    """
    try:
        move = read_move(text, patterns, tools)
    except Unreadable as fault:
        move = Move(len(text), len(text), problem=str(fault))
    move.said = text[: move.end].strip()
    return move


def read_move(text: str, patterns: Patterns, tools: Collection[str]) -> Move:
    """Return the first move, or raise Unreadable. No later move takes a broken one's place."""
    if not text:
        raise Unreadable("it was empty, or all thinking, perhaps because of the output limit")
    unquoted = without_quotations(text)
    own = own_match(text, unquoted, patterns)
    labels = find_labels(unquoted, inline=True)
    candidates = [index for index, label in enumerate(labels) if label.kind in MOVE_KINDS]

    problem = NO_MOVE
    for index in candidates[:MAX_TRIES]:
        label, later = labels[index], labels[index + 1 :]
        if own and not text[label.end : own.start()].strip():
            break  # the patterns read this move, or an earlier one
        if is_only_mentioned(text, label, labels[:index], later):
            continue
        if label.kind in ("answer", "weak_answer"):
            move: Move | None = answers.read_answer(text, label, patterns.action)
        else:
            move = calls.read_call(text, label, later, tools)
        if move:
            move.start = label.start
            return move
        if label.kind == "action":
            problem = "its Action is not written as asked"
    if not own:
        raise Unreadable(problem)
    return own_move(own, patterns)


def without_quotations(text: str) -> str:
    """Return the text with spaces in place of what it only quotes, such as a part of a page."""

    def blanked(quotation: re.Match[str]) -> str:
        if quotation[1]:
            # A model may also put its real move in a fence. It then neither introduces the fence
            # with a colon, nor goes on to discuss it.
            before = text[max(0, quotation.start() - 100) : quotation.start()].strip()
            after = text[quotation.end() : quotation.end() + 100].strip()
            is_discussed = not re.match(r"\W*(?:Thought|Action|Final Answer):", after)
            is_move = not before or not after or after.startswith("Observation")
            if is_move or not (is_discussed or before.endswith(":")):
                return quotation[0]
        return re.sub(".", " ", quotation[0])

    return QUOTATION.sub(blanked, text)


def is_only_mentioned(text: str, label: Label, earlier: list[Label], later: list[Label]) -> bool:
    """Return whether a label is a part of the thought, and makes no move."""
    kinds = (other.kind for other in later if not other.inline and other.kind in DECIDING_KINDS)
    next_kind = next(kinds, None)
    if label.kind == "weak_answer":  # a bare "Answer:" may belong to an FAQ that is quoted
        follows_question = len(earlier) > 1 and earlier[-1].kind == "question"
        return label.inline or follows_question or next_kind in ("answer", "action")
    if label.inline:
        line = text[: label.start].rpartition("\n")[2][-1000:]
        is_quoted = QUOTED_IN_LINE.search(re.sub(r'"[^"]*"|`[^`]*`', "", line))
        return bool(is_quoted) or next_kind in ("action", label.kind)
    if label.kind == "json" and next_kind == "answer":  # it may be only data
        return not CALL_IN_JSON.search(text, label.start)
    return label.kind == "json" and next_kind == "action" and text[label.start] != "<"


def own_match(text: str, unquoted: str, patterns: Patterns) -> re.Match[str] | None:
    """Return the earliest match of ACTION or FINAL_ANSWER that does not begin in a quotation."""
    matches = []
    for pattern in (patterns.answer, patterns.action):
        match = pattern.search(text)
        while match and not unquoted.startswith(match[0][:1], match.start()):
            match = pattern.search(text, match.start() + 1)
        if match:
            matches.append(match)
    return min(matches, key=lambda match: match.start(), default=None)


def own_move(match: re.Match[str], patterns: Patterns) -> Move:
    """Return the move that a pattern has matched, as it was written."""
    text = match.string
    start = text.rfind("\n", 0, match.start()) + 1
    group = match.lastindex or 0
    move = Move(match.end(), start)
    if match.re is patterns.answer:  # its pattern takes the whole rest, even a further step
        label = Label("answer", match.start(), match.start(group))
        move.end = min(move.end, answers.read_answer(text, label, patterns.action).end)
        next_thought = patterns.thought.search(text, label.end, move.end)
        if next_thought and not find_labels(text[start : label.end]):
            move.end = next_thought.start()  # with unknown labels, only this shows a further step
    elif not text.endswith(('"', "'"), 0, match.start(group)):
        move.written = match[group] or ""  # with no quotes, it may spell several values: 1, 2
    move.text = text[start : move.end]
    return move
