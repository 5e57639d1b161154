"""Reading a call in one of five shapes: f(x), f[x], f: x, f with an Action Input, and JSON.

Only a whole call is read. Words after it on its line, or half an argument, make it none.
"""

import ast
import json
import re
from collections.abc import Collection
from dataclasses import dataclass

from reactloop.dialects import arguments, json_calls
from reactloop.dialects.arguments import Unreadable
from reactloop.dialects.labels import Label

NO_MOVE = "it has neither an Action nor a Final Answer"
NAME = re.compile(
    r"""
    \s*+ (?:```\w*+[ \t]*+\n\s*+)?                  # a fence around the call
    (?:(?:use|call)[ ](?:the[ ])?)?                 # "Use the"
    (?P<open>[`*\[]{0,3}) (?:functions\.)?
    (?P<name>final[ ]answer|[a-z](?:\\?\w|-\w){0,80}+)
    (?P<close>[`*\]]{0,3}) (?:[ ]tool\b)? [ \t]*+
    """,
    re.IGNORECASE | re.VERBOSE,
)
NO_TOOL = re.compile(
    r"[\s*`\"'(\[]*+(?:none|n/?a|null|aucune?|无|no (?:action|tool|further))(?!\w)", re.IGNORECASE
)
# After a whole call, its line holds only closing marks, or the tag of a further call.
END_OF_LINE = re.compile(r"[ \t.;。*`\]]*+(?:$|(?=<tool_call|<function|\[TOOL))", re.MULTILINE)
# The rest of a line that only speaks of the call, as " is not needed" does.
SENTENCE = re.compile(r",? (?!.*(?:\w[(\[]|Input:|Observation))(?:[a-zA-Z]{2}|I\b)")
# Other prompts teach a model to end a call with a word of its own. A server that stops the model
# at "Observation" may leave the start of that word.
STOP_WORD = re.compile(r"\n[ \t*]{0,9}(?:PAUSE|Obs[ervation]{0,8}|```)\Z")
# An argument with no brackets is in doubt if it runs into the next step, or ends in an operator.
RUNS_ON_OR_BREAKS_OFF = re.compile(r"Observation:|PAUSE|[\d)] ?[-+*/^]\Z")
STEP_KINDS = ("thought", "action", "observation", "answer")
# Other prompts teach a model to answer by calling one of these, as in Finish[Canberra].
FINISHING_NAMES = {"finish", "final_answer", "finalanswer", "answer", "final"}


@dataclass
class Move:
    """A reply's first call or answer. If the reply has neither, `problem` says why."""

    end: int
    start: int = 0
    text: str = ""  # what agent.py's patterns are given to read. It is empty if there is no move
    said: str = ""  # the reply up to the end of the move
    answer: str | None = None
    written: str = ""  # a call's argument with its quotes or its keyword: city="Oslo"
    thought: str | None = None  # only if the move is JSON that holds its thought
    problem: str = NO_MOVE


def read_call(text: str, label: Label, later: list[Label], tools: Collection[str]) -> Move | None:
    """Return the move that an Action label or JSON introduces. `later` are the labels after it.

    Return None for "Action: None" and for prose, because an answer may still follow those.
    """
    if label.kind == "json" or json_calls.begins_at(text, label.end):
        return read_json(text, label, tools)
    later = [other for other in later if other.kind != "json"]
    called = NAME.match(text, label.end)
    if not called or NO_TOOL.match(text, label.end) or (later and later[0].start < called.end()):
        return None

    name, start = called["name"], called.end()
    open_marks = label.open_mark if called["close"] else label.open_mark + called["open"]
    if later and later[0].kind == "input":  # f, and then Action Input: x
        if text[start : later[0].start].strip("().,\n "):
            raise Unreadable("the Action must be one tool's name")
        start, open_marks = later[0].end, later[0].open_mark
    elif text.startswith(("(", "[", "（"), start):  # f(x) or f[x]
        return read_bracketed(text, name, start, tools)
    elif text.startswith((":", "："), start):  # f: x
        start += 1
    elif not re.match(r'["{]|\s*```.*\n.', text[start:]):  # f "x" needs no colon, nor does a fence
        if END_OF_LINE.match(text, start) and not is_finishing(name, tools):
            raise Unreadable(f"the Action names {name} but gives it no argument")
        return None

    written = unbracketed(text, start, later)
    end = start + len(written)
    written = written.removesuffix(open_marks[::-1].replace("[", "]"))  # "]**" closes "**["
    if not is_finishing(name, tools) and not is_whole(arguments.dedented(written)):
        raise Unreadable("it is not clear where its argument ends")
    if re.fullmatch(r"\s*\[[^][]*\]", written):  # Action Input: [tides]
        written = written.strip()[1:-1]
    return as_move(name, arguments.unwrap(written), written, end, tools)


