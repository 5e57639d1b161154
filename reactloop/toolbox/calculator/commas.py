"""Deciding what each comma means: it groups thousands, or it separates the items of a list.

That depends on the brackets around it: 318,246 is one number, but max(318,246) has two.
"""

import re
from dataclasses import dataclass, field
from typing import Literal

from reactloop.base.errors import ToolError
from reactloop.toolbox.calculator.operations import FUNCTIONS_OF_A_LIST, FUNCTIONS_OF_TWO

MAX_BRACKETS = 50  # one inside another
GROUPED_BY_COMMAS = re.compile(r"(?<![\w.])[1-9]\d{0,2}(?:,\d{3}(?!\d))++")  # 2,102,650
INNER = "\0"  # stands for the content of an inner pair of brackets
STRAY_COMMA = "a comma cannot stand there. Put a list in a function: sum, mean, min or max."

# What a pair of brackets holds. "round" is one number, and perhaps its decimals or its base.
Content = Literal["one", "list", "round"]


@dataclass
class Brackets:
    """What stands directly inside one pair of brackets, or outside all brackets."""

    holds: Content
    pieces: list[str] = field(default_factory=list)  # its text, with INNER for each inner pair
    inner_texts: list[str] = field(default_factory=list)

    def finished_text(self) -> str:
        """Return the text without its thousands commas, and with the inner texts put back."""
        text = "".join(self.pieces)
        is_spaced = ", " in text  # then the commas with no space are inside numbers
        if self.holds != "list" or is_spaced:
            text = GROUPED_BY_COMMAS.sub(lambda number: number[0].replace(",", ""), text)
        if self.has_doubtful_comma(text, is_spaced):
            raise comma_error(text)
        inner_texts = iter(self.inner_texts)
        return re.sub(INNER, lambda _: next(inner_texts), text)

    def has_doubtful_comma(self, text: str, is_spaced: bool) -> bool:
        """Return whether a comma that is left in the text may be a part of a number."""
        if self.holds == "one":
            return "," in text  # 1,5 * 2
        if is_spaced and re.search(r"\d,\d", text):  # max(1,5, 2)
            return True
        if re.search(r",0\d", text):  # max(100,05): no item of a list begins like that
            return True
        if self.holds == "round":
            return bool(re.fullmatch(r"\d+,\d+", text))  # round(2,5)
        return bool(re.search(r"(?<![\d.])[1-9]\d?,\d{3}(?!\d)", text))  # sum(1,200)


def without_thousands_commas(text: str) -> str:
    """Return the text without the commas that group thousands. Refuse an ambiguous comma."""
    text = text.replace(INNER, "?")  # either one is a syntax error
    stack = [Brackets("one")]  # the pairs that are open, the innermost last
    previous = ""
    for piece in re.findall(r"[][()]|[^][()]+", text):
        if piece in ("(", "["):
            stack[-1].pieces.append(piece)
            stack.append(Brackets(content_of(piece, previous, stack[-1])))
            if len(stack) > MAX_BRACKETS:
                raise ToolError(
                    f"the expression is nested too deeply (over {MAX_BRACKETS}). Split it."
                )
        elif piece in (")", "]") and len(stack) > 1:
            inner_text = stack.pop().finished_text()
            stack[-1].pieces.append(INNER + piece)
            stack[-1].inner_texts.append(inner_text)
        else:
            stack[-1].pieces.append(piece)
        previous = piece
    if len(stack) > 1:
        raise ToolError("syntax error: a bracket is not closed. Close it.")
    return stack[0].finished_text()


def content_of(bracket: str, previous: str, outer: Brackets) -> Content:
    """Return what an opening bracket holds, by the text that stands just before it."""
    function = re.split(r"[^a-z\d]", previous.strip())[-1]
    if function in ("round", "log"):
        return "round"
    if bracket == "[" or function in FUNCTIONS_OF_A_LIST or function in FUNCTIONS_OF_TWO:
        return "list"
    if previous == "(" and outer.holds == "list":  # sum((1, 2))
        return "list"
    return "one"


def comma_error(text: str) -> ToolError:
    """Return the refusal of the text's first comma between digits, with its two readings."""
    pair = re.search(r"(\d{1,20}),(\d{1,20})", text)
    if not pair:
        return ToolError(STRAY_COMMA)
    left, right = pair.groups()
    groups_thousands = len(right) == 3 and int(left) != 0
    one_number = left + right if groups_thousands else f"{left}.{right}"
    return ToolError(
        f"the comma in {left},{right} is ambiguous: it may be the number {one_number}, or the two "
        f"numbers {left}, {right}. Write decimals with a point, large numbers without separators, "
        "and a space after each comma of a list."
    )
