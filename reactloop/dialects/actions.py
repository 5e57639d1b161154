"""Reading what follows an Action label: tool(...), tool[...], tool: ..., Action Input or JSON."""

import re
from collections.abc import Collection
from dataclasses import replace

from reactloop.dialects import arguments, json_calls, unbracketed
from reactloop.dialects.labels import Label
from reactloop.dialects.reading import Move, Unreadable

NAME = re.compile(
    r"""
    \s*+ (?:```\w*+[ \t]*+\n\s*+)?                                  # a fence around the call
    (?:(?:use|call|run|invoke)[ ](?:the[ ])?(?=[`*"']{0,2}\w))?     # "Use the"
    (?P<open>[`*"'\[]{0,3})                                         # a mark before the name
    (?P<name>
        final[ ]answer
      | [a-z](?:\\?\w|[.-]\w){0,80}                                 # functions.search\_web
        (?:[ ](?!tool)[a-z]++(?=[ \t]*+\n\W{0,4}action[ ]input))?   # the "Web" of "Search Web"
    )
    (?P<close>[`*"'\]]{0,3}) (?:[ ]tool\b)? [ \t]*+
    """,
    re.IGNORECASE | re.VERBOSE,
)
# A word with an underscore in it, or the word before "tool".
NAME_IN_PROSE = re.compile(r"\b[a-z]++(?:\\?_[a-z]++)+|\b\w++(?=\W? tool\b)", re.IGNORECASE)
NO_TOOL = re.compile(
    r"[\s*`\"'(\[]*+(?:none|n/?a|null|aucune?|无|no (?:action|tool|further))(?!\w)", re.IGNORECASE
)
INPUT_ON_SAME_LINE = re.compile(r"[ \t,.]*+\(?(?:action[ _]?input|input) ?[:：]", re.IGNORECASE)
OPENS_ARGUMENT = re.compile(r"""["“'«]|\s*(?:```\w*\s*\S|\{)""")  # a quote, a fence or JSON
MORE_BRACKETS = re.compile(r" ?[(\[] ?[\d\"']")  # the (3) of calculate(1 + 2)(3)
# Other prompts teach a model to answer by calling one of these, as in Finish[Canberra].
FINISHING_NAMES = {"finish", "final_answer", "finalanswer", "answer", "final"}


def read_action(
    text: str, label: Label, later: list[Label], tools: Collection[str] = ()
) -> Move | None:
    """Return the move that follows an Action label. `later` are the labels after that label.

    Return None for "Action: None" and for prose, because an answer may still follow those.
    """
    if json_calls.begins_at(text, label.end):
        move = read_json(text, label.end, tools)
        if not move:
            raise Unreadable('its JSON needs both "action" and "action_input"')
        return move

    later = [other for other in later if other.kind != "json"]
    called = NAME.match(text, label.end)
    if not called or NO_TOOL.match(text, label.end):
        return None
    if later and later[0].start < called.end():
        return None  # what looked like a name is the next label

    name, after_name = tool_name(called["name"]), called.end()
    open_marks = label.open_mark if called["close"] else label.open_mark + called["open"]
    input_on_same_line = INPUT_ON_SAME_LINE.match(text, after_name)

    if input_on_same_line:  # search_web Action Input: tides
        start = input_on_same_line.end()
    elif later and later[0].kind == "input":  # search_web, and below it, Action Input: tides
        input_label = later[0]
        if re.match(r"[a-z]", text[after_name : input_label.start], re.IGNORECASE):
            name = name_in_prose(text[label.end : input_label.start])
        start, open_marks = input_label.end, input_label.open_mark
    elif text.startswith(("(", "[", "（"), after_name):  # search_web(tides)
        call = read_bracketed(name, text, after_name, in_brackets="[" in open_marks)
        return call_or_answer(call, tools)
    elif text.startswith((":", "："), after_name):  # search_web: tides
        start = after_name + 1
    elif OPENS_ARGUMENT.match(text, after_name):  # search_web "tides"
        start = after_name
    elif is_finishing(name, tools) or re.match(r"[^\n]*\w", text[after_name:]):
        return None  # a bare "Finish", or a sentence
    else:
        raise Unreadable(f"the Action names {name} but gives it no argument")

    if is_finishing(name, tools):
        answer, end = unbracketed.read_answer(text, start, later, open_marks)
        return answer_move(answer, end)
    written, end = unbracketed.read_argument(text, start, later, name, open_marks)
    return call_move(name, arguments.unwrap(written), written, end)


