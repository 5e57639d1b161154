"""What differs between two setups, and between two runs. A report and the lab's page show it."""

import re
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby, zip_longest
from typing import Any, NamedTuple, TypeVar

from reactloop.base import settings
from reactloop.base.text import shorten
from reactloop.lab.switches import Setup, switch_off
from reactloop.run import display
from reactloop.run.answer import Answer, Step
from reactloop.run.prompt_parts import Rule, rules_of

# A word such as 8,849 or l'eau, or any other one character, with the spaces that follow it.
WORD = re.compile(r"(?:\w+(?:[.,'’]\w+)*|.) *", re.DOTALL)
MAX_WORDS = 3000  # difflib is slow on longer texts, so those are marked as a whole
# A number, a name or a long word. Unlike "is" or "of the", two texts seldom share one by accident.
TELLING_WORD = re.compile(r"\d|[A-Z]\w{3}|\w{5}")
Item = TypeVar("Item")


class Piece(NamedTuple):
    """Some words of a text."""

    text: str
    differs: bool  # whether the other text lacks them


Marked = list[Piece]  # joined, the pieces are the whole text. An empty text has none


def marked(first: str, second: str) -> tuple[Marked, Marked]:
    """Return both texts in pieces, with the words that differ marked."""
    old, new = WORD.findall(first), WORD.findall(second)
    if first and (first == second or len(old) + len(new) > MAX_WORDS):
        return [Piece(first, first != second)], [Piece(second, first != second)]
    matcher = SequenceMatcher(None, [word.strip() for word in old], [word.strip() for word in new])
    are_alike = matcher.ratio() >= 0.5
    old_kept: set[int] = set()  # the positions of the words that stay unmarked
    new_kept: set[int] = set()
    for old_start, new_start, size in matcher.get_matching_blocks():
        if are_alike or TELLING_WORD.search("".join(old[old_start : old_start + size])):
            old_kept.update(range(old_start, old_start + size))
            new_kept.update(range(new_start, new_start + size))
    return in_pieces(old, old_kept), in_pieces(new, new_kept)


def in_pieces(words: list[str], kept: set[int]) -> Marked:
    """Join the words into pieces, and mark each word whose position is not among the `kept`."""
    groups = groupby(range(len(words)), lambda position: position not in kept)
    return [Piece("".join(words[at] for at in positions), differs) for differs, positions in groups]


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


def changes(usual: Side, edited: Side) -> list[Change]:
    """Return all that was typed on the edited side, and all that is switched off there."""
    texts = {passage.name: passage.text for passage in passages(edited.prompt or "")}
    found = edits(usual.prompt or "", edited.prompt or "")
    for part in edited.setup.left_out:
        name, _, _reason = part.partition(", since ")
        found.append(Change(f"without {part}", *marked(texts.get(name, ""), "")))
    return found


def named(found: list[Change]) -> str:
    """Return the names of the changes, as one phrase."""
    return "; ".join(change.name for change in found)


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
        found.append(Change("with other spacing or numbering", [], []))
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


class PlainStep(NamedTuple):
    """A step, as a trace shows it."""

    number: int  # in its own run, from 1
    move: str  # steps with the same move stand side by side
    lines: list[display.Line]


class MarkedStep(NamedTuple):
    """A step, as it is shown beside a step of the other run."""

    number: int
    lines: list[tuple[str, Marked]]  # each has a label, such as "Thought", and its text


def steps_of(steps: list[Step], run: Answer | None) -> list[PlainStep]:
    """Return the steps of a run so far. If the `run` has ended, the last one has its answer."""
    shown = [
        PlainStep(number, call_of(step), display.step_lines(step))
        for number, step in enumerate(steps, 1)
    ]
    if run is None:
        return shown
    number, _, lines = shown.pop() if shown else PlainStep(1, "", [])
    *answer, _cost = display.closing(run)
    return [*shown, PlainStep(number, "the end", lines + answer)]


def lined_up(first: list[PlainStep], second: list[PlainStep]) -> list[list[MarkedStep | None]]:
    """Put the steps of two runs in rows. The same calls share a row, and so do the answers."""
    return [
        [marked_step(old, new, 0), marked_step(new, old, 1)]
        for old, new in partners(first, second, lambda step: step.move)
    ]


def marked_step(
    step: PlainStep | None, partner: PlainStep | None, column: int
) -> MarkedStep | None:
    """Mark each line of a step against its partner's. A step that stands alone gets no marks."""
    if step is None:
        return None
    other_lines = (partner or step).lines
    shown = []
    for label, text in step.lines:
        is_shared = any(text == other for _, other in other_lines)  # perhaps under another label
        other = text if is_shared else dict(other_lines).get(label, "")
        texts = (other, text) if column else (text, other)
        shown.append((label, marked(*texts)[column]))
    return MarkedStep(step.number, shown)


def call_of(step: Step) -> str:
    """Return the call that the model asked for, with its argument, or "" if there is none."""
    return display.call_text(step.tool, step.argument) if step.tool else ""


def calls_of(run: Answer) -> list[str]:
    """Return each call that the model asked for."""
    return [call_of(step) for step in run.steps if step.tool]


def in_short(first: Answer, second: Answer) -> str:
    """Say in one sentence what differs between two runs."""
    same_calls = calls_of(first) == calls_of(second)
    if first.text != second.text:
        return f"The answers differ, and the calls {'are the same' if same_calls else 'do too'}."
    if not same_calls:
        return "The answers are the same, but the calls differ."
    if steps_of(first.steps, first) != steps_of(second.steps, second):
        return "The answers and the calls are the same. Only the steps' words differ."
    return "Nothing differs between the two runs."
