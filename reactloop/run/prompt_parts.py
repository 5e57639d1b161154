"""The parts that a prompt is made of, and how some of them are left out.

A part is an example, a numbered rule, or a paragraph. It is sent whole or not at all, because a
sentence that a program has edited may say something that nobody wrote.
"""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import pairwise

from reactloop.base.text import shorten
from reactloop.dialects.labels import find_labels

BEFORE_HEADING = re.compile(r"^(?=#{1,6}[ \t])", re.MULTILINE)
# A paragraph begins after an empty line, or with a bullet or a number.
BEFORE_PARAGRAPH = re.compile(r"(?<=\n\n)(?=.)|^(?=[-*+] |[ \t]*+\(?\d{1,3}[.)]\D)", re.MULTILINE)
# "1. Text", "1) Text" or "(1) Text", but not "1.5". The text goes on over indented lines.
NUMBERED_ITEM = re.compile(
    r"^[ \t]*+\(?(\d{1,3})[.)](?!\d)[ \t]*(.*(?:\n[ \t]++(?!\d+[.)])\S.*)*)\n?", re.MULTILINE
)
# "Question:", or a label in any other language, such as "Вопрос:"
ANY_LABEL = re.compile(r"^([^\W\d][\w ]{0,24}?)\s?[:：]", re.MULTILINE)
# Any label and then a call, such as Действие: calculate("1"). Or "Action: calculate" alone.
CALL_LINE = re.compile(
    r"^(?:Action\s?: *|[\w ]{1,25}[:：] ?(?=[\w-]+[(\[].*[)\]][ \t]*$))([\w-]+)", re.MULTILINE
)


@dataclass(frozen=True)
class Rule:
    """One numbered rule, such as "6. Arithmetic: let calculate do it."."""

    number: int
    text: str  # all that follows the number
    start: int  # where the rule's lines begin and end in the prompt
    end: int

    @property
    def title(self) -> str:
        """Return the words before the first colon or full stop. "U.S." has no full stop."""
        return re.split(r":|(?<=\w\w)\.(?!\w)", self.text)[0].strip(" *_")

    @property
    def name(self) -> str:
        """Return the title, made short enough for a label."""
        return shorten(self.title[:1].upper() + self.title[1:], 24)


@dataclass(frozen=True)
class Part:
    """An example, a rule or a paragraph."""

    text: str
    is_example: bool = False
    rule: Rule | None = None

    @property
    def name(self) -> str:
        """Return the words by which a student knows this part."""
        if self.rule:
            return f"rule {self.rule.number} ({self.rule.name})"
        if self.is_example:
            _, turns = split_turns(self.text)
            return f'the example "{shorten(turns[0] if turns else self.text, 60)}"'
        return f'the paragraph "{shorten(self.text, 40)}"'

    @property
    def labels(self) -> set[str]:
        """Return the kinds of its labelled lines, such as "thought". A rule has none."""
        return set() if self.rule else {label.kind for label in find_labels(self.text)}

    def first_named(self, names: Iterable[str]) -> str:
        """Return the first of the names that this part spells exactly as code does, or ""."""
        words = [*re.findall(r"[\w-]+", self.text), self.text.strip()]  # or it is only {tools}
        return next((name for name in names if name in words), "")


def sections_of(prompt: str) -> list[str]:
    """Cut the prompt before each heading. Joined, the sections give the prompt back."""
    return BEFORE_HEADING.split(prompt)


def is_example(section: str) -> bool:
    """Return whether a section is an example, judged by its heading or else by its turns."""
    if re.match(r"#+[ \t]+example\b", section, re.IGNORECASE):
        return True
    if not section.startswith("#"):
        return False
    opening, turns = split_turns(section)
    if NUMBERED_ITEM.search(opening) or "format" in opening.lower() or "{tools}" in opening:
        return False  # these are instructions, which show the format with sample turns
    if len(turns) < 2 or not all(turns) or CALL_LINE.search(turns[-1]):
        return False  # this conversation does not reach an answer
    has_answer = any("answer" in label.kind for label in find_labels(turns[-1]))
    return has_answer or bool(CALL_LINE.search(section))


