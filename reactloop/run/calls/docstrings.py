"""The `Args:` section of a tool's docstring, which describes its parameters.

Args:
    city (str): The city's name,
        in English.
    days: How far to look ahead.
"""

import re
import textwrap

HEADINGS = ("Args:", "Arguments:", "Parameters:")
ENTRY = re.compile(r"\*{0,2}(?P<name>\w+) ?(?:\(.*?\))?:(?P<words>.*)")  # city (str): The name


def split_docstring(docstring: str) -> tuple[str, dict[str, str]]:
    """Return a docstring without its `Args:` section, and each parameter's description."""
    lines = docstring.expandtabs().splitlines()
    headings = [position for position, line in enumerate(lines) if line.strip() in HEADINGS]
    if not headings:
        return docstring, {}
    start = headings[0]
    end = start + 1
    while end < len(lines) and is_inside(lines[end], heading=lines[start]):
        end += 1

    parameters: dict[str, str] = {}
    name = ""
    for line in textwrap.dedent("\n".join(lines[start + 1 : end])).splitlines():
        entry = ENTRY.match(
            line
        )  # a line that goes on from the last is indented, so it is no entry
        if entry:
            name = entry["name"]
            parameters[name] = entry["words"].strip()
        elif name:
            parameters[name] = f"{parameters[name]} {line.strip()}".strip()
        elif line.strip():
            return docstring, {}  # the section has another form, so the model gets it as it is
    return "\n".join(lines[:start] + lines[end:]), parameters


def is_inside(line: str, heading: str) -> bool:
    """Return whether a line belongs under a heading: it is empty, or indented further."""
    return not line.strip() or len(line) - len(line.lstrip()) > len(heading) - len(heading.lstrip())