def tool_name(spelled: str) -> str:
    r"""Return "search_web" for "Search Web", "search\_web" or "functions.search_web"."""
    name = spelled.replace("\\", "").replace(" ", "_").lower()
    return name.rpartition(".")[2]


def name_in_prose(prose: str) -> str:
    """Return the tool's name in a sentence such as "I will use the search_web tool"."""
    names = set(NAME_IN_PROSE.findall(prose[:300]))
    if len(names) != 1:
        raise Unreadable("the Action must be one tool's name")
    return tool_name(names.pop())


def is_finishing(name: str, tools: Collection[str]) -> bool:
    """Return whether a call of this name is an answer. A tool that the agent has always runs."""
    return name in FINISHING_NAMES and name not in {tool_name(tool) for tool in tools}


def call_move(name: str, argument: str, written: str, end: int) -> Move:
    """Return the Move for a call. `written` is the argument before it was unwrapped."""
    written = arguments.FENCE.sub(r"\1", written).strip()
    return Move(tool=name, argument=argument, written=arguments.undoubled(written), end=end)


def answer_move(answer: str, end: int) -> Move:
    """Return the Move for an answer, which must not be empty."""
    if not answer.strip():
        raise Unreadable("its answer is empty")
    return Move(answer=answer.strip(), end=end)


def call_or_answer(call: Move, tools: Collection[str]) -> Move:
    """Return the call as it is, or the answer that a call such as Finish[Canberra] gives."""
    if call.tool and is_finishing(call.tool, tools):
        return answer_move(call.argument, call.end)
    return call


def read_json(text: str, start: int, tools: Collection[str]) -> Move | None:
    """Return the call or the answer in the JSON at `start`, or None if it holds neither."""
    data, end = json_calls.data_at(text, start)
    for call in json_calls.calls_in(data):
        name, given = call["tool_name"], call["arguments"]
        if given is not None and not NO_TOOL.match(name):
            argument = arguments.from_data(given)
            written = arguments.as_json(given)
            move = call_or_answer(call_move(tool_name(name), argument, written, end), tools)
            return replace(move, thought=call["think"])

    if not isinstance(data, dict):
        return None
    answer = json_calls.field(data, "final_answer", "answer")
    if answer is None:
        return None
    thought = json_calls.field(data, "thought")
    move = answer_move(arguments.from_data(answer), end)
    return replace(move, thought=str(thought) if thought else None)


def read_bracketed(name: str, text: str, start: int, in_brackets: bool) -> Move:
    """Return the call tool(...) or tool[...], whose opening bracket is at `start`.

    `in_brackets` says that the whole call stands in brackets too, as in [search_web[tides]].
    """
    end = arguments.after_closing_bracket(text, start)
    if end is None:
        raise Unreadable(arguments.CUT_OFF)
    written = text[start + 1 : end - 1]
    rest_of_line = text[end:].partition("\n")[0]

    ends_block = written.rstrip().endswith(('"""', "'''", "```"))
    if re.search(r"\n(Observation|Action):", written) and not ends_block:
        raise Unreadable(arguments.CUT_OFF)  # the closing bracket belongs to a later step
    if arguments.has_unpaired_quote(written):
        raise Unreadable(arguments.CUT_OFF)  # the closing bracket may be part of the argument
    if goes_on_after_bracket(written, rest_of_line, in_brackets):
        raise Unreadable("the whole argument must stand inside one pair of brackets")

    if not re.search(r"\w", rest_of_line):
        end += len(rest_of_line)  # only a full stop or a closing mark follows
    argument = arguments.unwrap(written, any_keyword=text[start] != "[")
    return call_move(name, argument, written, end)


def goes_on_after_bracket(written: str, rest_of_line: str, in_brackets: bool) -> bool:
    """Return whether the argument goes on after its bracket, as in calculate(3 + 4) * 5."""
    if unbracketed.CALCULATION_GOES_ON.match(rest_of_line) or MORE_BRACKETS.match(rest_of_line):
        return True
    if not written.strip() or written.rstrip()[-1] in "\"'`”’»":
        return False  # a closing quote shows that the argument has ended
    closing_brackets = -arguments.open_brackets(rest_of_line)
    expected = 1 if in_brackets else 0
    return closing_brackets > expected