def split_turns(section: str) -> tuple[str, list[str]]:
    """Return the text before a section's question, and then the turns. The user's comes first."""
    kind_at = {label.start: label.kind for label in find_labels(section)}
    lines = list(ANY_LABEL.finditer(section))
    asking = {line[1] for line in lines if kind_at.get(line.start()) in ("question", "observation")}
    if lines and lines[0].start() not in kind_at and "question" not in kind_at.values():
        # We do not know this language. The first label asks, and one that follows a call observes.
        asking.add(lines[0][1])
        asking |= {
            below[1] for above, below in pairwise(lines) if CALL_LINE.match(section, above.start())
        }
    if not asking:
        return section.strip(), []
    # A user's turn is one such line, with the indented lines below it.
    user_turn = rf"(?m)^((?:{'|'.join(asking)})\s?[:：].*(?:\n[ \t]+\S.*)*)"
    opening, *turns = [text.strip() for text in re.split(user_turn, section)]
    return opening, turns


def rules_of(prompt: str) -> list[Rule]:
    """Return the numbered items under "## Rules", or else all those outside the examples."""
    heading = re.compile(r"^#+[ \t]+rules", re.IGNORECASE | re.MULTILINE)
    has_heading = heading.search(prompt)
    items: list[re.Match[str]] = []
    start = 0
    for section in sections_of(prompt):
        if heading.match(section) if has_heading else not is_example(section):
            items += NUMBERED_ITEM.finditer(prompt, start, start + len(section))
        start += len(section)

    numbers = [int(item[1]) for item in items]
    if len(numbers) > 1 and len(set(numbers)) == 1:
        # Markdown lets every item be "1.", and shows them as 1, 2, 3.
        numbers = list(range(1, len(items) + 1))
    return [Rule(n, item[2], *item.span()) for n, item in zip(numbers, items, strict=True)]


def parts_of(section: str, start: int, rules: list[Rule]) -> tuple[str, list[Part]]:
    """Return a section's heading and its parts. `start` is the section's place in the prompt."""
    if is_example(section):
        return "", [Part(section, is_example=True)]
    heading = "".join(section.partition("\n")[:2]) if section.startswith("#") else ""
    start += len(heading)
    rule_at = {rule.start: rule for rule in rules}
    parts = []
    for text in BEFORE_PARAGRAPH.split(section.removeprefix(heading)):
        rule = rule_at.get(start)
        length = rule.end - rule.start if rule else 0
        parts += [Part(text[:length], rule=rule), Part(text[length:])]
        start += len(text)
    return heading, [part for part in parts if part.text]


def leave_out(prompt: str, reason_for: Callable[[Part], str]) -> tuple[str, list[str]]:
    """Leave out each part for which there is a reason. Return the rest, and what went and why."""
    rules = rules_of(prompt)
    rest, left_out = "", []
    start = 0
    for section in sections_of(prompt):
        heading, parts = parts_of(section, start, rules)
        kept = ""
        for part in parts:
            reason = reason_for(part)
            if reason:
                left_out.append(f"{part.name}, {reason}")
            else:
                kept += part.text
        if kept.strip() or heading + kept == section:  # a heading goes with the last of its parts
            rest += heading + kept
        start += len(section)
    return rest, left_out


def without_lines(prompt: str, kinds: Collection[str]) -> str:
    """Return the prompt without the lines that have a label of these kinds, such as "thought".

    In an example, a Thought goes on until the next label. In the instructions it is one line.
    """
    kept = ""
    for section in sections_of(prompt):
        runs_on = is_example(section)
        is_cut = False
        for line in section.splitlines(keepends=True):
            labels = find_labels(line)
            if line.startswith("#") or NUMBERED_ITEM.match(line):
                is_cut = is_cut and runs_on
            elif labels:
                is_cut = labels[0].kind in kinds
            elif not runs_on or CALL_LINE.match(line):
                is_cut = False
            if not is_cut:
                kept += line
    return kept


def fit_to_tools(
    prompt: str, tools: Collection[str], gone: Iterable[str] = ()
) -> tuple[str, list[str]]:
    """Leave out what teaches a tool that the agent lacks. Return the rest, and what went and why.

    We know of such a tool because an example calls it, or because it is named in `gone`.
    """
    examples = "".join(filter(is_example, sections_of(prompt)))
    known = {"none", "finish", *map(str.lower, tools)}  # "Action: finish" calls nothing
    lacking = [name for name in [*CALL_LINE.findall(examples), *gone] if name.lower() not in known]
    if not tools:
        lacking += ["Action", "Observation", "{tools}"]

    def reason_for(part: Part) -> str:
        name = part.first_named(lacking)
        is_format = "answer" in part.labels or (tools and "action" in part.labels)
        if not name or (is_format and not part.is_example):
            return ""
        return f"since it names {name}"

    rest, left_out = leave_out(prompt, reason_for)
    if not tools:
        rest = without_lines(rest, ("action", "input", "observation"))
    return rest, left_out
