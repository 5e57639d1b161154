"""Deleting one of a prompt's numbered rules."""

import re
from os import PathLike

from reactloop.base.errors import InputError
from reactloop.base.text import shorten
from reactloop.run.prompt import HEADING, RULE, is_example, read_prompt


def tags(section: str) -> set[str]:
    named = re.match(r"#+[^(\n]*\((.*)\)", section)
    return {rule_name(name) for name in named[1].split(",")} if named else set()


def rule_name(rule: str) -> str:
    return re.split(r"[:.]", rule)[0].strip(" *_").casefold()


def numbered(text: str) -> list[tuple[int, re.Match[str]]]:
    sections = [part for part in HEADING.split(text) if not is_example(part)]
    headed = [part for part in sections if re.match(r"#+[ \t]+rules", part, re.IGNORECASE)]
    rules = [rule for part in headed or sections for rule in RULE.finditer(part)]
    if rules[1:] and len({rule[1] for rule in rules}) == 1:  # Markdown lets every item be "1."
        return list(enumerate(rules, 1))
    return [(int(rule[1]), rule) for rule in rules]


def rule_names(text: str) -> dict[int, str]:
    return {number: shorten(rule_name(rule[2]).capitalize(), 24) for number, rule in numbered(text)}


def without_rule(source: str | PathLike[str], number: int) -> str:
    """The prompt's text less one rule, and less the examples whose heading names that rule."""
    name, text = read_prompt(source)
    rules = numbered(text)
    if len(chosen := [rule for given, rule in rules if given == number]) != 1:
        numbers = ", ".join(str(given) for given, _ in rules) or "none"
        raise InputError(
            f"The prompt {name} has no single rule {number}. Its rules are: {numbers}."
        )
    part, (start, end) = chosen[0].string, chosen[0].span()
    text, tag = text.replace(part, part[:start] + part[end:], 1), rule_name(chosen[0][2])
    return "".join(s for s in HEADING.split(text) if not (is_example(s) and tag in tags(s)))
