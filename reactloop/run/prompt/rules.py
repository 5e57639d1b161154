"""FORWARD"""

from reactloop.run.prompt_parts import Rule as Rule
from reactloop.run.prompt_parts import rules_of as rules_of
