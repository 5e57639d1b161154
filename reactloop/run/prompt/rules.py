"""Finding a prompt's numbered rules."""

import re
from dataclasses import dataclass, replace

from reactloop.base.text import shorten
from reactloop.run.prompt.examples import is_example
from reactloop.run.prompt.sections import NUMBERED_ITEM, split_sections

RULES_HEADING = re.compile(r"#+[ \t]+rules", re.IGNORECASE)
# A rule's name ends at a colon, or at the full stop of a word. The stops of "U.S." do not end it.
END_OF_NAME = re.compile(r":|(?<=\w\w)\.(?!\w)")


@dataclass(frozen=True)
class Rule:
    """One numbered rule, such as "6. Arithmetic: let calculate do it."."""

    number: int
    text: str  # all that follows the number
    start: int  # where the rule's lines begin and end in the prompt
    end: int

    @property
    def title(self) -> str:
        """Return the rule's opening words in full, such as "Arithmetic"."""
        return END_OF_NAME.split(self.text)[0].strip(" *_")

    @property
    def name(self) -> str:
        """Return the title, made short enough for a label."""
        return shorten(self.title[:1].upper() + self.title[1:], 24)


def rules_of(prompt: str) -> list[Rule]:
    """Return the numbered items under "## Rules", or else all those outside the examples."""
    everywhere: list[Rule] = []
    under_heading: list[Rule] = []
    has_heading = False
    offset = 0
    for section in split_sections(prompt):
        if not is_example(section):
            found = [
                Rule(int(item[1]), item[2], offset + item.start(), offset + item.end())
                for item in NUMBERED_ITEM.finditer(section)
            ]
            everywhere += found
            if RULES_HEADING.match(section):
                has_heading = True
                under_heading += found
        offset += len(section)

    rules = under_heading if has_heading else everywhere
    if len(rules) > 1 and len({rule.number for rule in rules}) == 1:
        # Markdown lets every item be "1.", and shows them as 1, 2, 3.
        return [replace(rule, number=number) for number, rule in enumerate(rules, 1)]
    return rules
