"""Cutting one kind of thing out of a prompt's text. switches.py decides what to cut."""

import re
from collections.abc import Callable

from reactloop.dialects.labels import find_labels
from reactloop.run.prompt.examples import is_example
from reactloop.run.prompt.rules import Rule, rules_of
from reactloop.run.prompt.sections import NUMBERED_ITEM, split_sections

BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])[ \t]+")
# What stands before an item's first sentence: "6. Arithmetic: " or "- "
ITEM_OPENING = re.compile(r"[ \t]*(?:\(?\d{1,3}[.)][ \t]*(?:[^:.\n]{1,24}:\**[ \t]+)?|[-*+] )?")


def cut_rules(prompt: str, rules: list[Rule]) -> str:
    """Return the prompt without these rules. The others keep their numbers."""
    for rule in sorted(set(rules), key=lambda rule: rule.start, reverse=True):
        prompt = prompt[: rule.start] + prompt[rule.end :]
    return prompt


def cut_examples(prompt: str, should_cut: Callable[[str], bool]) -> tuple[str, list[str]]:
    """Return the prompt without the examples that `should_cut` chooses, and those examples."""
    kept, cut = [], []
    for section in split_sections(prompt):
        if is_example(section) and should_cut(section):
            cut.append(section)
        else:
            kept.append(section)
    return "".join(kept), cut


def cut_labelled_lines(prompt: str, kinds: tuple[str, ...]) -> str:
    """Return the prompt without the lines that have a label of these kinds, such as "thought".

    In an example, a Thought goes on until the next label. In the instructions it is one line.
    """
    kept = []
    for section in split_sections(prompt):
        runs_on = is_example(section)
        is_cutting = False
        for line in section.splitlines(keepends=True):
            labels = [] if line.startswith("#") else find_labels(line)
            if labels:
                is_cutting = labels[0].kind in kinds
            elif not runs_on or re.match(r"\w+ ?: ?[\w-]+[(\[]", line):  # a call, by any label
                is_cutting = False
            if not is_cutting:
                kept.append(line)
    return "".join(kept)


def cut_acting_samples(prompt: str) -> str:
    """Return the prompt without the instructions' paragraphs that show an Action and no answer."""
    kept = []
    for section in split_sections(prompt):
        if is_example(section):
            kept.append(section)
            continue
        for paragraph in re.split(r"(?<=\n\n)", section):
            kinds = {label.kind for label in find_labels(paragraph)}
            if "action" not in kinds or "answer" in kinds or paragraph.startswith("#"):
                kept.append(paragraph)
    return "".join(kept)


def cut_sentences(prompt: str, mention: re.Pattern[str]) -> tuple[str, list[str]]:
    """Return the prompt without the instructions' sentences that match, and those sentences.

    Examples, headings and the sample replies, such as "Final Answer: the answer", stay whole.
    """
    kept, cut = [], []
    for section in split_sections(prompt):
        if is_example(section):
            kept.append(section)
            continue
        for line in joined_lines(section, mention):
            is_sample = bool(find_labels(line)) and not NUMBERED_ITEM.match(line)
            if line.startswith("#") or is_sample or not mention.search(line):
                kept.append(line)
                continue
            opening = ITEM_OPENING.match(line)
            assert opening  # the pattern also matches no text at all
            sentences = BETWEEN_SENTENCES.split(line[opening.end() :].strip())
            cut += [sentence for sentence in sentences if mention.search(sentence)]
            others = [sentence for sentence in sentences if not mention.search(sentence)]
            if others:
                kept.append(opening[0] + " ".join(others) + "\n")
    return "".join(kept), cut


def joined_lines(section: str, mention: re.Pattern[str]) -> list[str]:
    """Return a section's lines. A sentence that matches and is wrapped becomes one line."""
    groups: list[list[str]] = []
    for line in section.splitlines(keepends=True):
        above = groups[-1][-1].strip() if groups else ""
        is_open = bool(above) and above[-1] not in ".!?:}" and not above.startswith("#")
        goes_on = line.lstrip()[:1].islower() and not find_labels(above)
        if is_open and goes_on:
            groups[-1].append(line)
        else:
            groups.append([line])

    lines = []
    for group in groups:
        if len(group) > 1 and mention.search("".join(group)):
            lines.append(" ".join(line.strip() for line in group) + "\n")
        else:
            lines += group
    return lines


def cut_empty_sections(prompt: str) -> str:
    """Return the prompt without the headings that have nothing left under them."""
    sections = split_sections(prompt)
    kept = [section for section in sections if not re.fullmatch(r"##+ .*\s*", section)]
    return re.sub(r"\n{3,}", "\n\n", "".join(kept)).lstrip("\n")


def rules_that_mention(prompt: str, mention: re.Pattern[str]) -> list[Rule]:
    """Return the rules whose text matches."""
    return [rule for rule in rules_of(prompt) if mention.search(rule.text)]
