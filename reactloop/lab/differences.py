"""What differs between two setups, and between two runs. A report and the lab's page show it."""

import re
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple, TypeVar

from reactloop.base import settings
from reactloop.base.text import shorten
from reactloop.lab.switches import Setup, switch_off
from reactloop.run import display
from reactloop.run.answer import Answer
from reactloop.run.prompt_parts import Rule, rules_of
from reactloop.run.tool import ToolsByName

# A word such as 8,849 or l'eau, or any other one character, with the spaces that follow it.
WORD = re.compile(r"(?:\w+(?:[.,'’]\w+)*|.) *", re.DOTALL)
MAX_WORDS = 3000  # difflib is slow on longer texts, so those are marked as a whole
Item = TypeVar("Item")


class Piece(NamedTuple):
    """Some words of a text."""

    text: str
    differs: bool  # whether the other text lacks them


Marked = list[Piece]  # joined, the pieces are the whole text


def marked(first: str, second: str) -> tuple[Marked, Marked]:
    """Return both texts in pieces, with the words that differ marked."""
    old, new = WORD.findall(first), WORD.findall(second)
    if first == second or len(old) + len(new) > MAX_WORDS:
        return [Piece(first, first != second)], [Piece(second, first != second)]
    matcher = SequenceMatcher(None, [word.strip() for word in old], [word.strip() for word in new])
    before, after = [], []
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        before.append(Piece("".join(old[old_start:old_end]), kind != "equal"))
        after.append(Piece("".join(new[new_start:new_end]), kind != "equal"))
    return [piece for piece in before if piece.text], [piece for piece in after if piece.text]


def partners(
    old: list[Item], new: list[Item], key: Callable[[Item], Hashable]
) -> Iterator[tuple[Item | None, Item | None]]:
    """Line up two lists, so that items with the same key meet. A gap is filled with None."""
    matcher = SequenceMatcher(None, [key(item) for item in old], [key(item) for item in new])
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        yield from zip_longest(old[old_start:old_end], new[new_start:new_end])


# Two setups.


@dataclass(frozen=True)
class Side:
    """One way to run an agent: a prompt as it was typed, the tools, and what is switched off."""

    label: str  # such as "with prompt.md"
    prompt: str | None  # its text. None for an agent that has no prompt of its own
    tools: list[Any] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)  # these two are given to `switch_off`
    rules: list[int | Rule] = field(default_factory=list)
    model: str = ""  # its name, which is needed only if the other side has another

    @cached_property
    def setup(self) -> Setup:
        """Return the prompt and the tools that are left, which the agent is given."""
        return switch_off(self.prompt, self.tools, parts=self.parts, rules=self.rules)

    @property
    def options(self) -> dict[str, Any]:
        """Return the options that make an agent run in this way."""
        if "tools" in self.parts or len(self.setup.tools) < len(self.tools):
            return {"prompt": self.setup.prompt, "tools": self.setup.tools}
        return {"prompt": self.setup.prompt}


class Change(NamedTuple):
    """One thing in which the second side differs from the first."""

    name: str  # such as "with rule 7 (French)" or "without the tool calculate"
    before: Marked  # its text on the first side, if it has one
    after: Marked


class Passage(NamedTuple):
    """A rule of a prompt, or one of its other paragraphs."""

    name: str  # such as "rule 6 (Arithmetic)"
    title: str  # the name without the number, which changes when another rule is added
    text: str


def changes(first: Side, second: Side) -> list[Change]:
    """Return all that differs between two sides: typed text, switches, tools and the model."""
    found = edits(first.prompt or "", second.prompt or "")
    found += only_in(first, second, "with", "without")
    found += only_in(second, first, "without", "with")
    if first.model != second.model:
        found.append(Change(f"with the model {second.model}", *marked(first.model, second.model)))
    # A tool that is switched off is found twice, since it is also missing from the tools.
    return list({(change.name, str(change.after)): change for change in found}.values())


def named(found: list[Change]) -> str:
    """Return the names of the changes, as one phrase."""
    return "; ".join(change.name for change in found)


