"""Switching off a part of an agent: a rule, the examples, the Thoughts, or tools.

Whole rules, examples, paragraphs and labelled lines go, and no sentence is edited.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any

from reactloop.base.errors import InputError
from reactloop.dialects.labels import find_labels
from reactloop.run.prompt import ReducedPrompt, read_prompt
from reactloop.run.prompt_parts import Part, Rule, fit_to_tools, leave_out, rules_of, without_lines
from reactloop.run.tool import ToolsByName

PARTS = ("thoughts", "examples", "tools")


@dataclass(frozen=True)
class Setup:
    """The prompt and the tools to run an agent with."""

    prompt: str | None  # None for an agent that has no prompt of its own
    tools: list[Any]
    left_out: list[str]  # a phrase for each thing that is gone, such as "rule 6 (Arithmetic)"


def switch_off(
    prompt: str | PathLike[str] | None,
    tools: Iterable[Any],
    *,
    parts: Iterable[str] = (),
    rules: Iterable[int | Rule] = (),
) -> Setup:
    """Return a prompt and tools with some parts and rules left out.

    A part is "thoughts", "examples", "tools" or one tool's name. A rule is its number, or one of
    `rules_of(prompt)`. A run with the returned prompt says at its start what was left out.
    """
    by_name = ToolsByName(tools)
    off = {name_of(part, by_name) for part in ([parts] if isinstance(parts, str) else parts)}
    gone = [name for name in by_name if name in off or "tools" in off]
    kept = {name: tool.function for name, tool in by_name.items() if name not in gone}
    left_out = ["all the tools"] if "tools" in off else [f"the tool {name}" for name in gone]
    if prompt is None:
        if list(rules) or off & {"thoughts", "examples"}:
            raise InputError(
                "This agent has no prompt.md, so it has no rules, examples or Thoughts to leave "
                "out. Name one of its tools, or give it a prompt."
            )
        return Setup(None, list(kept.values()), left_out)

    _, text = read_prompt(prompt)
    text = without_rules(text, [find_rule(text, rule) for rule in rules], left_out)
    if "examples" in off:
        text = without_examples(text, left_out)
    if "thoughts" in off:
        text = without_thoughts(text, left_out)
    if gone:
        text, reasons = fit_to_tools(text, kept, gone)
        left_out += reasons

    if not text.strip():
        raise InputError("Nothing would be left of the prompt. Switch off fewer parts.")
    if left_out:
        text = ReducedPrompt(text)
        text.left_out = left_out
    return Setup(text, list(kept.values()), left_out)


def name_of(part: str, tools: ToolsByName) -> str:
    """Return the part's name as PARTS or the tools spell it."""
    if part.lower() in PARTS:
        return part.lower()
    tool = tools.find(part)
    if not tool:
        choices = ", ".join([*PARTS, *tools])
        raise InputError(f"There is no part named {part!r} to leave out. Choose one of: {choices}.")
    return tool.name


def find_rule(prompt: str, wanted: int | Rule) -> Rule:
    """Return the rule that has this number."""
    if isinstance(wanted, Rule):
        return wanted
    rules = rules_of(prompt)
    matching = [rule for rule in rules if rule.number == wanted]
    if len(matching) != 1:
        numbers = ", ".join(str(rule.number) for rule in rules) or "none"
        raise InputError(f"The prompt has no single rule {wanted}. Its rules are: {numbers}.")
    return matching[0]


# Each function below returns the new prompt, and adds what it left out to the list `left_out`.


def without_rules(prompt: str, rules: list[Rule], left_out: list[str]) -> str:
    """Leave out rules, and the examples whose heading names one: "## Example (Arithmetic)"."""
    titles = {rule.title.casefold() for rule in rules}
    for rule in sorted(set(rules), key=lambda rule: rule.start, reverse=True):
        prompt = prompt[: rule.start] + prompt[rule.end :]
    left_out += [f"rule {rule.number} ({rule.name})" for rule in dict.fromkeys(rules)]

    def reason_for(part: Part) -> str:
        in_brackets = re.match(r".*\((.*)\)", part.text) if part.is_example else None
        names = in_brackets[1].casefold().split(",") if in_brackets else []
        return "which shows that rule" if titles & {name.strip(" *_") for name in names} else ""

    prompt, examples = leave_out(prompt, reason_for)
    left_out += examples
    return prompt


def without_examples(prompt: str, left_out: list[str]) -> str:
    """Leave out all the examples."""
    prompt, examples = leave_out(prompt, lambda part: "as asked" if part.is_example else "")
    if not examples:
        raise InputError(
            "This prompt has no examples to leave out. An example is a section of its own, "
            'under a heading such as "## Example".'
        )
    left_out.append("the examples")
    return prompt


def without_thoughts(prompt: str, left_out: list[str]) -> str:
    """Leave out each Thought line, and each rule or paragraph that names that label."""
    labels = [label for label in find_labels(prompt) if label.kind == "thought"]
    if not labels:
        raise InputError(
            "This prompt has no Thoughts to leave out: none of its lines begins with Thought:"
        )
    # The student may have used another word for the label, such as "Pensée".
    words = sorted({re.sub(r"[\W\d_]", "", prompt[label.start : label.end]) for label in labels})

    def reason_for(part: Part) -> str:
        word = "" if part.labels else part.first_named(words)
        return f"since it names {word}" if word else ""

    prompt, reasons = leave_out(without_lines(prompt, ["thought"]), reason_for)
    left_out += ["the Thoughts", *reasons]
    return prompt
