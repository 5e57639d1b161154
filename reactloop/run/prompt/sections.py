"""FORWARD"""

from reactloop.run.prompt_parts import NUMBERED_ITEM as NUMBERED_ITEM
from reactloop.run.prompt_parts import sections_of as split_sections  # noqa: F401