def only_in(side: Side, other: Side, if_off: str, if_on: str) -> Iterator[Change]:
    """Yield a change for each part that only this side switches off, and each tool only it has."""
    texts = {passage.name: passage.text for passage in passages(side.prompt or "")}
    for part in side.setup.left_out:
        if part not in other.setup.left_out:
            yield Change(f"{if_off} {part}", *marked(texts.get(part, ""), ""))
    other_tools = ToolsByName(other.setup.tools)
    for name in ToolsByName(side.setup.tools):
        if name not in other_tools:
            yield Change(f"{if_on} the tool {name}", *marked("", ""))


def edits(first: str, second: str) -> list[Change]:
    """Return each rule or paragraph that was added to a prompt, taken out of it, or reworded."""
    found = []
    for old, new in partners(passages(first), passages(second), lambda passage: passage.title):
        if old and new and old.text != new.text:
            how = "reworded" if old.title == new.title else f"in place of {old.name}"
            found.append(Change(f"with {new.name} {how}", *marked(old.text, new.text)))
        elif old and not new:
            found.append(Change(f"without {old.name}", *marked(old.text, "")))
        elif new and not old:
            found.append(Change(f"with {new.name}", *marked("", new.text)))
    if not found and first.strip() != second.strip():
        found.append(Change("with other spacing or numbering", *marked("", "")))
    return found


def passages(prompt: str) -> list[Passage]:
    """Cut a prompt into its rules and its other paragraphs."""
    prompt = settings.without_keys(prompt)  # a key could not be found once it is in pieces
    found: list[Passage] = []
    position = 0
    for rule in rules_of(prompt):
        found += paragraphs(prompt[position : rule.start])
        found.append(Passage(f"rule {rule.number} ({rule.name})", rule.name, rule.text.strip()))
        position = rule.end
    return [*found, *paragraphs(prompt[position:])]


def paragraphs(text: str) -> Iterator[Passage]:
    """Yield the paragraphs of a text. Each is named by its first words."""
    for paragraph in re.split(r"\n\s*\n", text):
        if paragraph.strip():
            name = f'the text "{shorten(paragraph, 40)}"'
            yield Passage(name, name, paragraph.strip())


# Two runs.

StepLines = list[display.Line]


class MarkedStep(NamedTuple):
    """A step, as it is shown beside a step of the other run."""

    number: int  # in its own run, from 1
    lines: list[tuple[str, Marked]]  # each has a label, such as "Thought", and its text


def steps_of(run: Answer) -> list[StepLines]:
    """Return the lines of each step of a run. The last step also has the answer."""
    steps = [display.step_lines(step) for step in run.steps] or [[]]
    steps[-1].append(("Final Answer" if run.found else "Result", run.text))
    return steps


def lined_up(
    first: list[StepLines], second: list[StepLines]
) -> list[tuple[MarkedStep | None, MarkedStep | None]]:
    """Put the steps of two runs in rows. The same calls share a row, and so do the answers."""

    def move(step: tuple[int, StepLines]) -> Hashable:
        lines = dict(step[1])
        return lines.get("Action"), "Final Answer" in lines

    rows = []
    for old, new in partners(list(enumerate(first, 1)), list(enumerate(second, 1)), move):
        rows.append((marked_step(old, new, 0), marked_step(new, old, 1)))
    return rows


def marked_step(
    step: tuple[int, StepLines] | None, partner: tuple[int, StepLines] | None, column: int
) -> MarkedStep | None:
    """Mark each line of a numbered step against its partner's line that has the same label."""
    if step is None:
        return None
    number, lines = step
    other_lines = partner[1] if partner else lines  # a step that stands alone needs no marks
    shown = []
    for label, text in lines:
        other = text if (label, text) in other_lines else dict(other_lines).get(label, "")
        texts = (other, text) if column else (text, other)
        shown.append((label, marked(*texts)[column]))
    return MarkedStep(number, shown)


def calls_of(run: Answer) -> list[str]:
    """Return each call that the model asked for, with its argument."""
    return [display.call_text(step.tool, step.argument) for step in run.steps if step.tool]


def in_short(first: Answer, second: Answer) -> str:
    """Say in one sentence what differs between two runs."""
    same_calls = calls_of(first) == calls_of(second)
    if first.text != second.text:
        return f"The answers differ, and the calls {'are the same' if same_calls else 'do too'}."
    if not same_calls:
        return "The answers are the same, but the calls differ."
    if steps_of(first) != steps_of(second):
        return "The answers and the calls are the same. Only the marked words differ."
    return "Nothing differs between the two runs."
