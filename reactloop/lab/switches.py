"""Switching off a part of an agent: a rule, the examples, the Thoughts, or tools.

A switch is clean. What is left of the prompt does not ask for the part that is gone.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any

from reactloop.base.errors import InputError
from reactloop.base.text import shorten
from reactloop.dialects.labels import find_labels
from reactloop.lab import cuts
from reactloop.run.calls.registry import ToolsByName
from reactloop.run.prompt import ReducedPrompt, read_prompt
from reactloop.run.prompt.examples import tools_called_in
from reactloop.run.prompt.rules import Rule, rules_of
from reactloop.run.prompt.sections import heading_of

PARTS = ("thoughts", "examples", "tools")
# Words by which instructions speak of using any tool. The first also finds the slot {tools}.
TOOL_WORDS = ("tools?", "tool_name", "actions?", "observations?")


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
    named_parts, tool_names = sort_parts(parts, by_name)
    kept_tools = [tool.function for name, tool in by_name.items() if name not in tool_names]
    left_out = [f"the tool {name}" for name in tool_names]
    rules = list(rules)
    if prompt is None:
        if rules or named_parts - {"tools"}:
            raise InputError(
                "This agent has no prompt.md, so it has no rules, examples or Thoughts to leave "
                "out. Name one of its tools, or give it a prompt."
            )
        return Setup(None, kept_tools, left_out)

    _, text = read_prompt(prompt)
    text = without_rules(text, [find_rule(text, rule) for rule in rules], left_out)
    if "examples" in named_parts:
        text = without_examples(text, left_out)
    if "thoughts" in named_parts:
        text = without_thoughts(text, left_out)
    if "tools" in named_parts:
        text = without_any_tool(text, tool_names, left_out)
    elif tool_names:
        text = without_mentions(text, whole_words(map(re.escape, tool_names)), left_out)

    if not left_out:
        return Setup(text, kept_tools, left_out)
    if not text.strip():
        raise InputError("Nothing would be left of the prompt. Switch off fewer parts.")
    reduced = ReducedPrompt(text)
    reduced.left_out = left_out
    return Setup(reduced, kept_tools, left_out)


def sort_parts(parts: Iterable[str], tools: ToolsByName) -> tuple[set[str], list[str]]:
    """Return which of PARTS are named, and the names of the tools that must go."""
    named_parts, tool_names = set(), set()
    for part in [parts] if isinstance(parts, str) else parts:
        tool = tools.find(part)
        if part.lower() in PARTS:
            named_parts.add(part.lower())
        elif tool:
            tool_names.add(tool.name)
        else:
            raise InputError(
                f"There is no part named {part!r} to leave out. "
                f"Choose one of: {', '.join([*PARTS, *tools])}."
            )
    return named_parts, [name for name in tools if name in tool_names or "tools" in named_parts]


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


def whole_words(patterns: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern that finds any of these as a whole word, in any letter case."""
    return re.compile(rf"(?<![\w-])(?:{'|'.join(patterns)})(?![\w-])", re.IGNORECASE)


# Each function below returns the new prompt, and adds what it cut to the list `left_out`.


def without_rules(prompt: str, rules: list[Rule], left_out: list[str]) -> str:
    """Cut rules, and the examples whose heading names one: "## Example (Arithmetic)"."""
    titles = {rule.title.casefold() for rule in rules}

    def names_a_rule(example: str) -> bool:
        in_brackets = re.search(r"\((.*)\)", heading_of(example))
        names = in_brackets[1].split(",") if in_brackets else []
        return any(name.strip(" *_").casefold() in titles for name in names)

    left_out += [f"rule {rule.number} ({rule.name})" for rule in dict.fromkeys(rules)]
    prompt, examples = cuts.cut_examples(cuts.cut_rules(prompt, rules), names_a_rule)
    left_out += [f'"{heading_of(example)}", which shows that rule' for example in examples]
    return prompt


