"""Reading a Final Answer. It goes on to the end of the reply, or to a whole further step.

A label alone does not end it: a lab report has an "Observation:", and a quiz has "Reasoning:".
"""

import re

from reactloop.dialects import calls
from reactloop.dialects.calls import Move
from reactloop.dialects.labels import Label, find_labels

# What follows "Action:" in a real call, and not in "Action: call a tool (any tool)".
CALL = re.compile(
    r"""
    [\s`*]*+ (?:(?:json|python)\s++)?
    (?: \{                                  # {"action": ...}
      | [\w.\\-]++ [(\[] .* [)\]] [`*]*+ $  # search_web("tides")
      | [^\W_]++ \\?_ \w++ :                # search_web: tides
      | [\w\\-]++ \W++ Action[ ]Input
    )
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
# These words may label a thought, but inside an answer they are ordinary headings.
HEADING = re.compile("reasoning|thinking|thoughts|raisonnement|r[ée]flexion", re.IGNORECASE)
NO_ACTION = re.compile(r"Action: (?:None|N/A)", re.IGNORECASE)
FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)


def read_answer(text: str, label: Label, own_call: re.Pattern[str]) -> Move:
    """Return the answer that this label introduces. `own_call` is agent.py's ACTION."""
    answer = text[label.end :]
    answer = answer[: length_of(answer, text[label.start : label.end], own_call)].rstrip()
    if text.count("```", 0, label.start) % 2 and answer.count("```") % 2:
        answer = answer.rpartition("```")[0].rstrip()  # this fence closes the whole reply
    end = label.end + len(answer)

    if label.open_mark:  # "**Final Answer: 42**" closes its mark in the first line
        first_line, line_break, rest = answer.partition("\n")
        answer = "".join(first_line.rsplit(label.open_mark, 1)) + line_break + rest
    return calls.as_answer(answer, end)


def length_of(answer: str, spelling: str, own_call: re.Pattern[str]) -> int:
    """Return where the model goes on to another step, or else the length of the whole text.

    `spelling` is the answer's own label. Labels in a list or in a fence belong to the answer.
    """
    text = FENCED.sub(lambda fence: "`" * len(fence[0]), answer)
    call = own_call.search(text)
    move = call.start() if call else None  # where a further move begins
    seen: list[Label] = []
    for label in find_labels(text[:move]):
        written = text[label.start : label.end]
        is_heading = label.start == 0 or label.bullet or HEADING.search(written)
        if is_heading or NO_ACTION.match(text, label.start):
            continue
        kinds = [other.kind for other in seen[-3:]]
        is_call = label.kind == "action" and CALL.match(answer, label.end)
        # After an Action that is no call, as in "Action: what to do", it explains the format.
        answers_again = written in (spelling, "Final Answer:") and "action" not in kinds
        is_next_question = label.kind == "thought" and kinds[-1:] == ["question"]
        if is_call or answers_again or is_next_question:
            move = label.start
            break
        seen.append(label)
    if move is None:
        return len(text)

    # The further step may begin with an Observation or a Question of one line, and a Thought.
    if seen and seen[-1].kind == "thought":
        move = seen.pop().start
    if seen and seen[-1].kind in ("observation", "question"):
        is_one_line = "\n" not in text[seen[-1].start : move].strip()
        return seen[-1].start if is_one_line else move
    return move
