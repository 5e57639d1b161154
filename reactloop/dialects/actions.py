"""Reading what follows an Action label: tool(...), tool[...], tool: ..., Action Input, JSON."""

import re

from reactloop.dialects import arguments, json_calls, unbracketed
from reactloop.dialects.labels import Label
from reactloop.dialects.reading import Move, Unreadable

NAME = re.compile(
    r"""
    \s*+ (?:```\w*+[ \t]*+\n\s*+)?                      # the call may stand in a fence
    (?:(?:use|call|run|invoke)[ ](?:the[ ])?(?=[`*"']{0,2}\w))?
    (?P<open>[`*"'\[]{0,3})
    (?P<name>final[ ]answer | [a-z](?:\\?\w|[.-]\w){0,80}
        (?:[ ](?!tool)[a-z]++(?=[ \t]*+\n\W{0,4}action[ ]input))?)   # Search Web
    (?P<close>[`*"'\]]{0,3}) (?:[ ]tool\b)? [ \t]*+
    """,
    re.IGNORECASE | re.VERBOSE,
)
NAME_IN_PROSE = re.compile(r"\b[a-z]++(?:\\?_[a-z]++)+|\b\w++(?=\W? tool\b)", re.IGNORECASE)
NOTHING = re.compile(
    r"[\s*`\"'(\[]*+(?:none|n/?a|null|aucune?|无|no (?:action|tool|further))(?!\w)", re.IGNORECASE
)
INPUT_ON_SAME_LINE = re.compile(r"[ \t,.]*+\(?(?:action[ _]?input|input) ?[:：]", re.IGNORECASE)
FINISHING = {"finish", "final_answer", "finalanswer", "answer", "final"}


def after_label(text: str, label: Label, later: list[Label]) -> Move | None:
    """None for "Action: None" and for prose, after which an answer may still follow."""
    if json_calls.begins_at(text, label.end):
        if move := from_json(text, label.end):
            return move
        raise Unreadable('its JSON needs both "action" and "action_input"')
    later = [other for other in later if other.kind != "json"]
    called = NAME.match(text, label.end)
    if not called or NOTHING.match(text, label.end) or (later and later[0].start < called.end()):
        return None
    name, at = tool_name(called["name"]), called.end()
    unclosed = label.open_mark + ("" if called["close"] else called["open"])
    given = later[0] if later and later[0].kind == "input" else None

    if same_line := INPUT_ON_SAME_LINE.match(text, at):  # search_web Action Input: tides
        start = same_line.end()
    elif given:  # search_web, and on the next line, Action Input: tides
        if re.match(r"[a-z]", text[at : given.start], re.IGNORECASE):
            name = name_in(text[label.end : given.start])
        start, unclosed = given.end, given.open_mark
    elif text.startswith(("(", "[", "（"), at):  # search_web(tides)
        return bracketed(name, text, at, wrapped="[" in unclosed)
    elif text.startswith((":", "："), at):  # search_web: tides
        start = at + 1
    elif re.match(r"""["“'«]|\s*(?:```\w*\s*\S|\{)""", text[at:]):  # search_web "tides"
        start = at
    elif name in FINISHING or re.match(r"[^\n]*\w", text[at:]):
        return None
    else:
        raise Unreadable(f"the Action names {name} but gives it no argument")
    reader = unbracketed.answer if name in FINISHING else unbracketed.argument
    argument, end = reader(text, start, later, name, unclosed)
    return call_or_answer(name, argument, end, written=text[start:end])


def tool_name(spelled: str) -> str:
    return spelled.replace("\\", "").replace(" ", "_").rpartition(".")[2].lower()


def name_in(prose: str) -> str:
    """As in "I will use the search_web tool"."""
    names = set(NAME_IN_PROSE.findall(prose[:300]))
    if len(names) != 1:
        raise Unreadable("the Action must be one tool's name")
    return tool_name(names.pop())


def call_or_answer(
    name: str, argument: str, end: int, thought: str | None = None, written: str = ""
) -> Move:
    if name not in FINISHING:
        written = arguments.FENCE.sub(r"\1", written).strip()
        return Move(end, name, argument, thought=thought, written=written)
    if not argument.strip():
        raise Unreadable("its answer is empty")
    return Move(end, answer=argument.strip(), thought=thought)


def from_json(text: str, start: int) -> Move | None:
    data, end = json_calls.data_at(text, start)
    for call in json_calls.calls_in(data):
        name, given = call["tool_name"], call["arguments"]
        if given is not None and not NOTHING.match(name):
            argument, written = arguments.from_data(given), arguments.from_data([given])
            return call_or_answer(tool_name(name), argument, end, call["think"], written)
    fields = data if isinstance(data, dict) else {}
    if (answer := json_calls.field(fields, "final_answer", "answer")) is None:
        return None
    thought = json_calls.field(fields, "thought")
    return call_or_answer("finish", arguments.from_data(answer), end, thought and str(thought))


def bracketed(name: str, text: str, start: int, wrapped: bool) -> Move:
    """tool(...) or tool[...]."""
    end = arguments.closing(text, start)
    if end is None:
        raise Unreadable(arguments.CUT_OFF)
    written, after = text[start + 1 : end - 1], text[end:].partition("\n")[0]
    ending = written.rstrip()[-3:]
    if ending not in ('"""', "'''", "```") and re.search(r"\n(Observation|Action):", written):
        raise Unreadable(arguments.CUT_OFF)  # that bracket belongs to a later line
    closed_early = arguments.left_open(after) < -wrapped and ending[-1:] not in "\"'`”’»"
    if closed_early or unbracketed.GOES_ON.match(after) or re.match(r" ?[(\[] ?[\d\"']", after):
        raise Unreadable("the whole argument must stand inside one pair of brackets")
    argument = arguments.unwrap(written, any_keyword=text[start] != "[")
    end += 0 if re.search(r"\w", after) else len(after)
    return call_or_answer(name, argument, end, written=written)
