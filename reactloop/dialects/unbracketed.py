"""Where an argument ends when no bracket says so, as after `Action Input:`."""

import re

from reactloop.dialects import arguments
from reactloop.dialects.labels import Label
from reactloop.dialects.reading import Unreadable

# What a stop word leaves behind: "Observ", "PAUSE".
STOP_WORDS = "|".join("Observation"[:length] for length in range(1, 12))
RESIDUE = re.compile(rf"\n[ \t*]{{0,9}}(?:{STOP_WORDS}|PAUSE|STOP|-{{3,9}}(?:END-{{0,9}})?)\Z")
PAUSE = re.compile(r"(?<=\S)[ \t]++[(\[*]{0,2}PAUSE[)\]*.]{0,2}[ \t]*+$", re.MULTILINE)
CODE_TOOL = re.compile("python|code|sql|script|shell|exec")
CODE = re.compile(r"\s*+(?:import|from \w+ import|def|SELECT|WITH) ")
PROSE = re.compile(r"[A-Z][a-z']*+,? (?!in |is |if |and |or )[a-z']++[^=(){}\[\]\n]*+\Z")
GOES_ON = re.compile(r"\s*+(?:\*\*|//|[-+*/^×÷%])\s*+(?:[\d(.]|\w++\()")  # ... * (5 + 6)


def argument(text: str, start: int, later: list[Label], tool: str, marks: str) -> tuple[str, int]:
    """`marks` are those that opened before it and close after it, as in `search_web: tides`."""
    code = bool(CODE_TOOL.search(tool) or CODE.match(text, start))
    if code:  # there, "answer: int = 5" and "input: str" are no labels
        later = [label for label in later if not text[label.start : label.end].islower()]
    value = PAUSE.split(until_next_label(text, start, later))[0]
    if enclosed := self_enclosed(text, start, value):
        return enclosed
    value = without_prose(value) if code else first_line(value.partition(" Observation:")[0])
    end, value = start + len(value), without_marks(value, marks)
    if not value.strip() or arguments.left_open(value) > 0 or re.search(r"[\d)] ?[-+*/^]\Z", value):
        raise Unreadable(arguments.CUT_OFF)
    bare = value.strip()
    if not code and bare[0] == "[" and arguments.closing(bare, 0) == len(bare):
        value = bare[1:-1]
    return arguments.unwrap(value), end


def answer(text: str, start: int, later: list[Label], tool: str, marks: str) -> tuple[str, int]:
    """The same for `Action: Finish`, whose argument may have any number of lines."""
    value = until_next_label(text, start, later)
    whole = without_marks(value, marks), start + len(value)
    enclosed = self_enclosed(text, start, value)
    return enclosed if enclosed and enclosed[1] >= whole[1] else whole


def until_next_label(text: str, start: int, later: list[Label]) -> str:
    end = next((label.start for label in later if label.start >= start), len(text))
    value = text[start:end]
    if not value.lstrip().startswith("```"):  # then a fence can only close the whole reply
        value = value.partition("\n```")[0]
    return without_residue(value)


def without_residue(value: str) -> str:
    return RESIDUE.sub("", value.rstrip()).rstrip()


def without_marks(value: str, marks: str) -> str:
    return value.removesuffix(marks[::-1].replace("[", "]"))


def self_enclosed(text: str, start: int, value: str) -> tuple[str, int] | None:
    """A fence, a JSON object and a string each show where they end."""
    start, value = start + len(value) - len(value.lstrip()), value.lstrip()
    if fence := arguments.FENCE.match(text, start):
        return arguments.unwrap(fence[0]), fence.end()
    end = arguments.closing(value, 0) if value.startswith("{") else None
    if end and arguments.is_object(value[:end]) and not re.match(r"[\[.]\S", value[end:]):
        return arguments.from_object(value[:end]), start + end
    string = arguments.STRING.match(value)
    if string and value[string.end() :].partition("\n")[0].strip() in ("", "."):
        return arguments.unwrap(string[0]), start + string.end()
    return None


def first_line(value: str) -> str:
    """With the lines that plainly continue it, as a long sum's do."""
    lines = value.split("\n")
    depth, begun = 0, False
    for count, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        depth, begun = depth + arguments.left_open(line), begun or bool(line.strip())
        unfinished = depth > 0 or re.search(r"(?:[-+/,]|(?<!\*)\*) ?\Z", line[-3:])
        if begun and not (following.strip() and (unfinished or GOES_ON.match(following))):
            return "\n".join(lines[:count]).rstrip()
    return value


def without_prose(code: str) -> str:
    lines = code.split("\n")
    while len(lines) > 1 and (not lines[-1].strip() or PROSE.match(lines[-1])):
        lines.pop()
    return "\n".join(lines)
