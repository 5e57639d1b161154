"""Reading a Final Answer. It goes on to the end of the reply, or to a whole further move.

A label alone does not end it: a lab report has an "Observation:", and a quiz has "Reasoning:".
"""

import re

from reactloop.dialects import actions, mentions
from reactloop.dialects.labels import Label
from reactloop.dialects.reading import Move, Unreadable

# What follows "Action:" in a real call, and not in "Action: call a tool (any tool)".
LOOKS_LIKE_CALL = re.compile(
    r"""
    [\s`*]*+ (?:(?:json|python)\s++)?
    (?: \{                          # {"action": ...}
      | [\w.\\-]++ [(\[]            # search_web("tides")
      | [^\W_]++ \\?_               # search_web: tides
      | [\w-]++ \W++ Action[ ]Input
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)
# These words may label a thought, but inside an answer they are ordinary headings.
HEADING = re.compile("reasoning|thinking|thoughts|raisonnement|r[ée]flexion", re.IGNORECASE)


def read_answer(text: str, label: Label, later: list[Label]) -> Move:
    """Return the answer that this label introduces. `later` are the labels after it."""
    end = start_of_further_step(text, label, later)
    reply_is_fenced = mentions.is_in_fence(text, label.start)
    if reply_is_fenced and text.count("```", label.end, end) % 2 == 1:
        end = text.rindex("```", label.end, end)
    end = label.end + len(text[label.end : end].rstrip())

    answer = text[label.end : end].strip()
    if label.open_mark:  # "**Final Answer: 42**" closes its mark at the end of the first line
        first_line, line_break, rest = answer.partition("\n")
        first_line = "".join(first_line.rsplit(label.open_mark, 1)).strip()
        answer = first_line + line_break + rest
    return actions.answer_move(answer, end)


def start_of_further_step(text: str, label: Label, later: list[Label]) -> int:
    """Return where the model goes on to another step after its answer, or else the text's end."""
    labels = outside_lists_and_fences(text, label, later)
    calls_tried = 0
    explains_format = False  # as in "A step has three parts: / Thought: ... / Action: ..."
    for index, other in enumerate(labels):
        if other.kind == "action":
            if calls_tried < mentions.MAX_TRIES and LOOKS_LIKE_CALL.match(text, other.end):
                calls_tried += 1
                if is_whole_call(text, other, labels[index + 1 :]):
                    return start_of_step(text, labels[: index + 1])
            if not actions.NO_TOOL.match(text, other.end):
                explains_format = True
        elif other.kind == "answer":
            if is_same_label(text, label, other) and not explains_format:
                return start_of_step(text, labels[: index + 1])
        elif is_thought(text, other) and index > 0 and labels[index - 1].kind == "question":
            return labels[index - 1].start  # the model has made up the next question
    return len(text)


def outside_lists_and_fences(text: str, label: Label, later: list[Label]) -> list[Label]:
    """Return the later labels that are not items of a list, nor in a sample inside the answer."""
    labels = []
    fences = 0
    counted_up_to = label.end
    for other in later:
        fences += text.count("```", counted_up_to, other.start)
        counted_up_to = other.start
        if fences % 2 == 0 and not other.bullet:
            labels.append(other)
    return labels


def is_whole_call(text: str, label: Label, later: list[Label]) -> bool:
    """Return whether this Action label introduces a call that can be read."""
    try:
        return actions.read_action(text, label, later) is not None
    except Unreadable:
        return False


def is_same_label(text: str, first: Label, other: Label) -> bool:
    """Return whether `other` repeats the answer's label. In another style it is a heading."""
    spelling = text[other.start : other.end]
    return spelling in ("Final Answer:", text[first.start : first.end])


def is_thought(text: str, label: Label) -> bool:
    """Return whether this label, inside an answer, is a Thought and not a heading."""
    return label.kind == "thought" and not HEADING.search(text, label.start, label.end)


def start_of_step(text: str, labels: list[Label]) -> int:
    """Return where a further step begins. The last of `labels` is its move."""
    first = len(labels) - 1
    if first > 0 and labels[first - 1].kind == "action" and labels[first].kind == "answer":
        first -= 1  # "Action: None"
    if first > 0 and is_thought(text, labels[first - 1]):
        first -= 1
    if first > 0 and labels[first - 1].kind in ("observation", "question"):
        line = text[labels[first - 1].start : labels[first].start].strip()
        if "\n" not in line:  # with more lines below it, it is a part of the answer
            first -= 1
    return labels[first].start