def without_examples(prompt: str, left_out: list[str]) -> str:
    """Cut all the examples."""
    prompt, examples = cuts.cut_examples(prompt, lambda example: True)
    if not examples:
        raise InputError(
            "This prompt has no examples to leave out. An example is a section of its own, "
            'under a heading such as "## Example".'
        )
    left_out.append("the examples")
    return prompt


def without_thoughts(prompt: str, left_out: list[str]) -> str:
    """Cut each Thought of the format and the examples, and the sentences that ask for one."""
    labels = [label for label in find_labels(prompt) if label.kind == "thought"]
    if not labels:
        raise InputError(
            "This prompt has no Thoughts to leave out: none of its lines begins with Thought:"
        )
    # The student may have used another word for the label, such as "Pensée".
    words = {re.sub(r"[\W\d_]", "", prompt[label.start : label.end]) for label in labels}
    mention = whole_words(["thoughts?", *(f"{word}s?" for word in words)])
    prompt, sentences = cuts.cut_sentences(cuts.cut_labelled_lines(prompt, ("thought",)), mention)
    left_out.append("the Thoughts")
    left_out += [f'"{shorten(sentence, 80)}", which asks for a Thought' for sentence in sentences]
    return prompt


def without_mentions(prompt: str, mention: re.Pattern[str], left_out: list[str]) -> str:
    """Cut the examples that call a tool that is gone, and the rules and sentences that name it."""

    def calls_it(example: str) -> bool:
        return any(mention.fullmatch(tool) for tool in tools_called_in(example))

    prompt, examples = cuts.cut_examples(prompt, calls_it)
    for example in examples:
        left_out.append(f"the example that calls {' and '.join(tools_called_in(example))}")

    rules = cuts.rules_that_mention(prompt, mention)
    prompt = without_rules(prompt, rules, left_out)
    prompt, sentences = cuts.cut_sentences(prompt, mention)
    if sentences:
        left_out.append("the instructions on using what is gone")
    # A sample reply may list the tools, as in "Action: one of [search, calculate]".
    lines = prompt.splitlines(keepends=True)
    return "".join(without_listed(line, mention) for line in lines)


def without_listed(line: str, mention: re.Pattern[str]) -> str:
    """Take a tool's name out of a sample Action that lists several. Return other lines whole."""
    labels = find_labels(line)
    if not labels or labels[0].kind != "action":
        return line
    label, rest = line[: labels[0].end], line[labels[0].end :]
    name = mention.pattern
    rest = re.sub(rf"(?:, ?| or | ?\| ?){name}|{name}(?:, ?| or | ?\| ?)", "", rest)
    return label + mention.sub("tool_name", rest)


def without_any_tool(prompt: str, tool_names: list[str], left_out: list[str]) -> str:
    """Cut all that teaches the model to act, so that it can only think and answer.

    The examples keep their Thoughts and answers, as in the ReAct paper's own comparison. With no
    example at all, a small model would fail at the format, and not for the lack of tools.
    """
    names = [re.escape(name) for name in tool_names]
    mention = whole_words([*TOOL_WORDS, *names])
    prompt = without_rules(prompt, cuts.rules_that_mention(prompt, mention), left_out)
    prompt = cuts.cut_acting_samples(prompt)
    prompt = cuts.cut_labelled_lines(prompt, ("action", "input", "observation"))
    prompt, _ = cuts.cut_sentences(prompt, mention)
    left_out.append("the instructions on using tools, and the examples' Actions and Observations")

    def still_uses_a_tool(example: str) -> bool:
        names_a_tool = bool(names) and bool(whole_words(names).search(example))
        return names_a_tool or bool(tools_called_in(example))

    prompt, examples = cuts.cut_examples(prompt, still_uses_a_tool)
    left_out += [f'"{heading_of(example)}", which names a tool' for example in examples]
    return cuts.cut_empty_sections(prompt)
