"""Deleting one of a prompt's numbered rules."""

from os import PathLike

from reactloop.lab.switches import switch_off
from reactloop.run.prompt.rules import rules_of


def rule_names(text: str) -> dict[int, str]:
    return {rule.number: rule.name for rule in rules_of(text)}


def without_rule(source: str | PathLike[str], number: int) -> str:
    return switch_off(source, [], rules=[number]).prompt or ""
