"""Finding a move with agent.py's own three patterns, which a student may have edited.

A move that these patterns read is handed back as it was written.
"""

import re
from dataclasses import dataclass, replace

from reactloop.dialects import mentions
from reactloop.dialects.labels import find_labels
from reactloop.dialects.moves import first_move
from reactloop.dialects.reading import Move

Pattern = re.Pattern[str]
# "Observation: 42" or "**Observation** 42", but not the label with nothing after it.
MADE_UP_OBSERVATION = re.compile(r"^\W{0,4}Observation\b\W{0,6}\w", re.IGNORECASE | re.MULTILINE)
# "Action:" with its call on the next line, perhaps in a fence.
LABEL_ABOVE_CALL = re.compile(r"\AAction:\s*+(?:```\w*+\s*+)?")


@dataclass(frozen=True)
class Patterns:
    """THOUGHT, ACTION and FINAL_ANSWER, as agent.py defines them."""

    thought: Pattern
    action: Pattern
    answer: Pattern

    def has_move(self, text: str) -> bool:
        """Return whether the patterns find an Action or a Final Answer in the text."""
        return bool(self.action.search(text) or self.answer.search(text))

    def match_start_of(self, text: str) -> bool:
        """Return whether the text begins with a Thought, an Action or a Final Answer."""
        return any(pattern.match(text) for pattern in (self.thought, self.action, self.answer))


def own_move(text: str, known: Move, patterns: Patterns) -> Move | None:
    """Return the first move as the patterns read it, or None if `known` should be used.

    `known` is the first move in any format that this package knows.
    """
    match = first_unquoted_match(text, patterns)
    if not match or not comes_first(match, known, patterns):
        return None

    is_answer = match.re is patterns.answer
    end = end_of_answer(match, known, patterns) if is_answer else match.end()
    line_start = text.rfind("\n", 0, match.start()) + 1
    whole_line = text[line_start:end]
    invented = known.invented if known.invented in text[: match.start()] else ""
    return replace(
        known,
        text=whole_line if patterns.has_move(whole_line) else text[match.start() : end],
        respelled=False,
        written="" if is_answer else unquoted_argument(match),
        start=line_start,
        end=end,
        lead=known.lead[:line_start],
        invented=invented,
        said=known.said if invented and end == known.end else text[:end].strip(),
    )


def first_unquoted_match(text: str, patterns: Patterns) -> re.Match[str] | None:
    """Return the earliest match of ACTION or FINAL_ANSWER that a thought does not just quote."""
    quoted = mentions.quoted_positions(text, find_labels(text))
    position = 0
    for _ in range(mentions.MAX_TRIES):
        searches = [patterns.answer.search(text, position), patterns.action.search(text, position)]
        matches = [match for match in searches if match]
        if not matches:
            return None
        first = min(matches, key=lambda match: match.start())
        if first.start() not in quoted:
            return first
        position = first.start() + 1
    return None


def comes_first(match: re.Match[str], known: Move, patterns: Patterns) -> bool:
    """Return whether the match is the reply's first move, with no other move before it."""
    text = match.string
    if match.start() < known.start:
        return True

    known_is_readable = patterns.has_move(known.text)
    if match.re is patterns.action and known.answer and known_is_readable:
        return False  # Action: Finish("Canberra"), and the agent has no tool of that name

    between = LABEL_ABOVE_CALL.sub("", text[known.start : match.start()].lstrip())
    if "\n" not in between:
        return True  # the two are the same move

    # The earlier move is passed over only if it is in a format that the student has given up.
    is_given_up = bool(known.text) and not known_is_readable
    return is_given_up and not MADE_UP_OBSERVATION.search(text)


def end_of_answer(match: re.Match[str], known: Move, patterns: Patterns) -> int:
    """Return where an answer ends. Its pattern takes the whole rest, even a further step."""
    text = match.string
    if match.start() < known.start or known.tool:
        # The labels are the student's own, so the next thought is all that shows a further step.
        next_thought = patterns.thought.search(text, match.start() + 1)
        return min(match.end(), next_thought.start()) if next_thought else match.end()

    # answers.py has found the end, but it cannot see a call in the student's own format.
    end = min(match.end(), known.end)
    call = patterns.action.search(text, match.start() + 1, end)
    if not call or mentions.is_in_fence(text, call.start()):
        return end
    as_we_read_it = first_move(call[0])
    if as_we_read_it.tool or as_we_read_it.answer:
        return end  # a format that answers.py knows, so it has judged that this is only a sample
    further_step = patterns.thought.search(text, match.start() + 1, call.start()) or call
    return further_step.start()


def unquoted_argument(match: re.Match[str]) -> str:
    """Return the `1, 2` of `CALL add <<1, 2>>`, which may spell several values.

    Return "" for an argument in quotes, which is always one value.
    """
    if not match.lastindex:
        return ""
    before = match.string[: match.start(match.lastindex)]
    return "" if before.endswith(('"', "'")) else match[match.lastindex]
