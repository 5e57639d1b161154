"""Finding where an argument ends when no bracket says so, as after `Action Input:`."""

import re

from reactloop.dialects import arguments
from reactloop.dialects.labels import Label
from reactloop.dialects.reading import Unreadable

# Other prompts teach a model to end a call with a word of its own: "PAUSE", "---END---",
# or the start of "Observation", which a server's stop word may cut anywhere.
STARTS_OF_OBSERVATION = "|".join("Observation"[:length] for length in range(1, 12))
STOP_LINE = re.compile(
    rf"\n[ \t*]{{0,9}}(?:{STARTS_OF_OBSERVATION}|PAUSE|STOP|-{{3,9}}(?:END-{{0,9}})?)\Z"
)
PAUSE_AT_LINE_END = re.compile(r"(?<=\S)[ \t]++[(\[*]{0,2}PAUSE[)\]*.]{0,2}[ \t]*+$", re.MULTILINE)
CODE_TOOL = re.compile("python|code|sql|script|shell|exec")  # in the tool's name
STARTS_CODE = re.compile(r"\s*+(?:import|from \w+ import|def|SELECT|WITH) ")
# "This prints them in order." It begins with two words, and has no brackets and no "=".
SENTENCE = re.compile(r"[A-Z][a-z']*+,? (?!in |is |if |and |or )[a-z']++[^=(){}\[\]\n]*+\Z")
CALCULATION_GOES_ON = re.compile(r"\s*+(?:\*\*|//|[-+*/^×÷%])\s*+(?:[\d(.]|\w++\()")  # * (5 + 6)
CALCULATION_BREAKS_OFF = re.compile(r"[\d)] ?[-+*/^]\Z")  # 1234 *
LINE_IS_UNFINISHED = re.compile(r"(?:[-+/,]|(?<!\*)\*) ?\Z")  # it ends in an operator or a comma


def read_argument(
    text: str, start: int, later: list[Label], tool: str, open_marks: str
) -> tuple[str, int]:
    """Return the argument that begins at `start`, as it is written, and where it ends.

    `open_marks` opened before the call and close after it, like the ** of **search_web: tides**.
    """
    is_code = bool(CODE_TOOL.search(tool) or STARTS_CODE.match(text, start))
    if is_code:  # in code, "answer: int = 5" and "input: str" are no labels
        later = [label for label in later if not text[label.start : label.end].islower()]
    value = STOP_LINE.sub("", until_next_label(text, start, later)).rstrip()
    value = PAUSE_AT_LINE_END.split(value)[0]
    enclosed = read_enclosed(text, start, value)
    if enclosed:
        return enclosed

    if is_code:
        value = without_final_sentences(value)
    else:
        value = first_logical_line(value.partition(" Observation:")[0])
    end = start + len(value)
    value = without_closing_marks(value, open_marks)

    bare = value.strip()
    if not bare or arguments.open_brackets(value) > 0 or CALCULATION_BREAKS_OFF.search(value):
        raise Unreadable(arguments.CUT_OFF)
    if not is_code and bare[0] == "[" and arguments.after_closing_bracket(bare, 0) == len(bare):
        return bare[1:-1], end  # Action Input: [tides]
    return value, end


def read_answer(text: str, start: int, later: list[Label], open_marks: str) -> tuple[str, int]:
    """Return the answer after `Action: Finish`, which may have many lines, and where it ends."""
    value = until_next_label(text, start, later)
    end = start + len(value)
    enclosed = read_enclosed(text, start, value)
    if enclosed:
        written, enclosed_end = enclosed
        if enclosed_end >= end:  # the quotes or the fence hold all of the answer
            return arguments.unwrap(written), enclosed_end
    return without_closing_marks(value, open_marks), end


def until_next_label(text: str, start: int, later: list[Label]) -> str:
    """Return the text from `start` to the next label, or to the end of the reply."""
    end = next((label.start for label in later if label.start >= start), len(text))
    value = text[start:end]
    if not value.lstrip().startswith("```"):  # then a fence can only close the whole reply
        value = value.partition("\n```")[0]
    return value.rstrip()


def without_closing_marks(value: str, open_marks: str) -> str:
    """Take off the marks that close `open_marks`, such as the "]**" that closes "**["."""
    closing_marks = open_marks[::-1].replace("[", "]")
    return value.removesuffix(closing_marks)


def read_enclosed(text: str, start: int, value: str) -> tuple[str, int] | None:
    """Return the fence, the JSON object or the string that opens the value, and where it ends."""
    start += len(value) - len(value.lstrip())
    value = value.lstrip()

    fence = arguments.FENCE.match(text, start)
    if fence:
        return fence[0], fence.end()

    if value.startswith("{"):
        end = arguments.after_closing_bracket(value, 0)
        if end and arguments.is_object(value[:end]):
            is_code = re.match(r"[\[.]\S", value[end:])  # {"a": 1}["a"]
            if not is_code:
                return value[:end], start + end

    string = arguments.STRING.match(value)
    if string:
        rest_of_line = value[string.end() :].partition("\n")[0]
        if rest_of_line.strip() in ("", "."):
            return string[0], start + string.end()
    return None


def first_logical_line(value: str) -> str:
    """Return the first line, with the lines that plainly continue it, as in a long calculation."""
    lines = value.split("\n")
    depth = 0
    for index, line in enumerate(lines[:-1]):
        if not line.strip():
            continue  # the argument has not begun yet
        following = lines[index + 1]
        depth += arguments.open_brackets(line)
        is_unfinished = depth > 0 or LINE_IS_UNFINISHED.search(line[-3:])
        goes_on = is_unfinished or CALCULATION_GOES_ON.match(following)
        if not goes_on or not following.strip():
            return "\n".join(lines[: index + 1]).rstrip()
    return value.rstrip()


def without_final_sentences(code: str) -> str:
    """Drop the sentences that a model writes below its code."""
    lines = code.split("\n")
    while len(lines) > 1 and (not lines[-1].strip() or SENTENCE.match(lines[-1])):
        lines.pop()
    return "\n".join(lines)