def read_bracketed(text: str, name: str, start: int, tools: Collection[str]) -> Move | None:
    """Return the call f(x) or f[x], whose opening bracket is at `start`."""
    end = arguments.after_closing_bracket(text, start)
    if end is None or "\nObservation:" in text[start:end]:
        raise Unreadable(arguments.CUT_OFF)
    written = text[start + 1 : end - 1]
    argument = arguments.unwrap(written, any_keyword=text[start] != "[")
    if SENTENCE.match(text, end):
        return None
    end = end_of_line(text, end)
    next_line = text[end:].lstrip().partition("\n")[0]
    if arguments.after_closing_bracket(f"({next_line}", 0):  # it has one closing bracket too many
        raise Unreadable("the whole argument must stand inside one pair of brackets")
    return as_move(name, argument, written, end, tools)


def end_of_line(text: str, end_of_call: int) -> int:
    """Return where a call's line ends. Raise Unreadable if more stands on it, as in f(3) * 5."""
    rest = END_OF_LINE.match(text, end_of_call)
    if not rest:
        # Small models often write search("a") and search("b"), and must be told what to do.
        raise Unreadable(
            "it has more than one call, or words after its call. "
            "Make only the first call, and wait for its result"
        )
    return rest.end()


def unbracketed(text: str, start: int, later: list[Label]) -> str:
    """Return the argument from `start` on: a fence, JSON, a string, or all up to the next label."""
    first = len(text) - len(text[start:].lstrip())
    enclosed = arguments.FENCE.match(text, first) or arguments.STRING.match(text, first)
    end = enclosed.end() if enclosed else None
    if text.startswith("{", first):
        end = arguments.after_closing_bracket(text, first)
    if end and END_OF_LINE.match(text, end):
        return text[start:end]

    for label in later:
        is_code = text[label.start : label.end].islower()  # as in "answer: int = 5"
        if label.kind in STEP_KINDS and not label.inline and not is_code:
            text = text[: label.start]
            break
    return STOP_WORD.sub("", text[start:].rstrip()).rstrip()


def is_whole(argument: str) -> bool:
    """Return whether a text with no brackets around it is surely the argument, and all of it."""
    if argument.startswith(('"', "'", "```", "{")):
        return True  # unwrap() checks that it closes
    if not argument or RUNS_ON_OR_BREAKS_OFF.search(argument):
        return False
    if "\n" not in argument:
        return arguments.after_closing_bracket(f"({argument})", 0) is not None
    # A further line may be a remark, and no part of the argument. In a program it cannot be.
    try:
        ast.parse(argument)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return bool(re.search("[)=]", argument.splitlines()[-1]))  # "Done" would be Python too


def read_json(text: str, label: Label, tools: Collection[str]) -> Move | None:
    """Return the call or the answer in the JSON after the label, or None if it holds neither."""
    data, end = json_calls.data_at(text, label.end)
    for call in json_calls.calls_in(data):
        name, given = call["tool_name"], call["arguments"]
        if given is not None and not NO_TOOL.match(name):
            argument, written = arguments.from_data(given), arguments.as_json(given)
            move = as_move(name, argument, written, end_of_line(text, end), tools)
            move.thought = call["think"]
            return move
    if isinstance(data, dict) and (answer := json_calls.field(data, "final_answer", "answer")):
        return as_answer(arguments.from_data(answer), end)
    if label.kind == "action":
        raise Unreadable('its JSON needs both "action" and "action_input"')
    return None


def tool_name(spelled: str) -> str:
    r"""Return "search_web" for "Search Web", "search\_web" or "functions.search_web"."""
    return spelled.replace("\\", "").replace(" ", "_").lower().removeprefix("functions.")


def is_finishing(name: str, tools: Collection[str]) -> bool:
    """Return whether a call of this name is an answer. A tool that the agent has always runs."""
    return tool_name(name) in FINISHING_NAMES - {tool.lower() for tool in tools}


def as_move(name: str, argument: str, written: str, end: int, tools: Collection[str]) -> Move:
    """Return a call as prompt.md teaches it. `written` is the argument before it was unwrapped."""
    if is_finishing(name, tools):
        return as_answer(argument, end)
    quoted = json.dumps(argument, ensure_ascii=False)
    fence = arguments.FENCE.fullmatch(written.strip())
    written = fence[1] if fence else written
    return Move(end, text=f"Action: {tool_name(name)}({quoted})", written=written.strip())


def as_answer(answer: str, end: int) -> Move:
    """Return an answer as prompt.md teaches it."""
    answer = answer.strip()
    if not answer:
        raise Unreadable("its answer is empty")
    return Move(end, text=f"Final Answer: {answer}", answer=answer)
